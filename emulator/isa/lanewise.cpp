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

    bool is_nearest() const { return rounding_ == Rounding::nearest_even; }

private:
    Rounding rounding_;
};

constexpr VectorRegister zeros{};

[[noreturn, gnu::noinline]] void missing_source() {
    fault("illegal instruction: a source is missing");
}

[[noreturn, gnu::noinline]] void scalar_destination() {
    fault("the destination must be a vector register");
}

bool is_half(Type type) {
    return type.kind == Type::floating && type.bits == 16;
}

void widen_halves(const u32* halves, size_t count, VectorRegister& __restrict high_words) {
#pragma nounroll
    for (size_t lane = 0; lane < count; ++lane)
        high_words[lane] = static_cast<u32>(std::bit_cast<u64>(f16.decode(halves[lane])) >> 32);
}

void widened_to_floats(LaneBuffer& values, size_t count) {
#pragma nounroll
    for (size_t lane = 0; lane < count; ++lane)
        values.low[lane] = std::bit_cast<u32>(static_cast<float>(std::bit_cast<double>(join(0, values.high[lane]))));
}

[[gnu::always_inline]] inline void narrow_to_halves(LaneBuffer& values, size_t count, Mode mode) {
    const Rounding rounding = mode.rounding(16);
    const bool saturates = mode.saturates_f16();
#pragma nounroll
    for (size_t lane = 0; lane < count; ++lane)
        values.low[lane] =
            f16.encode(std::bit_cast<double>(join(values.low[lane], values.high[lane])), rounding, saturates);
}

// Fetches the first source from other lanes, and returns the lanes that may write their result.
u64 fetch_with_dpp(Wave& wave, const Instruction& inst, LaneBuffer& values) {
    const Dpp& dpp = inst.dpp;
    const Operand& operand = inst.src[0];
    const VectorRegister& low = wave.v(operand.first);
    const VectorRegister& high = operand.count > 1 ? wave.v(operand.first + 1) : zeros;
    const u64 readable = dpp.fetch_inactive ? wave.all_lanes() : wave.exec();
    const unsigned lanes = wave.lanes;
    u64 fetched = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        const unsigned source = dpp.source_lane[lane];
        const bool valid = source != Dpp::no_lane && bit(readable, source);
        values.low[lane] = valid ? low[source] : 0;
        values.high[lane] = valid ? high[source] : 0;
        fetched |= u64{valid} << lane;
    }
    return wave.exec() & dpp.written_lanes & (dpp.bound_ctrl ? ~u64{0} : fetched);
}

void fetch_for_interpolation(Wave& wave, const Operand& operand, VectorRegister& values) {
    values = zeros;
    const unsigned count = std::bit_width(wave.exec());
    for (unsigned lane = 0; lane < count; ++lane)
        values[lane] = operand.is_vector() ? wave.v(operand.first)[lane / 4 * 4 + operand.quad_lane]
                                           : read_parameter(wave, Parameter::of(operand), lane);
}

template <class T>
T scaled_and_clamped(T value, float scale, const LaneWork& work) {
    if (scale != 1) value = value == 0 ? 0 : value * scale;
    if (!work.inst.modifiers.clamp || (std::isnan(value) && !work.mode.dx10_clamp())) return value;
    return value > 1 ? T{1} : value > 0 ? value : T{0};
}

void scale_and_clamp(LaneBuffer& values, size_t count, unsigned bits, float scale, const LaneWork& work) {
    for (size_t lane = 0; lane < count; ++lane) {
        u32& low = values.low[lane];
        if (bits == 32) {
            low = std::bit_cast<u32>(scaled_and_clamped(std::bit_cast<float>(low), scale, work));
            continue;
        }
        const double value = bits == 16 ? f16.decode(low) : std::bit_cast<double>(join(low, values.high[lane]));
        const u64 result = std::bit_cast<u64>(scaled_and_clamped(value, scale, work));
        low = static_cast<u32>(result);
        values.high[lane] = static_cast<u32>(result >> 32);
    }
    if (bits == 16) narrow_to_halves(values, count, work.mode);
}

