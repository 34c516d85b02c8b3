#include "ir/builder.h"
#include "wave/divergence.h"
#include "wave/passes.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

// Divergent branches make lanes wait, and waiting makes phis and loops divergent, so the plan and the divergence
// analysis advance together, in sweeps over the blocks.
class Planner {
public:
    Planner(Function& fn, Scope among)
        : fn(fn), divergence(fn, among), loops(fn.loops.size()), waiting(fn.blocks.size()) {}

    void run() {
        for (Block& block : fn.blocks) block.is_waited_at = false;
        find_exits();
        // A chain of loop-carried branches could ask for a sweep per link.
        constexpr unsigned most_precise_sweeps = 12;
        for (unsigned sweeps = 0; !sweep(); ++sweeps)
            if (sweeps == most_precise_sweeps) divergence.give_up_on_branches();
        for (LoopId id : fn.loops.ids()) {
            Loop& loop = fn.loops[id];
            loop.divergent = loops[id].diverges ? id : loop.parent ? fn.loops[loop.parent].divergent : LoopId();
        }
    }

private:
    struct LoopState {
        std::vector<BlockId> exits; // those that leave no loop around this one
        BlockId last_exit;          // of all
        bool diverges = false;
    };

    void find_exits() {
        for (BlockId block : fn.blocks.ids()) {
            for (BlockId succ : fn.blocks[block].thread.successors()) {
                LoopId outermost;
                for_each_loop_left(fn, block, succ, [&](LoopId loop) {
                    BlockId& last = loops[loop].last_exit;
                    if (!last || succ > last) last = succ;
                    outermost = loop;
                });
                if (outermost) loops[outermost].exits.push_back(succ);
            }
        }
    }

    // Returns whether the plan is settled.
    bool sweep() {
        settled = true;
        for (BlockId id : fn.blocks.ids()) {
            LoopId loop = fn.blocks[id].loop;
            // Lanes that left in an earlier iteration wait all through the next.
            if (loop && fn.loops[loop].header == id && loops[loop].diverges)
                for (BlockId exit : loops[loop].exits) add_waiting(id, exit);
            fn.blocks[id].first_waiting = take_first_waiting(id);
            fn.blocks[id].diverges = divergence.branches_apart(id);
            leave_block(id);
        }
        for (BlockId id : fn.blocks.ids()) settled &= fn.blocks[id].diverges == divergence.branches_apart(id);
        return settled;
    }

    void leave_block(BlockId id) {
        const Block& block = fn.blocks[id];
        for (BlockId succ : block.thread.successors()) {
            BlockId next = std::min(succ, block.first_waiting);
            if (block.diverges) next = std::min({next, block.thread.succs[0], block.thread.succs[1]});
            if (next > id) add_waiting(next, block.first_waiting);
            if (next == succ) continue;
            wait_at(succ);
            // The lanes that a divergent latch sends out wait from its header on, which the next sweep records.
            if (next > id) add_waiting(next, succ);
            for_each_loop_left(fn, id, succ, [&](LoopId loop) {
                if (fn.loops[loop].contains(next)) diverge(loop);
            });
        }
    }

    void add_waiting(BlockId at, BlockId target) {
        if (!target || target == at) return;
        waiting[at].push_back(target);
        std::ranges::push_heap(waiting[at], std::greater());
    }

    // Each block keeps only its earliest waiting block, and hands later ones to that: the wave must pass it anyway.
    // The shorter heap goes into the longer, so that thousands of exits cost n log n moves.
    BlockId take_first_waiting(BlockId at) {
        std::vector<BlockId> later = std::exchange(waiting[at], {});
        if (later.empty()) return {};
        BlockId first = later.front();
        while (!later.empty() && later.front() == first) {
            std::ranges::pop_heap(later, std::greater());
            later.pop_back();
        }
        if (later.size() > waiting[first].size()) later.swap(waiting[first]);
        for (BlockId target : later) add_waiting(first, target);
        return first;
    }

