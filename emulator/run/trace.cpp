#include "run/trace.h"

#include "base/error.h"

#include <cinttypes>
#include <cstdio>

namespace emu {
namespace {

// Lanes up to the last that was written. A run of equal values is `value*count`; other lanes are `-`.
std::string describe_lanes(const VectorRegister& values, u64 lanes) {
    std::string text;
    const unsigned end = std::bit_width(lanes);
    for (unsigned lane = 0, next = 0; lane < end; lane = next) {
        const auto continues_run = [&] {
            return bit(lanes, next) == bit(lanes, lane) && (!bit(lanes, lane) || values[next] == values[lane]);
        };
        while (next < end && continues_run()) ++next;
        text += bit(lanes, lane) ? format(" %x", values[lane]) : " -";
        if (next - lane > 1) text += format("*%u", next - lane);
    }
    return text;
}

std::string describe_operand(Wave& wave, const Operand& operand, u64 lanes) {
    std::string text;
    for (unsigned id = operand.first; id < operand.end(); ++id) {
        if (operand.is_scalar())
            text += format(" %s=%x", register_name(id).c_str(), wave.s[id]);
        else
            text += format(" %s=[%s ]", register_name(id).c_str(), describe_lanes(wave.v(id), lanes).c_str());
    }
    return text;
}

} // namespace

void trace_instruction(const std::string& wave_name, Wave& wave, const Instruction& inst, u64 offset, u64 exec_before,
                       bool scc_before) {
    u64 lanes = inst.unit == Unit::matrix ? wave.all_lanes() : exec_before;
    if (inst.has(selects_lane)) lanes = u64{1} << wave.read(inst.src[1]) % wave.lanes;

    std::string effects;
    for (const Operand& operand : inst.dst) effects += describe_operand(wave, operand, lanes);
    if (inst.has(stores) && inst.dst.empty()) {
        effects += " with";
        for (const Operand& operand : inst.src) effects += describe_operand(wave, operand, lanes);
    }
    if (wave.scc != scc_before || (inst.unit == Unit::salu && inst.dst.empty())) effects += format(" scc=%d", wave.scc);
    std::printf("%s %6" PRIx64 ": %-*s%s%s\n", wave_name.c_str(), offset, effects.empty() ? 0 : 56, inst.text.c_str(),
                effects.empty() ? "" : " ;", effects.c_str());
}

} // namespace emu
