// Types. Each function that may open a type returns null if it did: a member comes next.
#include "read/text_reader.h"

#include <charconv>

namespace swell::read {
namespace {

constexpr WordTable simple_types(type_words);

struct SpaceName {
    std::string_view name;
    uint32_t space;
};

// For stack slots, global variables and functions.
constexpr SpaceName space_names[] = {{"A", stack_space}, {"G", 1}, {"P", 0}};

} // namespace

uint32_t TextReader::parse_address_space() {
    constexpr uint32_t last_space = (1 << 24) - 1;
    if (!accept("addrspace")) return 0;
    expect('(');
    uint32_t space = 0;
    if (is(TokenKind::string)) {
        const auto* found = std::ranges::find(space_names, token.text, &SpaceName::name);
        if (found == std::end(space_names)) fail("no address space has this name");
        space = found->space;
        next();
    } else {
        space = static_cast<uint32_t>(expect_number(last_space));
    }
    expect(')');
    return space;
}

const Type* TextReader::open_type(OpenType open) {
    if (open_types.size() > max_nesting) fail("types may be nested at most " + std::to_string(max_nesting) + " deep");
    open.first_member = open_members.size();
    open_types.push_back(open);
    return open.kind == TypeKind::structure && is('}') ? close_type() : nullptr;
}

const Type* TextReader::close_type(bool is_variadic) {
    const OpenType& open = open_types.back();
    const std::span<const Type* const> members = std::span(open_members).subspan(open.first_member);
    const Type* type = nullptr;
    switch (open.kind) {
    case TypeKind::vector:
        type = vector_type(members[0], open.count, open.is_scalable);
        expect('>');
        break;
    case TypeKind::array:
        type = types.array(members[0], open.count);
        expect(']');
        break;
    case TypeKind::structure:
        type = types.structure(members, open.is_packed);
        expect('}');
        if (open.is_packed) expect('>');
        break;
    default: type = types.function(members[0], members.subspan(1), is_variadic); expect(')');
    }
    open_members.resize(open.first_member);
    open_types.pop_back();
    return type;
}

const Type* TextReader::continue_type(const Type* member) {
    const OpenType& open = open_types.back();
    open_members.push_back(member);
    if (open.kind == TypeKind::structure) return accept(',') ? nullptr : close_type();
    if (open.kind != TypeKind::function) return close_type();
    const bool is_result = open_members.size() == open.first_member + 1;
    if (is_result ? is(')') : !accept(',')) return close_type();
    return accept(TokenKind::ellipsis) ? close_type(true) : nullptr;
}

const Type* TextReader::parse_type_word() {
    if (accept("ptr")) {
        const Type* type = types.pointer(parse_address_space());
        if (is('*')) fail("there is no pointer to 'ptr': write 'ptr'");
        return type;
    }
    if (const int kind = accept_word(simple_types); kind != simple_types.absent)
        return types.simple(static_cast<TypeKind>(kind));
    if (accept("target")) {
        expect('(');
        const Type* type = types.extension(expect_string());
        while (accept(',')) skip_item();
        expect(')');
        return type;
    }
    if (is("x86_mmx") || is("x86_amx")) fail_unsupported("the type " + std::string(token.text));
    uint64_t bits = 0;
    const char* end = token.text.data() + token.text.size();
    if (token.text[0] != 'b' || std::from_chars(token.text.data() + 1, end, bits).ptr != end || bits == 0)
        fail_unknown("a type");
    next();
    return byte_type(bits);
}

const Type* TextReader::new_structure(const Token& name) {
    if (name.has_number) return types.named(std::to_string(name.number));
    return types.named(name.text.empty() ? "anon" : name.text);
}

const Type* TextReader::begin_type() {
    if (is(TokenKind::integer_type)) {
        const Type* type = types.integer(token.number);
        next();
        return type;
    }
    if (is(TokenKind::word)) return parse_type_word();
    if (is(TokenKind::local)) {
        Symbol<const Type*>& symbol = named_types[token];
        if (!symbol.meaning) symbol = {new_structure(token), offset_of(token)};
        next();
        return symbol.meaning;
    }
    if (accept('{')) return open_type({.kind = TypeKind::structure});
    const bool is_vector = is('<');
    if (!is_vector && !is('[')) fail_wanting("a type");
    next();
    if (is_vector && accept('{')) return open_type({.kind = TypeKind::structure, .is_packed = true});
    const bool is_scalable = is_vector && accept("vscale");
    if (is_scalable) expect("x");
    const uint64_t count = expect_number();
    expect("x");
    return open_type(
        {.kind = is_vector ? TypeKind::vector : TypeKind::array, .is_scalable = is_scalable, .count = count});
}

const Type* TextReader::parse_any_type(const Type* start) {
    for (const Type* type = start;;) {
        if (!type) {
            type = begin_type();
        } else if (!has_type_suffix()) {
            if (open_types.empty()) return type;
            type = continue_type(type);
        } else if (accept('(')) {
            open_type({.kind = TypeKind::function});
            type = continue_type(type);
        } else {
            if (type->is_void() || type->kind == TypeKind::label) fail("there is no pointer to this type");
            type = types.pointer(parse_address_space());
            expect('*');
        }
    }
}

const Type* TextReader::parse_value_type() {
    const uint32_t start = offset_of(token);
    const Type* type = parse_type();
    if (!is_value_type(type)) fail_at(start, "no value here can have the type '" + describe(type) + "'");
    return type;
}

void TextReader::parse_type_definition() {
    const Token name = token;
    if (named_types[name].is_defined) fail("redefinition of the type " + quote(offset_of(name)));
    next();
    expect('=');
    expect("type");
    const bool is_written_out = !is(TokenKind::local);
    const Type* written = accept("opaque") ? nullptr : parse_type();
    Symbol<const Type*>& symbol = named_types[name];
    symbol.is_defined = true;
    if (written && !(written->is_structure() && is_written_out)) {
        // Only another name for that type.
        if (symbol.meaning) fail_at(offset_of(name), "only a structure can be used before its definition");
        symbol.meaning = written;
        return;
    }
    if (!symbol.meaning) symbol.meaning = new_structure(name);
    if (written) types.define(symbol.meaning, written->members, written->is_packed);
}

} // namespace swell::read
