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
    if (chip.isa == Isa::rdna4) auditors.push_back(make_sgpr_auditor(lanes, allowed));
    if (target.may_replay()) auditors.push_back(make_replay_auditor(chip, allowed));
    return auditors;
}

void report_hazard(const char* description, const Instruction& first, const char* remedy) {
    fault(format("hazard: %s: `%s` needs %s after it", description, first.text.c_str(), remedy));
}

} // namespace emu
