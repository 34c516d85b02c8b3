#include "checks/timing.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

struct Cost {
    Pipe pipe;
    u32 busy;    // cycles until the pipe takes the next instruction
    u32 latency; // cycles until the result can be used
};

// For a wave of the native width. The bandwidths are one SIMD's share of its compute unit's.
struct Figures {
    u32 native_lanes;
    u32 issue; // between instructions of one wave
    u32 taken_branch;
    Cost salu;
    Cost scalar_float;
    Cost valu;
    Cost wide_multiply;
    Cost transcendental;
    Cost double_precision;
    Pipe matrix_pipe;
    u32 smem_latency;
    u32 lds_latency;
    u32 vmem_latency;
    u32 lds_bytes_per_cycle;
    u32 vmem_bytes_per_cycle;
};

constexpr Figures cdna3{.native_lanes = 64,
                        .issue = 4,
                        .taken_branch = 16,
                        .salu = {Pipe::salu, 4, 4},
                        .scalar_float = {},
                        .valu = {Pipe::valu, 4, 4},
                        .wide_multiply = {Pipe::valu, 4, 4},
                        .transcendental = {Pipe::valu, 16, 16},
                        .double_precision = {Pipe::valu, 4, 4},
                        .matrix_pipe = Pipe::matrix,
                        .smem_latency = 64,
                        .lds_latency = 64,
                        .vmem_latency = 320,
                        .lds_bytes_per_cycle = 32,
                        .vmem_bytes_per_cycle = 16};

constexpr Figures rdna3{.native_lanes = 32,
                        .issue = 1,
                        .taken_branch = 16,
                        .salu = {Pipe::salu, 1, 2},
                        .scalar_float = {Pipe::salu, 1, 4},
                        .valu = {Pipe::valu, 1, 5},
                        .wide_multiply = {Pipe::valu, 4, 8},
                        .transcendental = {Pipe::transcendental, 4, 10},
                        .double_precision = {Pipe::valu, 32, 38},
                        .matrix_pipe = Pipe::valu,
                        .smem_latency = 64,
                        .lds_latency = 64,
                        .vmem_latency = 320,
                        .lds_bytes_per_cycle = 64,
                        .vmem_bytes_per_cycle = 32};

constexpr Figures with(Figures figures, Cost Figures::* which, Cost cost) {
    figures.*which = cost;
    return figures;
}

constexpr Figures cdna1 =
    with(with(cdna3, &Figures::wide_multiply, {Pipe::valu, 16, 16}), &Figures::double_precision, {Pipe::valu, 8, 8});
constexpr Figures rdna1 = with(rdna3, &Figures::double_precision, {Pipe::valu, 16, 22});

constexpr u32 cycles_per_pass = 4;
constexpr u32 simds_sharing_lds = 4;

const Figures& figures_for(const Chip& chip) {
    if (chip.is_cdna()) return chip.isa == Isa::cdna1 ? cdna1 : cdna3;
    return chip.isa <= Isa::rdna2 ? rdna1 : rdna3;
}

Cost valu_cost(const Instruction& inst, const Figures& figures, unsigned lanes) {
    Cost cost = inst.has(transcendental) ? figures.transcendental
                : inst.has(quarter_rate) ? figures.wide_multiply
                                         : figures.valu;
    if (inst.has(double_precision) && figures.double_precision.busy > cost.busy) cost = figures.double_precision;
    const u32 second_half = lanes > figures.native_lanes && !inst.has(ignores_lanes) ? cost.busy : 0;
    return {cost.pipe, cost.busy + second_half, cost.latency + second_half};
}

Cost memory_cost(const Instruction& inst, Pipe pipe, u32 latency, u32 bytes_per_cycle, unsigned lanes) {
    u32 dwords = inst.dst.empty() ? inst.store_data.count : inst.dst[0].count;
    if (inst.unit == Unit::lds && inst.has(stores))
        for (size_t source = 1; source < inst.src.size(); ++source) dwords += inst.src[source].count;
    const u32 busy = std::max(dwords, 1U) * 4 * lanes / bytes_per_cycle;
    return {pipe, busy, latency + busy};
}

Cost cost_of(const Instruction& inst, const Figures& figures, unsigned lanes) {
    const u32 passes = inst.passes * cycles_per_pass;
    switch (inst.unit) {
    case Unit::control: return {Pipe::salu, 0, 0};
    case Unit::salu: return inst.has(ignores_lanes) ? figures.scalar_float : figures.salu;
    case Unit::smem: return {Pipe::salu, figures.salu.busy, figures.smem_latency};
    case Unit::valu: return valu_cost(inst, figures, lanes);
    case Unit::matrix: return {figures.matrix_pipe, passes, passes};
    case Unit::lds:
    case Unit::lds_param:
    case Unit::pixel_export:
        return memory_cost(inst, Pipe::lds, figures.lds_latency, figures.lds_bytes_per_cycle, lanes);
    default: return memory_cost(inst, Pipe::vmem, figures.vmem_latency, figures.vmem_bytes_per_cycle, lanes);
    }
}

