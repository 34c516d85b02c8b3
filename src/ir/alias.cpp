#include "ir/alias.h"

#include <algorithm>

namespace swell {
namespace {

// Equal numbers mean equal operands. A pair of values is told by both its members.
uint64_t identify(const Operand& operand) {
    constexpr uint64_t not_a_value = uint64_t{UINT32_MAX} << 32;
    if (operand.has_values()) {
        ValueId high = operand.size > 1 ? operand.value(1) : operand.value(0);
        return uint64_t{high.index} << 32 | operand.value(0).index;
    }
    return not_a_value | static_cast<uint64_t>(operand.kind) << 16 | operand.reg;
}

void add_term(Location& location, unsigned index, const Operand& term) {
    if (term.is_constant()) location.offset += static_cast<int64_t>(term.bits);
    location.base[index] = identify(term);
}

// How many elements one unit of the two offset fields stands for; 0 for other instructions.
unsigned pair_stride(Op op) {
    switch (op) {
    case Op::ds_read2_b32:
    case Op::ds_read2_b64:
    case Op::ds_write2_b32:
    case Op::ds_write2_b64: return 1;
    case Op::ds_read2st64_b32:
    case Op::ds_read2st64_b64:
    case Op::ds_write2st64_b32:
    case Op::ds_write2st64_b64: return 64;
    default: return 0;
    }
}

// Covers both elements and all between them.
void span_pair(Location& location, const Instr& access, unsigned stride) {
    unsigned element_bytes = access.memory.bytes / 2U;
    unsigned first = access.offset & 0xff;
    unsigned second = access.offset >> 8 & 0xff;
    location.offset = int64_t{std::min(first, second)} * stride * element_bytes;
    location.bytes = ((std::max(first, second) - std::min(first, second)) * stride + 1) * element_bytes;
}

AddressSpace storage_of(AddressSpace space) {
    return space == AddressSpace::constant || space == AddressSpace::buffer ? AddressSpace::global : space;
}

} // namespace

Location locate(const Instr& access) {
    const MemoryAccess& memory = access.memory;
    Location location{.space = memory.space, .object = memory.object, .bytes = memory.bytes, .offset = access.offset};
    location.is_invariant =
        !access.info().has(trait::stores) && (memory.has(access::invariant) || memory.space == AddressSpace::constant);
    Format format = access.info().format;
    if (unsigned stride = pair_stride(access.op)) span_pair(location, access, stride);
    if (format == Format::global || format == Format::scratch) {
        add_term(location, 0, access.use(0));
        add_term(location, 1, access.use(access.num_uses - 1));
    } else if (format == Format::ds || format == Format::flat || access.op == Op::load || access.op == Op::store) {
        add_term(location, 0, access.use(0));
    } else {
        location.bytes = 0;
    }
    return location;
}

bool may_overlap(const Location& a, const Location& b) {
    if (a.is_invariant || b.is_invariant) return false;
    if (a.space != AddressSpace::flat && b.space != AddressSpace::flat && storage_of(a.space) != storage_of(b.space))
        return false;
    if (a.object != 0 && b.object != 0 && a.object != b.object) return false;
    return !a.has_same_base(b) || (a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes);
}

} // namespace swell
