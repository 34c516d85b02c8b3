#include "sched/node_queue.h"
#include "sched/pressure_orders.h"

namespace swell {
namespace {

int weight_of(Registers registers) {
    return 2 * registers.vector + registers.scalar;
}

class BottomUpOrder {
public:
    explicit BottomUpOrder(const DependenceGraph& graph)
        : graph(graph), states(graph.size()), is_live(graph.locals.size()) {}

    // Returns the nodes, last first.
    std::vector<uint32_t> run() {
        for (size_t local = 0; local < is_live.size(); ++local) is_live[local] = graph.locals[local].is_live_out;
        for (uint32_t node = 0; node < graph.size(); ++node) {
            states[node] = {-weight_of(graph.nodes[node].results), static_cast<uint32_t>(graph.succs(node).size())};
            for (const DependenceGraph::Use& use : graph.uses_of(node))
                if (!is_live[use.local]) states[node].growth += weight_of(graph.locals[use.local].size());
        }
        for (uint32_t end = graph.size(); end > 0; end = region_start) order_region(end - 1);
        return std::move(order);
    }

private:
    static constexpr uint32_t done = UINT32_MAX;

    struct State {
        int growth;
        uint32_t missing_succs;
    };

    void order_region(uint32_t boundary) {
        region_start = boundary;
        take(boundary);
        region_start = graph.nodes[boundary].region_start;
        for (uint32_t node = region_start; node < boundary; ++node) offer(node);
        while (!queue.empty())
            if (uint32_t node = ~queue.pop(); states[node].missing_succs != done) take(node);
    }

    // A node is queued again whenever its growth falls. Among equals, the latest comes first.
    void offer(uint32_t node) {
        if (node >= region_start && states[node].missing_succs == 0) queue.push(states[node].growth, ~node);
    }

    void take(uint32_t node) {
        order.push_back(node);
        states[node].missing_succs = done;
        for (const DependenceGraph::Use& use : graph.uses_of(node))
            if (!is_live[use.local]) make_live(use.local);
        for (const DependenceGraph::Edge& edge : graph.preds(node)) {
            --states[edge.node].missing_succs;
            offer(edge.node);
        }
    }

    void make_live(uint32_t local) {
        is_live[local] = true;
        graph.for_each_user(graph.locals[local], [&](uint32_t user) {
            states[user].growth -= weight_of(graph.locals[local].size());
            offer(user);
        });
    }

    const DependenceGraph& graph;
    std::vector<State> states;
    std::vector<uint8_t> is_live;
    std::vector<uint32_t> order;
    NodeQueue queue;
    uint32_t region_start = 0;
};

} // namespace

void order_bottom_up(const DependenceGraph& graph, Progress& progress) {
    std::vector<uint32_t> order = BottomUpOrder(graph).run();
    progress.restart();
    for (size_t index = order.size(); index-- > 0;) progress.append(order[index], [](uint32_t) {});
}

} // namespace swell
