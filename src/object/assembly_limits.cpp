#include "object/assembly_limits.h"

#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>

namespace swell {
namespace {

using llvm::StringRef;

constexpr uint64_t max_operators = 64, max_added_bytes = 16 << 20;

// What a directive's first operand means.
enum class Directive : uint8_t { other, refused, bytes, power, elements, rounds, list, macro, end, assignment };

constexpr std::pair<llvm::StringLiteral, Directive> directives[] = {
    {".include", Directive::refused}, {".incbin", Directive::refused}, {".altmacro", Directive::refused},
    {".print", Directive::refused},   {".ds", Directive::refused},     {".dcb", Directive::refused},
    {".space", Directive::bytes},     {".skip", Directive::bytes},     {".zero", Directive::bytes},
    {".org", Directive::bytes},       {".balign", Directive::bytes},   {".balignw", Directive::bytes},
    {".balignl", Directive::bytes},   {".align", Directive::bytes},    {".align32", Directive::bytes},
    {".p2align", Directive::power},   {".p2alignw", Directive::power}, {".p2alignl", Directive::power},
    {".fill", Directive::elements},   {".rept", Directive::rounds},    {".rep", Directive::rounds},
    {".irp", Directive::list},        {".irpc", Directive::list},      {".macro", Directive::macro},
    {".endr", Directive::end},        {".endm", Directive::end},       {".endmacro", Directive::end},
    {".set", Directive::assignment},  {".equ", Directive::assignment}, {".equiv", Directive::assignment},
};

bool is_in_name(char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$' || c == '@' || c == '\\';
}

StringRef take_name(StringRef& text) {
    const StringRef name = text.ltrim().take_while(is_in_name);
    text = text.ltrim().drop_front(name.size()).ltrim();
    return name;
}

// A suffix such as that of ".ds.b" gives a size.
Directive directive_named(StringRef name) {
    const StringRef stem = name.take_front(name.find('.', 1));
    for (const auto& [known, directive] : directives)
        if (stem.equals_insensitive(known)) return directive;
    return Directive::other;
}

std::string without_comments(StringRef text) {
    std::string plain;
    while (!text.empty()) {
        size_t length = 1;
        const bool starts_line = plain.empty() || plain.back() == '\n';
        if (text.starts_with("/*")) {
            text = text.drop_front(2).split("*/").second;
            plain += ' ';
            continue;
        }
        if (text[0] == ';' || text.starts_with("//") || (text[0] == '#' && starts_line)) {
            text = text.substr(text.find_first_of("\r\n"));
            continue;
        }
        if (text[0] == '"') {
            while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
            ++length;
        }
        if (text[0] == '\'') length = 3;
        if (!starts_line || (text[0] != ' ' && text[0] != '\t')) plain += text.take_front(length);
        text = text.substr(length);
    }
    return plain;
}

class Meter {
public:
    void run(StringRef text) {
        const uint64_t allowed = text.size() + max_added_bytes;
        const std::string plain = without_comments(text);
        text = plain;
        while (!text.empty()) {
            line = text.take_until([](char c) { return c == '\n' || c == '\r'; });
            text = text.substr(line.size() + 1);
            read_statement(line);
            if (open.back().bytes > allowed) refuse("that expands to more than 16 MiB");
        }
    }

private:
    // A repetition or a macro whose end has not come yet.
    struct Group {
        uint64_t rounds = 1, bytes = 0;
        StringRef macro;
    };
    struct Name {
        uint64_t operators = 0;   // in a symbol's value; 0 once it is a plain number
        uint64_t macro_bytes = 0; // of a macro's expansion
        bool is_assigned = false;
        bool is_in_value = false, is_in_macro = false; // so a later definition would change an earlier one
    };

    [[noreturn]] void refuse(const char* what) const {
        fail_unsupported("inline assembly " + std::string(what) + ": " + line.trim().take_front(60).str());
    }