// s_delay_alu names the next instruction, and one up to five further on.
u32 instructions_announced(const Instruction& delay) {
    return 1U | (field(delay.immediate(), 7, 4) != 0 ? 1U << field(delay.immediate(), 4, 3) : 0);
}

} // namespace

void WaveTimer::Completions::add(u64 time) {
    time = std::max(time, time_when_at_most(0));
    times[count++ % times.size()] = time;
}

u64 WaveTimer::Completions::time_when_at_most(unsigned outstanding) const {
    return outstanding < std::min<u64>(count, times.size()) ? times[(count - 1 - outstanding) % times.size()] : 0;
}

void WaveTimer::wait_for_operands(const Instruction& inst) {
    for (unsigned counter = 0; counter < counter_count; ++counter)
        wait_until(completions_[counter].time_when_at_most(inst.modifiers.wait[counter]));
    constexpr auto valu = static_cast<unsigned>(Pipe::valu);
    const u64 unstalled = std::max(now_, pipe_free_[valu]);
    for (const Operand& operand : inst.src)
        for (unsigned id = operand.first; id < operand.end(); ++id) wait_until(ready_[id]);
    // A stall that s_delay_alu did not announce keeps other waves out of the VALU too.
    if (chip_.has(Feature::announced_delays) && inst.unit == Unit::valu && !bit(announced_, 0) && now_ > unstalled)
        workload_.busy[valu] += now_ - unstalled;
    announced_ >>= 1;
}

void WaveTimer::count_completion(const Instruction& inst, u64 time) {
    const auto add = [&](Counter counter) { completions_[static_cast<unsigned>(counter)].add(time); };
    if (inst.is_vector_memory()) add(vector_memory_counter(inst, chip_));
    if (inst.unit == Unit::flat || inst.unit == Unit::lds) add(Counter::lgkm);
    if (inst.unit == Unit::smem) add(chip_.has(Feature::split_counters) ? Counter::km : Counter::lgkm);
    if (inst.unit == Unit::lds_param || inst.unit == Unit::pixel_export) add(Counter::exp);
}

void WaveTimer::issue(const Instruction& inst, bool jumped) {
    if (inst.role == Role::delay_alu) {
        announced_ = instructions_announced(inst);
        return;
    }
    const Figures& figures = figures_for(chip_);
    const Cost cost = cost_of(inst, figures, lanes_);
    wait_for_operands(inst);

    u64& pipe_free = pipe_free_[static_cast<unsigned>(cost.pipe)];
    const u64 start = cost.busy == 0 ? now_ : std::max(now_, pipe_free);
    pipe_free = std::max(pipe_free, start + cost.busy);
    workload_.busy[static_cast<unsigned>(cost.pipe)] += cost.busy;
    // An ALU holds the wave up until it is free, and its results interlock. Memory has queues and counters instead.
    if (inst.is_valu() || inst.unit == Unit::salu) {
        now_ = start;
        for (const Operand& operand : inst.dst)
            std::fill_n(&ready_[operand.first], operand.count, start + cost.latency);
    } else {
        count_completion(inst, start + cost.latency);
    }
    now_ += figures.issue * inst.wait_states();
    if (jumped) now_ += figures.taken_branch;
}

unsigned waves_per_simd(const Chip& chip, unsigned lanes, RegisterLimits limits, u32 lds_bytes,
                        unsigned workgroup_waves) {
    const u32 registers = (limits.vgprs + (chip.has(Feature::unified_registers) ? limits.agprs : 0)) * lanes /
                          figures_for(chip).native_lanes;
    u32 waves =
        std::min<u32>(chip.max_waves_per_simd, chip.vgprs_per_simd / align_up(registers, chip.vgpr_allocation_step));
    if (lds_bytes != 0) {
        const auto workgroups = static_cast<u32>(chip.lds_pool_bytes / align_up(lds_bytes, 512));
        waves = std::min(waves, (workgroups * workgroup_waves + simds_sharing_lds - 1) / simds_sharing_lds);
    }
    return std::max(waves, 1U);
}

// Mean-value analysis of a closed network: the waves queue for the busiest pipe, and spend the rest of their time in
// parallel.
u64 estimate_cycles(const Workload& workload, unsigned resident_waves) {
    const auto service = static_cast<double>(std::ranges::max(workload.busy));
    const double elsewhere = std::max(static_cast<double>(workload.latency) - service, 0.0);
    double cycles = 0;
    double queue_length = 0;
    for (unsigned waves = 1; waves <= resident_waves; ++waves) {
        const double in_queue = service * (1 + queue_length);
        cycles = (in_queue + elsewhere) / waves;
        queue_length = cycles == 0 ? 0 : in_queue / cycles;
    }
    return std::llround(cycles);
}

} // namespace emu
