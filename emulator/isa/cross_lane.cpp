// Vector instructions that do not keep to one lane and one result.
#include "isa/opcode.h"

namespace emu {
namespace {

VectorRegister& vector_register(Wave& wave, const Operand& operand) {
    if (!operand.is_vector()) fault("illegal instruction: this operand must be a vector register");
    return wave.v(operand.first);
}

unsigned selected_lane(const Wave& wave, const Instruction& inst) {
    return wave.read(inst.src[1]) % wave.lanes;
}

void read_lane(Wave& wave, const Instruction& inst) {
    wave.write(inst.dst[0], vector_register(wave, inst.src[0])[selected_lane(wave, inst)]);
}

void read_first_lane(Wave& wave, const Instruction& inst) {
    const unsigned lane = wave.exec() == 0 ? 0 : std::countr_zero(wave.exec());
    wave.write(inst.dst[0], vector_register(wave, inst.src[0])[lane]);
}

void write_lane(Wave& wave, const Instruction& inst) {
    vector_register(wave, inst.dst[0])[selected_lane(wave, inst)] = wave.read(inst.src[0]);
}

// The choices are in a vector register, or four bits each in two scalars that all rows share.
VectorRegister chosen_lanes(Wave& wave, const Instruction& inst) {
    if (inst.src.size() == 2) return vector_register(wave, inst.src[1]);
    const u64 packed = join(wave.read(inst.src[1]), wave.read(inst.src[2]));
    VectorRegister choices;
    for (unsigned lane = 0; lane < max_lanes; ++lane) choices[lane] = field(packed, lane % 16 * 4, 4);
    return choices;
}

// Each lane chooses a lane of its own row of 16 or, with `row_flip`, of the neighbouring row.
Opcode permute_rows(unsigned row_flip) {
    const auto run = [row_flip](Wave& wave, const Instruction& inst) {
        const VectorRegister values = vector_register(wave, inst.src[0]);
        const VectorRegister choices = chosen_lanes(wave, inst);
        const bool fetch_inactive = bit(inst.modifiers.op_sel, 0);
        const bool bound_ctrl = bit(inst.modifiers.op_sel, 1);
        VectorRegister& results = vector_register(wave, inst.dst[0]);
        for (unsigned lane : LanesOf{wave.exec()}) {
            const unsigned source = ((lane & ~15U) ^ row_flip) + choices[lane] % 16;
            if (fetch_inactive || bit(wave.exec(), source))
                results[lane] = values[source];
            else if (bound_ctrl)
                results[lane] = 0;
        }
    };
    return {.run = run, .traits = permutes_lanes};
}

void swap_wave_halves(Wave& wave, const Instruction& inst) {
    if (wave.lanes == 32) return;
    const VectorRegister values = vector_register(wave, inst.src[0]);
    for (unsigned lane : LanesOf{wave.exec()}) vector_register(wave, inst.dst[0])[lane] = values[lane ^ 32];
}

// The odd groups of lanes of the first register change places with the even groups of the second.
Opcode swap_lane_groups(unsigned group_lanes) {
    const auto run = [group_lanes](Wave& wave, const Instruction& inst) {
        const std::array old{vector_register(wave, inst.dst[0]), vector_register(wave, inst.dst[1])};
        const bool fetch_inactive = bit(inst.modifiers.op_sel, 0);
        const bool bound_ctrl = bit(inst.modifiers.op_sel, 1);
        for (unsigned lane : LanesOf{wave.exec()}) {
            const unsigned receiver = (lane & group_lanes) != 0 ? 0 : 1;
            u32& result = wave.v(inst.dst[receiver].first)[lane];
            if (const unsigned source = lane ^ group_lanes; fetch_inactive || bit(wave.exec(), source))
                result = old[1 - receiver][source];
            else if (bound_ctrl)
                result = 0;
        }
    };
    const auto prepare = [](Instruction& inst, const Syntax& syntax, const Chip&) {
        inst.src = inst.dst;
        inst.modifiers.op_sel = static_cast<u8>(syntax.number("fi") | syntax.number("bound_ctrl") << 1);
    };
    return {.run = run, .results = 2, .traits = permutes_lanes, .prepare = prepare};
}

Opcode swap_registers(unsigned bits) {
    const auto run = [bits](Wave& wave, const Instruction& inst) {
        const unsigned a_first = inst.dst[0].high_half * 16;
        const unsigned b_first = inst.dst[1].high_half * 16;
        for (unsigned lane : LanesOf{wave.exec()}) {
            u32& a = vector_register(wave, inst.dst[0])[lane];
            u32& b = vector_register(wave, inst.dst[1])[lane];
            const u32 old_a = field(a, a_first, bits);
            a = with_field(a, a_first, bits, field(b, b_first, bits));
            b = with_field(b, b_first, bits, old_a);
        }
    };
    return {.run = run, .results = 2, .prepare = [](Instruction& inst, const Syntax&, const Chip&) {
                inst.src = inst.dst;
            }};
}

// Both halves see the registers as they were before either ran.
void run_dual(Wave& wave, const Instruction& inst) {
    const Instruction& x = inst.halves[0];
    const Instruction& y = inst.halves[1];
    VectorRegister& x_result = vector_register(wave, x.dst[0]);
    if ((x.footprint.written & (y.footprint.read | y.footprint.written)) == 0) {
        x.opcode->run(wave, x);
        y.opcode->run(wave, y);
        return;
    }
    VectorRegister held = x_result;
    x.opcode->run(wave, x);
    std::swap(held, x_result);
    y.opcode->run(wave, y);
    x_result = held;
}

} // namespace

void add_cross_lane_opcodes(OpcodeTable& table) {
    table.add("v_readlane_b32", {.run = read_lane, .traits = reads_one_lane | selects_lane});
    table.add("v_readfirstlane_b32", {.run = read_first_lane, .traits = reads_one_lane});
    table.add("v_writelane_b32", {.run = write_lane, .traits = selects_lane});
    table.add("v_permlane16_b32 v_permlane16_var_b32", permute_rows(0));
    table.add("v_permlanex16_b32 v_permlanex16_var_b32", permute_rows(16));
    table.add("v_permlane64_b32", {.run = swap_wave_halves, .traits = permutes_lanes});
    table.add("v_permlane16_swap_b32", swap_lane_groups(16));
    table.add("v_permlane32_swap_b32", swap_lane_groups(32));
    table.add("v_swap_b32", swap_registers(32));
    table.add("v_swap_b16", swap_registers(16));
    table.add("v_dual", {.run = run_dual, .results = 0});
}

} // namespace emu
