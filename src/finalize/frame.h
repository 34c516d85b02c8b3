#pragma once

#include "finalize/physical_builder.h"

namespace swell {

// Sets up and takes down the stack frame, and saves the lanes that a caller has left waiting.
class FrameLowering {
public:
    explicit FrameLowering(PhysicalBuilder& out);

    void emit_epilogue();
    // Last, because only then is the frame's size known.
    void emit_prologue();

private:
    struct Saves {
        std::vector<Operand> registers, slots;
    };

    Saves reserve_slots(const RegSet& registers);
    void move_inactive_lanes(bool restores);

    PhysicalBuilder& out;
    Function& fn;
    Saves whole_registers, inactive_lanes;
};

} // namespace swell