// One instruction's way from the registers through its kernel and back. A source is read where it lies, unless
// something changes it. All is inlined, so that there is a version for lane 0 alone and one for each kind of host.
#pragma clang attribute push([[gnu::always_inline]], apply_to = function(is_member))
template <bool IsOneLane>
class Operation {
public:
    Operation(const Kernel& kernel, Wave& wave, const Instruction& inst)
        : kernel_(kernel), wave_(wave), inst_(inst), lanes_(IsOneLane ? 1 : wave.exec()),
          blocks_((std::bit_width(lanes_) + block_lanes - 1) / block_lanes), work_(wave, inst, kernel.parameter) {
        if (inst.src.size() < kernel.arity) missing_source();
    }

    // For when nothing stands between the registers and the kernel.
    void run_directly() {
        const Operand* operand = inst_.src.data();
        for (unsigned index = 0; index < kernel_.arity; ++index, ++operand) {
            if (operand->is_vector())
                fetch_vector(index, *operand);
            else
                fetch_scalar(index, *operand, kernel_.sources[index], kernel_.sources[index].bits == 64);
        }
        (!IsOneLane && host_is_wide() ? kernel_.wide_loop : kernel_.loop)(work_, count(), results_);
        if (kernel_.result.kind == Type::lane_bit) return write_masks();
        write_whole(results());
        if (kernel_.has_flag) wave_.write(inst_.dst[1], flags());
    }

    void run_with_modifiers() {
        for (unsigned index = 0; index < kernel_.arity; ++index) {
            const Operand& operand = inst_.src[index];
            const Type type = kernel_.sources[index];
            fetch(index, type, type.bits == 64);
            if (!operand.part.is_whole()) select_part(index, operand.part, operand.sext);
            if (operand.high_half && type.bits == 16) select_part(index, {16, 16}, false);
            apply_input_modifiers(index, type, operand.abs, operand.neg);
            if (is_half(type)) widen(index);
        }
        compute();
        if (IsOneLane && inst_.has(ignores_lanes)) return write_scalar_result();
        if (kernel_.result.kind == Type::lane_bit) return write_masks();
        write_results();
        if (kernel_.has_flag) wave_.write(inst_.dst[1], flags());
    }

    void run_packed() {
        const Modifiers& modifiers = inst_.modifiers;
        compute_half(modifiers.op_sel, modifiers.neg_lo);
        VectorRegister low;
        set_lanes(low.data(), count(), [&](size_t lane) { return results_.low[lane]; });
        compute_half(modifiers.op_sel_hi, modifiers.neg_hi);
        lanes_ = wave_.exec();
        if (kernel_.result.bits == 32) return write_whole({low.data(), results_.low.data()});
        set_lanes(low.data(), count(), [&](size_t lane) { return pack16(low[lane], results_.low[lane]); });
        write_whole({low.data(), zeros.data()});
    }

    void run_mixed() {
        for (unsigned index = 0; index < kernel_.arity; ++index) {
            const Type type = bit(inst_.modifiers.op_sel_hi, index) ? Codec<Half>::type : kernel_.sources[index];
            fetch(index, type, false);
            if (type.bits == 16 && bit(inst_.modifiers.op_sel, index)) select_part(index, {16, 16}, false);
            apply_input_modifiers(index, type, inst_.src[index].abs, inst_.src[index].neg);
            if (type.bits != 16) continue;
            widen(index);
            call_vectorised<widened_to_floats>(copies_[index], count());
            work_.sources[index].low = copies_[index].low.data();
        }
        compute();
        write_results();
    }

private:
    size_t count() const { return IsOneLane ? 1 : blocks_ * size_t{block_lanes}; }

    template <class Function>
    const u32* fill(VectorRegister& values, Function value_of) const {
        set_lanes(values.data(), count(), value_of);
        return values.data();
    }

    // Gives each lane its bit of the mask.
    const u32* spread(u64 mask, VectorRegister& values) const {
        if (IsOneLane) return fill(values, [=](size_t) { return field(mask, 0, 1); });
        for (size_t first = 0; first < count(); first += block_lanes) {
            const u32 bits = field(mask, first, block_lanes);
            set_lanes(&values[first], block_lanes, [=](size_t index) { return bits >> static_cast<u32>(index) & 1; });
        }
        return values.data();
    }

