#include "ir/liveness.h"

#include <algorithm>
#include <numeric>
#include <utility>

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
    // A counting sort by value.
    IdVector<ValueId, uint32_t> next(fn.values.size() + 1);
    for (const DistantUse& use : uses) ++next[use.value + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<DistantUse> sorted(uses.size());
    for (const DistantUse& use : uses) sorted[next[use.value]++] = use;
    return sorted;
}

// Leaves out values until the lists' total length is linear in the function's size. Each use of one costs a reload, so
// those that live longest for each use go first.
IdVector<ValueId, bool> choose_untracked(const Function& fn, std::span<const DistantUse> uses) {
    const uint64_t size = fn.values.size() + fn.blocks.size();
    const uint64_t allowance = std::min(100'000 + 32 * size, 1'000'000 + 4 * size);
    if (uint64_t{uses.size()} * fn.blocks.size() <= allowance) return {};

    IdVector<LoopId, LoopId> outermost(fn.loops.size());
    for (LoopId loop : fn.loops.ids())
        outermost[loop] = fn.loops[loop].parent ? outermost[fn.loops[loop].parent] : loop;
    struct Span {
        uint32_t blocks_per_use;
        ValueId value;
        uint32_t blocks;
    };
    std::vector<Span> spans;
    for (size_t i = 0; i < uses.size(); ++i) {
        const size_t first_use = i;
        BlockId first = fn.values[uses[i].value].def->block, last = uses[i].block;
        for (; i + 1 < uses.size() && uses[i + 1].value == uses[i].value; ++i) last = std::max(last, uses[i + 1].block);
        // A use in a loop that the definition is not in keeps the value live all round that loop.
        if (LoopId loop = fn.blocks[last].loop) {
            if (!fn.loops[outermost[loop]].contains(first))
                last = fn.loops[outermost[loop]].latch;
            else if (!fn.loops[loop].contains(first))
                last = fn.loops[loop].latch;
        }
        const uint32_t blocks = last.index - first.index;
        spans.push_back({static_cast<uint32_t>(blocks / (i + 1 - first_use)), uses[i].value, blocks});
    }
    std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.blocks_per_use, span.value); });
    IdVector<ValueId, bool> untracked(fn.values.size());
    uint64_t total = 0;
    for (const Span& span : spans) {
        total += span.blocks;
        untracked[span.value] = total > allowance;
    }
    return untracked;
}

} // namespace

bool Liveness::Lists::add(BlockId block, ValueId value) {
    if (std::exchange(latest[block], value) == value) return false;
    added.emplace_back(block, value);
    ++starts[block];
    return true;
}

void Liveness::Lists::finish() {
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    values.resize(added.size());
    for (size_t i = added.size(); i-- > 0;) values[--starts[added[i].first]] = added[i].second;
    added = decltype(added)();
}

Liveness::Liveness(const Function& fn) : live_ins(fn.blocks.size()), live_outs(fn.blocks.size()) {
    if (fn.blocks.size() == 1) return;
    std::vector<DistantUse> uses = find_distant_uses(fn);
    untracked = choose_untracked(fn, uses);

    std::vector<BlockId> pending;
    for (const DistantUse& use : uses) {
        ValueId value = use.value;
        if (is_untracked(value)) continue;
        BlockId home = fn.values[value].def->block;
        if (use.at_end) live_outs.add(use.block, value);
        pending.push_back(use.block);
        while (!pending.empty()) {
            BlockId block = pending.back();
            pending.pop_back();
            if (block == home || !live_ins.add(block, value)) continue;
            if (block == BlockId(0))
                fail_internal("%" + std::to_string(value.index) + " is used where it may not be defined");
            for (BlockId pred : fn.blocks[block].edges(fn.values[value].bank).preds)
                if (live_outs.add(pred, value)) pending.push_back(pred);
        }
    }
    live_ins.finish();
    live_outs.finish();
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
