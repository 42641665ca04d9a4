#include "runner/supervisor/stop_request.h"

#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace nightjar::runner {

StopRequest::StopRequest() {
    sigset_t signals;
    ::sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        struct sigaction inherited{};
        ::sigaction(signal, nullptr, &inherited);
        const bool under_nohup = signal == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup)
            ::sigaddset(&signals, signal);
    }
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    m_signals.reset(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
    if (!m_signals.is_open())
        throw std::system_error(errno, std::generic_category(), "cannot watch for signals");
}

bool StopRequest::requested() {
    signalfd_siginfo info{};
    if (m_signal == 0 && ::read(m_signals.get(), &info, sizeof info) > 0)
        m_signal = static_cast<int>(info.ssi_signo);
    return m_signal != 0;
}

std::string StopRequest::message() const {
    return "The run was stopped by " + signal_name(m_signal) + ".";
}

std::string signal_name(int signal) {
    const char* abbreviation = ::sigabbrev_np(signal);
    return abbreviation != nullptr ? std::string("SIG") + abbreviation : "signal " + std::to_string(signal);
}

} // namespace nightjar::runner
