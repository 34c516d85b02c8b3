// A 64-bit shift whose count may be in the wave's last VGPR reads it from another.
#include "finalize/physical.h"
#include "hazards/passes.h"
#include "target/op_groups.h"

namespace swell {
namespace {

// Adds the swaps around the shift at `index`, and makes it name the lower registers.
void swap_count(Function& fn, Instr& shift, uint32_t index, std::vector<Insertion>& list) {
    const auto high_pair = static_cast<Reg>(shift.use(0).reg - 1);
    auto names = [&](Reg pair) {
        return overlap(Operand::physical(pair, 2), shift.def()) || overlap(Operand::physical(pair, 2), shift.use(1));
    };
    Reg low_pair = vgpr(0);
    while (names(low_pair)) low_pair += 2;
    // If the value or the result shares the count's pair, the whole pair must move.
    const unsigned first_half = names(high_pair) ? 0 : 1;
    for (uint32_t position : {index, index + 1}) {
        for (unsigned half = first_half; half < 2; ++half) {
            const Operand low = Operand::physical(low_pair + half), high = Operand::physical(high_pair + half);
            const Operand results[] = {low, high}, sources[] = {high, low};
            list.push_back({.position = position, .whole = fn.create(Op::v_swap_b32, results, sources)});
        }
    }
    for (Operand* operand : {&shift.def(), &shift.use(0), &shift.use(1)})
        if (in_vgpr(*operand) && operand->reg >= high_pair) operand->reg -= high_pair - low_pair;
}

// The result's registers are free until the shift writes them, unless they hold the value.
void move_count(Function& fn, Instr& shift, uint32_t index, std::vector<Insertion>& list) {
    if (overlap(shift.def(), shift.use(1))) return swap_count(fn, shift, index, list);
    const Operand count = Operand::physical(shift.use(0).reg), low = shift.def().part(0);
    list.push_back({.position = index, .whole = fn.create(Op::v_mov_b32, {&low, 1}, {&count, 1})});
    shift.use(0).reg = low.reg;
}

} // namespace

void move_shift_counts(Function& fn) {
    if (fn.usage.vgprs == 0 || fn.usage.vgprs % fn.target.vgpr_granule != 0) return;
    const Operand last = Operand::physical(vgpr(fn.usage.vgprs - 1));
    std::vector<Insertion> list;
    for (Block& block : fn.blocks) {
        list.clear();
        for (uint32_t i = 0; i < block.instrs.size(); ++i)
            if (Instr& instr = *block.instrs[i]; is_wide_shift(instr.op) && instr.use(0).same_source(last))
                move_count(fn, instr, i, list);
        insert_all(fn, block, list);
    }
}

} // namespace swell
