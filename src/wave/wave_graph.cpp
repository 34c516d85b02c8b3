#include "wave/wave_graph.h"

#include "wave/passes.h"

#include <algorithm>
#include <array>

namespace swell {
namespace {

// For each block, the first one that no edge from it or from a block between them jumps over.
IdVector<BlockId, BlockId> find_bottlenecks(const Function& fn) {
    IdVector<BlockId, BlockId> bottleneck(fn.blocks.size());
    for (size_t i = fn.blocks.size(); i-- > 0;) {
        BlockId id(i), reach = id + 1;
        for (BlockId succ : fn.blocks[id].thread.successors()) {
            LoopId loop = fn.blocks[succ].loop;
            bool enters_loop = succ > id && loop && fn.loops[loop].header == succ;
            reach = std::max(reach, enters_loop ? fn.loops[loop].latch + 1 : succ);
        }
        for (BlockId inner = id + 1; inner < reach; inner = bottleneck[inner])
            reach = std::max(reach, bottleneck[inner]);
        bottleneck[id] = reach;
    }
    return bottleneck;
}

BlockId dominator_in_same_loop(const Function& fn, BlockId block) {
    BlockId origin = fn.blocks[block].dominator;
    while (fn.blocks[origin].loop != fn.blocks[block].loop) origin = fn.loops[fn.blocks[origin].loop].header - 1;
    return origin;
}

// Keeps the masks of parked lanes that are live at once to a few. Going by their ends keeps the most.
void limit_masks(const Function& fn, IdVector<BlockId, Rejoin>& rejoins) {
    constexpr unsigned most_masks = 8;
    std::array<uint32_t, most_masks> free_from = {};
    for (BlockId id : rejoins.ids()) {
        Rejoin& rejoin = rejoins[id];
        if (!rejoin.head || rejoin.restores || !fn.blocks[id].thread.succs[0]) continue;
        uint32_t* best = nullptr;
        for (uint32_t& start : free_from)
            if (start <= rejoin.origin.index && (!best || start > *best)) best = &start;
        if (best) *best = id.index;
        rejoin.by_number = !best;
    }
}

IdVector<BlockId, Rejoin> insert_heads(Function& fn) {
    auto needs_head = [&](BlockId id) { return fn.blocks[id].is_waited_at && !is_bare_end(fn, id); };
    IdVector<BlockId, BlockId> renamed(fn.blocks.size());
    BlockId next(0);
    for (BlockId id : fn.blocks.ids()) {
        renamed[id] = next + (needs_head(id) ? 1 : 0);
        next = renamed[id] + 1;
    }
    IdVector<BlockId, Rejoin> rejoins(next.index);
    if (next.index == fn.blocks.size()) return rejoins;

    IdVector<BlockId, BlockId> bottleneck = find_bottlenecks(fn);
    for (BlockId id : fn.blocks.ids()) {
        if (!needs_head(id)) continue;
        BlockId origin = dominator_in_same_loop(fn, id);
        rejoins[renamed[id]] = {renamed[id] - 1, renamed[origin], bottleneck[origin] == id};
    }
    auto rename = [&](BlockId& id) { id = id ? renamed[id] : id; };
    IdVector<BlockId, Block> blocks(next.index);
    for (BlockId old : fn.blocks.ids()) {
        Block& block = blocks[renamed[old]] = std::move(fn.blocks[old]);
        std::ranges::for_each(block.thread.preds, rename);
        std::ranges::for_each(block.thread.succs, rename);
        for (Instr* instr : block.instrs) instr->block = renamed[old];
        rename(block.dominator);
        rename(block.first_waiting);
        if (BlockId head = rejoins[renamed[old]].head)
            blocks[head] = {.dominator = block.dominator,
                            .tree_first = block.tree_first,
                            .tree_last = block.tree_last,
                            .loop = block.loop,
                            .first_waiting = block.first_waiting};
    }
    for (Loop& loop : fn.loops) {
        rename(loop.header);
        rename(loop.latch);
    }
    fn.blocks = std::move(blocks);
    return rejoins;
}

} // namespace

IdVector<BlockId, Rejoin> build_wave_graph(Function& fn) {
    IdVector<BlockId, Rejoin> rejoins = insert_heads(fn);
    limit_masks(fn, rejoins);
    auto way_into = [&](BlockId block) { return rejoins[block].head ? rejoins[block].head : block; };
    for (BlockId id : fn.blocks.ids()) {
        Block& block = fn.blocks[id];
        if (BlockId head = rejoins[id].head) {
            fn.blocks[head].wave.succs[0] = id;
            // If lanes can be waiting anywhere else, perhaps none waits here.
            if (!rejoins[id].restores && block.first_waiting)
                fn.blocks[head].wave.succs[1] = way_into(block.first_waiting);
        }
        auto succs = block.thread.successors();
        if (!block.diverges) {
            for (size_t i = 0; i < succs.size(); ++i)
                block.wave.succs[i] = way_into(std::min(succs[i], block.first_waiting));
            continue;
        }
        BlockId stay = succs[staying_side(block)], leave = succs[1 - staying_side(block)];
        if (fn.blocks[stay].is_waited_at) {
            block.wave.succs[0] = way_into(std::min(stay, block.first_waiting));
        } else {
            block.wave.succs[0] = stay;
            block.wave.succs[1] = way_into(std::min(leave, block.first_waiting));
        }
    }

    for (BlockId id : fn.blocks.ids()) {
        Block& block = fn.blocks[id];
        // Where nobody waits the graphs agree, and so phis keep the order of their sources.
        if (!block.is_waited_at && !block.thread.preds.empty()) block.wave.preds = block.thread.preds;
        for (BlockId succ : block.wave.successors()) {
            Block& target = fn.blocks[succ];
            bool is_own_graph = target.is_waited_at || target.thread.preds.empty();
            if (is_own_graph && (target.wave.preds.empty() || target.wave.preds.back() != id))
                target.wave.preds.push_back(id);
        }
    }
    return rejoins;
}

} // namespace swell
