// Attributes, against their places, their types and one another.

#include "hir/verify_parts.h"
#include "support/text.h"

#include <bit>

namespace swell::hir {
namespace {

using enum Attr;

template <typename... Kinds>
constexpr uint64_t bits_of(Kinds... kinds) {
    return ((uint64_t{1} << static_cast<unsigned>(kinds)) | ...);
}

// attributes.def lists those of values first.
constexpr uint64_t of_values = bits_of(alignstack) - 1;
constexpr uint64_t on_functions = ~of_values | bits_of(preallocated);
constexpr uint64_t on_parameters = of_values | bits_of(alignstack, nofree, text);
constexpr uint64_t on_results = bits_of(align, alignstack, dereferenceable, dereferenceable_or_null, inreg, noalias,
                                        nofpclass, nonnull, noundef, range, signext, zeroext, text);
constexpr uint64_t for_pointers =
    bits_of(byref, byval, captures, dead_on_return, dereferenceable, dereferenceable_or_null, elementtype, inalloca,
            nest, noalias, nonnull, preallocated, readnone, readonly, sret, swifterror, writable);
constexpr uint64_t once_in_a_list = bits_of(nest, returned, sret, swiftasync, swifterror, swiftself);

// A set may have one of each row.
constexpr uint64_t rivals[] = {
    bits_of(byref, byval, inalloca, nest, preallocated, sret),
    bits_of(byref, byval, inalloca, nest, preallocated, inreg),
    bits_of(readnone, readonly, writeonly),
    bits_of(readnone, readonly, writable),
    bits_of(inalloca, readonly),
    bits_of(returned, sret),
    bits_of(signext, zeroext),
    bits_of(alwaysinline, noinline),
    bits_of(optnone, optsize),
    bits_of(optnone, minsize),
};

void verify_set(const AttributeSet& set, uint64_t allowed) {
    const uint64_t kinds = set.kind_bits();
    require((kinds & ~allowed) == 0, "an attribute is in a place where it has no meaning");
    for (uint64_t row : rivals) require((kinds & row & ((kinds & row) - 1)) == 0, "two attributes exclude each other");
    for (Attr kind : {align, alignstack})
        require(!set.has(kind) ||
                    (std::has_single_bit(set.number(kind)) && set.number(kind) <= uint64_t{1} << max_align_log2),
                "an alignment must be a power of two, up to 4 GiB");
}

void verify_value(const AttributeSet& set, uint64_t allowed, const Type& type) {
    verify_set(set, allowed);
    const uint64_t unfit = (type.is_pointer() ? 0 : for_pointers) | (type.scalar()->is_pointer() ? 0 : bits_of(align)) |
                           (type.is_integer() ? 0 : bits_of(signext, zeroext)) |
                           (type.is_void() ? bits_of(noundef) : 0);
    require((set.kind_bits() & unfit) == 0 && (!set.has(nofpclass) || takes_float_flags(type)) &&
                (!set.has(range) || (type.scalar()->is_integer() && set.type(range) == type.scalar())),
            "an attribute does not suit its value's type");
    if (set.has(nofpclass))
        require(set.number(nofpclass) != 0 && set.number(nofpclass) < 1 << 10, "nofpclass must name some classes");
    for (Attr kind : {byref, byval, inalloca, preallocated}) {
        if (!set.has(kind)) continue;
        require(set.type(kind) != nullptr, "an argument in memory needs a type");
        require_size(*set.type(kind), "an argument in memory must have a size");
        require(set.type(kind)->size_bytes <= UINT32_MAX, "an argument in memory must be smaller than 4 GiB");
    }
}

bool is_denormal_mode(std::string_view mode) {
    return mode.empty() || mode == "ieee" || mode == "preserve-sign" || mode == "positive-zero" || mode == "dynamic";
}

} // namespace

void verify_attributes(const Module& module, AttributeListId id, const Type& result, std::span<const Type* const> types,
                       bool is_intrinsic) {
    const AttributeList& list = module.attribute_lists[id];
    const AttributeSet& function = module.attribute_sets[list.function];
    verify_set(function, on_functions);
    require(!function.has(optnone) || function.has(noinline), "optnone needs noinline");
    if (list.result != no_attributes) verify_value(module.attribute_sets[list.result], on_results, result);
    uint64_t seen = 0;
    for (size_t i = 0; i < list.parameters.size(); ++i) {
        const AttributeSet& set = module.attribute_sets[list.parameters[i]];
        if (set.kind_bits() == 0) continue;
        require(i < types.size(), "there are attributes after the last parameter");
        verify_value(set, on_parameters, *types[i]);
        require(is_intrinsic || !set.has(immarg), "only intrinsics have immediates");
        require((set.kind_bits() & seen & once_in_a_list) == 0, "only one parameter may have this attribute");
        require(!set.has(sret) || i < 2, "sret must be on the first or second parameter");
        require(!set.has(returned) || types[i] == &result ||
                    (result.is_vector() && types[i]->is_vector() && result.bits == types[i]->bits),
                "a parameter that is returned must have the result's type");
        seen |= set.kind_bits();
    }
}

void verify_denormal_modes(const AttributeSet& attributes) {
    for (std::string_view key : {"denormal-fp-math", "denormal-fp-math-f32"}) {
        std::string_view modes = attributes.text(key);
        require(is_denormal_mode(take_item(modes, ',')) && is_denormal_mode(modes), "there is no such denormal mode");
    }
}

} // namespace swell::hir
