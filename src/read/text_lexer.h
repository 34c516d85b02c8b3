// The tokens of LLVM's text.
#pragma once

#include "hir/storage.h"

#include <string>

namespace swell::read {

// Punctuation has the number of its character.
enum class TokenKind : char {
    end,
    word,
    label,        // name: or 12:
    integer_type, // i32
    integer,
    real,
    string,
    local,           // %name or %12
    global,          // @name or @12
    comdat,          // $name
    metadata_name,   // !name
    metadata_number, // !12
    group,           // #12
    debug_record,    // #dbg_value
    ellipsis,
};

struct Token {
    TokenKind kind = TokenKind::end;
    bool has_number = false; // an integer does if it is decimal and short; it is then in two's complement
    const char* start = nullptr;
    std::string_view text; // without its sigil, quotes and escapes
    uint64_t number = 0;
};

// Nothing is allocated, except for a string with escapes. Errors have Status::invalid_input.
class Lexer {
public:
    // Has no token until the first `next`.
    Lexer(std::string_view bytes, hir::Storage& storage);

    // Adds the line and the column, and quotes the line. An error from elsewhere lies at the last `blame`.
    std::string locate(const std::string& message) const;

protected:
    void next();

    bool is(TokenKind kind) const { return token.kind == kind; }
    bool is(char punctuation) const { return token.kind == static_cast<TokenKind>(punctuation); }
    template <size_t Size>
    bool is(const char (&word)[Size]) const {
        return is(TokenKind::word) && token.text.size() == Size - 1 &&
               __builtin_memcmp(token.text.data(), word, Size - 1) == 0;
    }
    template <typename What>
    bool accept(const What& what) {
        if (!is(what)) return false;
        next();
        return true;
    }
    template <typename What>
    void expect(const What& what) {
        if (!accept(what)) fail_expected(what);
    }
    // The row of a WordTable that has the token, or `absent`.
    template <typename Table>
    int find_word(const Table& table) const {
        return is(TokenKind::word) ? table.find(token.text) : table.absent;
    }
    template <typename Table>
    int accept_word(const Table& table) {
        const int row = find_word(table);
        if (row != table.absent) next();
        return row;
    }
    template <typename Table>
    int expect_word(const Table& table, const char* what) {
        const int row = accept_word(table);
        if (row == table.absent) fail_unknown(what);
        return row;
    }
    std::string_view expect_string();
    uint64_t expect_number(uint64_t most = UINT64_MAX);

    // These make no tokens of what they pass. The first goes from an opening parenthesis to after its partner, and the
    // second up to the next comma or closing parenthesis of the list that it is in.
    void skip_parentheses();
    void skip_item();
    // Up to the next closing brace that starts a line, unless that was counted before.
    size_t estimate_body_bytes();

    uint32_t offset_of(const Token& some) const { return static_cast<uint32_t>(some.start - text.data()); }
    // The token there, as it is written, in quotes.
    std::string quote(uint32_t offset) const;
    void blame(const char* position) { blamed = position; }
    [[noreturn]] void fail(const std::string& message) { fail_at(offset_of(token), message); }
    [[noreturn]] void fail_at(uint32_t offset, const std::string& message);
    // `what` completes "expected ...". The second is for a word that may be one of a newer LLVM.
    [[noreturn]] void fail_wanting(const std::string& what);
    [[noreturn]] void fail_unknown(const char* what);

    Token token;
    // It ends in a line feed, so only what can pass one of those need look out for the end.
    std::string_view text;

private:
    [[noreturn]] void fail_expected(char punctuation);
    [[noreturn]] void fail_expected(const char* word);
    const char* limit() const { return text.data() + text.size(); }
    const char* skip_comment(const char* from);
    const char* skip_nested(const char* from, bool stops_at_comma);
    const char* lex_quoted(const char* from);
    const char* lex_index(const char* from);
    const char* lex_name(const char* from);
    const char* lex_word(const char* from);
    const char* lex_number(const char* from);
    const char* lex_real(const char* from);
    const char* lex_label(const char* from);
    const char* lex_metadata(const char* from);
    const char* lex_rare(const char* from);
    std::string_view unescape(std::string_view written);

    hir::Storage& storage;
    const char* at;
    const char* blamed;
    const char* counted;
    bool has_note = false;
};

} // namespace swell::read
