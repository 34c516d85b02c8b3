#pragma once

#include "regalloc/lifetimes.h"

namespace swell {

// The alignment that a run of registers needs.
inline unsigned run_alignment(const Target& target, Bank file, unsigned dwords) {
    if (dwords == 1) return 1;
    if (file == Bank::scalar) return dwords == 2 ? 2 : 4;
    return target.aligned_vgpr_tuples ? 2 : 1;
}

// Values that want to be in the same or neighbouring registers: tuples, phi webs, tied operands and copies.
// A group is a wish, not a constraint: its members may interfere, and then cost a move.
class Affinity {
public:
    struct Group {
        Reg base = reg::none; // where it should go, or last went
        uint8_t width = 1;
        bool crosses_call = false;
        Position last_birth = 0;
        Position pinned_until = 0; // a loop's header phi holds `base` until the loop's end
    };
    struct Place {
        Group& group;
        unsigned offset;
    };

    Affinity(const Function& fn, const Lifetimes& lifetimes);

    Place place_of(ValueId value) {
        auto [root, offset] = find(value.index);
        return {nodes[root].group, offset};
    }

private:
    struct Node {
        uint32_t parent;
        uint8_t offset = 0; // within the parent
        Group group;
    };

    std::pair<uint32_t, unsigned> find(uint32_t node);
    void unite(uint32_t a, unsigned offset_in_a, uint32_t b, Bank file);
    void gather(const Operand& operand, Position now);
    void relate(const Instr& instr, Position now);
    void relate_phis(BlockId id);

    const Function& fn;
    const Lifetimes& lifetimes;
    IdVector<ValueId, Position> death; // in the block being scanned
    std::vector<Node> nodes;           // the values, then one for each tuple
    IdVector<ValueId, BlockId> outlives_edge_to;
};

// The source that a result should overwrite if it can: an accumulator, or the addend of a two-address form.
const Operand* accumulator_of(const Instr& instr);

} // namespace swell
