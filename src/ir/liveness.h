#pragma once

#include "ir/function.h"

namespace swell {

// Which values are live where, at Stage::lowered. Each bank follows its own graph.
// A phi's result is not live into its block, and its sources are live out of the predecessors.
class Liveness {
public:
    explicit Liveness(const Function& fn);

    std::span<const ValueId> live_in(BlockId block) const { return live_ins.of(block); }
    std::span<const ValueId> live_out(BlockId block) const { return live_outs.of(block); }

    // When thousands of values span thousands of blocks, listing them all would take quadratic time. Those that
    // are used most seldom are then left out of every list, and stay in memory between blocks.
    bool is_untracked(ValueId value) const { return !untracked.empty() && untracked[value]; }

private:
    // A list for each block, all in one array.
    class Lists {
    public:
        explicit Lists(size_t block_count) : starts(block_count + 1), latest(block_count) {}
        // Values must be added one at a time. Returns whether this one is new to the block.
        bool add(BlockId block, ValueId value);
        void finish();
        std::span<const ValueId> of(BlockId block) const {
            return std::span(values).subspan(starts[block], starts[block + 1] - starts[block]);
        }

    private:
        IdVector<BlockId, uint32_t> starts;
        std::vector<ValueId> values;
        IdVector<BlockId, ValueId> latest;
        std::vector<std::pair<BlockId, ValueId>> added;
    };

    Lists live_ins, live_outs;
    IdVector<ValueId, bool> untracked;
};

// Registers in use at one time, by file.
struct Pressure {
    uint32_t scalar = 0, vector = 0, accum = 0, wave = 0;

    uint32_t& of(Bank bank) {
        return bank == Bank::vector ? vector : is_scalar_bank(bank) ? scalar : bank == Bank::accum ? accum : wave;
    }
    void raise_to(const Pressure& other);
};

struct PressureProfile {
    Pressure peak;
    IdVector<BlockId, Pressure> block_peak;
    IdVector<ValueId, bool> crosses_call;
};

// Needs Instr::block and Value::def to be current, as Liveness does.
PressureProfile measure_pressure(const Function& fn, const Liveness& liveness);

} // namespace swell
