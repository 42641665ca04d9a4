#pragma once

#include "runner/backends/backend.h"

#include <gtest/gtest.h>

namespace nightjar::runner {

/// For tests that are linked once with each backend.
class BackendTest : public testing::Test {
protected:
    void SetUp() override {
        if (const Inventory inventory = take_inventory(); inventory.devices.empty())
            GTEST_SKIP() << inventory.reason;
    }
};

} // namespace nightjar::runner
