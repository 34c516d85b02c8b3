#include "opt/motion.h"
#include "opt/passes.h"

#include <algorithm>

namespace swell {
namespace {

// Bounds the search for the outermost loop in which an instruction is invariant.
constexpr unsigned max_loops_left = 8;
// From a block that may never run: enough for the reciprocal of a 32-bit divisor.
constexpr unsigned max_speculated = 12;

// The preheader of the outermost loop around the instruction that defines none of its sources, or its own block.
BlockId find_home(const Function& fn, const Instr& instr) {
    BlockId latest(0);
    instr.for_each_used_value([&](ValueId value) { latest = std::max(latest, fn.values[value].def->block); });
    BlockId home = instr.block;
    LoopId loop = fn.blocks[home].loop;
    for (unsigned left = 0; loop && latest < fn.loops[loop].header && left < max_loops_left; ++left) {
        home = fn.loops[loop].header - 1;
        loop = fn.loops[loop].parent;
    }
    return home;
}

} // namespace

void hoist_invariants(Function& fn) {
    if (fn.loops.empty()) return;
    Mobility mobility(fn);
    for (BlockId block : fn.blocks.ids()) {
        if (!fn.blocks[block].loop) continue;
        bool always_runs = fn.dominates(block, fn.loops[fn.blocks[block].loop].latch);
        unsigned hoisted = 0;
        std::erase_if(fn.blocks[block].instrs, [&](Instr* instr) {
            if (!mobility.can_move(*instr) || (!always_runs && hoisted == max_speculated)) return false;
            // A load may fault, so it must be sure to run.
            bool is_load = instr->info().has(trait::loads);
            if (is_load && block != fn.loops[fn.blocks[block].loop].header) return false;
            BlockId home = find_home(fn, *instr);
            if (home == block) return false;
            ++hoisted;
            instr->block = is_load ? block - 1 : home;
            std::vector<Instr*>& instrs = fn.blocks[instr->block].instrs;
            instrs.insert(instrs.end() - 1, instr);
            return true;
        });
    }
}

} // namespace swell
