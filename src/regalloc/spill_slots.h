#pragma once

#include "regalloc/affinity.h"

namespace swell {

// Which values wait in the same slot. Those that should share a register do, so that a phi in memory needs no moves.
// Members of a vector tuple wait side by side, so that one access moves several.
struct SlotNames {
    struct Name {
        uint32_t run;
        uint8_t place;
        bool operator==(const Name&) const = default;
    };

    Name of(ValueId value) const;

    Affinity& affinity;
    const Liveness& liveness;
    bool forms_runs;
};

// Numbers the spill slots of one register file, which until now are named by their values. Values whose stays in
// memory do not overlap share a slot. Returns how many there are.
uint32_t number_spill_slots(Function& fn, Bank file, const SlotNames& names);

// Replaces each of that file's slot numbers by the place at that index.
void place_spill_slots(Function& fn, Bank file, std::span<const Operand> places);

// A different number for each register, lane and dword of the frame.
inline uint32_t location_key(const Operand& place) {
    constexpr uint32_t first_lane = reg::count, first_slot = first_lane + 256 * 64;
    if (place.is_slot()) return first_slot + static_cast<uint32_t>(place.bits / 4);
    if (place.kind == OperandKind::lane)
        return first_lane + (place.reg - reg::first_vgpr) * 64U + static_cast<uint32_t>(place.bits);
    return place.reg;
}

} // namespace swell
