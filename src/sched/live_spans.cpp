#include "sched/live_spans.h"

#include <algorithm>

namespace swell {
namespace {

// Keeps the work for one use constant in deep nests.
constexpr unsigned max_loops_entered = 8;

} // namespace

LiveSpans::LiveSpans(const Function& fn) : ends(fn.values.size()), blocks(fn.blocks.size()) {
    uint32_t position = 0;
    for (BlockId block : fn.blocks.ids()) blocks[block].end = position += fn.blocks[block].instrs.size() + 1;
    for (BlockId block : fn.blocks.ids()) find_ends(fn, block);
    count_registers(fn);
}

// How far a use at this position keeps the value live.
uint32_t LiveSpans::reach(const Function& fn, ValueId value, BlockId user, uint32_t position) const {
    LoopId loop = fn.blocks[user].loop;
    for (unsigned entered = 0; loop && entered < max_loops_entered; ++entered, loop = fn.loops[loop].parent) {
        if (fn.values[value].def->block >= fn.loops[loop].header) break;
        position = blocks[fn.loops[loop].latch].end;
    }
    return position;
}

void LiveSpans::find_ends(const Function& fn, BlockId id) {
    const Block& block = fn.blocks[id];
    uint32_t position = blocks[id].end - block.instrs.size();
    auto use = [&](ValueId value, BlockId user, uint32_t at) {
        if (ends[value] < at) ends[value] = reach(fn, value, user, at);
    };
    for (const Instr* instr : block.instrs) {
        if (instr->is_phi()) {
            const std::vector<BlockId>& preds = (instr->op == Op::phi ? block.thread : block.wave).preds;
            for (unsigned i = 0; i < instr->num_uses; ++i)
                instr->use(i).for_each_value([&](ValueId value) { use(value, preds[i], blocks[preds[i]].end); });
        } else {
            instr->for_each_used_value([&](ValueId value) { use(value, id, position); });
        }
        ++position;
    }
}

void LiveSpans::count_registers(const Function& fn) {
    std::vector<Registers> dying(blocks.back().end + 1);
    Registers live;
    uint32_t position = 1;
    for (BlockId id : fn.blocks.ids()) {
        BlockSpan& span = blocks[id];
        span.live_in = span.peak = live;
        for (const Instr* instr : fn.blocks[id].instrs) {
            live = live - dying[position];
            instr->for_each_defined_value([&](ValueId value) {
                Registers size = Registers::one(is_scalar_bank(fn.values[value].bank));
                live += size;
                dying[std::max(ends[value], position + 1)] += size;
            });
            span.peak.raise_to(live);
            ++position;
        }
        live = live - dying[position++];
    }
}

} // namespace swell
