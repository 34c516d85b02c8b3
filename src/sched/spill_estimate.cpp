#include "sched/spill_estimate.h"

#include <algorithm>

namespace swell {
namespace {

// Values in registers, by the time of their last use. A value may be listed many times; only the latest counts.
class RecentValues {
public:
    RecentValues(size_t count, int registers) : positions(count, absent), room(std::max(registers, 0)) {}

    // Returns whether it was there.
    bool touch(uint32_t local) {
        bool was_there = positions[local] != absent;
        positions[local] = static_cast<uint32_t>(history.size());
        history.push_back(local);
        if (!was_there) --room;
        for (; room < 0; ++oldest)
            if (positions[history[oldest]] == oldest) remove(history[oldest]);
        return was_there;
    }

    void remove(uint32_t local) {
        if (positions[local] != absent) ++room;
        positions[local] = absent;
    }

private:
    static constexpr uint32_t absent = UINT32_MAX;

    std::vector<uint32_t> positions, history;
    uint32_t oldest = 0;
    int room;
};

} // namespace

unsigned estimate_reloads(const DependenceGraph& graph, std::span<const uint32_t> order, int registers) {
    RecentValues recent(graph.locals.size(), registers);
    std::vector<uint32_t> uses_seen(graph.locals.size());
    unsigned reloads = 0;
    for (uint32_t node : order) {
        for (const DependenceGraph::Use& use : graph.uses_of(node)) {
            const DependenceGraph::Local& local = graph.locals[use.local];
            if (local.is_scalar) continue;
            if (!recent.touch(use.local)) ++reloads;
            if (++uses_seen[use.local] == local.user_count) recent.remove(use.local);
        }
        graph.nodes[node].instr->for_each_defined_value([&](ValueId value) {
            uint32_t local = graph.local_number(value);
            if (!graph.locals[local].is_scalar && graph.locals[local].user_count != 0) recent.touch(local);
        });
    }
    return reloads;
}

} // namespace swell
