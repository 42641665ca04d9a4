#include "app/cli/exhaustion.h"

#include "app/cli/command.h"

#include <QtGlobal>

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <new>
#include <string_view>
#include <system_error>

namespace nightjar::cli {
namespace {

/// It allocates nothing, and may be called in a signal handler.
[[noreturn]] void exitSaying(std::string_view message) {
    static std::atomic_flag isEnding;
    while (isEnding.test_and_set())
        ::pause(); // another thread is saying it
    std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
    ::_exit(static_cast<int>(ExitCode::CouldNotRun));
}

[[noreturn]] void exitOutOfMemory() {
    exitSaying("nightjar: out of memory. The database is intact; free some memory, or raise the limit on it.\n");
}

[[noreturn]] void exitOutOfThreads() {
    exitSaying("nightjar: a thread could not start. The database is intact; free some memory, or raise the limit on "
               "memory or on processes.\n");
}

/// Qt only warns of a thread that did not start, and whoever gave it work then waits for ever.
void watchQtMessages() {
    static QtMessageHandler usual = nullptr;
    usual = qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
        if (message.startsWith(u"QThread::start: Thread creation error"))
            exitOutOfThreads();
        usual(type, context, message);
    });
}

void watchUncaughtExceptions() {
    static std::terminate_handler usual = nullptr;
    usual = std::set_terminate([] {
        try {
            if (const std::exception_ptr uncaught = std::current_exception())
                std::rethrow_exception(uncaught);
        } catch (const std::system_error& error) {
            if (error.code() == std::errc::resource_unavailable_try_again)
                exitOutOfThreads();
        } catch (...) { // NOLINT(bugprone-empty-catch): the usual handler names it
        }
        usual();
    });
}

/// A stack that cannot grow is a segmentation fault, and Qt aborts if it cannot map its plug-in. With memory to spare,
/// these signals are what they seem, and take their course.
void watchCrashes() {
    static std::array<char, 1 << 16> spareStack;
    const stack_t stack{spareStack.data(), 0, spareStack.size()};
    ::sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
    action.sa_handler = [](int signal) {
        constexpr std::size_t plentyBytes = 32 << 20;
        if (::mmap(nullptr, plentyBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            exitOutOfMemory();
        std::raise(signal);
    };
    ::sigaction(SIGSEGV, &action, nullptr);
    ::sigaction(SIGABRT, &action, nullptr);
}

[[maybe_unused]] void* requireAllocated(void* memory, bool wantedAny) {
    if (memory == nullptr && wantedAny)
        exitOutOfMemory();
    return memory;
}

/// The C library's, or that of an allocator that was preloaded.
template <typename Function>
Function* nextAllocator(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

} // namespace

void exitWhenExhausted() {
    // Each thread's own arena would reserve 64 MiB of what little there is.
    if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        ::mallopt(M_ARENA_MAX, 1);
    std::set_new_handler(exitOutOfMemory);
    watchQtMessages();
    watchUncaughtExceptions();
    watchCrashes();
}

} // namespace nightjar::cli

// Libraries turn a failed allocation into an answer: SQLite into an empty column, a regular expression into no match,
// zlib into a damaged file. So none of them gets to see one. A sanitizer needs these names for itself.
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define NIGHTJAR_SANITIZED
#endif
#endif
#if !defined(NIGHTJAR_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" {

void* malloc(std::size_t size) noexcept {
    static auto* const next = nightjar::cli::nextAllocator<void*(std::size_t)>("malloc");
    return nightjar::cli::requireAllocated(next(size), size > 0);
}

void* calloc(std::size_t nmemb, std::size_t size) noexcept {
    static auto* const next = nightjar::cli::nextAllocator<void*(std::size_t, std::size_t)>("calloc");
    return nightjar::cli::requireAllocated(next(nmemb, size), nmemb > 0 && size > 0);
}

void* realloc(void* ptr, std::size_t size) noexcept {
    static auto* const next = nightjar::cli::nextAllocator<void*(void*, std::size_t)>("realloc");
    return nightjar::cli::requireAllocated(next(ptr, size), size > 0);
}
}
#endif