    u64 flags() const {
        if (IsOneLane) return results_.flags[0] & lanes_;
        constexpr u64 moves_each_byte_to_its_bit = 0x0102040810204080;
        u64 mask = 0;
        for (size_t first = 0; first < count(); first += block_lanes) {
            const u64 bytes = load_bytes(reinterpret_cast<const u8*>(&results_.flags[first]), block_lanes);
            mask |= bytes * moves_each_byte_to_its_bit >> 56 << first;
        }
        return mask & lanes_;
    }

    void fetch_vector(unsigned index, const Operand& operand) {
        const VectorRegister* first = &wave_.v(operand.first);
        work_.sources[index] = {first->data(), (operand.count > 1 ? first[1] : zeros).data()};
    }

    void fetch_scalar(unsigned index, const Operand& operand, Type type, bool is_pair) {
        const u64 value = wave_.read(operand, type);
        LaneBuffer& copy = copies_[index];
        work_.sources[index] = {
            type.kind == Type::lane_bit ? spread(value, copy.low)
                                        : fill(copy.low, [=](size_t) { return field(value, 0, 32); }),
            is_pair && type.kind != Type::lane_bit ? fill(copy.high, [=](size_t) { return field(value, 32, 32); })
                                                   : zeros.data()};
    }

    void fetch(unsigned index, Type type, bool is_pair) {
        const Operand& operand = inst_.src[index];
        LaneBuffer& copy = copies_[index];
        if (index == 0 && inst_.dpp.enabled) {
            lanes_ = fetch_with_dpp(wave_, inst_, copy);
            work_.sources[index] = {copy.low.data(), copy.high.data()};
        } else if (operand.is_vector() ? operand.quad_lane >= 0 : operand.kind == Operand::parameter) {
            fetch_for_interpolation(wave_, operand, copy.low);
            work_.sources[index] = {copy.low.data(), zeros.data()};
        } else if (operand.is_vector()) {
            fetch_vector(index, operand);
        } else {
            fetch_scalar(index, operand, type, is_pair);
        }
    }

    void select_part(unsigned index, Part part, bool sext) {
        const u32* words = work_.sources[index].low;
        const u32 mask = low_bits(part.bits), sign = sext ? 1U << (part.bits - 1) : 0;
        const auto select = [=](size_t lane) { return ((words[lane] >> part.first_bit & mask) ^ sign) - sign; };
        work_.sources[index] = {fill(copies_[index].low, select), zeros.data()};
    }

    LaneValues flushed(LaneValues values, unsigned bits, LaneBuffer& copy) const {
        if (bits != 64) {
            const u32 exponent = bits == 16 ? 0x7c00 : 0x7f800000, sign = 1U << (bits - 1);
            const u32* words = values.low;
            return {fill(copy.low, [=](size_t lane) { return words[lane] & (words[lane] & exponent ? ~0U : sign); }),
                    zeros.data()};
        }
        const auto is_normal = [=](size_t lane) { return (values.high[lane] & 0x7ff00000) != 0; };
        return {fill(copy.low, [=](size_t lane) { return values.low[lane] & (is_normal(lane) ? ~0U : 0); }),
                fill(copy.high, [=](size_t lane) { return values.high[lane] & (is_normal(lane) ? ~0U : 1U << 31); })};
    }

    void apply_input_modifiers(unsigned index, Type type, bool abs, bool neg) {
        LaneValues& values = work_.sources[index];
        if (abs || neg) {
            const u32 sign = 1U << (type.bits - 1) % 32, cleared = abs ? sign : 0, flipped = neg ? sign : 0;
            const u32* words = type.bits == 64 ? values.high : values.low;
            (type.bits == 64 ? values.high : values.low) =
                fill(type.bits == 64 ? copies_[index].high : copies_[index].low,
                     [=](size_t lane) { return (words[lane] & ~cleared) ^ flipped; });
        }
        if (type.kind == Type::floating && (inst_.has(always_flushes) || !work_.mode.keeps_input_denormals(type.bits)))
            values = flushed(values, type.bits, copies_[index]);
    }