    void add_bytes(uint64_t bytes) { open.back().bytes = llvm::SaturatingAdd(open.back().bytes, bytes); }

    uint64_t count_in(StringRef operands) const {
        uint64_t count = 0;
        if (operands.split(',').first.trim().getAsInteger(0, count)) refuse("with a count that is not a plain number");
        return count;
    }

    // Of the most complex operand, with those inside the symbols that it names.
    uint64_t count_operators(StringRef text, bool is_value, bool& names_address) {
        uint64_t most = 0, count = 0, depth = 0;
        while (!(text = text.ltrim()).empty()) {
            if (const StringRef name = take_name(text); !name.empty()) {
                const bool is_number =
                    llvm::isDigit(name[0]) && (name.starts_with("0x") || !llvm::isAlpha(name.back()));
                if (is_number || (!is_value && !names.contains(name))) continue;
                Name& known = names[name];
                known.is_in_value |= is_value && !known.is_assigned;
                names_address |= !known.is_assigned || known.operators != 0;
                count += known.operators;
            } else {
                depth += text[0] == '(' || text[0] == '[';
                depth -= depth != 0 && (text[0] == ')' || text[0] == ']');
                count = text[0] == ',' && depth == 0 ? 0 : count + !StringRef(")]:,").contains(text[0]);
                text = text.drop_front();
            }
            most = std::max(most, count);
        }
        if (most > max_operators) refuse("with more than 64 operators in an expression");
        return most;
    }

    void assign(StringRef symbol, StringRef value) {
        bool names_address = false;
        const uint64_t operators = count_operators(value, true, names_address);
        if (names[symbol].is_in_value) refuse("that sets a symbol after another has used it");
        if (names_address && open.size() > 1) refuse("that sets a symbol to an address again and again");
        names[symbol].is_assigned = true;
        names[symbol].operators = names_address ? operators + 1 : 0;
    }

    void close_group() {
        if (open.size() == 1) return;
        const Group group = open.back();
        open.pop_back();
        if (group.macro.empty()) return add_bytes(llvm::SaturatingMultiply(group.rounds, group.bytes));
        if (names[group.macro].is_in_macro) refuse("with a macro that is used before its end");
        names[group.macro].macro_bytes = group.bytes;
    }

    void read_statement(StringRef rest) {
        add_bytes(line.size() + 1);
        StringRef name = take_name(rest);
        while (!name.empty() && rest.consume_front(":")) name = take_name(rest);
        if (name.contains('\\') || (name.empty() && !rest.empty()))
            refuse("with a statement that does not start with a name");
        if (rest.consume_front("=")) return assign(name, rest);
        bool names_address = false;
        count_operators(rest, false, names_address);
        switch (name.starts_with(".") ? directive_named(name) : Directive::other) {
        case Directive::refused: refuse("with this directive");
        case Directive::bytes: return add_bytes(count_in(rest));
        case Directive::power: return add_bytes(uint64_t{1} << std::min<uint64_t>(count_in(rest), 63));
        case Directive::elements: return add_bytes(llvm::SaturatingMultiply<uint64_t>(count_in(rest), 8));
        case Directive::rounds: return open.push_back({count_in(rest)});
        case Directive::list: return open.push_back({rest.size()});
        case Directive::macro: return open.push_back({.macro = take_name(rest)});
        case Directive::end: return close_group();
        case Directive::assignment: name = take_name(rest); return assign(name, rest);
        case Directive::other: break;
        }
        if (open.size() == 1 && !names.contains(name)) return;
        Name& known = names[name];
        known.is_in_macro |= open.size() > 1 && known.macro_bytes == 0;
        // Each byte of the macro may become all its arguments.
        add_bytes(llvm::SaturatingMultiply<uint64_t>(known.macro_bytes, rest.size() + 1));
    }

    StringRef line;
    std::vector<Group> open = {{}};
    llvm::StringMap<Name> names;
};

} // namespace

void check_assembly_limits(std::string_view text) {
    Meter().run(text);
}

} // namespace swell
