#include "wave/divergence.h"

#include <algorithm>

namespace swell {
namespace {

enum class Result : uint8_t { uniform, follows_sources, divergent };

// Waves have their own lanes and registers, the workgroup's IDs apart, and may read memory at different times.
bool differs_between_waves(const Instr& instr) {
    const OpInfo& info = instr.info();
    if (info.has(trait::loads)) return !instr.memory.has(access::invariant);
    if (instr.op == Op::read_register) return instr.use(0).reg != reg::ttmp7 && instr.use(0).reg != reg::ttmp9;
    return instr.op != Op::entry && info.has(trait::side_effects | trait::convergent | trait::uniform);
}

Result classify(const Instr& instr, unsigned index, Scope among) {
    const Operand& def = instr.def(index);
    if (among == Scope::workgroup && differs_between_waves(instr)) return Result::divergent;
    if (instr.op == Op::entry || instr.op == Op::call || instr.op == Op::inline_asm) {
        bool is_scalar = def.is_fixed() ? is_scalar_reg(def.reg) : def.has(constraint::in_sgpr);
        return is_scalar && def.width != Width::b1 ? Result::uniform : Result::divergent;
    }
    const OpInfo& info = instr.info();
    if (info.has(trait::uniform) ||
        (info.is_machine() && info.defs[index].where == OperandClass::sgpr && info.format != Format::smem))
        return Result::uniform;
    if (info.has(trait::divergent | trait::matrix) || instr.has(flag::dpp | flag::dpp8)) return Result::divergent;
    // One private address names a different place in each lane, and a flat address may be private.
    bool may_be_private = instr.memory.space == AddressSpace::scratch || instr.memory.space == AddressSpace::flat;
    if (info.has(trait::loads) && (may_be_private || info.has(trait::stores))) return Result::divergent;
    return Result::follows_sources;
}

bool has_divergent_source(const Function& fn, const Instr& instr) {
    for (const Operand& use : instr.uses())
        for (unsigned i = 0; use.has_values() && i < use.size; ++i)
            if (ValueId value = use.value(i); value && fn.values[value].divergent) return true;
    return false;
}

// Whether it would matter if a source turned out to be divergent.
bool can_be_tainted(const Function& fn, const Instr& instr) {
    if (instr.num_defs != 1) return instr.num_defs != 0 || instr.op == Op::branch;
    return instr.def().is_value() && !fn.values[instr.def().value()].divergent;
}

} // namespace

Divergence::Divergence(Function& fn, Scope among)
    : fn(fn), among(among), users_outside(fn.loops.size()), tests_after_loop(fn.blocks.size()) {
    for (Value& value : fn.values) value.divergent = false;
    for (const Block& block : fn.blocks) {
        for (const Instr* instr : block.instrs) {
            for (unsigned i = 0; i < instr->num_defs; ++i) {
                Result result = classify(*instr, i, among);
                if (result == Result::divergent ||
                    (result == Result::follows_sources && has_divergent_source(fn, *instr)))
                    instr->def(i).for_each_value([&](ValueId value) { fn.values[value].divergent = true; });
            }
        }
    }
    for (const Loop& loop : fn.loops) {
        for (const Instr* phi : fn.blocks[loop.header].phis())
            if (has_divergent_source(fn, *phi)) taint(*phi);
    }
    spread();
}

void Divergence::index_uniform_uses() {
    if (!first_use.empty()) return;
    first_use.resize(fn.values.size());
    auto link = [&](ValueId value, const Instr* user, BlockId used_in) {
        if (fn.values[value].divergent) return;
        links.push_back({user, first_use[value]});
        first_use[value] = static_cast<uint32_t>(links.size() - 1);
        for_each_loop_left(fn, fn.values[value].def->block, used_in,
                           [&](LoopId loop) { users_outside[loop].push_back(user); });
    };
    for (BlockId id : fn.blocks.ids()) {
        for (const Instr* instr : fn.blocks[id].instrs) {
            if (!can_be_tainted(fn, *instr)) continue;
            for (unsigned i = 0; i < instr->num_uses; ++i) {
                BlockId used_in = instr->is_phi() ? fn.blocks[id].thread.preds[i] : id;
                instr->use(i).for_each_value([&](ValueId value) { link(value, instr, used_in); });
            }
        }
    }
}

bool Divergence::branches_apart(BlockId block) const {
    const Instr& terminator = fn.blocks[block].terminator();
    if (terminator.op != Op::branch || !terminator.use(0).is_value()) return false;
    return all_branches_diverge || tests_after_loop[block] || fn.values[terminator.use(0).value()].divergent;
}

void Divergence::lanes_meet_at(BlockId block) {
    for (const Instr* phi : fn.blocks[block].phis()) taint(*phi);
    spread();
}

void Divergence::lanes_leave_apart(LoopId loop) {
    index_uniform_uses();
    for (const Instr* user : users_outside[loop]) {
        if (user->op == Op::branch) tests_after_loop[user->block] = true;
        taint(*user);
    }
    spread();
}

// One of the instruction's sources is divergent.
void Divergence::taint(const Instr& instr) {
    for (unsigned i = 0; i < instr.num_defs; ++i) {
        if (classify(instr, i, among) == Result::uniform) continue;
        instr.def(i).for_each_value([&](ValueId value) {
            if (fn.values[value].divergent) return;
            index_uniform_uses();
            pending.push_back(value);
            fn.values[value].divergent = true;
        });
    }
}

void Divergence::spread() {
    while (!pending.empty()) {
        ValueId value = pending.back();
        pending.pop_back();
        for (uint32_t link = first_use[value]; link != 0; link = links[link].next) taint(*links[link].user);
    }
}

} // namespace swell
