#include "hir/signatures.h"

#include "support/text.h"

#include <charconv>

namespace swell::hir {
namespace {

constexpr size_t max_types = 24;

uint32_t take_number(std::string_view& text) {
    uint32_t number = 0;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
    return number;
}

// Nothing unless the word is an overload.
std::optional<bool> fits_overload(std::string_view word, const Type& type) {
    if (word == "int") return type.scalar()->is_integer();
    if (word == "float") return type.scalar()->is_float();
    if (word == "ptr") return type.is_pointer();
    if (word == "vector") return type.is_vector();
    if (word == "any") return !type.is_void() && type.kind != TypeKind::metadata;
    return std::nullopt;
}

bool is_scalar(std::string_view word, const Type& type) {
    if (word == "bf16") return type.kind == TypeKind::bfloat;
    if (word == "token") return type.kind == TypeKind::token;
    if (word == "metadata") return type.kind == TypeKind::metadata;
    const char letter = word[0];
    word.remove_prefix(1);
    const uint32_t number = take_number(word);
    if (letter == 'p') return type.is_pointer() && type.space == number;
    return type.bits == number &&
           (letter == 'i' ? type.is_integer() : type.is_float() && type.kind != TypeKind::bfloat);
}

bool is_fixed(std::string_view word, const Type& type) {
    if (word[0] != 'v') return is_scalar(word, type);
    word.remove_prefix(1);
    return type.is_vector() && !type.is_scalable && type.count == take_number(word) && is_scalar(word, *type.scalar());
}

bool is_derived(std::string_view how, const Type& model, const Type& type) {
    if (how.empty()) return &type == &model;
    if (how == "e") return &type == model.scalar();
    return type.has_lanes_of(model) && (how == "i1" ? type.scalar()->is_integer(1) : type.scalar()->is_pointer());
}

class Matcher {
public:
    bool fits(std::string_view signature, const Type& function) {
        const std::string_view results = take_item(signature, '(');
        std::string_view parameters = take_item(signature, ')');
        if (function.is_variadic != (parameters == "...")) return false;
        if (function.is_variadic) parameters = "";
        const Type& result = *function.result();
        const bool has_several = results.find(' ') != std::string_view::npos;
        if (has_several && !result.is_structure()) return false;
        return take_all(results, has_several ? result.members : function.members.first(result.is_void() ? 0 : 1)) &&
               take_all(parameters, function.parameters()) && do_derived_types_fit();
    }

    std::span<const Type* const> overloaded_types() const { return {overloads, overload_count}; }

    SignatureMatch match;

private:
    struct Derived {
        std::string_view word;
        const Type* type = nullptr;
    };

    bool take_all(std::string_view words, std::span<const Type* const> types) {
        for (unsigned i = 0; i < types.size(); ++i)
            if (words.empty() || !take(take_item(words, ' '), *types[i], i)) return false;
        return words.empty();
    }

    bool take(std::string_view word, const Type& type, unsigned position) {
        if (word[0] == '#') {
            word.remove_prefix(1);
            match.immediates |= 1U << position;
            if (word.ends_with("<4")) match.below_four |= 1U << position;
        }
        const std::optional<bool> fits = fits_overload(word, type);
        if (fits || word.starts_with("ptrs")) overloads[overload_count++] = &type;
        if (word.find('$') == std::string_view::npos) return fits ? *fits : is_fixed(word, type);
        derived[derived_count++] = {word, &type};
        return true;
    }

    // These are last, since a type may be derived from an overload that comes later.
    bool do_derived_types_fit() const {
        return std::ranges::all_of(std::span(derived, derived_count), [&](const Derived& each) {
            return is_derived(each.word.substr(0, each.word.size() - 2), *overloads[each.word.back() - '0'],
                              *each.type);
        });
    }

    const Type* overloads[max_types] = {};
    Derived derived[max_types];
    size_t overload_count = 0, derived_count = 0;
};

} // namespace

std::optional<SignatureMatch> match_signature(std::string_view signature, const Type& function) {
    Matcher matcher;
    return matcher.fits(signature, function) ? std::optional(matcher.match) : std::nullopt;
}

std::string mangled(const Type& type) {
    const Type& scalar = *type.scalar();
    if (scalar.bits == 0) return "";
    const std::string lanes = type.is_vector() ? (type.is_scalable ? "nxv" : "v") + std::to_string(type.count) : "";
    if (scalar.is_pointer()) return lanes + "p" + std::to_string(scalar.space);
    return lanes +
           (scalar.is_integer()               ? "i"
            : scalar.kind == TypeKind::bfloat ? "bf"
                                              : "f") +
           std::to_string(scalar.bits);
}

std::string type_suffix(std::string_view signature, const Type& function) {
    Matcher matcher;
    std::string suffix;
    if (matcher.fits(signature, function))
        for (const Type* type : matcher.overloaded_types())
            if (type->bits != 0) suffix += "." + mangled(*type);
    return suffix;
}

} // namespace swell::hir
