#pragma once

#include "runner/base/file_descriptor.h"

#include <string>

namespace nightjar::runner {

/// Turns SIGTERM, SIGINT and SIGHUP into something to poll, for the rest of the process's life, so that the worker is
/// stopped and the report written first.
class StopRequest {
public:
    StopRequest();

    /// Readable when a signal has come.
    int descriptor() const { return m_signals.get(); }
    /// Does not block, and stays true.
    bool requested();
    /// A sentence that names the signal.
    std::string message() const;

private:
    FileDescriptor m_signals;
    int m_signal = 0;
};

/// Such as "SIGSEGV".
std::string signal_name(int signal);

} // namespace nightjar::runner
