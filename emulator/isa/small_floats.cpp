// Conversions to and from floats of eight bits and fewer, and those that scale or round stochastically.
#include "isa/elements.h"
#include "isa/float_rules.h"
#include "isa/lanewise.h"

#include <cmath>

namespace emu {
namespace {

// The kernel's parameter chooses between fp8 and bf8.
const SmallFloat& byte_format(Lane lane) {
    return *as_on(lane.work.chip, lane.work.parameter == 0 ? fp8_element : bf8_element).format;
}

float widen_byte(u32 bits, Lane lane) {
    return static_cast<float>(byte_format(lane).decode(bits & 0xff));
}

u32 narrow_to_byte(float value, Lane lane) {
    return byte_format(lane).encode(value, Rounding::nearest_even, lane.work.mode.saturates_f16());
}

Part numbered_byte(i64 number) {
    return {static_cast<u8>(8 * number), 8};
}

void select_source_byte(Instruction& inst, const Syntax& syntax, const Chip&) {
    if (syntax.has("byte_sel")) inst.src[0].part = numbered_byte(syntax.number("byte_sel"));
}

void select_result_byte(Instruction& inst, const Syntax& syntax, const Chip&) {
    inst.dst[0].part = numbered_byte(syntax.number("byte_sel", field(inst.modifiers.op_sel, 2, 2)));
    inst.modifiers.dst_unused = Modifiers::Unused::preserve;
}

void add_unscaled(OpcodeTable& table, const std::string& name, u32 parameter) {
    const auto add = [&](const std::string& mnemonic, Kernel kernel, u32 traits, Opcode::Preparer prepare = {}) {
        kernel.parameter = parameter;
        Opcode opcode = lanewise(kernel, traits);
        if (prepare) opcode.prepare = std::move(prepare);
        table.add(mnemonic, opcode);
    };
    add("v_cvt_f32_" + name, kernel([](u32 a, Lane lane) { return widen_byte(a, lane); }), 0, select_source_byte);
    constexpr Kernel widen_pair = kernel([](u16 a, Lane lane) {
        return join(std::bit_cast<u32>(widen_byte(a, lane)), std::bit_cast<u32>(widen_byte(a >> 8, lane)));
    });
    add("v_cvt_pk_f32_" + name, widen_pair, 0);
    constexpr Kernel narrow_pair = kernel(
        [](float a, float b, Lane lane) -> u16 { return narrow_to_byte(a, lane) | narrow_to_byte(b, lane) << 8; });
    add("v_cvt_pk_" + name + "_f32", narrow_pair, keeps_high_half);
    constexpr Kernel stochastic = kernel([](float a, u32 random, Lane lane) {
        return byte_format(lane).encode_stochastically(a, random, lane.work.mode.saturates_f16());
    });
    add("v_cvt_sr_" + name + "_f32", stochastic, 0, select_result_byte);
}

// The sources are the values, from one operand or from two in turn, then any random number, then any scale.
struct BlockConversion {
    const Element* to;
    const Element* from;
    u8 count;
    bool is_stochastic = false;
    bool is_scaled = true;
};

class BlockConverter {
public:
    BlockConverter(const BlockConversion& form, Wave& wave, const Instruction& inst)
        : form_(form), wave_(wave), inst_(inst), to_(as_on(wave.chip(), *form.to)),
          from_(as_on(wave.chip(), *form.from)),
          value_operands_(inst.src.size() - form.is_stochastic - form.is_scaled) {}

    void convert(unsigned lane) const {
        const double scale = form_.is_scaled ? block_scale(field(word(inst_.src.back(), lane), 23, 8)) : 1;
        u32 random = form_.is_stochastic ? word(inst_.src[value_operands_], lane) : 0;
        std::array<u64, 32> results{};
        for (unsigned index = 0; index < form_.count; ++index, random = next_random(random)) {
            const double value = source_value(lane, index);
            results[index] = encode(to_.bits > from_.bits ? value * scale : value / scale, random);
        }
        const unsigned first = first_item(to_, field(op_sel(), 2, 2), bit(op_sel(), 3));
        for (unsigned index = 0; index < form_.count; ++index)
            write_item(wave_, inst_.dst[0], lane, first + index, to_, results[index]);
    }

private:
    u32 op_sel() const { return field(inst_.encoding, 11, 4); }

