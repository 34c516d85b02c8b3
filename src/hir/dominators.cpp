#include "hir/dominators.h"

#include "hir/ref.h"

#include <numeric>
#include <utility>

namespace swell::hir {
namespace {

constexpr uint32_t none = UINT32_MAX;

// Lengauer and Tarjan's algorithm, because the iterative ones are quadratic on some graphs.
// Vertices are the reachable blocks, numbered in the order in which a depth-first search meets them.
class Search {
public:
    struct Vertex {
        BlockId block;
        uint32_t parent = 0, semidominator = 0, dominator = 0;
        uint32_t ancestor = none, best = 0; // in the forest of finished vertices
        uint32_t first_waiting = none, next_waiting = none;
    };

    Search(const Body& body, const Predecessors& predecessors) : numbers(body.blocks.size(), none) {
        number_blocks(body);
        for (auto number = static_cast<uint32_t>(vertices.size() - 1); number > 0; --number) {
            Vertex& vertex = vertices[number];
            for (BlockId from : predecessors[vertex.block])
                if (numbers[from] != none)
                    vertex.semidominator = std::min(vertex.semidominator, semidominator(best_above(numbers[from])));
            vertex.next_waiting = std::exchange(vertices[vertex.semidominator].first_waiting, number);
            vertex.ancestor = vertex.parent;
            settle_waiting(vertex.parent);
        }
        for (Vertex& vertex : vertices)
            if (vertex.dominator != vertex.semidominator) vertex.dominator = vertices[vertex.dominator].dominator;
    }

    std::vector<Vertex> vertices;

private:
    void number_blocks(const Body& body) {
        vertices.reserve(body.blocks.size());
        std::vector<std::pair<BlockId, uint32_t>> pending = {{BlockId(0), 0}};
        while (!pending.empty()) {
            const auto [block, parent] = pending.back();
            pending.pop_back();
            if (numbers[block] != none) continue;
            const uint32_t number = numbers[block] = static_cast<uint32_t>(vertices.size());
            vertices.push_back({.block = block, .parent = parent, .semidominator = number, .best = number});
            for_each_successor(body, block, [&](BlockId next) { pending.emplace_back(next, number); });
        }
    }

    uint32_t semidominator(uint32_t number) const { return vertices[number].semidominator; }

    // The vertex with the least semidominator on the way to the root of its tree, which this shortens.
    uint32_t best_above(uint32_t start) {
        if (vertices[start].ancestor == none) return start;
        for (uint32_t at = start; vertices[vertices[at].ancestor].ancestor != none; at = vertices[at].ancestor)
            path.push_back(at);
        for (; !path.empty(); path.pop_back()) {
            Vertex& vertex = vertices[path.back()];
            const Vertex& above = vertices[vertex.ancestor];
            if (semidominator(above.best) < semidominator(vertex.best)) vertex.best = above.best;
            vertex.ancestor = above.ancestor;
        }
        return vertices[start].best;
    }

    void settle_waiting(uint32_t parent) {
        uint32_t number = std::exchange(vertices[parent].first_waiting, none);
        for (; number != none; number = vertices[number].next_waiting) {
            const uint32_t best = best_above(number);
            vertices[number].dominator = semidominator(best) < semidominator(number) ? best : parent;
        }
    }

    IdVector<BlockId, uint32_t> numbers;
    std::vector<uint32_t> path;
};

} // namespace

Predecessors::Predecessors(const Body& body) : starts(body.blocks.size() + 2) {
    for (BlockId block : body.blocks.ids())
        for_each_successor(body, block, [&](BlockId next) { ++starts[next.index + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    blocks.resize(starts.back());
    for (BlockId block : body.blocks.ids())
        for_each_successor(body, block, [&](BlockId next) { blocks[starts[next.index + 1]++] = block; });
}

Dominators::Dominators(const Body& body, const Predecessors& predecessors) : places(body.blocks.size()) {
    const std::vector<Search::Vertex> vertices = Search(body, predecessors).vertices;
    // A dominator comes before all that it dominates. At first, `first` counts from the parent's.
    for (size_t number = vertices.size() - 1; number > 0; --number) {
        Place& place = places[vertices[number].block];
        place.parent = vertices[vertices[number].dominator].block;
        place.first = places[place.parent].size + 1;
        places[place.parent].size += ++place.size;
    }
    ++places[BlockId(0)].size;
    for (const Search::Vertex& vertex : std::span(vertices).subspan(1))
        places[vertex.block].first += places[parent(vertex.block)].first;
}

} // namespace swell::hir
