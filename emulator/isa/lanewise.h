// Turns a function of one lane's values into an instruction. The function's C++ types say how operands are read and
// results written, so modifiers, SDWA, DPP, packing and the MODE register are handled once, in lanewise.cpp.
#pragma once

#include "base/host_vectors.h"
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

// A value for each lane, as it would lie in a pair of registers.
struct LaneValues {
    u64 operator[](size_t lane) const { return join(low[lane], high[lane]); }

    const u32* low;
    const u32* high;
};

// Room for such values. It is left uninitialised: clearing it would double the cost of an instruction.
struct LaneBuffer {
    alignas(32) VectorRegister low;
    VectorRegister high;
};

struct LaneResults : LaneBuffer {
    std::array<bool, max_lanes> flags;
};

struct LaneWork {
    LaneWork(const Wave& wave, const Instruction& inst, u32 parameter)
        : inst(inst), chip(wave.chip()), mode(wave.mode), parameter(parameter) {}

    const Instruction& inst;
    const Chip& chip;
    Mode mode;
    u32 parameter;
    std::array<LaneValues, 4> sources;
};

// As the last parameter, for an operation that depends on more than its operands.
struct Lane {
    unsigned index;
    const LaneWork& work;
};

struct Kernel {
    using Loop = void (*)(const LaneWork&, size_t lane_count, LaneResults&);

    Loop loop;
    Loop wide_loop; // for whole blocks of lanes, if the host rounds to nearest and no integer is to saturate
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
    static u64 encode(T value) { return static_cast<std::make_unsigned_t<T>>(value); }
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
    static u64 encode(float value) { return std::bit_cast<u32>(value); }
};

template <>
struct Codec<double> {
    static constexpr Type type{Type::floating, 64};
    static double decode(u64 bits) { return std::bit_cast<double>(bits); }
    static u64 encode(double value) { return std::bit_cast<u64>(value); }
};

// Halves are converted outside the kernel's loop.
template <>
struct Codec<Half> : Codec<double> {
    static constexpr Type type{Type::floating, 16};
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
    static T narrow(Clamped<T> value, bool clamp) {
        using Limits = std::numeric_limits<T>;
        using Wide = decltype(value.exact);
        return static_cast<T>(clamp ? std::clamp<Wide>(value.exact, Limits::min(), Limits::max()) : value.exact);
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

template <class T>
constexpr bool needs_pair = Codec<T>::type.bits == 64 || std::is_same_v<T, Half>;
template <>
inline constexpr bool needs_pair<bool> = false;

template <class T>
[[gnu::always_inline]] inline T argument(const LaneWork& work, size_t source, size_t lane) {
    if constexpr (std::is_same_v<T, Lane>)
        return {static_cast<unsigned>(lane), work};
    else
        return Codec<T>::decode(needs_pair<T> ? work.sources[source][lane] : work.sources[source].low[lane]);
}

template <class Result>
[[gnu::always_inline]] inline void keep_result(LaneResults& results, size_t lane, Result result, bool clamp) {
    if constexpr (std::is_same_v<Result, bool>) {
        results.flags[lane] = result;
    } else if constexpr (is_flagged<Result>) {
        keep_result(results, lane, result.value, clamp);
        results.flags[lane] = result.flag;
    } else if constexpr (is_clamped<Result>) {
        keep_result(results, lane, Codec<Result>::narrow(result, clamp), false);
    } else {
        const u64 bits = Codec<Result>::encode(result);
        results.low[lane] = static_cast<u32>(bits);
        if (needs_pair<Result>) results.high[lane] = static_cast<u32>(bits >> 32);
    }
}

template <class Function, class Indices, class... Args>
struct Loops;

template <class Function, size_t... Index, class... Args>
struct Loops<Function, std::index_sequence<Index...>, Args...> {
    // Vector code converts unsigned integers to floats by a trick that needs rounding to nearest.
    static void narrow(const LaneWork& work, size_t lane_count, LaneResults& __restrict results) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t lane = 0; lane < lane_count; ++lane)
            keep_result(results, lane, Function{}(argument<Args>(work, Index, lane)...), work.inst.modifiers.clamp);
    }

    EMU_WIDE static void wide(const LaneWork& work, size_t lane_count, LaneResults& __restrict results) {
#pragma nounroll
        for (size_t first = 0; first < lane_count; first += block_lanes)
#pragma nounroll
            for (size_t index = 0; index < block_lanes; ++index)
                keep_result(results, first + index, Function{}(argument<Args>(work, Index, first + index)...), false);
    }
};

template <class Function, class Result, class... Args>
constexpr Kernel kernel_from(Result (Function::*)(Args...) const) {
    using Both = Loops<Function, std::index_sequence_for<Args...>, Args...>;
    return {.loop = Both::narrow,
            .wide_loop = Both::wide,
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
