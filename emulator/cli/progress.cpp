#include "cli/progress.h"

#include "base/error.h"

#include <llvm/Demangle/Demangle.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace emu {
namespace {

bool is_shown = false;

// Zero unless it is a terminal that can move its cursor.
unsigned terminal_columns() {
    const char* kind = std::getenv("TERM");
    winsize size{};
    if ((kind && kind == std::string_view("dumb")) || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
    return size.ws_col != 0 ? size.ws_col : 80;
}

} // namespace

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
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(200);
    const std::string line =
        format("[%" PRIu64 "/%" PRIu64 " workgroups, %.0f s] %s", done, total,
               std::chrono::duration<double>(now - start_).count(), llvm::demangle(kernel_).c_str());
    // Wrapping is off meanwhile, since a second row could not be erased.
    std::fprintf(stderr, "\0337\033[K\033[?7l%.*s\033[?7h\0338", static_cast<int>(terminal_columns()), line.c_str());
    is_shown = true;
}

void erase_progress() {
    if (std::exchange(is_shown, false)) std::fputs("\033[K", stderr);
}

} // namespace emu
