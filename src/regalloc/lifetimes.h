#pragma once

#include "ir/liveness.h"
#include "support/id_lists.h"

namespace swell {

// Instructions are numbered through the function in block order. The allocator's own moves take no number.
using Position = uint32_t;
constexpr Position never = UINT32_MAX;

inline bool is_allocator_move(const Instr& instr) {
    return instr.op == Op::moves || instr.op == Op::edge_moves;
}

// The scalar banks share the SGPRs; each other bank has registers of its own.
constexpr Bank file_of(Bank bank) {
    return is_scalar_bank(bank) ? Bank::scalar : bank;
}
constexpr uint8_t file_bit(Bank bank) {
    return static_cast<uint8_t>(1U << static_cast<unsigned>(file_of(bank)));
}

// Where each value is born and dies.
struct Lifetimes {
    explicit Lifetimes(const Function& fn);

    struct Death {
        ValueId value;
        Position position;
    };
    struct LoopSummary {
        Pressure peak;
        bool has_call = false;
    };

    Position start_of(BlockId block) const { return block_start[block]; }
    Position end_of(BlockId block) const { return block_start[block + 1] - 1; }

    Liveness liveness;
    PressureProfile pressure;
    RegSet survives_calls;
    IdVector<BlockId, Position> block_start; // one more than there are blocks
    IdVector<ValueId, Position> birth;
    IdVector<ValueId, Position> death_at_home; // in its own block: `birth` if unused, `never` if it lives on
    IdLists<BlockId, Death> guest_deaths;      // of values from other blocks
    std::vector<uint8_t> files_at;             // by position: the file_bit of each value named there
    IdVector<LoopId, LoopSummary> loops;
};

// How far away each value's next use is, for choosing what to spill.
class NextUses {
public:
    NextUses(const Function& fn, const Lifetimes& lifetimes, Bank file);

    // Counts round the back edge of `loop`, and puts any use after that loop far away.
    uint32_t distance(ValueId value, Position now, LoopId loop) const;
    bool is_used_in(ValueId value, LoopId loop) const;

private:
    Position first_from(ValueId value, Position from) const;

    const Function& fn;
    const Lifetimes& lifetimes;
    IdVector<ValueId, uint32_t> first_entry; // one more than there are values
    std::vector<Position> positions;
};

} // namespace swell
