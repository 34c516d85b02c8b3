#pragma once

#include "finalize/physical_builder.h"

namespace swell {

// Sets up and takes down the stack frame, and saves the Wave registers with all their lanes.
class FrameLowering {
public:
    explicit FrameLowering(PhysicalBuilder& out);

    void emit_epilogue();
    // Last, because only then is the frame's size known.
    void emit_prologue();

private:
    PhysicalBuilder& out;
    Function& fn;
    std::vector<Operand> wave_registers, wave_slots;
};

} // namespace swell
