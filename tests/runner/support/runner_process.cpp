#include "tests/runner/support/runner_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace nightjar::runner {
namespace {

/// Gives up after a minute or so, which only a broken runner takes.
template <typename Condition>
bool eventually(Condition condition) {
    for (int attempt = 0; attempt < 12'000; ++attempt) {
        if (condition())
            return true;
        ::usleep(5000);
    }
    return false;
}

int code_of(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

} // namespace

std::string built_program(const std::string& name) {
    return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../../bin" / name).lexically_normal();
}

RunnerProcess::RunnerProcess(Arguments arguments, const LaunchOptions& options) {
    arguments.insert(arguments.begin(), options.program);
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });

    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    m_pid = ::fork();
    if (m_pid < 0)
        throw std::runtime_error("cannot start the runner");
    if (m_pid > 0)
        return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (options.address_space_bytes) {
        const rlimit limit{*options.address_space_bytes, *options.address_space_bytes};
        ::setrlimit(RLIMIT_AS, &limit);
    }
    if (options.stack_bytes) {
        const rlimit limit{*options.stack_bytes, *options.stack_bytes};
        ::setrlimit(RLIMIT_STACK, &limit);
    }
    ::unsetenv("NIGHTJAR_LAUNCHER");
    for (const auto& [name, value] : options.variables)
        ::setenv(name.c_str(), value.c_str(), 1);
    if (::chdir(m_folder.path().c_str()) == 0) {
        ::dup2(::creat("stdout", 0600), STDOUT_FILENO);
        ::dup2(::creat("stderr", 0600), STDERR_FILENO);
        ::execv(argv[0], argv.data());
    }
    ::_exit(127);
}

RunnerProcess::~RunnerProcess() {
    if (!m_exit_code) {
        send_signal(SIGTERM);
        ::waitpid(m_pid, nullptr, 0);
    }
}

int RunnerProcess::exit_code() {
    if (!m_exit_code) {
        int status = 0;
        ::waitpid(m_pid, &status, 0);
        m_exit_code = code_of(status);
    }
    return *m_exit_code;
}

void RunnerProcess::send_signal(int signal) const {
    ::kill(m_pid, signal);
}

bool RunnerProcess::wait_for_log(const std::string& text) const {
    return eventually([&] { return read_file(m_folder / "stderr").find(text) != std::string::npos; });
}

std::string RunnerProcess::file(const std::string& name) {
    exit_code();
    return read_file(m_folder / name);
}

std::string RunnerProcess::output() {
    return file("stdout");
}

std::string RunnerProcess::log() {
    return file("stderr");
}

std::string RunnerProcess::last_log_line() {
    std::istringstream lines(log());
    std::string last;
    for (std::string line; std::getline(lines, line);)
        last = line;
    return last;
}

Arguments small_run(const Arguments& more, const std::string& backend) {
    Arguments arguments{"run", "--backend", backend, "--scale", "small", "--out", "report.json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
}

bool has_no_children() {
    return ::waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD;
}

std::optional<int> reap_orphan() {
    int status = 0;
    return eventually([&] { return ::waitpid(-1, &status, WNOHANG) > 0; }) ? std::optional(code_of(status))
                                                                           : std::nullopt;
}

} // namespace nightjar::runner
