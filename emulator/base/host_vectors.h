// Lets loops over lanes use AVX2 and FMA, in a program that runs on any x86-64.
#pragma once

#include "base/bits.h"

#ifdef __x86_64__
#define EMU_WIDE [[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt"), gnu::flatten]]
#else
#define EMU_WIDE [[gnu::flatten]]
#endif

namespace emu {

// Whether functions that are marked EMU_WIDE may be called. What they call gains only if it is inlined.
inline bool host_is_wide() {
#ifdef __x86_64__
    return __builtin_cpu_supports("x86-64-v3");
#else
    return true;
#endif
}

template <auto Function, class... Args>
EMU_WIDE [[gnu::noinline]] void call_wide(Args&&... args) {
    Function(args...);
}

template <auto Function, class... Args>
[[gnu::noinline]] void call_narrow(Args&&... args) {
    Function(args...);
}

// Compiles the function twice, and calls the version that suits the host.
template <auto Function, class... Args>
void call_vectorised(Args&&... args) {
    if (host_is_wide())
        call_wide<Function>(args...);
    else
        call_narrow<Function>(args...);
}

// So many dwords fill a vector of the host's.
constexpr unsigned block_lanes = 8;

// Sets each of `count` values, which is 1 or a multiple of a block, from its index. The function may read them too.
template <class T, class Function>
[[gnu::always_inline]] inline void set_lanes(T* values, size_t count, Function value_of) {
    if (count == 1) {
        values[0] = value_of(0);
        return;
    }
#pragma nounroll
    for (size_t first = 0; first < count; first += block_lanes) {
        T block[block_lanes];
#pragma nounroll
        for (size_t index = 0; index < block_lanes; ++index) block[index] = value_of(first + index);
        std::memcpy(values + first, block, sizeof block);
    }
}

} // namespace emu
