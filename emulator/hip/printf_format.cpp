#include "hip/printf_format.h"

#include "base/error.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace emu::hip {
namespace {

using Words = std::span<const u64>;

u64 take_number(Words& words) {
    const u64 number = words.front();
    words = words.subspan(1);
    return number;
}

std::string take_string(Words& words) {
    const std::string_view all(reinterpret_cast<const char*>(words.data()), words.size_bytes());
    const std::string_view text = all.substr(0, all.find('\0'));
    words = words.subspan(std::min(text.size() / 8 + 1, words.size()));
    return std::string(text);
}

bool is_one_of(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

// Whether the host's printf will take its flags, width and precision.
bool has_sane_numbers(const std::string& pattern) {
    static const llvm::Regex sane("^%[-+ #0]*[0-9]{0,6}(\\.[0-9]{0,6})?$");
    return sane.match(pattern);
}

// `specification` is what follows the percent sign. It is made anew, so that the host's printf reads what it is given.
std::string convert(std::string_view specification, Words& arguments) {
    const char conversion = specification.back();
    std::string pattern = "%";
    std::string length;
    for (const char letter : specification.substr(0, specification.size() - 1)) {
        if (letter == '*') {
            const auto number = static_cast<i32>(take_number(arguments));
            // A negative precision is none.
            if (number < 0 && pattern.back() == '.')
                pattern.pop_back();
            else
                pattern += std::to_string(number);
        } else if (is_one_of(letter, "-+ #.0123456789")) {
            pattern += letter;
        } else if (is_one_of(letter, "hljzt")) {
            length = letter != 'h' ? "l" : length.empty() ? "h" : "hh";
        }
    }
    if (!has_sane_numbers(pattern)) pattern = "%";
    if (conversion == 's') return format((pattern + 's').c_str(), take_string(arguments).c_str());
    const u64 number = take_number(arguments);
    if (conversion == 'n') return "";
    if (is_one_of(conversion, "fFeEgGaA")) return format((pattern + conversion).c_str(), std::bit_cast<double>(number));
    if (conversion == 'p') return format((pattern + 'p').c_str(), std::bit_cast<void*>(number));
    if (conversion == 'c') length.clear();
    pattern += length + conversion;
    return length == "l" ? format(pattern.c_str(), number) : format(pattern.c_str(), static_cast<u32>(number));
}

} // namespace

std::string format_printf(std::string_view pattern, Words arguments) {
    std::string text;
    for (;;) {
        const size_t percent = pattern.find('%');
        text += pattern.substr(0, percent);
        if (percent == std::string_view::npos) return text;
        pattern.remove_prefix(percent + 1);
        const std::string_view specification = pattern.substr(0, pattern.find_first_of("%diouxXfFeEgGaAcspn") + 1);
        if (specification.empty()) return text;
        if (specification.back() == '%')
            text += '%';
        else if (std::ranges::count(specification, '*') < std::ssize(arguments))
            text += convert(specification, arguments);
        else
            return text;
        pattern.remove_prefix(specification.size());
    }
}

std::string format_printf(Words words) {
    const std::string pattern = take_string(words);
    return format_printf(pattern, words);
}

} // namespace emu::hip
