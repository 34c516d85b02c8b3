#include "sched/pressure_orders.h"

#include <algorithm>

namespace swell {
namespace {

class DemandOrder {
public:
    DemandOrder(const DependenceGraph& graph, Progress& progress)
        : graph(graph), progress(progress), depths(graph.size()) {}

    void run() {
        for (uint32_t node = 0; node < graph.size(); ++node)
            for (const DependenceGraph::Edge& edge : graph.preds(node))
                depths[node] = std::max(depths[node], depths[edge.node] + 1);
        progress.restart();
        for (uint32_t start = 0; start < graph.size(); start = region_end + 1) {
            for (region_end = start; !graph.nodes[region_end].is_boundary;) ++region_end;
            order_region(start);
        }
    }

private:
    void order_region(uint32_t start) {
        for (uint32_t node = start; node < region_end; ++node)
            if (progress.is_ready(node)) candidates.push_back(node);
        std::ranges::reverse(candidates);
        take_free_nodes();
        for (uint32_t node = start; node < region_end; ++node)
            if (is_root(node)) demand(node);
        append(region_end);
        candidates.clear();
    }

    bool is_root(uint32_t node) const {
        std::span<const DependenceGraph::Edge> succs = graph.succs(node);
        return std::ranges::none_of(succs, [&](const DependenceGraph::Edge& edge) { return edge.node < region_end; });
    }

    // Deeper sources come first: nothing is held while they are computed.
    void demand(uint32_t root) {
        stack.push_back(root);
        while (!stack.empty()) {
            uint32_t node = stack.back();
            if (progress.is_done(node) || progress.is_ready(node)) {
                stack.pop_back();
                if (!progress.is_done(node)) append(node);
                take_free_nodes();
                continue;
            }
            size_t first = stack.size();
            for (const DependenceGraph::Edge& edge : graph.preds(node))
                if (!progress.is_done(edge.node)) stack.push_back(edge.node);
            std::sort(stack.begin() + static_cast<ptrdiff_t>(first), stack.end(),
                      [&](uint32_t a, uint32_t b) { return depths[a] != depths[b] ? depths[a] < depths[b] : a > b; });
        }
    }

    void append(uint32_t node) {
        progress.append(node, [&](uint32_t ready) { candidates.push_back(ready); });
        for (const DependenceGraph::Use& use : graph.uses_of(node))
            if (uint32_t user = progress.only_user(use.local); user != DependenceGraph::no_node)
                candidates.push_back(user);
    }

    void take_free_nodes() {
        while (!candidates.empty()) {
            uint32_t node = candidates.back();
            candidates.pop_back();
            if (node >= region_end || !progress.is_ready(node)) continue;
            Registers change = progress.change(node);
            if (change.fits_in({}) || change.vector < 0) append(node);
        }
    }

    const DependenceGraph& graph;
    Progress& progress;
    std::vector<uint32_t> depths, stack, candidates;
    uint32_t region_end = 0;
};

} // namespace

void order_by_demand(const DependenceGraph& graph, Progress& progress) {
    DemandOrder(graph, progress).run();
}

} // namespace swell
