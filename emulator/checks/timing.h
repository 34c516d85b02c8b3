// An estimate of running time. Each wave is timed as if it had a SIMD to itself; a queueing model then shares the SIMD
// among as many waves as fit. docs/internals/emulator.md gives the sources and what is left out.
#pragma once

#include "machine/wave.h"

namespace emu {

enum class Pipe : u8 { salu, valu, transcendental, matrix, lds, vmem };
constexpr unsigned pipe_count = 6;

// Sums over waves, in cycles.
struct Workload {
    u64 latency = 0;
    std::array<u64, pipe_count> busy{};
};

class WaveTimer {
public:
    WaveTimer(const Chip& chip, unsigned lanes, Workload& workload) : chip_(chip), lanes_(lanes), workload_(workload) {}

    void issue(const Instruction& inst, bool jumped);
    u64 now() const { return now_; }
    void wait_until(u64 time) { now_ = std::max(now_, time); }

private:
    // When each of the latest operations on a counter finishes.
    struct Completions {
        void add(u64 time);
        u64 time_when_at_most(unsigned outstanding) const;

        std::array<u64, 64> times{};
        u64 count = 0;
    };

    void wait_for_operands(const Instruction& inst);
    void count_completion(const Instruction& inst, u64 time);

    const Chip& chip_;
    unsigned lanes_;
    Workload& workload_;

    u64 now_ = 0;
    u32 announced_ = 0; // a bit for each coming instruction that s_delay_alu covers
    std::array<u64, pipe_count> pipe_free_{};
    std::array<u64, reg::count> ready_{};
    std::array<Completions, counter_count> completions_{};
};

unsigned waves_per_simd(const Chip& chip, unsigned lanes, RegisterLimits limits, u32 lds_bytes,
                        unsigned workgroup_waves);

// The time that one SIMD takes for the workload when it holds `resident_waves` at a time.
u64 estimate_cycles(const Workload& workload, unsigned resident_waves);

} // namespace emu
