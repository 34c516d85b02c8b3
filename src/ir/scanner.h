#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace swell {

// Takes one line of text apart. Blanks between items are skipped. A mismatch is Status::invalid_input.
class Scanner {
public:
    explicit Scanner(std::string_view line) : rest(line) {}

    // Nothing is left but a comment.
    bool at_end();
    // The next character, or zero.
    char peek();
    bool accept(std::string_view symbol);
    void expect(std::string_view symbol);
    // Letters, digits and underscores; empty if there are none.
    std::string_view word();
    std::string_view peek_word() const { return Scanner(*this).word(); }
    // Decimal or hexadecimal; a negative one wraps.
    uint64_t number();
    uint64_t number_below(uint64_t limit);
    std::string quoted();

    [[noreturn]] void fail_expecting(std::string_view what) const;

private:
    std::string_view rest;
};

} // namespace swell
