#pragma once

#include "runner/protocol/messages.h"

namespace nightjar::runner {

/// To the supervisor, from any thread.
void send(const Message& message);

/// From now on this process is one rank of several. It dies with its launcher, names itself if it crashes, and says so
/// whenever it stands still. Call it again once MPI has started, which installs crash handlers of its own.
void act_as_rank(int rank);

/// What `act_as_rank` was told.
std::optional<int> own_rank();

/// What the launcher calls this process, which is known before MPI has started.
std::optional<int> rank_in_environment();

} // namespace nightjar::runner
