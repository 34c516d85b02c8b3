#include "lower/flow/funnel.h"

#include <algorithm>
#include <numeric>

namespace swell {
namespace {

using Region = std::vector<BlockId>;

// Tarjan's strongly connected components, of the subgraph that one region induces.
class CycleFinder {
public:
    explicit CycleFinder(const Function& fn) : fn(fn) {}

    // The components that have more than one block.
    std::vector<Region> find(const Region& region) {
        nodes.resize(fn.blocks.size());
        for (BlockId block : region) nodes[block] = {.state = State::unseen};
        std::vector<Region> cycles;
        for (BlockId root : region) {
            if (nodes[root].state == State::unseen) enter(root);
            while (!path.empty()) step(cycles);
        }
        return cycles;
    }

private:
    enum class State : uint8_t { outside, unseen, open };
    struct Node {
        State state = State::outside;
        uint8_t next_successor = 0;
        uint32_t number = 0, lowest = 0;
    };

    void enter(BlockId block) {
        auto number = static_cast<uint32_t>(open.size());
        nodes[block] = {State::open, 0, number, number};
        open.push_back(block);
        path.push_back(block);
    }

    void step(std::vector<Region>& cycles) {
        Node& node = nodes[path.back()];
        auto successors = fn.blocks[path.back()].thread.successors();
        if (node.next_successor < successors.size()) {
            BlockId succ = successors[node.next_successor++];
            if (nodes[succ].state == State::unseen)
                enter(succ);
            else if (nodes[succ].state == State::open)
                node.lowest = std::min(node.lowest, nodes[succ].number);
            return;
        }
        path.pop_back();
        if (node.lowest < node.number) {
            nodes[path.back()].lowest = std::min(nodes[path.back()].lowest, node.lowest);
            return;
        }
        Region component(open.begin() + node.number, open.end());
        open.resize(node.number);
        for (BlockId block : component) nodes[block].state = State::outside;
        if (component.size() > 1) cycles.push_back(std::move(component));
    }

    const Function& fn;
    IdVector<BlockId, Node> nodes;
    std::vector<BlockId> open, path;
};

} // namespace

void make_reducible(Function& fn) {
    CycleFinder finder(fn);
    std::vector<Region> regions(1);
    for (BlockId block : fn.blocks.ids()) regions[0].push_back(block);
    while (!regions.empty()) {
        std::vector<Region> cycles = finder.find(regions.back());
        regions.pop_back();
        for (Region& cycle : cycles) {
            std::ranges::sort(cycle);
            std::vector<IncomingEdges> entries;
            Region inner;
            for (BlockId block : cycle) {
                const std::vector<BlockId>& preds = fn.blocks[block].thread.preds;
                if (std::ranges::all_of(preds, [&](BlockId pred) { return std::ranges::binary_search(cycle, pred); })) {
                    inner.push_back(block);
                    continue;
                }
                entries.push_back({block, std::vector<uint32_t>(preds.size())});
                std::iota(entries.back().positions.begin(), entries.back().positions.end(), 0);
            }
            if (entries.size() > 1) funnel(fn, entries);
            regions.push_back(std::move(inner));
        }
    }
}

} // namespace swell
