#include "select/selector.h"

#include <utility>

namespace swell {
namespace {

unsigned dwords_of(const Operand& generic) {
    return generic.size * (generic.width == Width::b64 ? 2U : 1U);
}

} // namespace

Selector::Selector(Function& function)
    : MachineBuilder(function), target(function.target), known_bits(function), plan(plan_banks(function)),
      generic_values(std::exchange(function.values, {})), homes(generic_values.size()) {
    fn.values.reserve(generic_values.size() * 3 / 2);
}

Operand Selector::get_other(const Operand& source) {
    if (source.is_constant()) return imm(source.bits, dwords_of(source));
    if (source.is_undef()) return Operand::undef(Width::b32, dwords_of(source));
    if (source.is_reg()) return Operand::physical(source.reg, source.size);
    if (!source.has_values()) return source;

    Dwords dwords;
    for (unsigned i = 0; i < source.size; ++i) {
        Operand element = get(source.part(i));
        SWELL_CHECK(dwords.size() + element.size <= max_tuple_dwords);
        dwords.add_parts(element);
    }
    return join(dwords);
}

Operand Selector::high(const Operand& source) {
    Known bits = known(source);
    return (bits.zeros | bits.ones) >> 32 == UINT32_MAX ? imm(bits.ones >> 32) : get(source).part(1);
}

Operand Selector::new_home(const Operand& result, Bank bank) {
    return result.width == Width::b1 ? fn.new_mask() : fn.new_value(bank, dwords_of(result));
}

void Selector::set(const Operand& result, Operand home) {
    if (result.size == 1) {
        homes[result.value()] = settle(result.value(), home);
        return;
    }
    for (unsigned i = 0; i < result.size; ++i) homes[result.value(i)] = settle(result.value(i), home.part(i));
}

// Moves a new value to the bank that its uses need, next to its definition and so outside their loops.
Operand Selector::settle(ValueId value, Operand home) {
    home = {.bits = home.bits, .kind = home.kind, .size = home.size};
    const Value& generic = generic_values[value];
    bool to_sgprs = plan[value].wants_scalar;
    // An SGPR would be overwritten by the iterations that other lanes go on to run.
    bool to_vgprs = plan[value].escapes && generic.divergent && generic.width != Width::b1;
    if ((!to_sgprs && !to_vgprs) || plan[value].uses == 0) return home;

    Operand dwords[2];
    for (unsigned i = 0; i < home.size; ++i) {
        dwords[i] = home.part(i);
        if (dwords[i].is_value()) dwords[i] = to_sgprs ? to_scalar(dwords[i]) : to_vector(dwords[i]);
    }
    return join({dwords, home.size});
}

const Instr* Selector::definition(const Operand& source) const {
    if (!source.is_value()) return nullptr;
    const Instr* def = generic_values[source.value()].def;
    return def->block == block || !fn.leaves_divergent_loop(def->block, block) ? def : nullptr;
}

bool Selector::is_used(const Operand& result) const {
    bool used = false;
    result.for_each_value([&](ValueId value) { used |= plan[value].uses != 0; });
    return used;
}

} // namespace swell
