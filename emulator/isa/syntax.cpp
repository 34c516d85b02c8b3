#include "isa/syntax.h"

#include "base/error.h"
#include "base/small_float.h"
#include "machine/memory.h"

#include <charconv>

namespace emu {
namespace {

struct NamedRegister {
    std::string_view name;
    Operand::Kind kind;
    u16 first = 0;
    u8 count = 0;
};

constexpr NamedRegister named_registers[] = {
    {"off", Operand::off},
    {"null", Operand::null},
    {"src_scc", Operand::scc},
    {"src_vccz", Operand::vccz},
    {"src_execz", Operand::execz},
    {"m0", Operand::scalar, reg::m0, 1},
    {"vcc", Operand::scalar, reg::vcc, 2},
    {"exec", Operand::scalar, reg::exec, 2},
    {"flat_scratch", Operand::scalar, reg::flat_scratch, 2},
    {"xnack_mask", Operand::scalar, reg::xnack_mask, 2},
};

constexpr std::pair<std::string_view, u64> apertures[] = {
    {"src_shared_base", join(0, shared_aperture)},
    {"src_shared_limit", join(~0U, shared_aperture)},
    {"src_private_base", join(0, private_aperture)},
    {"src_private_limit", join(~0U, private_aperture)},
};

constexpr NamedRegister register_files[] = {
    {"v", Operand::vector, reg::v0},
    {"s", Operand::scalar, 0},
    {"a", Operand::vector, reg::a0},
    {"ttmp", Operand::scalar, reg::ttmp},
};

bool strip_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text.remove_suffix(suffix.size());
    return true;
}

bool unwrap(std::string_view& text, std::string_view opening) {
    if (!strip_prefix(text, opening)) return false;
    return strip_suffix(text, opening == "|" ? "|" : ")");
}

bool starts_with_digit(std::string_view text) {
    return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

i64 parse_integer(std::string_view text) {
    const bool negative = strip_prefix(text, "-");
    u64 value = 0;
    if (strip_prefix(text, "0x"))
        std::from_chars(text.data(), text.data() + text.size(), value, 16);
    else
        for (; starts_with_digit(text); text.remove_prefix(1)) value = 10 * value + (text[0] - '0');
    return static_cast<i64>(negative ? -value : value);
}

Operand integer_constant(Operand::Kind kind, u64 value) {
    return {.kind = kind, .as_half = static_cast<u16>(value), .as_32 = static_cast<u32>(value), .as_64 = value};
}

// The disassembler gives literals in hexadecimal and inline constants in decimal.
Operand parse_constant(std::string_view text) {
    if (text.find('.') == std::string_view::npos)
        return integer_constant(text.find('x') == std::string_view::npos ? Operand::inline_constant : Operand::literal,
                                parse_integer(text));
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return {.kind = Operand::inline_constant,
            .as_half = static_cast<u16>(f16.encode(value)),
            .as_32 = std::bit_cast<u32>(static_cast<float>(value)),
            .as_64 = std::bit_cast<u64>(value)};
}

std::optional<Operand> parse_numbered_register(std::string_view text) {
    for (const NamedRegister& file : register_files) {
        std::string_view number = text;
        if (!text.starts_with(file.name[0]) || !strip_prefix(number, file.name)) continue;
        const bool is_tuple = strip_prefix(number, "[");
        if (!starts_with_digit(number)) continue;
        const i64 first = parse_integer(number);
        const i64 last = is_tuple ? parse_integer(number.substr(number.find(':') + 1)) : first;
        return Operand{.kind = file.kind,
                       .count = static_cast<u8>(last - first + 1),
                       .first = static_cast<u16>(file.first + first),
                       .high_half = number.ends_with(".h")};
    }
    return std::nullopt;
}

std::optional<Operand> parse_register(std::string_view text) {
    if (auto operand = parse_numbered_register(text)) return operand;
    for (const auto& [name, value] : apertures)
        if (text == name) return integer_constant(Operand::inline_constant, value);
    const bool high = strip_suffix(text, "_hi");
    const bool one_half = high || strip_suffix(text, "_lo");
    for (const NamedRegister& named : named_registers)
        if (text == named.name)
            return Operand{.kind = named.kind,
                           .count = one_half ? u8{1} : named.count,
                           .first = static_cast<u16>(named.first + high)};
    if (text.starts_with("src_") || text == "lds_direct")
        fault("the emulator does not have the operand " + std::string(text));
    return std::nullopt;
}

std::optional<Operand> parse_operand(std::string_view text) {
    if (auto plain = parse_numbered_register(text)) return plain;
    const auto is_number = [&] { return starts_with_digit(text.substr(text.starts_with('-'))); };
    const bool sext = unwrap(text, "sext(");
    const bool neg = unwrap(text, "neg(") || (!is_number() && strip_prefix(text, "-"));
    const bool abs = unwrap(text, "|") || unwrap(text, "abs(");
    std::optional<Operand> operand = is_number() ? parse_constant(text) : parse_register(text);
    if (operand) {
        operand->neg = neg;
        operand->abs = abs;
        operand->sext = sext;
    }
    return operand;
}

template <class Visitor>
void for_each_word(std::string_view text, Visitor visit) {
    size_t begin = 0;
    int depth = 0;
    for (size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        if (c > ',' && c != '[' && c != ']') continue;
        depth += (c == '[' || c == '(') - (c == ']' || c == ')');
        if (depth > 0 || (c != ' ' && c != ',')) continue;
        if (index > begin) visit(text.substr(begin, index - begin));
        begin = index + 1;
    }
    if (depth <= 0 && begin < text.size()) visit(text.substr(begin));
}

} // namespace

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    for_each_word(text, [&](std::string_view word) { words.push_back(word); });
    return words;
}

