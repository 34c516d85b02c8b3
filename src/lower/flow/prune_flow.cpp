#include "lower/flow/funnel.h"
#include "lower/flow/passes.h"

#include <algorithm>

namespace swell {
namespace {

bool is_dead_end(const Block& block) {
    return block.terminator().op == Op::unreachable &&
           std::none_of(block.instrs.begin(), block.instrs.end() - 1,
                        [](const Instr* instr) { return instr->has_effects(); });
}

// The successor that a branch can be known never to take, or none.
BlockId impossible_successor(const Function& fn, const Block& block) {
    const Instr& terminator = block.terminator();
    if (terminator.op != Op::branch) return {};
    if (terminator.use(0).is_constant()) return block.thread.succs[terminator.use(0).bits];
    for (BlockId succ : block.thread.succs)
        if (is_dead_end(fn.blocks[succ])) return succ;
    return {};
}

void remove_impossible_edges(Function& fn) {
    IdVector<BlockId, bool> loses_edges(fn.blocks.size());
    for (Block& block : fn.blocks) {
        BlockId lost = impossible_successor(fn, block);
        if (!lost) continue;
        loses_edges[lost] = true;
        block.terminator().op = Op::jump;
        block.terminator().num_uses = 0;
        if (block.thread.succs[0] == lost) block.thread.succs[0] = block.thread.succs[1];
        block.thread.succs[1] = {};
    }
    for (BlockId id : fn.blocks.ids())
        if (loses_edges[id]) drop_detached_predecessors(fn, id);
}

// Joined up, the blocks of a cycle that nothing enters would use values before their definitions.
void empty_unreachable_blocks(Function& fn) {
    IdVector<BlockId, bool> is_reached(fn.blocks.size());
    std::vector<BlockId> reached = {BlockId(0)};
    for (size_t next = 0; next < reached.size(); ++next) {
        for (BlockId succ : fn.blocks[reached[next]].thread.successors()) {
            if (!is_reached[succ]) reached.push_back(succ);
            is_reached[succ] = true;
        }
    }
    if (reached.size() == fn.blocks.size()) return;
    for (BlockId id : IdRange{BlockId(1), BlockId(fn.blocks.size())})
        if (!is_reached[id]) fn.blocks[id] = {.instrs = {fn.create(Op::unreachable, 0, 0)}};
    for (BlockId id : reached) drop_detached_predecessors(fn, id);
}

// The emptied blocks are unreachable, and go when the blocks are ordered.
void join_chains(Function& fn) {
    for (BlockId id : fn.blocks.ids()) {
        Block& block = fn.blocks[id];
        while (block.terminator().op == Op::jump) {
            const BlockId next_id = block.thread.succs[0];
            Block& next = fn.blocks[next_id];
            if (next_id == id || next.thread.preds.size() != 1) break;
            Instr* jump = block.instrs.back();
            block.instrs.pop_back();
            for (Instr* phi : next.phis()) phi->op = Op::copy;
            block.instrs.insert(block.instrs.end(), next.instrs.begin(), next.instrs.end());
            std::ranges::copy(next.thread.succs, block.thread.succs);
            for (BlockId succ : next.thread.successors())
                std::ranges::replace(fn.blocks[succ].thread.preds, next_id, id);
            jump->op = Op::unreachable;
            next = {.instrs = {jump}};
        }
    }
}

} // namespace

void prune_flow(Function& fn) {
    remove_impossible_edges(fn);
    empty_unreachable_blocks(fn);
    join_chains(fn);
    for (BlockId id : fn.blocks.ids()) bypass_empty_blocks(fn, id);
}

} // namespace swell
