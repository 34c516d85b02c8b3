#include "crashes.h"

#include "driver/compile.h"
#include "files.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sys/resource.h>
#include <unistd.h>

#include <llvm/Support/ErrorHandling.h>

namespace swell {
namespace {

const char* current_file_name = nullptr;

// Allocates nothing: the heap may be broken.
[[noreturn]] void report(const char* cause, bool is_input_at_fault) {
    const Activity& activity = current_activity();
    print_message(current_file_name);
    print_message(": error: ");
    if (activity.function != nullptr)
        for (const char* part : {"in function '", activity.function, "': "}) print_message(part);
    if (activity.is_reading_input || is_input_at_fault) {
        if (activity.is_reading_input) print_message("the input is corrupt or too deeply nested for LLVM's reader: ");
        for (const char* part : {cause, "\n"}) print_message(part);
        _exit(static_cast<int>(Status::invalid_input));
    }
    for (const char* part : {"internal error in ", activity.pass != nullptr ? activity.pass : "swell", ": ", cause,
                             "\nThis is a bug in swell. Please report it with the input and the command line.\n"})
        print_message(part);
    _exit(static_cast<int>(Status::internal));
}

void install_handlers() {
    static char stack[32768]; // for when the usual one has overflowed
    stack_t alternate = {.ss_sp = stack, .ss_flags = 0, .ss_size = sizeof stack};
    sigaltstack(&alternate, nullptr);
    struct sigaction action = {};
    action.sa_handler = [](int number) { report(sigdescr_np(number), false); };
    action.sa_flags = SA_ONSTACK;
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(number, &action, nullptr);
    // These become errors from write.
    for (int number : {SIGPIPE, SIGXFSZ}) signal(number, SIG_IGN);
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { report(reason, true); });
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { report("out of memory", true); });
}

} // namespace

void report_crashes(const char* file_name) {
    if (current_file_name == nullptr) install_handlers();
    current_file_name = file_name;
}

void limit_memory([[maybe_unused]] size_t input_bytes, [[maybe_unused]] unsigned threads) {
    // A sanitizer maps terabytes for itself.
#ifndef SWELL_SANITIZED
    constexpr size_t base_bytes = size_t{2} << 30, bytes_per_input_byte = 4096, bytes_per_thread = size_t{32} << 20;
    static const rlimit inherited = [] {
        rlimit limit = {};
        getrlimit(RLIMIT_DATA, &limit);
        return limit;
    }();
    size_t wanted = base_bytes + input_bytes * bytes_per_input_byte + threads * bytes_per_thread;
    rlimit limit = {std::min<rlim_t>(wanted, inherited.rlim_cur), inherited.rlim_max};
    setrlimit(RLIMIT_DATA, &limit);
#endif
}

} // namespace swell
