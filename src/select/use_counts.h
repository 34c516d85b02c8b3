#pragma once

#include "ir/function.h"

namespace swell {

// How each value is used. The passes that replace instructions keep the counts exact.
class UseCounts {
public:
    explicit UseCounts(const Function& fn);

    uint32_t count(ValueId value) const { return value.index < table.size() ? table[value].count : 0; }
    // Whether a use cares which register the value is in: as a tuple's member, a phi's source, or tied or fixed.
    bool is_placed(ValueId value) const { return value.index < table.size() && table[value].is_placed; }
    bool has_float_mode_writes() const { return writes_mode; }
    bool has_dpp() const { return reads_other_lanes; }

    void add_use(const Operand& source);
    void add_uses(const Instr& instr);
    // These also drop the uses of whatever is then no longer needed.
    void drop_use(const Operand& source);
    void drop_uses(const Instr& instr);
    bool is_dead(const Instr& instr) const;

    // The instruction that computes source `index`, if it is in the user's block and mode and has one plain result.
    Instr* feeder(const Instr& user, unsigned index) const;
    // The same, if it has no other user.
    Instr* sole_feeder(const Instr& user, unsigned index) const {
        Instr* def = feeder(user, index);
        return def && count(def->def().value()) == 1 ? def : nullptr;
    }

private:
    struct Entry {
        uint32_t count : 31 = 0;
        bool is_placed : 1 = false;
    };

    const Function& fn;
    IdVector<ValueId, Entry> table;
    std::vector<ValueId> dropped;
    bool writes_mode = false;
    bool reads_other_lanes = false;
};

// Whether both lanes of a packed f32 instruction read the first dword of this source, which has no second.
inline bool is_splat(const Operand& source) {
    return source.is_tuple() && source.size == 2 && (source.mods & mod::high_from_low) != 0 &&
           source.elements()[1].is_undef();
}

// Replaces `user` if a DPP move is folded into it.
void fold_dpp(Function& fn, UseCounts& uses, Instr*& user);

// An estimate of the registers that could be kept busy without costing occupancy or a spill.
struct SpareRegisters {
    int scalar = 0, vector = 0;

    int& of(Bank bank) { return is_scalar_bank(bank) ? scalar : vector; }
};

struct SpareEstimate {
    SpareRegisters everywhere;
    IdVector<LoopId, SpareRegisters> in_loop;
};

SpareEstimate estimate_spare_registers(const Function& fn, const UseCounts& uses);

} // namespace swell
