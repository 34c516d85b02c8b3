#include "base/error.h"

#include <cstdarg>
#include <cstdio>

namespace emu {

std::string format(const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = std::vsnprintf(nullptr, 0, pattern, arguments);
    va_end(arguments);

    std::string text(length, '\0');
    va_start(arguments, pattern);
    std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
    va_end(arguments);
    return text;
}

void bad_input(std::string message) {
    throw InputError{std::move(message)};
}

void fault(std::string message) {
    throw Fault{std::move(message)};
}

void lane_fault(unsigned lane, std::string message) {
    throw Fault{std::move(message), static_cast<int>(lane)};
}

} // namespace emu
