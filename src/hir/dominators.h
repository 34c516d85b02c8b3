// Which blocks lead to a block, and which of them every path to it passes.
#pragma once

#include "hir/module.h"

namespace swell::hir {

// One for each edge, also from blocks that nothing reaches, in the order of the blocks.
class Predecessors {
public:
    explicit Predecessors(const Body& body);

    std::span<const BlockId> operator[](BlockId block) const {
        return {blocks.data() + starts[block.index], blocks.data() + starts[block.index + 1]};
    }

private:
    std::vector<uint32_t> starts;
    std::vector<BlockId> blocks;
};

class Dominators {
public:
    Dominators(const Body& body, const Predecessors& predecessors);

    bool is_reachable(BlockId block) const { return places[block].size != 0; }
    // None for the entry, and for a block that nothing reaches.
    BlockId parent(BlockId block) const { return places[block].parent; }
    // A block dominates itself. Every block dominates one that nothing reaches.
    bool dominates(BlockId above, BlockId below) const {
        return places[below].first - places[above].first < places[above].size || !is_reachable(below);
    }

private:
    // In a pre-order of the tree, a block and those under it have `size` numbers from `first` on.
    struct Place {
        BlockId parent;
        uint32_t first = 0, size = 0;
    };

    IdVector<BlockId, Place> places;
};

} // namespace swell::hir
