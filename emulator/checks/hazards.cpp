#include "checks/hazards.h"

#include "base/error.h"

namespace emu {

HazardAuditors make_auditors(const Target& target, unsigned lanes, RegisterLimits limits, Allowances allowed) {
    const Chip& chip = *target.chip;
    HazardAuditors auditors;
    auditors.push_back(make_operand_auditor(chip, limits, allowed));
    if (chip.is_cdna())
        auditors.push_back(make_cdna_auditor(chip, allowed));
    else if (chip.isa <= Isa::rdna2)
        auditors.push_back(make_gfx10_auditor(chip, allowed));
    else
        auditors.push_back(make_rdna_auditor(chip, lanes, allowed));
    auditors.push_back(make_access_auditor(chip));
    if (chip.isa == Isa::rdna3 && lanes == 64) auditors.push_back(make_mask_auditor(allowed));
    if (chip.isa == Isa::rdna4) auditors.push_back(make_sgpr_auditor(lanes, allowed));
    if (target.may_replay()) auditors.push_back(make_replay_auditor(chip, allowed));
    return auditors;
}

// The manuals promise 32-bit ones from RDNA3 on, and LLVM relies on them everywhere. Wider ones never work.
void check_flat_atomic(Wave& wave, const Instruction& inst, Allowances allowed) {
    if (allowed.llvm_hazards || wave.chip().isa >= Isa::rdna3 || !inst.mnemonic.starts_with("flat_atomic")) return;
    for (unsigned lane : LanesOf{wave.exec()})
        if (wave.read_lane(inst.src[0], lane) >> 32 == private_aperture)
            lane_fault(lane, "atomic operations are not known to work on scratch on this chip");
}

void report_hazard(const char* description, const Instruction& first, const char* remedy) {
    fault(format("hazard: %s: `%s` needs %s after it", description, first.text.c_str(), remedy));
}

} // namespace emu
