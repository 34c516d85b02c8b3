// The instructions that wait, and their immediates.
#pragma once

#include "target/opcodes.h"

#include <algorithm>

namespace swell {

// The hardware's counts of unfinished operations. Those that a target lacks are part of another: see counter_on.
enum Counter : uint8_t {
    vector_counter, // vmcnt, or loadcnt
    lgkm_counter,   // lgkmcnt, or dscnt
    export_counter,
    scalar_counter,
    sample_counter,
    store_counter,
    counter_count
};

constexpr Counter counter_on(const Target& target, Counter counter) {
    if (counter == store_counter) return target.has_store_counter ? counter : vector_counter;
    if (target.has_split_counters) return counter;
    return counter == scalar_counter ? lgkm_counter : counter == sample_counter ? vector_counter : counter;
}

// How many operations may stay unfinished on each counter.
struct Wait {
    static constexpr uint8_t any = UINT8_MAX;
    uint8_t counts[counter_count] = {any, any, any, any, any, any};

    static constexpr Wait until_zero(const Target& target, Counter counter) {
        Wait wait;
        wait.counts[counter_on(target, counter)] = 0;
        return wait;
    }
    constexpr void limit(Counter counter, unsigned count) {
        counts[counter] = static_cast<uint8_t>(std::min<unsigned>(counts[counter], count));
    }
    constexpr bool operator==(const Wait&) const = default;
};

// The largest value of a counter's field, which waits for nothing.
unsigned counter_limit(const Target& target, Counter counter);

struct WaitInstr {
    Op op;
    int32_t immediate;
};

// The fewest instructions that make up a wait.
class WaitInstrs {
public:
    WaitInstrs(const Target& target, Wait wait);

    const WaitInstr* begin() const { return instrs; }
    const WaitInstr* end() const { return instrs + size; }

private:
    WaitInstr instrs[counter_count];
    unsigned size = 0;
};

constexpr bool is_wait(Op op) {
    return op >= Op::s_waitcnt && op <= Op::s_wait_storecnt_dscnt;
}

// What one of those waits for.
Wait decode_wait(const Target& target, Op op, uint32_t immediate);

// For s_waitcnt_depctr. Each waits for one kind of dependency; combine them with &.
namespace dependency {
constexpr int32_t none = 0xff9f;
constexpr int32_t vector_results = none & 0x0fff;      // va_vdst(0)
constexpr int32_t memory_sources = none & 0xffe3;      // vm_vsrc(0)
constexpr int32_t scalar_results = none & 0xfffe;      // sa_sdst(0)
constexpr int32_t vector_sgpr_results = none & 0xf1ff; // va_sdst(0)
constexpr int32_t vector_vcc_results = none & 0xfffd;  // va_vcc(0)
} // namespace dependency

} // namespace swell
