#include "cli/progress.h"

#include "base/error.h"

#include <llvm/Demangle/Demangle.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace emu {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point first_launch;
Clock::time_point next_showing;
u64 launch_count = 0;
bool is_shown = false;

// Zero unless it is a terminal that can move its cursor.
unsigned terminal_columns() {
    const char* kind = std::getenv("TERM");
    winsize size{};
    if ((kind && kind == std::string_view("dumb")) || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
    return size.ws_col != 0 ? size.ws_col : 80;
}

} // namespace

Progress::Progress(std::string_view kernel) : kernel_(kernel) {
    if (launch_count++ != 0) return;
    first_launch = Clock::now();
    next_showing = first_launch + std::chrono::seconds(1);
}

Progress::~Progress() {
    erase_progress();
}

std::function<void(u64, u64)> Progress::reporter() {
    if (terminal_columns() == 0) return nullptr;
    return [this](u64 done, u64 total) { show(done, total); };
}

// The cursor goes back to where it was, so that the program's unfinished line is kept.
void Progress::show(u64 done, u64 total) {
    const Clock::time_point now = Clock::now();
    if (now < next_showing) return;
    next_showing = now + std::chrono::milliseconds(40);
    const std::string line =
        format("[launch %" PRIu64 ", %" PRIu64 "/%" PRIu64 " workgroups, %.0f s] %s", launch_count, done, total,
               std::chrono::duration<double>(now - first_launch).count(), llvm::demangle(kernel_).c_str());
    // Wrapping is off meanwhile, since a second row could not be erased.
    std::fprintf(stderr, "\0337\033[K\033[?7l%.*s\033[?7h\0338", static_cast<int>(terminal_columns()), line.c_str());
    is_shown = true;
}

void erase_progress() {
    if (std::exchange(is_shown, false)) std::fputs("\033[K", stderr);
}

} // namespace emu
