#pragma once

#include <stdexcept>

namespace nightjar::runner {

/// Kept apart from other errors because it says nothing about the health of the stack under test.
class OutOfMemory : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace nightjar::runner