    // A half has too few bits to reach the low word of a double.
    void widen(unsigned index) {
        call_vectorised<widen_halves>(work_.sources[index].low, count(), copies_[index].high);
        work_.sources[index] = {zeros.data(), copies_[index].high.data()};
    }

    void compute_half(u8 selection, u8 negation) {
        for (unsigned index = 0; index < kernel_.arity; ++index) {
            const Type type = kernel_.sources[index];
            const bool is_high = bit(selection, index), is_pair = kernel_.result.bits == 32;
            fetch(index, type, is_high && is_pair);
            if (is_high && is_pair) work_.sources[index].low = work_.sources[index].high;
            if (is_high && !is_pair) select_part(index, {16, 16}, false);
            apply_input_modifiers(index, type, false, bit(negation, index));
            if (is_half(type)) widen(index);
        }
        compute();
    }

    void compute() {
        const Type type = kernel_.result;
        const HostRounding rounding(work_.mode, type);
        const bool saturates = kernel_.saturates && inst_.modifiers.clamp;
        const bool is_wide = !IsOneLane && host_is_wide() && rounding.is_nearest() && !saturates;
        (is_wide ? kernel_.wide_loop : kernel_.loop)(work_, count(), results_);
        if (type.kind != Type::floating) return;
        if (type.bits == 16) call_vectorised<narrow_to_halves>(results_, count(), work_.mode);
        apply_output_modifiers(type.bits);
    }

    void apply_output_modifiers(unsigned bits) {
        const Mode mode = work_.mode;
        const bool flushes = inst_.has(always_flushes) || !mode.keeps_output_denormals(bits) ||
                             (!mode.has_ieee_bits && inst_.modifiers.output_scale != 1);
        // The hardware ignores omod unless it may flush the result.
        const float scale = flushes && !mode.ieee() ? inst_.modifiers.output_scale : 1;
        if (scale != 1 || inst_.modifiers.clamp) scale_and_clamp(results_, count(), bits, scale, work_);
        if (flushes) flushed(results(), bits, results_);
    }

    LaneValues results() const {
        return {results_.low.data(), (kernel_.result.bits == 64 ? results_.high : zeros).data()};
    }

    void write(VectorRegister& target, const u32* values) {
        if (lanes_ == low_bits(count())) [[likely]] {
            fill(target, [=](size_t lane) { return values[lane]; });
            return;
        }
        VectorRegister is_written;
        spread(lanes_, is_written);
        fill(target,
             [&](size_t lane) { return (values[lane] & -is_written[lane]) | (target[lane] & (is_written[lane] - 1)); });
    }

    void write_whole(LaneValues values) {
        const Operand& dst = inst_.dst[0];
        if (!dst.is_vector()) scalar_destination();
        VectorRegister* first = &wave_.v(dst.first);
        const bool is_pair = dst.count > 1;
        write(first[0], values.low);
        if (is_pair) write(first[1], values.high);
    }

    void write_masks() {
        const u64 mask = flags();
        for (const Operand& dst : inst_.dst) wave_.write(dst, mask);
    }

    // Turns each result into the whole register that holds it.
    void place_in(const VectorRegister& target, Part part, Modifiers::Unused unused) {
        const u32 mask = low_bits(part.bits);
        const u32 sign = unused == Modifiers::Unused::sign_extend ? 1U << (part.bits - 1) : 0;
        const u32 kept = unused == Modifiers::Unused::preserve ? ~(mask << part.first_bit) : 0;
        fill(results_.low, [&](size_t lane) {
            return (((results_.low[lane] & mask) ^ sign) - sign) << part.first_bit | (target[lane] & kept);
        });
    }

