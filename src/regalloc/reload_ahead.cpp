// Reloads that the assigner makes early, so that one wait for memory serves several.
#include "regalloc/assigner.h"

#include <algorithm>

namespace swell {
namespace {

constexpr size_t max_instructions = 40;
constexpr unsigned max_dwords = 16;
// With fewer, what is reloaded would only push out what is needed sooner.
constexpr unsigned least_registers = 64;

} // namespace

bool Assigner::is_in_memory(const Operand& source) const {
    if (!is_mine(source) || source.is_fixed()) return false;
    for (unsigned i = 0; i < source.size; ++i) {
        ValueId value = source.value(i);
        if (!value || values[value].reg != reg::none || lifetimes.birth[value] >= now || !constant_of(value).is_none())
            return false;
    }
    return true;
}

void Assigner::reload_ahead(std::span<Instr* const> coming) {
    auto is_absent = [&](const Operand& source) { return is_in_memory(source); };
    if (file != Bank::vector || std::ranges::none_of(coming[0]->uses(), is_absent) || allowed.size() < least_registers)
        return;
    locked = claimed = forbidden = {};
    unsigned dwords = 0;
    bool goes_on = true;
    for (const Instr* instr : coming.first(std::min(coming.size(), max_instructions))) {
        if (!goes_on || instr->op == Op::call || instr->op == Op::inline_asm) break;
        if (is_allocator_move(*instr)) continue;
        for (const Operand& source : instr->uses())
            if (goes_on && is_in_memory(source)) goes_on = (dwords += source.size) <= max_dwords && reload(source);
    }
    locked = {};
}

// Returns whether there was room.
bool Assigner::reload(const Operand& source) {
    for (unsigned i = 1; i < source.size; ++i)
        for (unsigned j = 0; j < i; ++j)
            if (source.value(i) == source.value(j)) return false;
    make_room(source.size, allowed - locked);
    const Reg base = pick_free(source.value(), source.size, free_registers());
    if (base == reg::none) return false;
    for (unsigned i = 0; i < source.size; ++i) {
        emit_move(Operand::physical(static_cast<Reg>(base + i)), home_of(source.value(i)));
        occupy(static_cast<Reg>(base + i), source.value(i));
    }
    locked.insert(base, source.size);
    return true;
}

} // namespace swell
