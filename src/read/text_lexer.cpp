#include "read/text_lexer.h"

#include "read/builder.h"
#include "read/literals.h"

#include <array>
#include <cstring>

namespace swell::read {
namespace {

enum Class : uint8_t { digit = 1, in_word = 2, in_name = 4, blank = 8, punctuation = 16, stops_skipping = 32 };

constexpr auto classes = [] {
    std::array<uint8_t, 256> table = {};
    auto mark = [&](std::string_view letters, unsigned bits) {
        for (char letter : letters) table[static_cast<uint8_t>(letter)] |= bits;
    };
    mark("0123456789", digit | in_word | in_name);
    mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", in_word | in_name);
    mark("-$.", in_name);
    mark(" \t\r\n", blank);
    mark("=,*[]{}<>()|:^", punctuation);
    mark("(){},\";/\n", stops_skipping);
    return table;
}();

bool has(char letter, Class wanted) {
    return (classes[static_cast<uint8_t>(letter)] & wanted) != 0;
}

const char* skip(const char* from, Class wanted) {
    while (has(*from, wanted)) ++from;
    return from;
}

// The number wraps round.
const char* read_decimal(const char* from, uint64_t& result) {
    uint64_t number = 0;
    for (unsigned value = 0; (value = static_cast<uint8_t>(*from) - unsigned{'0'}) < 10; ++from)
        number = number * 10 + value;
    result = number;
    return from;
}

constexpr ptrdiff_t most_exact_digits = 19;

std::string_view usable_text(std::string_view bytes, hir::Storage& storage) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    if (bytes.ends_with('\n')) return bytes;
    const std::span<char> copy = storage.allocate<char>(bytes.size() + 1);
    *std::ranges::copy(bytes, copy.data()).out = '\n';
    return {copy.data(), copy.size()};
}

} // namespace

Lexer::Lexer(std::string_view bytes, hir::Storage& storage)
    : text(usable_text(bytes, storage)), storage(storage), at(text.data()), blamed(at), counted(at) {}

void Lexer::next() {
    const char* from = at;
    if (*from == ' ') ++from;
    for (;;) {
        const char first = *from;
        token.start = from;
        if (has(first, punctuation)) {
            token.kind = static_cast<TokenKind>(first);
            at = from + 1;
        } else if (has(first, in_word)) {
            at = has(first, digit) ? lex_number(from) : lex_word(from);
        } else if (first == '%' || first == '@') {
            token.kind = first == '%' ? TokenKind::local : TokenKind::global;
            at = lex_name(from + 1);
        } else if (first == '!') {
            at = lex_metadata(from + 1);
        } else if (has(first, blank)) {
            if (++from != limit()) continue;
            token.kind = TokenKind::end;
            at = from - 1;
        } else if (first == ';' || (first == '/' && from[1] == '*')) {
            from = skip_comment(from);
            continue;
        } else {
            at = lex_rare(from);
        }
        return;
    }
}

const char* Lexer::skip_comment(const char* from) {
    if (*from == ';') {
        while (*from != '\n' && *from != '\r') ++from;
        return from;
    }
    const std::string_view rest(from, limit());
    const size_t end = rest.find("*/", 2);
    if (end == std::string_view::npos) fail_at(static_cast<uint32_t>(from - text.data()), "the comment has no end");
    return from + end + 2;
}

std::string_view Lexer::unescape(std::string_view written) {
    if (written.find('\\') == std::string_view::npos) return written;
    char* const first = storage.allocate<char>(written.size()).data();
    char* out = first;
    for (size_t i = 0; i < written.size(); ++i) {
        const std::string_view rest = written.substr(i);
        if (rest[0] == '\\' && rest.size() > 2 && hex_digit(rest[1]) >= 0 && hex_digit(rest[2]) >= 0) {
            *out++ = static_cast<char>(hex_digit(rest[1]) * 16 + hex_digit(rest[2]));
            i += 2;
        } else {
            *out++ = rest[0];
            if (rest.starts_with("\\\\")) ++i;
        }
    }
    return {first, out};
}

const char* Lexer::lex_quoted(const char* from) {
    const auto* end = static_cast<const char*>(std::memchr(from + 1, '"', limit() - from - 1));
    if (!end) fail("the string has no end");
    token.has_number = false;
    token.text = unescape({from + 1, end});
    return end + 1;
}