    u32 word(const Operand& operand, unsigned lane) const { return read_item(wave_, operand, lane, 0, f32_element); }

    // Values that fill only a byte or a half of their register lie where op_sel says.
    unsigned first_item(const Element& element, unsigned byte, bool half) const {
        const unsigned bits = element.bits * form_.count;
        return form_.count * (bits == 8 ? byte : bits == 16 && half);
    }

    double source_value(unsigned lane, unsigned index) const {
        const Operand& operand = inst_.src[index % value_operands_];
        const unsigned item = first_item(from_, field(op_sel(), 0, 2), bit(op_sel(), 0)) + index / value_operands_;
        double value =
            operand.is_vector() ? read_value(wave_, operand, lane, item, from_) : scalar_value(operand, item);
        if (&from_ == &f32_element && !wave_.mode.keeps_input_denormals(32)) value = flushed(static_cast<float>(value));
        if (operand.abs) value = std::abs(value);
        return operand.neg ? -value : value;
    }

    double scalar_value(const Operand& operand, unsigned item) const {
        if ((item + 1) * from_.bits > (operand.count == 2 ? 64 : 32))
            fault("illegal instruction: a block of values must be in vector registers");
        const u64 bits = wave_.read(operand, &from_ == &f16_element ? Codec<HalfPair>::type : Type{});
        return from_.decode(bits >> item * from_.bits & low_bits(from_.bits));
    }

    u64 encode(double value, u32 random) const {
        if (!to_.format) return to_.encode(value);
        const bool saturate = wave_.mode.saturates_f16();
        return form_.is_stochastic ? to_.format->encode_stochastically(static_cast<float>(value), random, saturate)
                                   : to_.format->encode(value, Rounding::nearest_even, saturate);
    }

    const BlockConversion& form_;
    Wave& wave_;
    const Instruction& inst_;
    const Element& to_;
    const Element& from_;
    size_t value_operands_;
};

void add_block_conversion(OpcodeTable& table, const char* kind, const BlockConversion& form) {
    const auto run = [form](Wave& wave, const Instruction& inst) {
        const BlockConverter converter(form, wave, inst);
        for (unsigned lane : LanesOf{wave.exec()}) converter.convert(lane);
    };
    const auto prepare = [form](Instruction& inst, const Syntax&, const Chip&) {
        if (form.count == 32 && inst.reads(inst.dst[0]))
            fault("illegal instruction: a conversion of several passes overwrites its source");
        // For the hazards: a result that is smaller than its register is merged into it.
        const unsigned bits = form.to->bits * form.count;
        inst.dst[0].high_half = bits < 32 && (form.to == &fp4_element || field(inst.encoding, 13, 2) != 0);
        if (bits < 32) inst.modifiers.dst_unused = Modifiers::Unused::preserve;
    };
    table.add(format("v_cvt_%s%s%s_%s", form.is_scaled ? "scalef32_" : "", kind, form.to->name, form.from->name),
              {.run = run, .prepare = prepare});
}

// The disassembler knows which of these exist.
void add_scaled(OpcodeTable& table, const Element* small, const Element* wide) {
    const u8 count = small->bits == 6 ? 32 : 2;
    add_block_conversion(table, "", {wide, small, 1});
    add_block_conversion(table, "sr_", {small, wide, 1, true});
    add_block_conversion(table, count == 2 ? "pk_" : "pk32_", {wide, small, count});
    add_block_conversion(table, count == 2 ? "pk_" : "pk32_", {small, wide, count});
    add_block_conversion(table, count == 2 ? "sr_pk_" : "sr_pk32_", {small, wide, count, true});
    if (count == 32) add_block_conversion(table, "2xpk16_", {small, wide, count});
}

} // namespace

void add_small_float_opcodes(OpcodeTable& table) {
    add_unscaled(table, "fp8", 0);
    add_unscaled(table, "bf8", 1);
    for (const Element* small : {&fp8_element, &bf8_element, &fp6_element, &bf6_element, &fp4_element})
        for (const Element* wide : {&f32_element, &f16_element, &bf16_element}) add_scaled(table, small, wide);
    for (const Element* half : {&f16_element, &bf16_element})
        add_block_conversion(table, "sr_", {half, &f32_element, 1, true, false});
}

} // namespace emu
