#pragma once

#include "sched/latencies.h"
#include "sched/node_queue.h"
#include "sched/progress.h"

namespace swell {

// Orders blocks so that few instructions wait for their sources. It keeps to the old order, but takes an instruction
// early when that hides latency and the registers suffice all the way to its old place. So it can always go on with
// the rest in their old order, and never needs to undo a choice.
class LatencyOrder {
public:
    LatencyOrder(const Function& fn, const DependenceGraph& graph, Progress& progress)
        : fn(fn), graph(graph), progress(progress) {}

    // In a block that `spills` anyway, it makes only short moves, and a few more registers are always to be had.
    void run(Registers register_limit, bool spills);

private:
    struct NodeState {
        Timing timing;
        int32_t deadline = 0;   // when it must start if nothing is to wait for it
        int32_t ready_time = 0; // when its sources are there
        uint32_t next_parked = DependenceGraph::no_node;
        uint32_t first_parked = DependenceGraph::no_node; // to be looked at again when this node is the oldest left
        bool is_urgent = false;                           // a load, or needed for one
    };

    void measure_old_order();
    void set_deadlines();
    void offer(uint32_t node);
    void park(uint32_t node, uint32_t until);
    bool has_room(uint32_t node);
    uint32_t take_from(NodeQueue& queue);
    uint32_t choose();
    void issue(uint32_t node);
    void account_for_move(uint32_t node);
    void advance_oldest();

    const Function& fn;
    const DependenceGraph& graph;
    Progress& progress;
    Registers limit;
    uint32_t window = 0;
    std::vector<NodeState> states;
    // The pressure at each node from `oldest` on, if all that is left keeps its order.
    std::vector<int32_t> vector_profile, scalar_profile;
    NodeQueue waiting;             // by ready time
    NodeQueue ready, ready_matrix; // by deadline
    uint32_t oldest = 0;
    int32_t now = 0;
    int32_t matrix_free = 0;
};

} // namespace swell
