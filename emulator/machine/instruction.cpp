#include "machine/instruction.h"

#include "base/error.h"

namespace emu {

std::string register_name(unsigned id) {
    if (id >= reg::a0) return format("a%u", id - reg::a0);
    if (id >= reg::v0) return format("v%u", id - reg::v0);
    if (id >= reg::exec) return id == reg::exec ? "exec_lo" : "exec_hi";
    if (id == reg::m0) return "m0";
    if (id >= reg::ttmp) return format("ttmp%u", id - reg::ttmp);
    if (id >= reg::vcc) return id == reg::vcc ? "vcc_lo" : "vcc_hi";
    return format("s%u", id);
}

void Instruction::find_footprint() {
    footprint = {.waits = modifiers.wait != Modifiers().wait,
                 .is_plain = !dpp.enabled && !modifiers.clamp && modifiers.output_scale == 1};
    const auto add = [this](const Operand& operand, u64& registers) {
        registers |= std::rotl(low_bits(operand.count), operand.first);
        footprint.is_plain &= !operand.neg && !operand.abs && !operand.high_half && operand.part.is_whole() &&
                              operand.quad_lane < 0 && operand.kind != Operand::parameter;
        const unsigned file = operand.first >= reg::a0 ? reg::a0 : operand.first >= reg::v0 ? reg::v0 : 0;
        u16& count = file == reg::a0 ? footprint.agprs : file == reg::v0 ? footprint.vgprs : footprint.sgprs;
        if (file != 0 || operand.first < reg::vcc || operand.end() > reg::v0)
            count = std::max<unsigned>(count, operand.end() - file);
    };
    for (const Operand& operand : src) add(operand, footprint.read);
    for (const Operand& operand : dst) add(operand, footprint.written);
}

} // namespace emu