const char* Lexer::lex_index(const char* from) {
    const char* end = read_decimal(from, token.number);
    if (end - from > most_exact_digits || token.number > UINT32_MAX) fail("the number is too large");
    token.has_number = true;
    return end;
}

const char* Lexer::lex_name(const char* from) {
    if (has(*from, digit)) return lex_index(from);
    if (*from == '"') {
        const char* end = lex_quoted(from);
        if (token.text.find('\0') != std::string_view::npos) fail("a name cannot hold a zero byte");
        return end;
    }
    const char* end = skip(from, in_name);
    if (end == from) fail("expected a name");
    token.has_number = false;
    token.text = {from, end};
    return end;
}

// Null if there is none.
const char* Lexer::lex_label(const char* from) {
    const char* end = skip(from, in_name);
    if (*end != ':') return nullptr;
    token.kind = TokenKind::label;
    token.has_number = false;
    token.text = {from, end};
    return end + 1;
}

const char* Lexer::lex_word(const char* from) {
    if (*from == 'i' && has(from[1], digit)) {
        const char* end = read_decimal(from + 1, token.number);
        token.kind = TokenKind::integer_type;
        if (!has(*end, in_name) && *end != ':' && end - from <= most_exact_digits) return end;
    }
    const char* end = skip(from + 1, in_word);
    token.kind = TokenKind::word;
    token.has_number = false;
    token.text = {from, end};
    if (*end == ':') {
        token.kind = TokenKind::label;
        return end + 1;
    }
    if (has(*end, in_name))
        if (const char* label_end = lex_label(from)) return label_end;
    if (from[1] == '0' && from[2] == 'x' && end - from > 3 &&
        std::all_of(from + 3, end, [](char letter) { return hex_digit(letter) >= 0; })) {
        if (*from == 'f') token.kind = TokenKind::real;
        if (*from == 'u' || *from == 's') token.kind = TokenKind::integer;
    }
    return end;
}

// Takes all that could belong to it; read_float is the judge.
const char* Lexer::lex_real(const char* from) {
    const char* end = from + 1;
    while (has(*end, in_word) || *end == '.' ||
           ((*end == '+' || *end == '-') && ((end[-1] | 0x20) == 'e' || (end[-1] | 0x20) == 'p')))
        ++end;
    if (*end == '(' && end[-1] == 'n') {
        end = skip(end + 1, in_word);
        if (*end++ != ')') fail("the NaN's payload has no end");
    }
    token.kind = TokenKind::real;
    token.text = {from, end};
    return end;
}

const char* Lexer::lex_number(const char* from) {
    const char* digits = *from == '-' ? from + 1 : from;
    const char* end = read_decimal(digits, token.number);
    if (*end == ':' && digits == from) {
        token.kind = TokenKind::label;
        return lex_index(from) + 1;
    }
    if (has(*end, in_name) || *end == ':') {
        if (const char* label_end = lex_label(from)) return label_end;
        if (end == digits || *end == '.' || (*end == 'x' && end == digits + 1 && *digits == '0')) return lex_real(from);
    }
    if (end == digits) fail("expected a number");
    if (digits != from) token.number = 0 - token.number;
    token.kind = TokenKind::integer;
    token.has_number = end - digits <= most_exact_digits;
    token.text = {from, end};
    return end;
}

const char* Lexer::lex_metadata(const char* from) {
    while (*from == ' ' && (from[1] == ' ' || has(from[1], digit))) ++from;
    token.kind = TokenKind::metadata_number;
    if (has(*from, digit)) return lex_index(from);
    const char* end = skip(from, in_name);
    const bool has_escapes = *end == '\\';
    while (*end == '\\') end = skip(end + 1, in_name);
    token.kind = end == from ? static_cast<TokenKind>('!') : TokenKind::metadata_name;
    token.text = has_escapes ? unescape({from, end}) : std::string_view(from, end);
    return end;
}