Syntax::Syntax(std::string_view text) {
    const size_t space = std::min(text.find(' '), text.size());
    mnemonic = text.substr(0, space);
    is_sdwa = strip_suffix(mnemonic, "_sdwa");
    is_dpp = strip_suffix(mnemonic, "_dpp");
    if (!strip_suffix(mnemonic, "_e32")) strip_suffix(mnemonic, "_e64");
    operands.reserve(4);
    for_each_word(text.substr(space), [this](std::string_view token) { add_token(token); });
}

void Syntax::add_token(std::string_view token) {
    if (token.starts_with('[')) {
        // An image instruction's separate address registers.
        for (const std::string_view part : split_words(token.substr(1, token.size() - 2))) add_token(part);
    } else if (const std::optional<Operand> operand = parse_operand(token)) {
        operands.push_back(*operand);
    } else {
        const size_t separator = std::min(token.find_first_of(":("), token.size());
        modifiers_.emplace_back(token.substr(0, separator), token.substr(std::min(separator + 1, token.size())));
    }
}

std::optional<std::string_view> Syntax::value(std::string_view name) const {
    for (const auto& [key, contents] : modifiers_)
        if (key == name) return contents;
    return std::nullopt;
}

i64 Syntax::number(std::string_view name, i64 fallback) const {
    const auto text = value(name);
    return text ? parse_integer(*text) : fallback;
}

std::vector<i64> Syntax::list(std::string_view name) const {
    std::vector<i64> numbers;
    if (const auto text = value(name); text && text->starts_with('['))
        for (const std::string_view word : split_words(text->substr(1, text->size() - 2)))
            numbers.push_back(parse_integer(word));
    return numbers;
}

u8 Syntax::mask(std::string_view name, u8 fallback) const {
    if (!has(name)) return fallback;
    const std::vector<i64> flags = list(name);
    u8 result = 0;
    for (size_t index = 0; index < flags.size(); ++index) result |= (flags[index] != 0) << index;
    return flags.empty() ? fallback : result;
}

} // namespace emu
