#include "ir/liveness.h"

#include <algorithm>

namespace swell {
namespace {

// A use of a value outside the block that defines it, or by a phi.
struct DistantUse {
    ValueId value;
    BlockId block;
    bool at_end; // by a successor's phi
};

std::vector<DistantUse> find_distant_uses(const Function& fn) {
    std::vector<DistantUse> uses;
    IdVector<ValueId, BlockId> seen_in(fn.values.size());
    for (BlockId id : fn.blocks.ids()) {
        const Block& block = fn.blocks[id];
        for (const Instr* instr : block.instrs) {
            if (instr->is_phi()) {
                const Edges& edges = instr->op == Op::phi ? block.thread : block.wave;
                for (unsigned i = 0; i < instr->num_uses; ++i)
                    instr->use(i).for_each_value([&](ValueId value) { uses.push_back({value, edges.preds[i], true}); });
            } else {
                instr->for_each_used_value([&](ValueId value) {
                    if (seen_in[value] != id) uses.push_back({value, id, false});
                    seen_in[value] = id;
                });
            }
            instr->for_each_defined_value([&](ValueId value) { seen_in[value] = id; });
        }
    }
    std::sort(uses.begin(), uses.end(), [](const DistantUse& a, const DistantUse& b) {
        return a.value != b.value ? a.value < b.value : a.block < b.block;
    });
    return uses;
}

// Leaves out the longest-lived values until the lists' total length is linear in the function's size.
IdVector<ValueId, bool> choose_untracked(const Function& fn, std::span<const DistantUse> uses) {
    const uint64_t allowance = 100'000 + 32 * uint64_t{fn.values.size() + fn.blocks.size()};
    if (uint64_t{uses.size()} * fn.blocks.size() <= allowance) return {};

    IdVector<LoopId, LoopId> outermost(fn.loops.size());
    for (LoopId loop : fn.loops.ids())
        outermost[loop] = fn.loops[loop].parent ? outermost[fn.loops[loop].parent] : loop;
    std::vector<std::pair<uint32_t, ValueId>> spans;
    for (size_t i = 0; i < uses.size(); ++i) {
        if (i + 1 < uses.size() && uses[i + 1].value == uses[i].value) continue;
        BlockId first = fn.values[uses[i].value].def->block, last = uses[i].block;
        // A use in a loop that the definition is not in keeps the value live all round that loop.
        if (LoopId loop = fn.blocks[last].loop) {
            if (!fn.loops[outermost[loop]].contains(first))
                last = fn.loops[outermost[loop]].latch;
            else if (!fn.loops[loop].contains(first))
                last = fn.loops[loop].latch;
        }
        spans.emplace_back(last.index - first.index, uses[i].value);
    }
    std::sort(spans.begin(), spans.end());
    IdVector<ValueId, bool> untracked(fn.values.size());
    uint64_t total = 0;
    for (auto [span, value] : spans) {
        total += span;
        untracked[value] = total > allowance;
    }
    return untracked;
}

} // namespace

Liveness::Liveness(const Function& fn) : live_ins(fn.blocks.size()), live_outs(fn.blocks.size()) {
    if (fn.blocks.size() == 1) return;
    std::vector<DistantUse> uses = find_distant_uses(fn);
    untracked = choose_untracked(fn, uses);

    std::vector<BlockId> pending;
    for (const DistantUse& use : uses) {
        ValueId value = use.value;
        if (is_untracked(value)) continue;
        BlockId home = fn.values[value].def->block;
        // Values are handled one at a time, so a list holds this one only if it ends with it.
        auto add = [value](std::vector<ValueId>& list) {
            if (!list.empty() && list.back() == value) return false;
            list.push_back(value);
            return true;
        };
        if (use.at_end) add(live_outs[use.block]);
        pending.push_back(use.block);
        while (!pending.empty()) {
            BlockId block = pending.back();
            pending.pop_back();
            if (block == home || !add(live_ins[block])) continue;
            if (block == BlockId(0))
                fail_internal("%" + std::to_string(value.index) + " is used where it may not be defined");
            for (BlockId pred : fn.blocks[block].edges(fn.values[value].bank).preds)
                if (add(live_outs[pred])) pending.push_back(pred);
        }
    }
}

void Pressure::raise_to(const Pressure& other) {
    scalar = std::max(scalar, other.scalar);
    vector = std::max(vector, other.vector);
    accum = std::max(accum, other.accum);
    wave = std::max(wave, other.wave);
}

PressureProfile measure_pressure(const Function& fn, const Liveness& liveness) {
    PressureProfile profile;
    profile.block_peak.resize(fn.blocks.size());
    profile.crosses_call.resize(fn.values.size());
    struct Life {
        BlockId live_in_block;
        uint32_t calls_after = 0;
    };
    IdVector<ValueId, Life> lives(fn.values.size());

    for (BlockId id : fn.blocks.ids()) {
        Pressure now;
        Pressure& peak = profile.block_peak[id];
        uint32_t calls = 0;
        auto begin = [&](ValueId value) {
            if (lives[value].live_in_block == id) return;
            lives[value] = {id, calls};
            ++now.of(fn.values[value].bank);
        };
        auto end = [&](ValueId value) {
            if (lives[value].calls_after != calls) profile.crosses_call[value] = true;
            lives[value].live_in_block = {};
            --now.of(fn.values[value].bank);
        };
        for (ValueId value : liveness.live_out(id)) begin(value);
        const std::vector<Instr*>& instrs = fn.blocks[id].instrs;
        for (size_t i = instrs.size(); i-- > 0;) {
            const Instr& instr = *instrs[i];
            instr.for_each_defined_value(begin);
            peak.raise_to(now);
            instr.for_each_defined_value(end);
            if (instr.op == Op::call) ++calls;
            if (!instr.is_phi()) instr.for_each_used_value(begin);
        }
        for (ValueId value : liveness.live_in(id)) end(value);
        profile.peak.raise_to(peak);
    }
    return profile;
}

} // namespace swell
