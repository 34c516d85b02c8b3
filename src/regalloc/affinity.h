#pragma once

#include "regalloc/segments.h"

namespace swell {

// The alignment that a run of registers needs.
inline unsigned run_alignment(const Target& target, Bank file, unsigned dwords) {
    if (dwords == 1) return 1;
    if (file == Bank::scalar) return dwords == 2 ? 2 : 4;
    return target.aligned_vgpr_tuples ? 2 : 1;
}

// Groups of values that need no moves if they share a run of registers: tuples, phi webs, tied operands and copies.
// Members at one offset are never live at once. A group is a wish: the assigner may still place a member elsewhere.
class Affinity {
public:
    struct Group {
        uint32_t first_list;  // of the segments in which each offset is needed
        Reg base = reg::none; // where it is
        Reg wish = reg::none; // where an operand wants it
        uint8_t width = 1;
        bool crosses_call = false;
        bool is_booked = false;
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
    std::span<const Segment> segments_of(const Group& group, unsigned offset) const {
        return lists[group.first_list + offset];
    }
    bool is_alone(ValueId value) const {
        return nodes[value.index].parent == value.index && !nodes[value.index].has_members;
    }
    // One member of each group that some instruction needs in VCC.
    std::span<const ValueId> vcc_users() const { return wanted_in_vcc; }

private:
    struct Node {
        uint32_t parent;
        uint8_t offset = 0; // within the parent
        Group group;
        bool has_members = false;
    };

    void find_segments();
    std::pair<uint32_t, unsigned> find(uint32_t node);
    bool unite(uint32_t a, unsigned offset_in_a, uint32_t b, Bank file);
    bool is_gathered(const Operand& operand);
    uint64_t gather(const Operand& operand, uint64_t members, Position now);
    void note_constraints(const Operand& operand, Position now);
    void relate(const Instr& instr, Position now);
    void relate_phis(BlockId id);

    const Function& fn;
    const Lifetimes& lifetimes;
    std::vector<Node> nodes; // the values, then one for each tuple
    SegmentLists lists;
    std::vector<ValueId> wanted_in_vcc;
    std::vector<ValueId> sources; // of the phi being related
};

// The source that a result should overwrite if it can: an accumulator, or the addend of a two-address form.
const Operand* accumulator_of(const Instr& instr);

} // namespace swell
