#include "runner/protocol/wire.h"
#include "runner/ranks/world.h"
#include "runner/worker/worker.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace nightjar::runner {
namespace {

constexpr int no_rank = -1;
std::atomic<int> acting_rank{no_rank};
/// By signal. Made in advance, as a handler may not allocate.
std::array<std::string, NSIG> crash_lines;

/// The first newline ends any line that a library left open.
std::string line_of(const std::string& text) {
    return '\n' + text + '\n';
}

/// One write to stderr, which launchers keep as a pipe: the lines of several ranks then do not mix.
void write_whole(std::string_view line) {
    while (!line.empty()) {
        const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
        if (written < 0 && errno != EINTR)
            return;
        line.remove_prefix(written < 0 ? 0 : written);
    }
}

/// A launcher that finds more in the pipe than it reads at once cuts a line in two, and another rank's may land
/// between.
void let_launcher_catch_up() {
    constexpr int patience_ms = 1000;
    int unread = 0;
    for (int waited_ms = 0; waited_ms < patience_ms; ++waited_ms) {
        if (::ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || std::cmp_less(unread, piece_bytes / 2))
            return;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void report_crash(int signal) {
    write_whole(crash_lines[signal]);
    std::raise(signal); // The handler has been reset.
}

[[noreturn]] void report_stalls() {
    for (std::int64_t before = -1;;) {
        std::this_thread::sleep_for(std::chrono::duration<double>(Stall::interval_sec));
        const std::int64_t now = collectives_entered;
        if (now == before)
            send(Stall{acting_rank, now});
        before = now;
    }
}

} // namespace

void send(const Message& message) {
    for (const std::string& piece : cut_into_pieces(encode_message(message))) {
        if (acting_rank != no_rank)
            let_launcher_catch_up();
        write_whole(line_of(piece));
    }
}

void act_as_rank(int rank) {
    // A launcher gives each rank a process group of its own, out of reach of the supervisor's kill.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
        crash_lines.at(signal) = line_of(encode_message(Failure{
            Fault::crash, fmt::format("The worker of rank {} crashed with SIG{}.", rank, ::sigabbrev_np(signal))}));
        struct sigaction action{};
        action.sa_handler = report_crash;
        action.sa_flags = SA_RESETHAND;
        ::sigaction(signal, &action, nullptr);
    }
    if (acting_rank.exchange(rank) == no_rank)
        std::thread(report_stalls).detach(); // It must outlast whatever hangs, and ends with the process.
}

std::optional<int> own_rank() {
    const int rank = acting_rank;
    return rank == no_rank ? std::nullopt : std::optional(rank);
}

std::optional<int> rank_in_environment() {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        const char* text = std::getenv(name);
        if (int rank = 0; text != nullptr && std::from_chars(text, text + std::strlen(text), rank).ec == std::errc{})
            return rank;
    }
    return std::nullopt;
}

} // namespace nightjar::runner
