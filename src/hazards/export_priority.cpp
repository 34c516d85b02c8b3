// A wave runs at a raised priority, and drops it after each run of exports until they have left. LLVM knows this as
// RequiredExportPriority.
#include "finalize/assembly_contents.h"
#include "finalize/physical.h"
#include "hazards/passes.h"

#include <algorithm>

namespace swell {
namespace {

constexpr int32_t export_priority = 0, usual_priority = 2, highest_priority = 3;

// Returns whether the block has an export.
bool drop_priority(Function& fn, Block& block) {
    std::vector<Insertion> list;
    for (uint32_t i = 0; i < block.instrs.size(); ++i) {
        Instr& instr = *block.instrs[i];
        if (instr.op == Op::s_setprio) instr.offset = std::min(instr.offset + usual_priority, highest_priority);
        const Op next = i + 1 < block.instrs.size() ? block.instrs[i + 1]->op : Op::count;
        if ((instr.op != Op::exp && !assembly_has(fn, instr, content::exports)) || next == Op::exp) continue;
        const bool goes_on = next != Op::s_endpgm;
        list.push_back({i + 1, Op::s_setprio, export_priority});
        if (goes_on) list.push_back({i + 1, Op::s_waitcnt_expcnt});
        list.insert(list.end(), 2, {i + 1, Op::s_nop});
        if (goes_on) list.push_back({i + 1, Op::s_setprio, usual_priority});
    }
    insert_all(fn, block, list);
    return !list.empty();
}

} // namespace

void lower_priority_after_exports(Function& fn) {
    if (fn.convention == Convention::kernel || fn.convention == Convention::compute_shader) return;
    bool may_export = fn.frame.has_calls;
    for (Block& block : fn.blocks) may_export |= drop_priority(fn, block);
    const Insertion raise = {0, Op::s_setprio, usual_priority};
    if (may_export && is_entry_point(fn.convention)) insert_all(fn, fn.blocks[BlockId(0)], {&raise, 1});
}

} // namespace swell
