// Audits the dependencies that the hardware does not interlock, on the path that a wave really takes.
#pragma once

#include "base/chip.h"
#include "machine/instruction.h"

#include <memory>

namespace emu {

class HazardAuditor {
public:
    virtual ~HazardAuditor() = default;

    // Faults if the instruction comes too soon. It must stay alive, as later ones are judged against it.
    virtual void issue(const Instruction& inst) = 0;
    // Forgets the past, for a new wave.
    virtual void reset() = 0;
};

std::unique_ptr<HazardAuditor> make_cdna_auditor(const Target& target);
std::unique_ptr<HazardAuditor> make_rdna_auditor(unsigned lanes);

} // namespace emu
