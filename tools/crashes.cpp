#include "crashes.h"

#include "driver/compile.h"
#include "files.h"

#include <csignal>
#include <cstring>
#include <initializer_list>
#include <unistd.h>

#include <llvm/Support/ErrorHandling.h>

namespace swell {
namespace {

const char* current_file_name = nullptr;

// Allocates nothing: the heap may be broken.
[[noreturn]] void exit_with(Status status, std::initializer_list<const char*> message) {
    for (const char* part : {current_file_name, ": error: "}) print_message(part);
    if (const char* function = current_activity().function)
        for (const char* part : {"in function '", function, "': "}) print_message(part);
    for (const char* part : message) print_message(part);
    print_message("\n");
    _exit(static_cast<int>(status));
}

void on_crash(int number) {
    const char* pass = current_activity().pass;
    exit_with(Status::internal, {"internal error in ", pass != nullptr ? pass : "swell", ": ", sigdescr_np(number),
                                 "\n", request_for_bug_report});
}

void install_handlers() {
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) signal(number, on_crash);
    // These become errors from write.
    for (int number : {SIGPIPE, SIGXFSZ}) signal(number, SIG_IGN);
    llvm::install_fatal_error_handler(
        [](void*, const char* reason, bool) { exit_with(Status::invalid_input, {reason}); });
    llvm::install_bad_alloc_error_handler(
        [](void*, const char*, bool) { exit_with(Status::invalid_input, {"out of memory"}); });
}

} // namespace

void report_crashes(const char* file_name) {
    const bool is_first = current_file_name == nullptr;
    current_file_name = file_name;
    if (is_first) install_handlers();
}

} // namespace swell