    void wait_at(BlockId id) {
        if (std::exchange(fn.blocks[id].is_waited_at, true)) return;
        divergence.lanes_meet_at(id);
    }

    void diverge(LoopId loop) {
        while (loop && !std::exchange(loops[loop].diverges, true)) {
            settled = false;
            divergence.lanes_leave_apart(loop);
            for (BlockId exit : loops[loop].exits) wait_at(exit);
            LoopId parent = fn.loops[loop].parent;
            loop = parent && !fn.loops[parent].contains(loops[loop].last_exit) ? parent : LoopId();
        }
    }

    Function& fn;
    Divergence divergence;
    IdVector<LoopId, LoopState> loops;
    IdVector<BlockId, std::vector<BlockId>> waiting; // heaps, earliest on top; empty between sweeps
    bool settled = true;
};

// A uniform value, or a boolean, has one copy for the whole wave, which later iterations overwrite. Uses after
// a divergent loop read a per-lane record of it instead.
void record_values_leaving_loops(Function& fn) {
    if (std::ranges::none_of(fn.loops, [](const Loop& loop) { return bool(loop.divergent); })) return;
    IdVector<ValueId, ValueId> record(fn.values.size());
    IdVector<BlockId, bool> has_records(fn.blocks.size());
    auto record_for = [&](ValueId id, BlockId user) {
        const Value value = fn.values[id];
        const bool is_per_lane = value.divergent && value.width != Width::b1;
        if (!value.def || value.def->op == Op::leave_loop || is_per_lane) return Operand();
        if (!fn.leaves_divergent_loop(value.def->block, user)) return Operand();
        if (!record[id]) record[id] = fn.values.add({.width = value.width, .divergent = true});
        has_records[value.def->block] = true;
        return Operand::of(record[id]);
    };
    for (BlockId id : fn.blocks.ids()) {
        for (Instr* instr : fn.blocks[id].instrs) {
            for (unsigned i = 0; i < instr->num_uses; ++i) {
                const BlockId user = instr->is_phi() ? fn.blocks[id].thread.preds[i] : id;
                fn.replace_values(instr->use(i), [&](const Operand& old) { return record_for(old.value(), user); });
            }
        }
    }

    std::vector<Instr*> rewritten;
    for (BlockId id : fn.blocks.ids()) {
        if (!has_records[id]) continue;
        rewritten.clear();
        Builder builder{fn, &rewritten, id};
        std::vector<Instr*>& instrs = fn.blocks[id].instrs;
        // Each record comes as early as it may, so as not to keep its source alive.
        size_t unrecorded = 0;
        for (size_t i = 0; i < instrs.size(); ++i) {
            for (; !instrs[i]->is_phi() && unrecorded < i; ++unrecorded) {
                instrs[unrecorded]->for_each_defined_value([&](ValueId value) {
                    Width width = fn.values[value].width;
                    if (record[value])
                        builder.emit(Op::leave_loop, {Operand::of(record[value], width)}, {Operand::of(value, width)});
                });
            }
            builder.append(instrs[i]);
        }
        instrs.swap(rewritten);
    }
}

} // namespace

// The plan of a wave as large as the workgroup.
IdVector<BlockId, bool> find_blocks_where_waves_part(Function& fn) {
    Planner(fn, Scope::workgroup).run();
    IdVector<BlockId, bool> parts;
    for (Block& block : fn.blocks) {
        parts.push_back(bool(std::exchange(block.first_waiting, {})));
        block.diverges = block.is_waited_at = false;
    }
    for (Loop& loop : fn.loops) loop.divergent = {};
    for (Value& value : fn.values) value.divergent = false;
    return parts;
}

void plan_wave(Function& fn) {
    Planner(fn, Scope::wave).run();
    record_values_leaving_loops(fn);
    fn.stage = Stage::planned;
}

} // namespace swell
