#include "runner/supervisor/child_process.h"

#include "runner/protocol/stopwatch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <system_error>

namespace nightjar::runner {
namespace {

[[noreturn]] void become_child(pid_t parent, int output, char* const* arguments) {
    // A group of its own keeps Ctrl+C from reaching it first, which would look like a crash.
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) // The parent died before the line above.
        ::_exit(1);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
    ::execv(arguments[0], arguments);
    std::perror(arguments[0]);
    ::_exit(127);
}

class ChildProcess {
public:
    explicit ChildProcess(std::vector<std::string> command) {
        std::vector<char*> arguments;
        arguments.reserve(command.size() + 1);
        for (std::string& argument : command)
            arguments.push_back(argument.data());
        arguments.push_back(nullptr);

        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
        m_output.reset(ends[0]);
        const FileDescriptor child_end(ends[1]);
        ::fcntl(m_output.get(), F_SETFL, O_NONBLOCK);

        std::signal(SIGCHLD, SIG_DFL); // Inherited as ignored, it would discard the exit status.
        const pid_t parent = ::getpid();
        m_pid = ::fork();
        if (m_pid < 0)
            throw std::system_error(errno, std::generic_category(), "cannot start a process");
        if (m_pid == 0)
            become_child(parent, child_end.get(), arguments.data());
        ::setpgid(m_pid, m_pid); // Here too, so that the group exists whichever of us runs first.
    }
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    ~ChildProcess() {
        ::kill(-m_pid, SIGKILL);
        // A process stuck in a driver may not die even now, and the report must not wait for it.
        constexpr double patience_sec = 10;
        for (const Stopwatch watch; ::waitpid(m_pid, nullptr, WNOHANG) == 0 && watch.seconds() < patience_sec;)
            ::usleep(1000);
    }

    /// Leaves the child unreaped, so that its id cannot pass to another process before the group is killed.
    std::optional<ChildEnd> end() const {
        siginfo_t info{};
        if (::waitid(P_PID, m_pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
            return std::nullopt;
        return ChildEnd{info.si_code == CLD_EXITED ? ChildEnd::Kind::exited : ChildEnd::Kind::signalled,
                        info.si_status};
    }

    void wait_for_activity(const StopRequest& stop) const {
        std::array watched{pollfd{m_output.get(), POLLIN, 0}, pollfd{stop.descriptor(), POLLIN, 0}};
        const int wait_ms = m_output.is_open() ? 50 : 1; // A closed pipe means that the exit is near.
        ::poll(watched.data(), watched.size(), wait_ms);
    }

    /// Takes up to a full pipe, so one call after the child's end gets all that it wrote.
    void read_output(LineSplitter& lines) {
        if (!m_output.is_open())
            return;
        const ssize_t count = ::read(m_output.get(), m_chunk.data(), m_chunk.size());
        if (count > 0)
            lines.feed({m_chunk.data(), static_cast<std::size_t>(count)});
        else if (count == 0)
            m_output.reset();
    }

private:
    pid_t m_pid = -1;
    FileDescriptor m_output;
    std::vector<char> m_chunk = std::vector<char>(std::size_t{1} << 20U);
};

} // namespace

ChildEnd run_child(std::vector<std::string> command, double timeout_sec, StopRequest& stop,
                   const LineHandler& on_line) {
    const Stopwatch watch;
    ChildProcess child(std::move(command));
    LineSplitter lines(on_line);
    for (;;) {
        child.wait_for_activity(stop);
        std::optional<ChildEnd> end = child.end();
        child.read_output(lines);
        if (stop.requested())
            end = ChildEnd{ChildEnd::Kind::stopped};
        else if (!end && watch.seconds() > timeout_sec)
            end = ChildEnd{ChildEnd::Kind::timed_out};
        if (end) {
            lines.flush();
            return *end;
        }
    }
}

} // namespace nightjar::runner