    void write_results() {
        const Operand& dst = inst_.dst[0];
        if (!dst.is_vector()) scalar_destination();
        if (!dst.part.is_whole())
            place_in(wave_.v(dst.first), dst.part, inst_.modifiers.dst_unused);
        else if (kernel_.result.bits == 16 &&
                 ((work_.chip.is_rdna() && !inst_.modifiers.sdwa) || inst_.has(keeps_high_half) || dst.high_half))
            place_in(wave_.v(dst.first), {static_cast<u8>(dst.high_half * 16), 16}, Modifiers::Unused::preserve);
        write_whole(results());
    }

    void write_scalar_result() {
        if (kernel_.result.kind == Type::lane_bit)
            wave_.scc = results_.flags[0];
        else
            wave_.write(inst_.dst[0], results()[0]);
    }

    const Kernel& kernel_;
    Wave& wave_;
    const Instruction& inst_;
    u64 lanes_;       // that may write their result
    unsigned blocks_; // up to the last active lane
    LaneWork work_;
    std::array<LaneBuffer, 4> copies_;
    LaneResults results_;
};
#pragma clang attribute pop

template <auto Run>
[[gnu::always_inline]] inline void run_blocks(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    Operation<false> operation(kernel, wave, inst);
    (operation.*Run)();
}

template <auto Run>
Opcode::Handler bind(const Kernel& kernel) {
    return [kernel](Wave& wave, const Instruction& inst) { call_vectorised<run_blocks<Run>>(kernel, wave, inst); };
}

template <auto Run>
[[gnu::noinline]] void run_one_lane(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    Operation<true> operation(kernel, wave, inst);
    (operation.*Run)();
}

void run_with_modifiers(const Kernel& kernel, Wave& wave, const Instruction& inst) {
    if (wave.exec() == 1 || inst.has(ignores_lanes))
        run_one_lane<&Operation<true>::run_with_modifiers>(kernel, wave, inst);
    else
        call_vectorised<run_blocks<&Operation<false>::run_with_modifiers>>(kernel, wave, inst);
}

// The bits of MODE that say how the kernel's floats round and whether they keep denormals.
u32 float_mode_bits(const Kernel& kernel) {
    const auto bits_for = [](Type type) { return type.kind != Type::floating ? 0U : type.bits == 32 ? 0x33U : 0xccU; };
    u32 bits = bits_for(kernel.result);
    for (const Type source : kernel.sources) bits |= bits_for(source);
    return bits;
}

Opcode::Handler bind_lanewise(const Kernel& kernel) {
    if (kernel.result.bits == 16 || std::ranges::any_of(kernel.sources, is_half))
        return [kernel](Wave& wave, const Instruction& inst) { run_with_modifiers(kernel, wave, inst); };
    return [kernel, mode_bits = float_mode_bits(kernel)](Wave& wave, const Instruction& inst) {
        constexpr u32 as_on_the_host = 0xf0; // rounding to nearest, with denormals
        if (!inst.footprint.is_plain || inst.has(always_flushes | ignores_lanes) ||
            ((wave.mode.bits ^ as_on_the_host) & mode_bits) != 0)
            run_with_modifiers(kernel, wave, inst);
        else if (wave.exec() == 1)
            run_one_lane<&Operation<true>::run_directly>(kernel, wave, inst);
        else
            call_vectorised<run_blocks<&Operation<false>::run_directly>>(kernel, wave, inst);
    };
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

} // namespace

Opcode lanewise(const Kernel& kernel, u32 traits) {
    const auto is_double = [](Type type) { return type.kind == Type::floating && type.bits == 64; };
    if (is_double(kernel.result) || is_double(kernel.sources[0])) traits |= double_precision;
    if (kernel.sources[kernel.arity - 1].kind == Type::lane_bit) traits |= mask_source;
    return {.run = bind_lanewise(kernel),
            .results = static_cast<u8>(1 + kernel.has_flag),
            .traits = traits,
            .prepare = modifier_check(kernel)};
}

Opcode packed(const Kernel& kernel, u32 traits) {
    return {.run = bind<&Operation<false>::run_packed>(kernel),
            .traits = traits | packed_encoding,
            .prepare = modifier_check(kernel)};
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
    return {.run = bind<&Operation<false>::run_mixed>(kernel),
            .traits = packed_encoding | keeps_high_half,
            .prepare = prepare};
}

} // namespace emu
