#include "ir/register_budget.h"
#include "sched/latency_order.h"
#include "sched/passes.h"
#include "sched/pressure_order.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell {
namespace {

// Left free for the allocator: its own scratch registers, aligned tuples, and lanes for spilled scalars.
constexpr int scalar_slack = 8;
constexpr size_t least_block_size = 3;

int vector_slack(int registers) {
    return 2 + registers / 32;
}

class Scheduler {
public:
    explicit Scheduler(Function& fn)
        : fn(fn), budget(register_budget(fn)), liveness(fn), graph(fn, liveness), progress(graph),
          peaks(fn.blocks.size()) {
        PressureProfile profile = measure_pressure(fn, liveness);
        for (BlockId block : fn.blocks.ids()) {
            const Pressure& peak = profile.block_peak[block];
            peaks[block] = {static_cast<int>(peak.vector + peak.accum + peak.wave), static_cast<int>(peak.scalar)};
        }
    }

    void run() {
        lower_pressure();
        Registers limit = limit_for(needed);
        LatencyOrder order(fn, graph, progress);
        for (BlockId block : fn.blocks.ids()) {
            if (fn.blocks[block].instrs.size() < least_block_size) continue;
            graph.build(block);
            order.run(limit);
            fn.blocks[block].instrs.swap(progress.order);
        }
    }

private:
    // The registers that can be used at no cost in waves, when `least` are needed anyway.
    Registers limit_for(Registers least) const {
        int most_vgprs = static_cast<int>(budget.vgprs + budget.agprs);
        unsigned waves = waves_per_simd(fn.target, std::min(least.vector, most_vgprs), 0);
        waves = std::clamp(waves, 1U, budget.max_waves);
        int vgprs = std::min(static_cast<int>(max_vgprs_for_waves(fn.target, waves)), most_vgprs);
        // Only accumulators are at home in AGPRs.
        if (vgprs > static_cast<int>(budget.vgprs)) vgprs = std::clamp<int>(least.vector + 32, budget.vgprs, vgprs);
        int sgprs = static_cast<int>(std::min(max_sgprs_for_waves(fn.target, waves), budget.sgprs));
        return {vgprs - vector_slack(vgprs), sgprs - scalar_slack};
    }

    // The block that needs most comes first: the others need go no lower than it can.
    void lower_pressure() {
        std::vector<BlockId> blocks;
        Registers limit = limit_for(needed);
        for (BlockId block : fn.blocks.ids())
            if (!peaks[block].fits_in(limit)) blocks.push_back(block);
        std::ranges::sort(blocks, {}, [&](BlockId block) { return std::pair(-peaks[block].vector, block); });
        for (BlockId block : blocks) {
            if (peaks[block].fits_in(limit)) continue;
            graph.build(block);
            order_for_pressure(graph, progress);
            if (cost(progress.peak, limit) < cost(peaks[block], limit)) {
                peaks[block] = progress.peak;
                fn.blocks[block].instrs.swap(progress.order);
            }
            needed.raise_to(peaks[block]);
            limit = limit_for(needed);
        }
    }

    // A spilled scalar costs two instructions; a vector register too many may cost a wave.
    static int cost(Registers peak, Registers limit) {
        return 4 * std::max(peak.vector - limit.vector, 0) + std::max(peak.scalar - limit.scalar, 0);
    }

    Function& fn;
    RegisterBudget budget;
    Liveness liveness;
    DependenceGraph graph;
    Progress progress;
    IdVector<BlockId, Registers> peaks;
    Registers needed;
};

} // namespace

void schedule(Function& fn) {
    Scheduler(fn).run();
}

} // namespace swell
