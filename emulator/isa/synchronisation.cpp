// Waits, barriers, and the other instructions that only say when things may happen.
#include "isa/opcode.h"

#include <algorithm>

namespace emu {
namespace {

Opcode marker(Role role, Opcode::Preparer prepare = {}) {
    return {.run = [](Wave&, const Instruction&) {},
            .unit = Unit::control,
            .results = 0,
            .role = role,
            .prepare = std::move(prepare)};
}

struct NamedCounter {
    const char* name;
    Counter counter;
};

constexpr NamedCounter joint_counters[] = {
    {"vmcnt", Counter::vm}, {"lgkmcnt", Counter::lgkm}, {"expcnt", Counter::exp}, {"vscnt", Counter::vs}};

constexpr NamedCounter split_counters[] = {{"loadcnt", Counter::vm},       {"dscnt", Counter::lgkm},
                                           {"expcnt", Counter::exp},       {"storecnt", Counter::vs},
                                           {"samplecnt", Counter::sample}, {"kmcnt", Counter::km}};

Opcode wait_for_one(Counter counter) {
    return marker(Role::wait, [counter](Instruction& inst, const Syntax&, const Chip&) {
        if (inst.src[0].is_scalar()) fault("the emulator does not have waits for a count in a register");
        inst.modifiers.wait_for(counter) = static_cast<u8>(std::min<u32>(inst.immediate(), Modifiers::no_wait));
    });
}

Opcode wait_for_lds_and(Counter counter) {
    return marker(Role::wait, [counter](Instruction& inst, const Syntax&, const Chip&) {
        inst.modifiers.wait_for(counter) = static_cast<u8>(field(inst.immediate(), 8, 8));
        inst.modifiers.wait_for(Counter::lgkm) = static_cast<u8>(field(inst.immediate(), 0, 8));
    });
}

void add_waits(OpcodeTable& table) {
    table.add("s_waitcnt", marker(Role::wait, [](Instruction& inst, const Syntax& syntax, const Chip&) {
                  for (const auto& [name, counter] : joint_counters)
                      inst.modifiers.wait_for(counter) = static_cast<u8>(syntax.number(name, Modifiers::no_wait));
              }));
    for (const auto& [name, counter] : joint_counters) table.add("s_waitcnt_", name, "", wait_for_one(counter));
    for (const auto& [name, counter] : split_counters) table.add("s_wait_", name, "", wait_for_one(counter));
    table.add("s_wait_loadcnt_dscnt", wait_for_lds_and(Counter::vm));
    table.add("s_wait_storecnt_dscnt", wait_for_lds_and(Counter::vs));
    table.add("s_wait_bvhcnt", marker(Role::wait));
    table.add("s_wait_idle",
              marker(Role::wait, [](Instruction& inst, const Syntax&, const Chip&) { inst.modifiers.wait.fill(0); }));
}

// Returns whether the wave is the first to arrive.
bool signal_barrier(Wave& wave) {
    if (wave.barriers_signalled != wave.barriers_awaited)
        fault("the wave signals a barrier twice without waiting for it");
    const bool is_first = ++wave.barriers_signalled > wave.workgroup.barriers_begun;
    wave.workgroup.barriers_begun += is_first;
    wave.memory.timeline.signal_barrier();
    wave.memory.forget_reads();
    return is_first;
}

void await_barrier(Wave& wave) {
    if (wave.barriers_signalled == wave.barriers_awaited)
        fault("the wave waits for a barrier that it has not signalled");
    ++wave.barriers_awaited;
    wave.state = Wave::State::at_barrier;
}

Opcode barrier(void (*step)(Wave&), Role role) {
    const auto prepare = [](Instruction& inst, const Syntax&, const Chip&) {
        constexpr u16 workgroup_barrier = 0xffff;
        if (!inst.src.empty() && inst.src[0].as_half != workgroup_barrier)
            fault("the emulator has only the workgroup's barrier, which is number -1");
    };
    Opcode opcode = marker(role, prepare);
    opcode.run = [step](Wave& wave, const Instruction&) { step(wave); };
    return opcode;
}

// The wave comes back to the instruction until the others have arrived.
void await_global_barrier(Wave& wave, const Instruction& inst) {
    if (field(wave.s[reg::m0], 16, 6) + inst.modifiers.offset != 0)
        fault("the emulator has only the first GWS barrier");
    GlobalBarrier& barrier = wave.device.global_barrier;
    std::optional<u64>& round = wave.global_round;
    if (!round) {
        const u32 other_waves = wave.v(inst.src[0].first)[wave.exec() == 0 ? 0 : std::countr_zero(wave.exec())];
        round = barrier.arrive(other_waves, wave.workgroup.timeline, wave.memory.timeline.release());
        wave.workgroup.has_changed.fill(true);
    }
    if (const Moment* end = barrier.end_of(*round)) {
        wave.memory.timeline.acquire_at_once(end);
        wave.workgroup.has_changed.fill(true);
        round.reset();
    } else {
        wave.pc = inst.address;
        wave.memory.note_waiting();
    }
}

void add_barriers(OpcodeTable& table) {
    table.add("ds_gws_barrier", {.run = await_global_barrier, .unit = Unit::lds, .results = 0, .traits = reads_m0});
    const auto signal_and_await = [](Wave& wave) {
        signal_barrier(wave);
        await_barrier(wave);
    };
    table.add("s_barrier", barrier(signal_and_await, Role::barrier_signal));
    table.add("s_barrier_signal", barrier([](Wave& wave) { signal_barrier(wave); }, Role::barrier_signal));
    table.add("s_barrier_signal_isfirst",
              barrier([](Wave& wave) { wave.scc = signal_barrier(wave); }, Role::barrier_signal));
    table.add("s_barrier_wait", barrier(await_barrier, Role::none));
}

} // namespace

void add_synchronisation_opcodes(OpcodeTable& table) {
    add_waits(table);
    add_barriers(table);
    table.add("s_nop", marker(Role::nop));
    table.add("s_waitcnt_depctr s_wait_alu", marker(Role::wait_alu));
    table.add("s_delay_alu", marker(Role::delay_alu));
    table.add("s_clause", marker(Role::clause));
    table.add("s_setprio", marker(Role::set_priority));
    table.add("s_sleep s_sleep_var s_wakeup s_icache_inv s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm "
              "s_inst_prefetch s_set_inst_prefetch_distance s_version s_wait_event",
              marker(Role::none));
}

} // namespace emu
