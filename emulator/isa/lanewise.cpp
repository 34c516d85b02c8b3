#include "isa/lanewise.h"

#include "isa/parameters.h"

#include <cfenv>
#include <cmath>

namespace emu {
namespace {

// Makes the host round as the wave does.
class HostRounding {
public:
    HostRounding(Mode mode, Type result)
        : rounding_(result.kind == Type::floating ? mode.rounding(result.bits) : Rounding::nearest_even) {
        static constexpr int host_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
        if (rounding_ != Rounding::nearest_even) std::fesetround(host_modes[static_cast<int>(rounding_)]);
    }
    ~HostRounding() {
        if (rounding_ != Rounding::nearest_even) std::fesetround(FE_TONEAREST);
    }
    HostRounding(const HostRounding&) = delete;
    HostRounding& operator=(const HostRounding&) = delete;

private:
    Rounding rounding_;
};

u64 sign_bit(unsigned bits) {
    return u64{1} << (bits - 1);
}

void flush_denormals(LaneValues& values, unsigned count, unsigned bits) {
    const u64 exponent = bits == 16 ? 0x7c00 : bits == 32 ? 0x7f800000 : 0x7ff0000000000000;
    for (unsigned lane = 0; lane < count; ++lane)
        if ((values[lane] & exponent) == 0) values[lane] &= sign_bit(bits);
}

void fetch(Wave& wave, const Operand& operand, Type type, unsigned count, LaneValues& values) {
    if (operand.kind == Operand::parameter) {
        for (unsigned lane = 0; lane < count; ++lane) values[lane] = read_parameter(wave, Parameter::of(operand), lane);
        return;
    }
    if (!operand.is_vector()) {
        const u64 value = wave.read(operand, type);
        if (type.kind != Type::lane_bit)
            std::fill_n(values.begin(), count, value);
        else
            for (unsigned lane = 0; lane < count; ++lane) values[lane] = bit(value, lane);
        return;
    }
    const VectorRegister& low = wave.v(operand.first);
    const VectorRegister& high = wave.v(operand.end() - 1);
    if (operand.quad_lane >= 0)
        for (unsigned lane = 0; lane < count; ++lane) values[lane] = low[lane / 4 * 4 + operand.quad_lane];
    else if (operand.count == 1)
        std::copy_n(low.begin(), count, values.begin());
    else
        for (unsigned lane = 0; lane < count; ++lane) values[lane] = join(low[lane], high[lane]);
}

// Fetches the first source from other lanes, and returns the lanes that may write their result.
u64 fetch_with_dpp(Wave& wave, const Instruction& inst, LaneValues& values) {
    const Dpp& dpp = inst.dpp;
    const u64 readable = dpp.fetch_inactive ? wave.all_lanes() : wave.exec();
    u64 written = wave.exec() & dpp.written_lanes;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        const unsigned source = dpp.source_lane[lane];
        const bool valid = source != Dpp::no_lane && bit(readable, source);
        values[lane] = valid ? wave.read_lane(inst.src[0], source) : 0;
        if (!valid && !dpp.bound_ctrl) written &= ~(u64{1} << lane);
    }
    return written;
}

void select_part(LaneValues& values, unsigned count, Part part, bool sext) {
    for (unsigned lane = 0; lane < count; ++lane) {
        const u32 selected = field(values[lane], part.first_bit, part.bits);
        values[lane] = sext ? static_cast<u32>(sign_extend(selected, part.bits)) : selected;
    }
}

void apply_input_modifiers(LaneWork& work, LaneValues& values, Type type, bool abs, bool neg) {
    if (abs || neg) {
        const u64 cleared = abs ? sign_bit(type.bits) : 0;
        const u64 flipped = neg ? sign_bit(type.bits) : 0;
        for (unsigned lane = 0; lane < work.lane_count; ++lane) values[lane] = (values[lane] & ~cleared) ^ flipped;
    }
    if (type.kind == Type::floating && (work.inst.has(always_flushes) || !work.mode.keeps_input_denormals(type.bits)))
        flush_denormals(values, work.lane_count, type.bits);
}

template <class T>
void scale_and_clamp(LaneWork& work, float scale) {
    for (unsigned lane = 0; lane < work.lane_count; ++lane) {
        T value = Codec<T>::decode(work.results[lane]);
        if (scale != 1) value = value == 0 ? 0 : value * scale;
        if (work.inst.modifiers.clamp && (!std::isnan(value) || work.mode.dx10_clamp()))
            value = value > 1 ? T{1} : value > 0 ? value : T{0};
        work.results[lane] = Codec<T>::encode(value, work);
    }
}

void apply_output_modifiers(LaneWork& work, unsigned bits) {
    const bool flushes = work.inst.has(always_flushes) || !work.mode.keeps_output_denormals(bits) ||
                         (!work.mode.has_ieee_bits && work.inst.modifiers.output_scale != 1);
    // The hardware ignores omod unless it may flush the result.
    const float scale = flushes && !work.mode.ieee() ? work.inst.modifiers.output_scale : 1;
    if (scale != 1 || work.inst.modifiers.clamp)
        (bits == 16   ? scale_and_clamp<Half>
         : bits == 32 ? scale_and_clamp<float>
                      : scale_and_clamp<double>)(work, scale);
    if (flushes) flush_denormals(work.results, work.lane_count, bits);
}

void compute(const Kernel& kernel, LaneWork& work) {
    const HostRounding rounding(work.mode, kernel.result);
    kernel.loop(work);
    if (kernel.result.kind == Type::floating) apply_output_modifiers(work, kernel.result.bits);
}

void write_whole(Wave& wave, const Operand& dst, const LaneWork& work, u64 lanes) {
    const unsigned count = work.lane_count;
    for (unsigned index = 0; index < dst.count; ++index) {
        VectorRegister& target = wave.v(dst.first + index);
        if (lanes == low_bits(count))
            for (unsigned lane = 0; lane < count; ++lane) target[lane] = work.results[lane] >> 32 * index;
        else
            for (unsigned lane : LanesOf{lanes}) target[lane] = work.results[lane] >> 32 * index;
    }
}

void write_part(VectorRegister& target, const LaneWork& work, u64 lanes, Part part, Modifiers::Unused unused) {
    for (unsigned lane : LanesOf{lanes}) {
        const u64 value = work.results[lane];
        if (unused == Modifiers::Unused::sign_extend)
            target[lane] = static_cast<u32>(sign_extend(value, part.bits)) << part.first_bit;
        else
            target[lane] =
                with_field(unused == Modifiers::Unused::preserve ? target[lane] : 0, part.first_bit, part.bits, value);
    }
}

void write_results(Wave& wave, const LaneWork& work, Type type, u64 lanes) {
    const Instruction& inst = work.inst;
    const Operand& dst = inst.dst[0];
    if (!dst.is_vector()) fault("the destination must be a vector register");
    const bool keeps_other_half =
        (wave.chip().is_rdna() && !inst.modifiers.sdwa) || inst.has(keeps_high_half) || dst.high_half;
    if (!dst.part.is_whole())
        write_part(wave.v(dst.first), work, lanes, dst.part, inst.modifiers.dst_unused);
    else if (type.bits == 16 && keeps_other_half)
        write_part(wave.v(dst.first), work, lanes, {static_cast<u8>(dst.high_half * 16), 16},
                   Modifiers::Unused::preserve);
    else
        write_whole(wave, dst, work, lanes);
}

void write_scalar_result(Wave& wave, const LaneWork& work, Type type) {
    if (type.kind == Type::lane_bit)
        wave.scc = bit(work.flags, 0);
    else
        wave.write(work.inst.dst[0], work.results[0]);
}

// Returns the lanes that may write their result.
u64 fetch_sources(Wave& wave, const Kernel& kernel, LaneWork& work) {
    const Instruction& inst = work.inst;
    if (inst.src.size() < kernel.arity) fault("illegal instruction: a source is missing");
    for (unsigned index = inst.dpp.enabled ? 1 : 0; index < kernel.arity; ++index)
        fetch(wave, inst.src[index], kernel.sources[index], work.lane_count, work.sources[index]);
    return inst.dpp.enabled ? fetch_with_dpp(wave, inst, work.sources[0]) : wave.exec();
}

void run_lanewise(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    LaneWork work(wave, inst, kernel.parameter);
    const u64 lanes = fetch_sources(wave, kernel, work);
    for (unsigned index = 0; index < kernel.arity; ++index) {
        const Operand& operand = inst.src[index];
        const Type type = kernel.sources[index];
        if (!operand.part.is_whole()) select_part(work.sources[index], work.lane_count, operand.part, operand.sext);
        if (operand.high_half && type.bits == 16) select_part(work.sources[index], work.lane_count, {16, 16}, false);
        apply_input_modifiers(work, work.sources[index], type, operand.abs, operand.neg);
    }
    compute(kernel, work);
    if (inst.has(ignores_lanes)) return write_scalar_result(wave, work, kernel.result);
    if (kernel.result.kind == Type::lane_bit) {
        for (const Operand& mask : inst.dst) wave.write(mask, work.flags & lanes);
        return;
    }
    write_results(wave, work, kernel.result, lanes);
    if (kernel.has_flag) wave.write(inst.dst[1], work.flags & lanes);
}

void run_packed(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    LaneWork work(wave, inst, kernel.parameter);
    const u8 bits = kernel.result.bits;
    LaneValues low_results;
    for (const bool high : {false, true}) {
        const u8 selection = high ? inst.modifiers.op_sel_hi : inst.modifiers.op_sel;
        const u8 negation = high ? inst.modifiers.neg_hi : inst.modifiers.neg_lo;
        if (high) low_results = work.results;
        fetch_sources(wave, kernel, work);
        for (unsigned index = 0; index < kernel.arity; ++index) {
            const Part part{static_cast<u8>(bit(selection, index) * bits), bits};
            select_part(work.sources[index], work.lane_count, part, false);
            apply_input_modifiers(work, work.sources[index], kernel.sources[index], false, bit(negation, index));
        }
        compute(kernel, work);
    }
    for (unsigned lane = 0; lane < work.lane_count; ++lane)
        work.results[lane] = work.results[lane] << bits | low_results[lane];
    write_whole(wave, inst.dst[0], work, wave.exec());
}

void run_mixed(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    Kernel as_stored = kernel;
    for (unsigned index = 0; index < kernel.arity; ++index)
        if (bit(inst.modifiers.op_sel_hi, index)) as_stored.sources[index] = Codec<Half>::type;
    LaneWork work(wave, inst, kernel.parameter);
    const u64 lanes = fetch_sources(wave, as_stored, work);
    for (unsigned index = 0; index < kernel.arity; ++index) {
        LaneValues& values = work.sources[index];
        const Type type = as_stored.sources[index];
        if (type.bits == 16 && bit(inst.modifiers.op_sel, index)) select_part(values, work.lane_count, {16, 16}, false);
        apply_input_modifiers(work, values, type, inst.src[index].abs, inst.src[index].neg);
        if (type.bits != 16) continue;
        for (unsigned lane = 0; lane < work.lane_count; ++lane)
            values[lane] = Codec<float>::encode(static_cast<float>(Codec<Half>::decode(values[lane])), work);
    }
    compute(kernel, work);
    write_results(wave, work, kernel.result, lanes);
}

// A modifier that the kernel would ignore is a fault, since the hardware may not ignore it.
Opcode::Preparer modifier_check(const Kernel& kernel) {
    return [kernel](Instruction& inst, const Syntax&, const Chip&) {
        const auto refuse = [](bool is_ignored, const char* name) {
            if (is_ignored) fault(format("the emulator does not have the modifier %s for this instruction", name));
        };
        const Type result = kernel.result;
        const bool clamps = result.kind == Type::floating || result.kind == Type::lane_bit || kernel.saturates;
        refuse(inst.modifiers.clamp && !clamps, "clamp");
        refuse(inst.modifiers.output_scale != 1 && result.kind != Type::floating, "omod");
        refuse(!inst.dst.empty() && inst.dst[0].high_half && result.bits != 16, "op_sel");
        for (size_t index = 0; index < std::min<size_t>(inst.src.size(), kernel.arity); ++index) {
            refuse(inst.src[index].high_half && kernel.sources[index].bits != 16, "op_sel");
            refuse(inst.src[index].sext && !inst.modifiers.sdwa, "sext");
        }
    };
}

Opcode::Handler bind(void (*run)(const Kernel&, Wave&, const Instruction&), const Kernel& kernel) {
    return [run, kernel](Wave& wave, const Instruction& inst) { run(kernel, wave, inst); };
}

} // namespace

