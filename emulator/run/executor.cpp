#include "run/executor.h"

#include "isa/opcode.h"
#include "run/inexact_floats.h"
#include "run/trace.h"

#include <algorithm>
#include <cinttypes>

namespace emu {
namespace {

// Long, so that a wave gets well ahead of the others if a barrier is missing; finite, so that spin locks work.
constexpr unsigned slice_instructions = 4096;

} // namespace

struct Executor::CheckedWave {
    Wave wave;
    HazardAuditors hazards;
    ConventionChecker convention;
    std::optional<WaveTimer> timer;
    u64 signal_time = 0;
};

Executor::Executor(Program& program, Device& device, const WaveSetup& setup, const RunOptions& options)
    : program_(program), device_(device), setup_(setup), options_(options) {}

Executor::~Executor() = default;

void Executor::begin_workgroup(const std::array<u32, 3>& id) {
    workgroup_id_ = id;
    wave_count_ = 0;
    deadline_ = device_.clock + options_.max_instructions;
    const bool needs_alignment = setup_.wgp_mode && device_.target.chip->has(Feature::misaligned_lds_erratum);
    workgroup_.lds.reset(setup_.lds_bytes, needs_alignment, device_.garbage);
    workgroup_.barriers_begun = 0;
}

Wave& Executor::add_wave() {
    if (wave_count_ == waves_.size())
        waves_.emplace_back(
            new CheckedWave{Wave(device_, workgroup_, wave_count_, setup_.lanes, setup_.limits),
                            make_auditors(device_.target, setup_.lanes, setup_.limits, options_.allowed),
                            ConventionChecker(options_.convention)});
    CheckedWave& checked = *waves_[wave_count_++];
    checked.wave.reset(setup_.entry, setup_.mode, setup_.scratch_bytes);
    for (const auto& auditor : checked.hazards) auditor->reset();
    checked.convention.reset();
    checked.signal_time = 0;
    if (options_.timing) checked.timer.emplace(*device_.target.chip, setup_.lanes, workload_);
    if (options_.inexact) options_.inexact->watch(checked.wave);
    ++statistics_.waves;
    return checked.wave;
}

void Executor::step(CheckedWave& checked, const Instruction& inst) {
    Wave& wave = checked.wave;
    if (device_.clock++ == deadline_)
        fault(
            format("the run does not end: this workgroup has run %" PRIu64 " instructions", options_.max_instructions));
    check_register_limits(inst, wave);
    wave.counters.issue(inst);
    for (const auto& auditor : checked.hazards) auditor->issue(inst);
    if (inst.unit == Unit::flat) check_flat_atomic(wave, inst, options_.allowed);

    const u64 exec_before = wave.exec();
    const bool scc_before = wave.scc;
    const u64 next = wave.pc += inst.size_bytes;
    if (options_.inexact)
        options_.inexact->run(wave, inst);
    else
        inst.opcode->run(wave, inst);
    if (options_.trace)
        trace_instruction(
            format("g%u,%u,%u w%u", workgroup_id_[0], workgroup_id_[1], workgroup_id_[2], checked.wave.index), wave,
            inst, exec_before, scc_before);
    if (checked.timer) checked.timer->issue(inst, wave.pc != next);
    if (checked.timer && inst.role == Role::barrier_signal) checked.signal_time = checked.timer->now();
    if (inst.role == Role::call) checked.convention.called(wave, next);
    if (inst.role == Role::jump) checked.convention.jumped(wave);
    ++statistics_.instructions;
}

std::string Executor::describe(const CheckedWave& checked, u64 address, const Fault& fault) const {
    return format(
        "%s\n  at %s\n  in workgroup (%u, %u, %u), wave %u, %s, exec 0x%" PRIx64, fault.message.c_str(),
        program_.describe(address).c_str(), workgroup_id_[0], workgroup_id_[1], workgroup_id_[2], checked.wave.index,
        fault.lane == Fault::whole_wave ? "all lanes" : format("lane %d", fault.lane).c_str(), checked.wave.exec());
}

void Executor::run_slice(CheckedWave& checked) {
    Wave& wave = checked.wave;
    u64 address = wave.pc;
    try {
        for (unsigned count = 0; count < slice_instructions && wave.state == Wave::State::running; ++count) {
            // A jump to nowhere is reported at the jump.
            if (program_.has_code_at(wave.pc)) address = wave.pc;
            step(checked, program_.fetch(wave));
        }
    } catch (const Fault& fault) {
        throw RunFailure{describe(checked, address, fault)};
    }
}

// Waves that have ended do not hold up a barrier.
void Executor::release_barrier() {
    const std::span waves(waves_.data(), wave_count_);
    u64 completed = workgroup_.barriers_begun;
    u64 last_signal = 0;
    for (const auto& checked : waves) {
        if (checked->wave.state == Wave::State::ended) continue;
        completed = std::min(completed, checked->wave.barriers_signalled);
        last_signal = std::max(last_signal, checked->signal_time);
    }
    for (const auto& checked : waves) {
        if (checked->wave.state != Wave::State::at_barrier || checked->wave.barriers_awaited > completed) continue;
        checked->wave.state = Wave::State::running;
        if (checked->timer) checked->timer->wait_until(last_signal);
    }
}

// A wave waits only for a barrier that it has signalled, so the one furthest behind can always go on.
void Executor::run_workgroup() {
    const std::span waves(waves_.data(), wave_count_);
    while (std::ranges::any_of(waves, [](const auto& checked) { return checked->wave.state != Wave::State::ended; })) {
        for (const auto& checked : waves) run_slice(*checked);
        release_barrier();
    }
    for (const auto& checked : waves)
        if (checked->timer) workload_.latency += checked->timer->now();
}

Statistics Executor::statistics() const {
    Statistics totals = statistics_;
    totals.waves_per_simd =
        waves_per_simd(*device_.target.chip, setup_.lanes, setup_.limits, setup_.lds_bytes, waves_.size());
    totals.latency_cycles = workload_.latency;
    totals.cycles = estimate_cycles(workload_, totals.waves_per_simd);
    return totals;
}

} // namespace emu
