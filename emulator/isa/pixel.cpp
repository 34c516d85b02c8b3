// Parameter loads, interpolation and exports (RDNA3, chapters 12 and 14).
#include "isa/lanewise.h"
#include "isa/transfer.h"

#include <cmath>

namespace emu {
namespace {

constexpr unsigned null_target = 9;

template <class Visitor>
void for_each_active_quad(const Wave& wave, Visitor visit) {
    for (unsigned first = 0; first < wave.lanes; first += 4)
        if (field(wave.exec(), first, 4) != 0) visit(first);
}

// Lanes 0 to 2 of each quad get P0, P10 and P20 of its primitive.
void load_parameter(Wave& wave, const Instruction& inst) {
    const u32 m0 = wave.s[reg::m0];
    const u32 later_primitives = field(m0, 16, wave.lanes / 4 - 1);
    const u32 attribute = field(inst.encoding, 10, 6);
    const u32 channel = field(inst.encoding, 8, 2);
    VectorRegister& result = wave.v(inst.dst[0].first);
    for_each_active_quad(wave, [&](unsigned first) {
        const u32 primitive = std::popcount(field(later_primitives, 0, first / 4));
        const u32 record = attribute * (1 + std::popcount(later_primitives)) + primitive;
        for (unsigned term = 0; term < 3; ++term)
            wave.lds.load(field(m0, 0, 16) + 4 * (12 * record + 4 * term + channel), &result[first + term], 4, first);
        result[first + 3] = static_cast<u32>(wave.device.garbage.next());
    });
}

void load_direct(Wave& wave, const Instruction& inst) {
    const u32 m0 = wave.s[reg::m0];
    const Shape shape{static_cast<u8>(1 << std::min(field(m0, 16, 2), 2U)), bit(m0, 18)};
    for_each_active_quad(wave, [&](unsigned first) {
        LaneData data{};
        wave.lds.load(field(m0, 0, 16), data.data(), shape.bytes, first);
        for (unsigned lane = first; lane < first + 4; ++lane) write_loaded(wave, inst.dst[0], lane, shape, data);
    });
}

// A fused multiply-add whose first source, and in the first step its third, come from fixed lanes of the quad.
Opcode interpolation(const Kernel& kernel, bool is_first_step) {
    Opcode opcode = lanewise(kernel);
    opcode.prepare = [is_first_step](Instruction& inst, const Syntax& syntax, const Chip&) {
        inst.src[0].quad_lane = is_first_step ? 1 : 2;
        if (is_first_step) inst.src[2].quad_lane = 0;
        inst.modifiers.wait[static_cast<unsigned>(Counter::exp)] = static_cast<u8>(syntax.number("wait_exp"));
    };
    return opcode;
}

void export_pixels(Wave& wave, const Instruction& inst) {
    if (!wave.pixels) fault("only a pixel shader can export");
    PixelOutputs& outputs = *wave.pixels;
    const u32 target = field(inst.encoding, 4, 6);
    if (target > null_target) fault("the emulator has only the colour and depth export targets");
    if (outputs.done) fault("an export follows the one marked done");
    for (unsigned lane : LanesOf{wave.exec() & wave.helper_lanes}) lane_fault(lane, "a helper lane exports");

    if (const u32 channels = field(inst.encoding, 0, 4); channels != 0 && target != null_target) {
        PixelOutputs::Target& output = outputs.targets[target];
        if (output.channels != 0) fault("a target is exported twice");
        output.channels = channels;
        output.lanes = wave.exec();
        for (unsigned channel : LanesOf{channels}) output.values[channel] = wave.v(inst.src[channel].first);
    }
    outputs.done = bit(inst.encoding, 11);
    outputs.surviving_lanes = wave.exec();
}

} // namespace

void add_pixel_opcodes(OpcodeTable& table) {
    table.add("lds_param_load", {.run = load_parameter, .unit = Unit::lds_param, .traits = reads_m0});
    table.add("lds_direct_load", {.run = load_direct, .unit = Unit::lds_param, .traits = reads_m0});

    constexpr Kernel fma = kernel([](float a, float b, float c) { return std::fma(a, b, c); });
    constexpr Kernel from_halves = kernel([](Half a, float b, Half c) { return static_cast<float>(a * b + c); });
    table.add("v_interp_p10_f32", interpolation(fma, true));
    table.add("v_interp_p2_f32", interpolation(fma, false));
    table.add("v_interp_p10_f16_f32", interpolation(from_halves, true));
    table.add("v_interp_p2_f16_f32",
              interpolation(kernel([](Half a, float b, float c) -> Half { return a * b + c; }), false));

    // The data and EXEC are read some time after the export issues.
    const auto prepare = [](Instruction& inst, const Syntax&, const Chip&) {
        inst.src.push_back(Operand::implicit_scalar(reg::exec, 1));
    };
    table.add("exp", {.run = export_pixels, .unit = Unit::pixel_export, .results = 0, .prepare = prepare});
}

} // namespace emu
