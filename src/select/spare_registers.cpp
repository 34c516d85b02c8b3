// Estimates register pressure before the wave graph exists, from one interval of the block order per value.
#include "ir/register_budget.h"
#include "select/use_counts.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell {
namespace {

// For the masks of control flow, and for the gaps that alignment leaves.
constexpr int reserved_sgprs = 16;
constexpr int reserved_vgprs = 4;

struct Interval {
    uint32_t first = 0, last = 0;
};

struct Demand {
    int scalar = 0, vector = 0;

    void raise_to(const Demand& other) {
        scalar = std::max(scalar, other.scalar);
        vector = std::max(vector, other.vector);
    }
};

class Estimator {
public:
    Estimator(const Function& function, const UseCounts& counts)
        : fn(function), uses(counts), block_ends(function.blocks.size()), intervals(function.values.size()) {}

    SpareEstimate run() {
        uint32_t position = 0;
        for (BlockId block : fn.blocks.ids()) block_ends[block] = position += fn.blocks[block].instrs.size();
        find_intervals();
        IdVector<LoopId, Demand> loop_peaks(fn.loops.size());
        Demand peak = sweep(loop_peaks);

        RegisterBudget budget = register_budget(fn);
        unsigned waves =
            std::min(budget.max_waves, std::max(1U, waves_per_simd(fn.target, peak.vector + reserved_vgprs, 0)));
        int vgprs = static_cast<int>(std::min(budget.vgprs, max_vgprs_for_waves(fn.target, waves))) - reserved_vgprs;
        int sgprs = static_cast<int>(budget.sgprs) - reserved_sgprs;
        SpareEstimate estimate = {{sgprs - peak.scalar, vgprs - peak.vector}};
        for (const Demand& demand : loop_peaks) estimate.in_loop.add({sgprs - demand.scalar, vgprs - demand.vector});
        return estimate;
    }

private:
    // A value lives through every loop that uses it but does not define it. Looking a few loops out is enough.
    uint32_t end_of_use(ValueId value, BlockId block, uint32_t position) const {
        constexpr unsigned max_depth = 8;
        LoopId loop = fn.blocks[block].loop;
        if (!loop) return position;
        BlockId definer = fn.values[value].def->block;
        for (unsigned depth = 0; depth < max_depth && loop && definer < fn.loops[loop].header; ++depth) {
            position = block_ends[fn.loops[loop].latch];
            loop = fn.loops[loop].parent;
        }
        return position;
    }

    void find_intervals() {
        uint32_t position = 0;
        for (BlockId block : fn.blocks.ids()) {
            for (const Instr* instr : fn.blocks[block].instrs) {
                ++position;
                if (uses.is_dead(*instr)) continue;
                instr->for_each_defined_value([&](ValueId value) { intervals[value].first = position - 1; });
                if (instr->is_phi())
                    extend_to_predecessors(*instr, fn.blocks[block]);
                else
                    extend_to_user(*instr, block, position - 1);
            }
        }
    }

    void extend(ValueId value, uint32_t end) { intervals[value].last = std::max(intervals[value].last, end); }

    void extend_to_predecessors(const Instr& phi, const Block& block) {
        for (unsigned i = 0; i < phi.num_uses; ++i) {
            BlockId pred = block.thread.preds[i];
            phi.use(i).for_each_value([&](ValueId value) { extend(value, end_of_use(value, pred, block_ends[pred])); });
        }
    }

    // Most values are defined in the same iteration that uses them.
    void extend_to_user(const Instr& user, BlockId block, uint32_t position) {
        LoopId loop = fn.blocks[block].loop;
        uint32_t loop_start = loop ? block_ends[fn.loops[loop].header - 1] : 0;
        user.for_each_used_value([&](ValueId value) {
            extend(value, intervals[value].first >= loop_start ? position : end_of_use(value, block, position));
        });
    }

    Demand sweep(IdVector<LoopId, Demand>& loop_peaks) const {
        std::vector<Demand> changes(block_ends.back() + 1);
        for (ValueId value : intervals.ids()) {
            auto [first, last] = intervals[value];
            if (last <= first) continue;
            int Demand::* file = is_scalar_bank(fn.values[value].bank) ? &Demand::scalar : &Demand::vector;
            ++(changes[first].*file);
            --(changes[last].*file);
        }
        Demand live;
        Demand peak;
        uint32_t position = 0;
        for (BlockId block : fn.blocks.ids()) {
            Demand block_peak;
            for (; position < block_ends[block]; ++position) {
                live = {live.scalar + changes[position].scalar, live.vector + changes[position].vector};
                block_peak.raise_to(live);
            }
            peak.raise_to(block_peak);
            if (LoopId loop = fn.blocks[block].loop) loop_peaks[loop].raise_to(block_peak);
        }
        for (size_t i = fn.loops.size(); i-- > 0;)
            if (LoopId parent = fn.loops[LoopId(i)].parent) loop_peaks[parent].raise_to(loop_peaks[LoopId(i)]);
        return peak;
    }

    const Function& fn;
    const UseCounts& uses;
    IdVector<BlockId, uint32_t> block_ends;
    IdVector<ValueId, Interval> intervals;
};

} // namespace

SpareEstimate estimate_spare_registers(const Function& fn, const UseCounts& uses) {
    return Estimator(fn, uses).run();
}

} // namespace swell
