#include "opt/value_numbering.h"

#include <algorithm>

namespace swell {
namespace {

constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;

// Not linear in `word`, or all pairs of sources with the same sum would collide.
uint64_t mix(uint64_t hash, uint64_t word) {
    const uint64_t product = (hash ^ word) * multiplier;
    return (product ^ product >> 32) * multiplier;
}

uint64_t hash_operand(const Operand& operand) {
    if (operand.size == 1 || !operand.has_values()) return mix(static_cast<uint64_t>(operand.kind), operand.bits);
    uint64_t hash = 0;
    for (unsigned i = 0; i < operand.size; ++i) hash = mix(hash, operand.part(i).bits);
    return hash;
}

// The first two sources count alike, since they may be exchanged.
uint32_t hash_instr(const Instr& instr) {
    uint64_t hash =
        mix(static_cast<uint64_t>(instr.op) << 32 | instr.payload.hash(), static_cast<uint32_t>(instr.offset));
    for (unsigned i = 0; i < instr.num_uses; ++i) {
        uint64_t source = hash_operand(instr.use(i));
        hash = i < 2 ? hash + source : mix(hash, source);
    }
    return static_cast<uint32_t>(hash >> 32);
}

bool same_operand(const Operand& a, const Operand& b) {
    return a.same_source(b) && a.width == b.width && a.mods == b.mods && a.select == b.select && a.reg == b.reg;
}

bool same_operation(const Instr& a, const Instr& b) {
    if (a.op != b.op || a.type != b.type || a.payload != b.payload || a.offset != b.offset || a.mode != b.mode)
        return false;
    if (((a.flags ^ b.flags) & ~promise_flags) != 0 || a.num_defs != b.num_defs || a.num_uses != b.num_uses)
        return false;
    if (a.memory.bytes != b.memory.bytes || a.memory.flags != b.memory.flags || a.memory.space != b.memory.space)
        return false;
    for (unsigned i = 0; i < a.num_defs; ++i)
        if (a.def(i).size != b.def(i).size || a.def(i).width != b.def(i).width || a.def(i).mods != b.def(i).mods ||
            a.def(i).select != b.def(i).select)
            return false;
    return true;
}

bool same_sources(const Instr& a, const Instr& b) {
    bool crossed =
        a.info().format == Format::generic && a.info().has(trait::commutative) && !same_operand(a.use(0), b.use(0));
    for (unsigned i = 0; i < a.num_uses; ++i)
        if (!same_operand(a.use(i), b.use(crossed && i < 2 ? 1 - i : i))) return false;
    return true;
}

bool computes_same(const Instr& a, const Instr& b) {
    return same_operation(a, b) && same_sources(a, b);
}

ValueId newest_source(const Instr& instr) {
    ValueId newest;
    for (const Operand& source : instr.uses())
        if (ValueId value = source.value(); value && (!newest || value > newest)) newest = value;
    return newest;
}

} // namespace

Instr*& ValueNumbering::entry(const Instr& instr) {
    const ValueId source = newest_source(instr);
    if (!source) return hashed_entry(instr);
    if (source.index >= first_users.size()) first_users.resize(fn.values.size() * 5 / 4);
    Instr*& first = first_users[source];
    return first == nullptr || computes_same(*first, instr) ? first : hashed_entry(instr);
}

Instr*& ValueNumbering::hashed_entry(const Instr& instr) {
    if (count * 2 >= slots.size()) grow();
    uint32_t hash = hash_instr(instr);
    for (size_t index = hash;; ++index) {
        Slot& slot = slots[index & (slots.size() - 1)];
        if (slot.instr == nullptr) {
            ++count;
            slot.hash = hash;
            return slot.instr;
        }
        if (slot.hash == hash && computes_same(*slot.instr, instr)) return slot.instr;
    }
}

void ValueNumbering::grow() {
    std::vector<Slot> old(std::max<size_t>(slots.size() * 4, 128));
    old.swap(slots);
    for (const Slot& slot : old) {
        if (slot.instr == nullptr) continue;
        size_t index = slot.hash;
        while (slots[index & (slots.size() - 1)].instr != nullptr) ++index;
        slots[index & (slots.size() - 1)] = slot;
    }
}

} // namespace swell
