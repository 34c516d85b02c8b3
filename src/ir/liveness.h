#pragma once

#include "ir/function.h"

namespace swell {

// Which values are live where, at Stage::lowered. Each bank follows its own graph.
// A phi's result is not live into its block, and its sources are live out of the predecessors.
class Liveness {
public:
    explicit Liveness(const Function& fn);

    std::span<const ValueId> live_in(BlockId block) const { return live_ins[block]; }
    std::span<const ValueId> live_out(BlockId block) const { return live_outs[block]; }

    // When thousands of values span thousands of blocks, listing them all would take quadratic time. The longest
    // are then left out of every list, and stay in memory between blocks.
    bool is_untracked(ValueId value) const { return !untracked.empty() && untracked[value]; }

private:
    IdVector<BlockId, std::vector<ValueId>> live_ins, live_outs;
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
