#include "support/text.h"

#include <charconv>

namespace swell {

std::string hex(uint64_t number) {
    char digits[16];
    return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, number, 16).ptr);
}

std::string_view take_item(std::string_view& list, char separator) {
    size_t end = list.find(separator);
    std::string_view item = list.substr(0, end);
    list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
    return item;
}

} // namespace swell
