#include "ir/scanner.h"

#include "support/error.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace swell {

char Scanner::peek() {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r")));
    return rest.empty() ? '\0' : rest.front();
}

bool Scanner::at_end() {
    return peek() == ';' || rest.empty();
}

bool Scanner::accept(std::string_view symbol) {
    if (at_end() || !rest.starts_with(symbol)) return false;
    rest.remove_prefix(symbol.size());
    return true;
}

void Scanner::expect(std::string_view symbol) {
    if (!accept(symbol)) fail_expecting("'" + std::string(symbol) + "'");
}

std::string_view Scanner::word() {
    peek();
    const auto* end =
        std::ranges::find_if(rest, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
    std::string_view found(rest.begin(), end);
    rest.remove_prefix(found.size());
    return found;
}

uint64_t Scanner::number() {
    bool is_negative = accept("-");
    int base = accept("0x") ? 16 : 10;
    uint64_t value = 0;
    auto [end, problem] = std::from_chars(rest.begin(), rest.end(), value, base);
    if (problem != std::errc()) fail_expecting("a number");
    rest = {end, rest.end()};
    return is_negative ? -value : value;
}

uint64_t Scanner::number_below(uint64_t limit) {
    Scanner before = *this;
    uint64_t value = number();
    if (value >= limit) before.fail_expecting("a number below " + std::to_string(limit));
    return value;
}

std::string Scanner::quoted() {
    expect("\"");
    std::string text;
    while (!rest.empty() && rest.front() != '"') {
        auto letter = static_cast<uint8_t>(rest.front());
        size_t length = letter == '\\' ? 4 : 1;
        if (length > 1 &&
            (rest.size() < length ||
             std::from_chars(rest.data() + 1, rest.data() + length, letter, 8).ptr != rest.data() + length))
            fail_expecting("three octal digits");
        text += static_cast<char>(letter);
        rest.remove_prefix(length);
    }
    expect("\"");
    return text;
}

void Scanner::fail_expecting(std::string_view what) const {
    fail_invalid("expected " + std::string(what) + (rest.empty() ? " at the end" : " at '" + std::string(rest) + "'"));
}

} // namespace swell