const char* Lexer::lex_rare(const char* from) {
    switch (*from) {
    case '-': return lex_number(from);
    case '+': return lex_real(from);
    case '"': {
        const char* end = lex_quoted(from);
        token.kind = *end == ':' ? TokenKind::label : TokenKind::string;
        return *end == ':' ? end + 1 : end;
    }
    case '#':
        token.kind = has(from[1], digit) ? TokenKind::group : TokenKind::debug_record;
        if (is(TokenKind::group)) return lex_index(from + 1);
        if (std::string_view(from, limit()).starts_with("#dbg_")) return skip(from + 1, in_word);
        break;
    case '$':
        if (const char* end = lex_label(from)) return end;
        token.kind = TokenKind::comdat;
        if (!has(from[1], digit)) return lex_name(from + 1);
        break;
    case '.':
        if (const char* end = lex_label(from)) return end;
        token.kind = TokenKind::ellipsis;
        if (from[1] == '.' && from[2] == '.') return from + 3;
        break;
    default: break;
    }
    fail("this character cannot stand here");
}

const char* Lexer::skip_nested(const char* from, bool stops_at_comma) {
    for (size_t depth = 0;;) {
        while (!has(*from, stops_skipping)) ++from;
        const char letter = *from;
        if (letter == '(' || letter == '{') {
            ++depth;
        } else if (letter == ')' || letter == '}') {
            if (depth-- == 0) return from;
        } else if (letter == ',') {
            if (depth == 0 && stops_at_comma) return from;
        } else if (letter == '"') {
            from = static_cast<const char*>(std::memchr(from + 1, '"', limit() - from - 1));
            if (!from) break;
        } else if (letter == ';' || (letter == '/' && from[1] == '*')) {
            from = skip_comment(from) - 1;
        } else if (from + 1 == limit()) {
            break;
        }
        ++from;
    }
    fail("the list has no end");
}

void Lexer::skip_parentheses() {
    if (!is('(')) fail_expected('(');
    at = skip_nested(at, false);
    next();
    expect(')');
}

void Lexer::skip_item() {
    at = skip_nested(token.start, true);
    next();
}

size_t Lexer::estimate_body_bytes() {
    if (counted > at) return 0;
    counted = at;
    do {
        counted = static_cast<const char*>(std::memchr(counted + 1, '}', limit() - counted - 1));
    } while (counted && counted[-1] != '\n');
    if (counted) return counted - at;
    counted = limit();
    return 0;
}

std::string_view Lexer::expect_string() {
    const std::string_view string = token.text;
    if (!accept(TokenKind::string)) fail_wanting("a string");
    return string;
}

uint64_t Lexer::expect_number(uint64_t most) {
    if (!is(TokenKind::integer) || token.text[0] == '-') fail_wanting("a number that is not negative");
    uint64_t words[] = {token.number, 0};
    if (!token.has_number) read_integer(token.text, words);
    if (words[0] > most || words[1] != 0) fail("the number is too large");
    next();
    return words[0];
}

std::string Lexer::quote(uint32_t offset) const {
    constexpr size_t longest = 200;
    Lexer again = *this;
    again.at = text.data() + offset;
    again.next();
    if (again.is(TokenKind::end)) return "the end of the text";
    return "'" + std::string(std::string_view(again.token.start, again.at).substr(0, longest)) + "'";
}

void Lexer::fail_at(uint32_t offset, const std::string& message) {
    blame(text.data() + offset);
    fail_invalid(message);
}

void Lexer::fail_wanting(const std::string& what) {
    fail("expected " + what + ", not " + quote(offset_of(token)));
}

void Lexer::fail_unknown(const char* what) {
    has_note = is(TokenKind::word);
    fail_wanting(what);
}

void Lexer::fail_expected(char punctuation) {
    fail_wanting({'\'', punctuation, '\''});
}

void Lexer::fail_expected(const char* word) {
    fail_wanting("'" + std::string(word) + "'");
}

std::string Lexer::locate(const std::string& message) const {
    constexpr size_t longest_quoted_line = 200;
    const std::string_view before(text.data(), blamed);
    const size_t line_start = before.rfind('\n') + 1;
    const std::string_view line = text.substr(line_start, longest_quoted_line);
    return "line " + std::to_string(1 + std::ranges::count(before, '\n')) + ", column " +
           std::to_string(before.size() - line_start + 1) + ": " + message + "\n" +
           std::string(line.substr(0, line.find_first_of("\r\n"))) + (has_note ? version_note : "");
}

} // namespace swell::read
