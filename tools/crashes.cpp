#include "crashes.h"

#include "driver/compile.h"
#include "files.h"

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <llvm/Support/ErrorHandling.h>

namespace swell {
namespace {

// The address sanitizer maps terabytes for itself, and gives each thread a stack for signals.
#ifdef SWELL_SANITIZED
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

const char* current_file_name = nullptr;
thread_local uintptr_t stack_top = 0;

// Allocates nothing: the heap may be broken.
[[noreturn]] void exit_with(Status status, std::initializer_list<const char*> message) {
    for (const char* part : {current_file_name, ": error: "}) print_message(part);
    if (const char* function = current_activity().function)
        for (const char* part : {"in function '", function, "': "}) print_message(part);
    for (const char* part : message) print_message(part);
    print_message("\n");
    _exit(static_cast<int>(status));
}

[[noreturn]] void blame_input(const char* cause) {
    if (!current_activity().is_reading_input) exit_with(Status::invalid_input, {cause});
    exit_with(Status::invalid_input, {"the input is corrupt or too deeply nested for LLVM's reader: ", cause});
}

bool is_stack_overflow(const siginfo_t& signal) {
    constexpr size_t margin_bytes = size_t{1} << 20, assumed_stack_bytes = size_t{1} << 30;
    rlimit stack = {};
    getrlimit(RLIMIT_STACK, &stack);
    const uintptr_t depth = stack_top - reinterpret_cast<uintptr_t>(signal.si_addr);
    return signal.si_signo == SIGSEGV && signal.si_code > 0 &&
           depth < std::min<size_t>(stack.rlim_cur, assumed_stack_bytes) + margin_bytes;
}

// swell's passes do not recurse on the input, but LLVM's assembler and its layout of types do.
void on_crash(int number, siginfo_t* signal, void*) {
    if (is_stack_overflow(*signal)) blame_input("its nesting has exhausted the stack");
    const Activity& activity = current_activity();
    if (activity.is_reading_input) blame_input(sigdescr_np(number));
    exit_with(Status::internal, {"internal error in ", activity.pass != nullptr ? activity.pass : "swell", ": ",
                                 sigdescr_np(number), "\n", request_for_bug_report});
}

void on_reading_time_over(int, siginfo_t*, void*) {
    if (current_activity().is_reading_input) blame_input("it has used up the time allowed for its size");
}

void handle(int number, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(number, &action, nullptr);
}

void install_handlers() {
    watch_stack();
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) handle(number, on_crash);
    handle(SIGVTALRM, on_reading_time_over);
    // These become errors from write.
    for (int number : {SIGPIPE, SIGXFSZ}) signal(number, SIG_IGN);
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { blame_input(reason); });
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { blame_input("out of memory"); });
}

void limit_memory(size_t input_bytes, unsigned threads) {
    constexpr size_t base_bytes = size_t{2} << 30, bytes_per_input_byte = 4096, bytes_per_thread = size_t{32} << 20;
    static const rlimit inherited = [] {
        rlimit limit = {};
        getrlimit(RLIMIT_DATA, &limit);
        return limit;
    }();
    size_t wanted = base_bytes + input_bytes * bytes_per_input_byte + threads * bytes_per_thread;
    rlimit limit = {std::min<rlim_t>(wanted, inherited.rlim_cur), inherited.rlim_max};
    setrlimit(RLIMIT_DATA, &limit);
}

void limit_reading_time(size_t input_bytes) {
    constexpr size_t base_seconds = 4, bytes_per_second = size_t{512} << 10;
    const itimerval timer = {.it_value = {static_cast<time_t>(base_seconds + input_bytes / bytes_per_second), 0}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

} // namespace

void report_crashes(const char* file_name) {
    const bool is_first = current_file_name == nullptr;
    current_file_name = file_name;
    if (is_first) install_handlers();
}

void watch_stack() {
    stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    if (is_sanitized) return;
    constexpr size_t spare_bytes = 32768;
    thread_local const std::unique_ptr<char[]> spare(new (std::nothrow) char[spare_bytes]);
    const stack_t alternate = {.ss_sp = spare.get(), .ss_flags = 0, .ss_size = spare_bytes};
    if (spare) sigaltstack(&alternate, nullptr);
}

void limit_resources(size_t input_bytes, unsigned threads) {
    if (!is_sanitized) limit_memory(input_bytes, threads);
    limit_reading_time(input_bytes);
}

} // namespace swell
