#include "ir/builder.h"
#include "lower/flow/flow_structure.h"
#include "lower/flow/funnel.h"
#include "lower/flow/passes.h"

#include <algorithm>

namespace swell {
namespace {

void detach_unreachable_blocks(Function& fn, const FlowStructure& flow) {
    for (BlockId id : fn.blocks.ids())
        if (!flow.is_reachable(id)) fn.blocks[id] = {};
    for (BlockId id : flow.order) drop_detached_predecessors(fn, id);
}

// Marks the header of each outermost loop that has no way out.
IdVector<BlockId, bool> find_endless_loops(const Function& fn, const FlowStructure& flow) {
    IdVector<BlockId, BlockId> outermost(fn.blocks.size());
    IdVector<BlockId, bool> endless(fn.blocks.size());
    for (BlockId block : flow.order) {
        BlockId around = flow.header[block] == block ? flow.outer_header[block] : flow.header[block];
        outermost[block] = around ? outermost[around] : flow.header[block];
        endless[block] = outermost[block] == block;
    }
    for (BlockId block : flow.order)
        for (BlockId succ : fn.blocks[block].thread.successors())
            if (outermost[block] && outermost[succ] != outermost[block]) endless[outermost[block]] = false;
    return endless;
}

// An exit that is never taken, so that every block comes before the function's exit.
void add_false_exit(Function& fn, BlockId latch) {
    BlockId exit = fn.blocks.add();
    Builder::at_end(fn, exit).emit(Op::unreachable, {}, {});
    fn.blocks[latch].instrs.pop_back();
    Builder::at_end(fn, latch).emit(Op::branch, {}, {Operand::constant(1, Width::b1)});
    fn.add_edge(latch, exit);
}

void add_preheaders_and_latches(Function& fn, const FlowStructure& flow) {
    IdVector<BlockId, bool> endless = find_endless_loops(fn, flow);
    for (BlockId header : flow.order) {
        if (flow.header[header] != header) continue;
        auto edges = [&](bool back) {
            IncomingEdges found{header};
            const std::vector<BlockId>& preds = fn.blocks[header].thread.preds;
            for (uint32_t i = 0; i < preds.size(); ++i) {
                bool is_preheader = preds[i].index >= flow.position.size();
                if (!is_preheader && flow.is_back_edge(preds[i], header) == back) found.positions.push_back(i);
            }
            return found;
        };
        auto source = [&](const IncomingEdges& found) { return fn.blocks[header].thread.preds[found.positions[0]]; };

        IncomingEdges entries = edges(false);
        if (entries.positions.size() > 1 || fn.blocks[source(entries)].thread.succs[1]) funnel(fn, {&entries, 1});
        IncomingEdges repeats = edges(true);
        if (repeats.positions.size() > 1 || flow.header[source(repeats)] != header || endless[header]) {
            BlockId latch = funnel(fn, {&repeats, 1});
            if (endless[header]) add_false_exit(fn, latch);
        }
    }
}

// Turns every `ret` and `unreachable` into a jump to one exit, unless there is only one already.
void unify_exits(Function& fn) {
    std::vector<BlockId> exits;
    const Instr* model = nullptr;
    for (BlockId id : fn.blocks.ids()) {
        const Block& block = fn.blocks[id];
        if (block.instrs.empty() || block.thread.succs[0]) continue;
        exits.push_back(id);
        if (!model || model->op == Op::unreachable) model = &block.terminator();
    }
    if (exits.size() == 1) {
        if (model->op == Op::unreachable) fn.blocks[exits[0]].terminator().op = Op::ret;
        return;
    }

    BlockId exit = fn.blocks.add();
    Builder builder = Builder::at_end(fn, exit);
    builder.location = model->location;
    std::vector<Operand> results(model->uses().begin(), model->uses().end());
    std::vector<Operand> sources(exits.size());
    for (unsigned i = 0; i < results.size(); ++i) {
        bool is_common = true;
        for (size_t k = 0; k < exits.size(); ++k) {
            const Instr& end = fn.blocks[exits[k]].terminator();
            SWELL_CHECK(end.op == Op::unreachable || (end.op == Op::ret && end.use(i).size == 1));
            sources[k] = end.op == Op::ret ? end.use(i).part(0) : Operand::undef(results[i].width);
            is_common &= end.op != Op::ret || sources[k].same_source(results[i]);
        }
        // The return address must not become a phi, which could be divergent.
        const Instr* def = fn.def_of(results[i]);
        if (is_common && (!def || def->op == Op::entry)) continue;
        Operand merged = fn.new_value(results[i].width);
        builder.emit(Op::phi, {&merged, 1}, sources);
        results[i] = merged.fixed(results[i].reg);
    }
    builder.emit(Op::ret, {}, results);
    for (BlockId block : exits) {
        Instr& end = fn.blocks[block].terminator();
        end.op = Op::jump;
        end.num_uses = 0;
        fn.add_edge(block, exit);
    }
    bypass_empty_blocks(fn, exit);
}

// Numbers the dominator tree in preorder, siblings in topological order, and returns the blocks in that order.
std::vector<BlockId> number_dominator_tree(Function& fn, const FlowStructure& flow) {
    IdVector<BlockId, uint32_t> subtree_size(fn.blocks.size(), 1), next_number(fn.blocks.size());
    for (size_t i = flow.order.size(); i-- > 1;)
        subtree_size[flow.dominator[flow.order[i]]] += subtree_size[flow.order[i]];
    std::vector<BlockId> preorder(flow.order.size());
    for (BlockId id : flow.order) {
        Block& block = fn.blocks[id];
        block.dominator = flow.dominator[id];
        block.tree_first = block.dominator ? next_number[block.dominator] : 0;
        block.tree_last = block.tree_first + subtree_size[id] - 1;
        if (block.dominator) next_number[block.dominator] += subtree_size[id];
        next_number[id] = block.tree_first + 1;
        preorder[block.tree_first] = id;
    }
    return preorder;
}

// The tree's preorder, with each loop's blocks drawn up behind its header.
std::vector<BlockId> wave_order(const std::vector<BlockId>& preorder, const FlowStructure& flow) {
    auto loop_around = [&](BlockId block) {
        return flow.header[block] == block ? flow.outer_header[block] : flow.header[block];
    };
    IdVector<BlockId, uint32_t> extent(flow.header.size(), 1), next_position(flow.header.size());
    for (size_t i = preorder.size(); i-- > 0;)
        if (BlockId loop = loop_around(preorder[i])) extent[loop] += extent[preorder[i]];
    std::vector<BlockId> order(preorder.size());
    uint32_t next_outside_loops = 0;
    for (BlockId block : preorder) {
        uint32_t& next = loop_around(block) ? next_position[loop_around(block)] : next_outside_loops;
        order[next] = block;
        next_position[block] = next + 1;
        next += extent[block];
    }
    return order;
}

void renumber(Function& fn, const std::vector<BlockId>& order, const FlowStructure& flow) {
    IdVector<BlockId, BlockId> renamed(fn.blocks.size());
    for (size_t i = 0; i < order.size(); ++i) renamed[order[i]] = BlockId(i);
    IdVector<BlockId, Block> blocks;
    blocks.reserve(order.size());
    fn.loops.clear();
    for (BlockId old : order) {
        BlockId id = blocks.add(std::move(fn.blocks[old]));
        Block& block = blocks[id];
        for (BlockId& pred : block.thread.preds) pred = renamed[pred];
        for (BlockId& succ : block.thread.succs)
            if (succ) succ = renamed[succ];
        if (block.dominator) block.dominator = renamed[block.dominator];
        if (flow.header[old] != old) {
            block.loop = flow.header[old] ? blocks[renamed[flow.header[old]]].loop : LoopId();
            continue;
        }
        Loop loop{.header = id, .latch = std::max(block.thread.preds[0], block.thread.preds[1])};
        if (flow.outer_header[old]) {
            loop.parent = blocks[renamed[flow.outer_header[old]]].loop;
            loop.depth = fn.loops[loop.parent].depth + 1;
        }
        block.loop = fn.loops.add(loop);
    }
    fn.blocks = std::move(blocks);
}

} // namespace

void order_blocks(Function& fn) {
    FlowStructure flow = find_structure(fn);
    if (flow.order.size() != fn.blocks.size()) detach_unreachable_blocks(fn, flow);
    if (!flow.is_reducible) {
        make_reducible(fn);
        flow = find_structure(fn);
        SWELL_CHECK(flow.is_reducible);
    }
    add_preheaders_and_latches(fn, flow);
    unify_exits(fn);
    if (flow.position.size() != fn.blocks.size()) flow = find_structure(fn);
    renumber(fn, wave_order(number_dominator_tree(fn, flow), flow), flow);
    fn.refresh_definitions();
    fn.stage = Stage::ordered;
}

} // namespace swell
