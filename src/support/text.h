#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace swell {

// With a leading "0x".
std::string hex(uint64_t number);

// Removes the text up to the next separator, and that separator, from `list`. Returns the text.
std::string_view take_item(std::string_view& list, char separator);

} // namespace swell
