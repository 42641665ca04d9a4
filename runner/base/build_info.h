#pragma once

#include <string>
#include <string_view>

namespace nightjar::runner {

/// Abbreviated. Empty if the runner was not built from a git checkout.
std::string_view built_commit();

/// For --version: a line each for the program with its version, the commit, and the backends that were built.
std::string version_text(const std::string& program);

} // namespace nightjar::runner
