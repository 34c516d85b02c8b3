// Reuses equal results, and computes loop-invariant ones in the preheader. The generic passes have done this for the
// program's own values; what is left comes from selection: constants, copies between banks, and parts of addresses.
#include "opt/replacements.h"
#include "opt/value_numbering.h"
#include "select/operand_rules.h"
#include "select/passes.h"

namespace swell {
namespace {

constexpr unsigned max_hoisted_loops = 4;
constexpr unsigned max_raised_blocks = 8;
// One instruction saved is not worth a register through more blocks than this.
constexpr unsigned max_shared_blocks = 64;

// Selection makes no floating-point work of its own, so there is none to find.
bool is_candidate(const Instr& instr) {
    const OpInfo& info = instr.info();
    if (info.uses[0].type >= Type::f16) return false;
    bool computes = info.is_salu() || info.is_valu() || instr.op == Op::copy || instr.op == Op::scalar_select ||
                    instr.op == Op::scalar_add64 || instr.op == Op::scalar_sub64 || instr.op == Op::symbol_address;
    if (!computes || instr.num_defs == 0 || instr.mode != Mode::any) return false;
    if (instr.has_effects() || info.has(trait::matrix) || instr.has(flag::dpp | flag::dpp8)) return false;
    for (const Operand& use : instr.uses())
        if (use.is_reg() && use.reg != reg::exec) return false;
    return true;
}

// Selection relies on a compare clearing the bits of the lanes that are inactive in its block.
bool depends_on_exec(const Instr& instr) {
    for (const Operand& use : instr.uses())
        if (use.is_reg()) return true;
    return instr.info().has(trait::convergent) || instr.info().format == Format::vopc || instr.type == Type::i1;
}

class Sharer {
public:
    Sharer(Function& function, const UseCounts& counts)
        : fn(function), uses(counts), replacements(function), scalar_results(function), vector_results(function),
          is_charged(function.values.size()) {
        if (fn.blocks.size() > 1) spare = estimate_spare_registers(fn, uses);
    }

    void run() {
        for (Block& block : fn.blocks) std::erase_if(block.instrs, [&](Instr* instr) { return remove(*instr); });
        replacements.apply_to_phis();
        if (!has_stale_entries) return;
        for (BlockId block : fn.blocks.ids())
            std::erase_if(fn.blocks[block].instrs, [&](const Instr* instr) { return instr->block != block; });
    }

private:
    Bank bank_of(const Instr& instr) const { return fn.values[instr.def().value()].bank; }

    // A result that now lives through other blocks takes registers there.
    bool charge(const Instr& instr, SpareRegisters& registers) {
        ValueId result = instr.def().value();
        if (is_charged[result]) return true;
        int& left = registers.of(bank_of(instr));
        if (left < instr.def().size) return false;
        left -= instr.def().size;
        is_charged[result] = true;
        return true;
    }

    bool can_reuse(Instr& earlier, const Instr& instr) {
        if (earlier.block == instr.block) return true;
        if (depends_on_exec(instr) || instr.block > earlier.block + max_shared_blocks) return false;
        if (!fn.dominates(earlier.block, instr.block)) return raise_over(earlier, instr.block);
        return !fn.leaves_divergent_loop(earlier.block, instr.block) && charge(earlier, spare.everywhere);
    }

    bool is_invariant(const Instr& instr, const Loop& loop) const {
        bool invariant = true;
        instr.for_each_used_value([&](ValueId value) { invariant &= fn.values[value].def->block < loop.header; });
        return invariant;
    }

    // Moves the instruction before the outermost loop that it can leave.
    bool hoist(Instr& instr) {
        LoopId outermost;
        LoopId loop = fn.blocks[instr.block].loop;
        if (!loop || depends_on_exec(instr) || instr.num_defs != 1) return false;
        Bank bank = bank_of(instr);
        for (unsigned depth = 0; loop && depth < max_hoisted_loops; ++depth, loop = fn.loops[loop].parent) {
            if (!is_invariant(instr, fn.loops[loop]) || spare.in_loop[loop].of(bank) < instr.def().size) break;
            outermost = loop;
        }
        if (!outermost) return false;
        for (loop = fn.blocks[instr.block].loop; loop != fn.loops[outermost].parent; loop = fn.loops[loop].parent)
            spare.in_loop[loop].of(bank) -= instr.def().size;
        move_to_end(instr, fn.loops[outermost].header - 1);
        return true;
    }

    // Whether the earlier result is already alive in every block of the instruction's loop.
    bool was_hoisted_over(const Instr& earlier, const Instr& instr) const {
        BlockId next = earlier.block + 1;
        LoopId loop = next <= instr.block ? fn.blocks[next].loop : LoopId();
        return loop && fn.loops[loop].header == next && fn.loops[loop].contains(instr.block) && !depends_on_exec(instr);
    }

    // Sharing a copy that was made to be overwritten would only have it made again. One in an AGPR stays in its block.
    bool is_private_copy(const Instr& instr) const {
        if (instr.op != Op::copy) return false;
        return bank_of(instr) == Bank::accum || (instr.payload.is_empty() && uses.is_placed(instr.def().value()));
    }

    // Moves an instruction up to a block that also dominates `other`, if one is near and in the same loop.
    bool raise_over(Instr& instr, BlockId other) {
        BlockId target = instr.block;
        for (unsigned steps = 0; steps < max_raised_blocks && !fn.dominates(target, other); ++steps)
            target = fn.blocks[target].dominator;
        LoopId loop = fn.blocks[target].loop;
        if (!fn.dominates(target, other) || loop != fn.blocks[instr.block].loop || loop != fn.blocks[other].loop ||
            !charge(instr, spare.everywhere))
            return false;
        move_to_end(instr, target);
        has_stale_entries = true;
        return true;
    }

    void move_to_end(Instr& instr, BlockId block) {
        instr.block = block;
        std::vector<Instr*>& instrs = fn.blocks[block].instrs;
        instrs.insert(instrs.end() - 1, &instr);
    }

    bool forget(const Instr& instr) {
        instr.for_each_defined_value([&](ValueId value) { fn.values[value].def = nullptr; });
        return true;
    }

    // Returns whether the instruction has left its block.
    bool remove(Instr& instr) {
        if (uses.is_dead(instr)) return forget(instr);
        replacements.apply(instr);
        if (!is_candidate(instr) || is_private_copy(instr)) return false;
        Instr*& earlier = (is_scalar_bank(bank_of(instr)) ? scalar_results : vector_results).entry(instr);
        if (earlier && bank_of(*earlier) == bank_of(instr) &&
            (was_hoisted_over(*earlier, instr) || can_reuse(*earlier, instr))) {
            for (unsigned i = 0; i < instr.num_defs; ++i) replacements.set_run(instr.def(i), earlier->def(i));
            return forget(instr);
        }
        earlier = &instr;
        return hoist(instr);
    }

    Function& fn;
    const UseCounts& uses;
    Replacements replacements;
    ValueNumbering scalar_results, vector_results;
    IdVector<ValueId, uint8_t> is_charged;
    SpareEstimate spare;
    bool has_stale_entries = false; // raised instructions are still listed in their old blocks too
};

} // namespace

void share_results(Function& fn, const UseCounts& uses) {
    Sharer(fn, uses).run();
}

} // namespace swell