Opcode lanewise(const Kernel& kernel, u32 traits) {
    const auto is_double = [](Type type) { return type.kind == Type::floating && type.bits == 64; };
    if (is_double(kernel.result) || is_double(kernel.sources[0])) traits |= double_precision;
    if (kernel.sources[kernel.arity - 1].kind == Type::lane_bit) traits |= mask_source;
    return {.run = bind(run_lanewise, kernel),
            .results = static_cast<u8>(1 + kernel.has_flag),
            .traits = traits,
            .prepare = modifier_check(kernel)};
}

Opcode packed(const Kernel& kernel, u32 traits) {
    return {.run = bind(run_packed, kernel), .traits = traits | packed_encoding, .prepare = modifier_check(kernel)};
}

Opcode mixed_precision(const Kernel& kernel, bool writes_high_half) {
    const auto prepare = [writes_high_half](Instruction& inst, const Syntax& syntax, const Chip&) {
        inst.modifiers.op_sel_hi = syntax.mask("op_sel_hi");
        inst.dst[0].high_half = writes_high_half;
        // LLVM's tests say that the hardware widens the f16 constant, and the manuals say nothing. Only this one shows
        // it.
        constexpr u32 inverse_two_pi = 0x3e22f983;
        for (unsigned index = 0; index < inst.src.size(); ++index)
            if (inst.src[index].kind == Operand::inline_constant && inst.src[index].as_32 == inverse_two_pi &&
                !bit(inst.modifiers.op_sel_hi, index))
                fault("illegal instruction: the inline 1/(2 pi) has no known value as an f32 source of a mix");
    };
    return {.run = bind(run_mixed, kernel), .traits = packed_encoding | keeps_high_half, .prepare = prepare};
}

} // namespace emu
