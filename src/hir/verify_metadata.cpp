// The shapes of the metadata that says something about a value or an access.

#include "hir/verify_parts.h"

#include <bit>
#include <cmath>

namespace swell::hir {
namespace {

struct Interval {
    uint64_t low = 0, high = 0;
};

// They wrap round, so each must start beyond the other's end.
bool are_apart(Interval a, Interval b, unsigned bits) {
    auto starts_beyond = [&](Interval first, Interval second) {
        return ((second.low - first.low) & low_bits(bits)) > ((first.high - first.low) & low_bits(bits));
    };
    return starts_beyond(a, b) && starts_beyond(b, a);
}

void verify_ranges(Verification& state, MetadataId id, unsigned bits, bool may_be_full = false) {
    const Module& module = state.module;
    const std::span<const MetadataId> bounds = module.operands_of(id);
    require(!bounds.empty() && bounds.size() % 2 == 0, "ranges need pairs of bounds");
    auto bound = [&](size_t position) {
        const Ref number = constant_in(module, bounds[position]);
        require(number && number.is(Op::integer) && number.type()->bits == bits,
                "the bounds of a range must be integers of the value's width");
        return number;
    };
    const Type* type = bound(0).type();
    if (bounds.size() > 2 && !state.checked_ranges.emplace(id, type).second) return;
    Interval first, previous;
    for (size_t i = 0; i < bounds.size(); i += 2) {
        const Ref low = bound(i), high = bound(i + 1);
        require(low != high || (may_be_full && low.word(0) == low_bits(bits)), "a range cannot be empty");
        if (bits > 64) continue;
        const Interval next = {low.word(0), high.word(0)};
        if (i == 0) first = next;
        require(i == 0 || (sign_extend(next.low, bits) > sign_extend(previous.low, bits) &&
                           are_apart(previous, next, bits) && are_apart(first, next, bits)),
                "ranges must be in order and apart");
        previous = next;
    }
}

// The only operand, if it is a constant.
Ref sole_constant(const Module& module, MetadataId id) {
    const std::span<const MetadataId> operands = module.operands_of(id);
    return operands.size() == 1 ? constant_in(module, operands[0]) : Ref();
}

void verify_accuracy(Ref instruction, MetadataId id) {
    require(instruction.type()->scalar()->is_float(), "!fpmath needs a floating-point result");
    const Ref ulps = sole_constant(instruction.module(), id);
    require(ulps && ulps.is(Op::floating) && ulps.type()->kind == TypeKind::f32, "!fpmath must hold one float");
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(ulps.word(0)));
    require(std::isfinite(value) && value > 0, "!fpmath must be positive");
}

bool is_tag(const Module& module, MetadataId id) {
    const std::span<const MetadataId> parts = module.operands_of(id);
    return parts.size() == 2 && module.metadata_as<std::string_view>(parts[0]) &&
           module.metadata_as<std::string_view>(parts[1]);
}

void verify_tags(Verification& state, MetadataId id) {
    const Module& module = state.module;
    if (is_tag(module, id) || !state.checked_tags.insert(id).second) return;
    for (MetadataId tag : module.operands_of(id))
        require(is_tag(module, tag), "!mmra must be a pair of strings, or a list of such pairs");
}

void verify_pointer_fact(Ref instruction, const Attachment& attachment) {
    const bool is_size = attachment.kind.starts_with("dereferenceable");
    require(instruction.type()->is_pointer() && (instruction.is(Op::load) || (is_size && instruction.is(Op::inttoptr))),
            "this metadata is for a load of a pointer");
    if (attachment.kind == "nonnull")
        return require(instruction.module().operands_of(attachment.node).empty(), "!nonnull must be empty");
    const Ref number = sole_constant(instruction.module(), attachment.node);
    require(number && number.integer() && number.type()->is_integer(64), "this metadata must hold one i64");
    require(is_size || (std::has_single_bit(number.word(0)) && number.word(0) <= uint64_t{1} << max_align_log2),
            "an alignment must be a power of two, up to 4 GiB");
}

} // namespace

void verify_attachments(Verification& state, Ref instruction) {
    const Op op = instruction.op();
    const bool is_access = (op >= Op::load && op <= Op::cmpxchg) || op == Op::call;
    for (const Attachment& attachment : instruction.attachments()) {
        const std::string_view kind = attachment.kind;
        if (kind == "range") {
            const Type& type = *instruction.type()->scalar();
            require((op == Op::load || op == Op::call) && type.is_integer(),
                    "!range is for loads and calls of integers");
            verify_ranges(state, attachment.node, type.bits);
        } else if (kind == "noalias.addrspace") {
            require(is_access, "!noalias.addrspace is for accesses to memory");
            verify_ranges(state, attachment.node, 32);
        } else if (kind == "fpmath") {
            verify_accuracy(instruction, attachment.node);
        } else if (kind == "mmra") {
            require(is_access || op == Op::fence, "!mmra is for accesses to memory and fences");
            verify_tags(state, attachment.node);
        } else if (kind == "nonnull" || kind == "align" || kind == "dereferenceable" ||
                   kind == "dereferenceable_or_null") {
            verify_pointer_fact(instruction, attachment);
        }
    }
}

void verify_attachments(Verification& state, const Global& global) {
    if (const MetadataId range = find_attachment(global.attachments, "absolute_symbol"))
        verify_ranges(state, range, pointer_bits(global.space), true);
}

void verify_module_flags(const Module& module) {
    constexpr uint64_t requirement = 3, last_behaviour = 8;
    const NamedMetadata* flags = module.find_named_metadata("llvm.module.flags");
    if (!flags) return;
    std::vector<std::string_view> names;
    for (MetadataId flag : flags->operands) {
        const std::span<const MetadataId> parts = module.operands_of(flag);
        require(parts.size() == 3 && module.metadata_as<std::string_view>(parts[1]),
                "a module flag is a behaviour, a name and a value");
        const Ref behaviour = constant_in(module, parts[0]);
        const uint64_t number = behaviour && behaviour.is(Op::integer) ? behaviour.word(0) : 0;
        require(number >= 1 && number <= last_behaviour, "a module flag has no such behaviour");
        if (number != requirement) names.push_back(module.string_of(parts[1]));
    }
    std::ranges::sort(names);
    require(std::ranges::adjacent_find(names) == names.end(), "two module flags have the same name");
}

} // namespace swell::hir
