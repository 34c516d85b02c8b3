#include "lower/flow/flow_structure.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

std::vector<BlockId> reverse_post_order(const Function& fn) {
    std::vector<BlockId> order;
    IdVector<BlockId, bool> seen(fn.blocks.size());
    std::vector<BlockId> path = {BlockId(0)};
    seen[BlockId(0)] = true;
    while (!path.empty()) {
        // The later successor goes first, so that the result keeps the input's order where it can.
        BlockId next;
        for (BlockId succ : fn.blocks[path.back()].thread.successors())
            if (!seen[succ] && (!next || succ > next)) next = succ;
        if (next) {
            seen[next] = true;
            path.push_back(next);
        } else {
            order.push_back(path.back());
            path.pop_back();
        }
    }
    std::reverse(order.begin(), order.end());
    return order;
}

// A tree that grows by leaves. Each node has one long pointer, so that any ancestor is O(log n) steps away.
class GrowingTree {
public:
    explicit GrowingTree(size_t size) : nodes(size) { nodes[BlockId(0)] = {BlockId(0), BlockId(0), 0}; }

    void add_leaf(BlockId leaf, BlockId parent) {
        const Node& above = nodes[parent];
        const Node& far = nodes[above.leap];
        bool doubles = above.depth - far.depth == far.depth - nodes[far.leap].depth;
        nodes[leaf] = {parent, doubles ? far.leap : parent, above.depth + 1};
    }

    BlockId common_ancestor(BlockId a, BlockId b) const {
        if (nodes[a].depth < nodes[b].depth) std::swap(a, b);
        while (nodes[a].depth > nodes[b].depth)
            a = nodes[nodes[a].leap].depth >= nodes[b].depth ? nodes[a].leap : nodes[a].parent;
        while (a != b) {
            bool leaps = nodes[a].leap != nodes[b].leap;
            a = leaps ? nodes[a].leap : nodes[a].parent;
            b = leaps ? nodes[b].leap : nodes[b].parent;
        }
        return a;
    }

private:
    struct Node {
        BlockId parent, leap;
        uint32_t depth;
    };
    IdVector<BlockId, Node> nodes;
};

// Back edges cannot change dominators in a reducible graph, and one that would shows that it is not reducible.
void find_dominators(const Function& fn, FlowStructure& flow) {
    GrowingTree tree(fn.blocks.size());
    flow.dominator.resize(fn.blocks.size());
    for (BlockId block : flow.order) {
        BlockId& dominator = flow.dominator[block];
        for (BlockId pred : fn.blocks[block].thread.preds)
            if (!flow.is_back_edge(pred, block)) dominator = dominator ? tree.common_ancestor(dominator, pred) : pred;
        if (dominator) tree.add_leaf(block, dominator);
        for (BlockId succ : fn.blocks[block].thread.successors())
            if (flow.is_back_edge(block, succ) && tree.common_ancestor(block, succ) != succ) flow.is_reducible = false;
    }
}

// Inner loops first. Each is then collapsed into its header, so that no block is walked twice.
void find_loops(const Function& fn, FlowStructure& flow) {
    flow.header.resize(fn.blocks.size());
    flow.outer_header.resize(fn.blocks.size());
    IdVector<BlockId, BlockId> collapsed_into(fn.blocks.size());
    auto representative = [&](BlockId block) {
        BlockId root = block;
        while (collapsed_into[root]) root = collapsed_into[root];
        while (block != root) block = std::exchange(collapsed_into[block], root);
        return root;
    };
    std::vector<BlockId> pending;
    for (size_t i = flow.order.size(); i-- > 0;) {
        BlockId header = flow.order[i];
        for (BlockId pred : fn.blocks[header].thread.preds)
            if (flow.is_reachable(pred) && flow.is_back_edge(pred, header)) pending.push_back(pred);
        if (!pending.empty()) flow.header[header] = header;
        while (!pending.empty()) {
            BlockId block = representative(pending.back());
            pending.pop_back();
            if (block == header) continue;
            collapsed_into[block] = header;
            (flow.header[block] ? flow.outer_header[block] : flow.header[block]) = header;
            for (BlockId pred : fn.blocks[block].thread.preds)
                if (!flow.is_back_edge(pred, block)) pending.push_back(pred);
        }
    }
}

} // namespace

FlowStructure find_structure(const Function& fn) {
    FlowStructure flow;
    flow.order = reverse_post_order(fn);
    flow.position.assign(fn.blocks.size(), UINT32_MAX);
    for (uint32_t i = 0; i < flow.order.size(); ++i) flow.position[flow.order[i]] = i;
    find_dominators(fn, flow);
    if (flow.is_reducible) find_loops(fn, flow);
    return flow;
}

} // namespace swell
