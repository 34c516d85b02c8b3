// Turns a function of one lane's values into an instruction. The function's C++ types say how operands are read and
// results written, so modifiers, SDWA, DPP, packing and the MODE register are handled once, in lanewise.cpp.
#pragma once

#include "isa/bit_operations.h"
#include "isa/opcode.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace emu {

// Arithmetic on halves is done in double precision, which is wide enough that only the final rounding counts.
struct Half {
    Half(double value) : value(value) {}
    operator double() const { return value; }

    double value;
};

// The bits of a float, which no mode changes.
template <class Unsigned>
struct FloatBits {
    Unsigned bits;
};

struct HalfPair {
    u32 bits;
};

// An exact result, which `clamp` saturates to T and which otherwise wraps.
template <class T>
struct Clamped {
    std::conditional_t<sizeof(T) == 8, i128, i64> exact;
};

// A result with a bit for the lane mask in the second destination.
template <class T>
struct Flagged {
    T value;
    bool flag;
};

using LaneValues = std::array<u64, max_lanes>;

struct LaneWork {
    // The arrays are left uninitialised: clearing them would double the cost of an instruction.
    LaneWork(const Wave& wave, const Instruction& inst, u32 parameter)
        : inst(inst), chip(wave.chip()), mode(wave.mode), parameter(parameter),
          lane_count(inst.has(ignores_lanes) ? 1 : std::bit_width(wave.exec())) {}

    const Instruction& inst;
    const Chip& chip;
    Mode mode;
    u32 parameter;
    unsigned lane_count; // up to the last active lane
    u64 flags = 0;
    std::array<LaneValues, 4> sources;
    LaneValues results;
};

// As the last parameter, for an operation that depends on more than its operands.
struct Lane {
    unsigned index;
    const LaneWork& work;
};

struct Kernel {
    void (*loop)(LaneWork&);
    Type result;
    bool has_flag;
    bool saturates; // an integer result, when asked to
    u8 arity;
    std::array<Type, 4> sources;
    u32 parameter = 0; // lets one function serve a family of opcodes
};

template <class T>
struct Codec {
    static constexpr Type type{std::is_signed_v<T> ? Type::signed_int : Type::unsigned_int, bits_of<T>};
    static T decode(u64 bits) { return static_cast<T>(bits); }
    static u64 encode(T value, const LaneWork&) { return static_cast<std::make_unsigned_t<T>>(value); }
};

template <>
struct Codec<bool> {
    static constexpr Type type{Type::lane_bit, 64};
    static bool decode(u64 bits) { return bits != 0; }
};

template <>
struct Codec<float> {
    static constexpr Type type{Type::floating, 32};
    static float decode(u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); }
    static u64 encode(float value, const LaneWork&) { return std::bit_cast<u32>(value); }
};

template <>
struct Codec<double> {
    static constexpr Type type{Type::floating, 64};
    static double decode(u64 bits) { return std::bit_cast<double>(bits); }
    static u64 encode(double value, const LaneWork&) { return std::bit_cast<u64>(value); }
};

template <>
struct Codec<Half> {
    static constexpr Type type{Type::floating, 16};
    static Half decode(u64 bits) { return f16.decode(static_cast<u16>(bits)); }
    static u64 encode(Half value, const LaneWork& work) {
        return f16.encode(value, work.mode.rounding(16), work.mode.saturates_f16());
    }
};

template <class Unsigned>
struct Codec<FloatBits<Unsigned>> {
    static constexpr Type type{Type::float_bits, bits_of<Unsigned>};
    static FloatBits<Unsigned> decode(u64 bits) { return {static_cast<Unsigned>(bits)}; }
};

template <>
struct Codec<HalfPair> {
    static constexpr Type type{Type::half_pair, 32};
    static HalfPair decode(u64 bits) { return {static_cast<u32>(bits)}; }
};

template <class T>
struct Codec<Clamped<T>> {
    static constexpr Type type = Codec<T>::type;
    static u64 encode(Clamped<T> value, const LaneWork& work) {
        using Limits = std::numeric_limits<T>;
        using Wide = decltype(value.exact);
        const bool clamp = work.inst.modifiers.clamp;
        return Codec<T>::encode(
            static_cast<T>(clamp ? std::clamp<Wide>(value.exact, Limits::min(), Limits::max()) : value.exact), work);
    }
};

template <class T>
struct Codec<Flagged<T>> {
    static constexpr Type type = Codec<T>::type;
};

template <>
struct Codec<Lane> {
    static constexpr Type type{};
};

namespace detail {

template <class T>
constexpr bool is_flagged = false;
template <class T>
constexpr bool is_flagged<Flagged<T>> = true;

template <class T>
constexpr bool is_clamped = false;
template <class T>
constexpr bool is_clamped<Clamped<T>> = true;
template <class T>
constexpr bool is_clamped<Flagged<T>> = is_clamped<T>;

template <class T, size_t Index>
T argument(const LaneWork& work, unsigned lane) {
    if constexpr (std::is_same_v<T, Lane>)
        return {lane, work};
    else
        return Codec<T>::decode(work.sources[Index][lane]);
}

template <class Result>
void keep_result(LaneWork& work, unsigned lane, Result result) {
    if constexpr (std::is_same_v<Result, bool>) {
        work.flags |= u64{result} << lane;
    } else if constexpr (is_flagged<Result>) {
        keep_result(work, lane, result.value);
        keep_result(work, lane, result.flag);
    } else {
        work.results[lane] = Codec<Result>::encode(result, work);
    }
}

template <class Function, class... Args, size_t... Index>
void loop(LaneWork& work, std::index_sequence<Index...>) {
    const unsigned lane_count = work.lane_count;
#pragma nounroll
    for (unsigned lane = 0; lane < lane_count; ++lane)
        keep_result(work, lane, Function{}(argument<Args, Index>(work, lane)...));
}

template <class Function, class Result, class... Args>
constexpr Kernel kernel_from(Result (Function::*)(Args...) const) {
    return {.loop = [](LaneWork& work) { loop<Function, Args...>(work, std::index_sequence_for<Args...>{}); },
            .result = Codec<Result>::type,
            .has_flag = is_flagged<Result>,
            .saturates = is_clamped<Result>,
            .arity = (0 + ... + !std::is_same_v<Args, Lane>),
            .sources = {Codec<Args>::type...}};
}

} // namespace detail

template <class Function>
constexpr Kernel kernel(Function) {
    return detail::kernel_from(&Function::operator());
}

Opcode lanewise(const Kernel& kernel, u32 traits = 0);

template <class Function>
    requires(!std::is_same_v<Function, Kernel>)
Opcode lanewise(Function function, u32 traits = 0) {
    return lanewise(kernel(function), traits);
}

// Applies the kernel to both halves of 32-bit operands or, if it is a 32-bit kernel, of register pairs.
Opcode packed(const Kernel& kernel, u32 traits = 0);

// For a kernel of floats whose sources may each be a float or either half of a register.
Opcode mixed_precision(const Kernel& kernel, bool writes_high_half);

} // namespace emu
