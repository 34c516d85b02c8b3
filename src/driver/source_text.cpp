#include "driver/source_text.h"

#include "support/error.h"

#include <algorithm>
#include <cstring>

namespace swell {
namespace {

constexpr unsigned max_bracket_depth = 1000;

// Where the string or comment that starts at `start` ends: `start` if there is none, and null if it is never closed.
const char* skip_string_or_comment(const char* start) {
    if (*start == '"') return std::strchr(start + 1, '"');
    if (*start == ';') return std::strpbrk(start, "\r\n");
    return start[0] == '/' && start[1] == '*' ? std::strstr(start + 2, "*/") : start;
}

void check_nesting(const std::string& text) {
    unsigned depth = 0;
    for (const char* at = text.c_str(); (at = std::strpbrk(at, "([{<>}])\";/")) != nullptr; ++at) {
        if (*at == '(' || *at == '[' || *at == '{' || *at == '<')
            ++depth;
        else if (*at == ')' || *at == ']' || *at == '}' || *at == '>')
            depth -= depth != 0 ? 1 : 0;
        else if (at = skip_string_or_comment(at); at == nullptr)
            return;
        if (depth > max_bracket_depth)
            fail_invalid("line " + std::to_string(1 + std::count(text.c_str(), at, '\n')) +
                         ": types and constants may be nested at most " + std::to_string(max_bracket_depth) + " deep");
    }
}

} // namespace

// Line ends inside strings are always escaped, so CRLF needs no care.
std::string source_text(std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string text(bytes.substr(bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    if (text.find('\0') != std::string::npos) fail_invalid("the input is neither LLVM bitcode nor UTF-8 text");
    check_nesting(text);
    return text;
}

bool respell_old_keywords(std::string& text) {
    // Of the same length, so that positions in messages stay true.
    constexpr std::string_view old_word = "cc: DW_CC_LLVM_OpenCLKernel", new_word = "cc: DW_CC_LLVM_DeviceKernel";
    size_t at = text.find(old_word);
    const bool has_any = at != std::string::npos;
    for (; at != std::string::npos; at = text.find(old_word, at)) text.replace(at, old_word.size(), new_word);
    return has_any;
}

} // namespace swell
