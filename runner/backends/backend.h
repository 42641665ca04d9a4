#pragma once

#include "runner/backends/device.h"
#include "runner/protocol/messages.h"

#include <memory>

// Each backend library defines these, and a program links exactly one: a missing GPU library then stops only the
// worker that needs it.

namespace nightjar::runner {

Backend linked_backend();

/// Takes no device memory, so that a full card is found and then reported as full.
Inventory take_inventory();

/// Opens the inventory's first device.
std::unique_ptr<Device> open_device();

} // namespace nightjar::runner
