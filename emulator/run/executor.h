// Runs the waves of one workgroup at a time, under all the checks.
#pragma once

#include "base/error.h"
#include "checks/convention.h"
#include "checks/hazards.h"
#include "checks/timing.h"
#include "run/program.h"

namespace emu {

class InexactFloats;

struct RunOptions {
    bool trace = false;
    bool timing = false;
    u64 max_instructions = 20'000'000; // for one workgroup
    u64 seed = 0;                      // of the garbage
    Convention convention = Convention::either;
    Allowances allowed;
    InexactFloats* inexact = nullptr; // to follow them, which is slow
};

struct Statistics {
    u64 instructions = 0;
    u64 waves = 0;
    // Estimates, made only if asked for.
    u64 cycles = 0;         // for one SIMD to run all the waves, with as many at a time as fit
    u64 latency_cycles = 0; // the same, one at a time
    unsigned waves_per_simd = 0;
};

// What every wave of a launch starts with.
struct WaveSetup {
    u64 entry = 0;
    unsigned lanes = 0;
    RegisterLimits limits;
    Mode mode;
    u32 scratch_bytes = 0; // for each lane
    u32 lds_bytes = 0;
    bool wgp_mode = false; // the workgroup may spread over two compute units
};

// A fault, with the place where it happened.
struct RunFailure {
    std::string message;
};

class Executor {
public:
    Executor(Program& program, Device& device, const WaveSetup& setup, const RunOptions& options);
    ~Executor();

    void begin_workgroup(const std::array<u32, 3>& id);
    // The caller fills in the registers that the hardware would.
    Wave& add_wave();
    // Throws RunFailure.
    void run_workgroup();

    Statistics statistics() const;

private:
    struct CheckedWave;

    // Lets waiting waves go on if all others have signalled.
    void release_barrier();
    void run_slice(CheckedWave& checked);
    void step(CheckedWave& checked, const Instruction& inst);
    std::string describe(const CheckedWave& checked, u64 address, const Fault& fault) const;

    Program& program_;
    Device& device_;
    WaveSetup setup_;
    RunOptions options_;
    Workgroup workgroup_;
    std::vector<std::unique_ptr<CheckedWave>> waves_; // kept for reuse above `wave_count_`
    unsigned wave_count_ = 0;
    std::array<u32, 3> workgroup_id_{};
    u64 deadline_ = 0;
    Workload workload_;
    Statistics statistics_;
};

} // namespace emu
