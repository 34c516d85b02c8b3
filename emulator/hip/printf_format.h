// Formats the arguments of a kernel's printf.
#pragma once

#include "base/bits.h"

#include <span>
#include <string>

namespace emu::hip {

// A number takes one word, and a string as many as it needs with its terminator. The text stops where the arguments do.
std::string format_printf(std::string_view pattern, std::span<const u64> arguments);
// The pattern is the first string.
std::string format_printf(std::span<const u64> words);

} // namespace emu::hip
