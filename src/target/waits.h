// The immediates of the instructions that wait.
#pragma once

#include "target/target.h"

#include <algorithm>

namespace swell {

// The hardware's counts of unfinished operations: vmcnt, lgkmcnt, expcnt and, where stores have their own, vscnt.
enum Counter : uint8_t { vector_counter, lgkm_counter, export_counter, store_counter, counter_count };

// How many operations may stay unfinished on each counter.
struct Wait {
    static constexpr uint8_t any = UINT8_MAX;
    uint8_t counts[counter_count] = {any, any, any, any};

    static constexpr Wait until_zero(Counter counter) {
        Wait wait;
        wait.counts[counter] = 0;
        return wait;
    }
    constexpr void limit(Counter counter, unsigned count) {
        counts[counter] = static_cast<uint8_t>(std::min<unsigned>(counts[counter], count));
    }
    constexpr bool operator==(const Wait&) const = default;
};

// The largest value of a counter's field, which waits for nothing.
constexpr unsigned counter_limit(const Target& target, Counter counter) {
    return counter == export_counter ? 7 : counter == lgkm_counter && target.family == Family::gfx9 ? 15 : 63;
}

// For s_waitcnt, which has no field for the store counter.
constexpr int32_t encode_wait(const Target& target, Wait wait) {
    auto field = [&](Counter counter) {
        return std::min<unsigned>(wait.counts[counter], counter_limit(target, counter));
    };
    unsigned vector = field(vector_counter), lgkm = field(lgkm_counter), exports = field(export_counter);
    if (target.family == Family::gfx11) return static_cast<int32_t>(exports | lgkm << 4 | vector << 10);
    return static_cast<int32_t>((vector & 15) | exports << 4 | lgkm << 8 | vector >> 4 << 14);
}

constexpr Wait decode_wait(const Target& target, uint32_t immediate) {
    Wait wait;
    auto read = [&](Counter counter, uint32_t bits) {
        unsigned limit = counter_limit(target, counter);
        if ((bits & limit) != limit) wait.limit(counter, bits & limit);
    };
    bool is_gfx11 = target.family == Family::gfx11;
    read(vector_counter, is_gfx11 ? immediate >> 10 : (immediate & 15) | immediate >> 14 << 4);
    read(lgkm_counter, immediate >> (is_gfx11 ? 4 : 8));
    read(export_counter, immediate >> (is_gfx11 ? 0 : 4));
    return wait;
}

// For s_waitcnt_depctr. Each waits for one kind of dependency; combine them with &.
namespace dependency {
constexpr int32_t none = 0xff9f;
constexpr int32_t vector_results = none & 0x0fff;      // va_vdst(0)
constexpr int32_t memory_sources = none & 0xffe3;      // vm_vsrc(0)
constexpr int32_t scalar_results = none & 0xfffe;      // sa_sdst(0)
constexpr int32_t vector_sgpr_results = none & 0xf1ff; // va_sdst(0)
constexpr int32_t vector_vcc_results = none & 0xfffd;  // va_vcc(0)
} // namespace dependency

// In wave64 on gfx11, an SGPR that a vector instruction read as a mask can be stale after its next write.
constexpr bool has_mask_write_hazard(const Target& target) {
    return target.family == Family::gfx11 && target.wave_size == 64;
}

} // namespace swell
