#include "machine/wait_counters.h"

#include "base/error.h"

namespace emu {
namespace {

struct StreamInfo {
    Counter counter;
    bool in_order;
    const char* counter_name;
};

constexpr StreamInfo streams[stream_count] = {
    {Counter::vm, true, "vmcnt"},      // vmem
    {Counter::lgkm, true, "lgkmcnt"},  // lds
    {Counter::exp, true, "expcnt"},    // param
    {Counter::exp, true, "expcnt"},    // pixel_export
    {Counter::vm, false, "vmcnt"},     // flat_vm
    {Counter::lgkm, false, "lgkmcnt"}, // flat_lgkm
    {Counter::lgkm, false, "lgkmcnt"}, // smem
};

} // namespace

// While an operation is unfinished, so is everything after it in its stream. A counter at `count` or below therefore
// proves all but the last `count` of an ordered stream, whatever else shares the counter.
void WaitCounters::wait(Counter counter, unsigned count) {
    for (unsigned index = 0; index < stream_count; ++index) {
        const StreamInfo& stream = streams[index];
        if (stream.counter == counter && (stream.in_order || count == 0) && issued_[index] - finished_[index] > count)
            finished_[index] = issued_[index] - count;
    }
}

bool WaitCounters::lands_after(const Instruction& later, const Instruction& earlier) const {
    if (later.unit != earlier.unit || later.has(samples) != earlier.has(samples)) return false;
    return later.unit == Unit::vmem || later.unit == Unit::lds || later.unit == Unit::lds_param;
}

void WaitCounters::check(const Instruction& inst, const Operand& operand, bool is_write) const {
    for (unsigned id = operand.first; id < operand.end(); ++id) {
        const InFlight& flight = registers_[id];
        for (const Ticket ticket : flight.tickets) {
            if (is_finished(ticket)) continue;
            // An export only holds its registers for reading.
            if (is_write ? lands_after(inst, *flight.inst) : ticket.stream == Stream::pixel_export) continue;
            const StreamInfo& stream = streams[static_cast<unsigned>(ticket.stream)];
            const auto needed =
                static_cast<unsigned>(stream.in_order ? latest(ticket.stream).number - ticket.number : 0);
            fault(format("missing wait: %s is %s while `%s` may be in flight; %s(%u) would cover it",
                         register_name(id).c_str(), is_write ? "overwritten" : "read", flight.inst->text.c_str(),
                         stream.counter_name, needed));
        }
    }
}

void WaitCounters::count(const Instruction& inst) {
    InFlight flight{.inst = &inst};
    // RDNA counts stores apart, on a counter that guards no register.
    const bool on_vm_counter = chip_.is_cdna() || !inst.dst.empty();
    switch (inst.unit) {
    case Unit::smem: flight.tickets[0] = take(Stream::smem); break;
    case Unit::lds: flight.tickets[0] = take(Stream::lds); break;
    case Unit::lds_param: flight.tickets[0] = take(Stream::param); break;
    case Unit::pixel_export: flight.tickets[0] = take(Stream::pixel_export); break;
    case Unit::vmem:
        if (on_vm_counter) flight.tickets[0] = take(Stream::vmem);
        break;
    case Unit::flat:
        // On CDNA, the half of a flat access that has nothing to do may overtake anything.
        if (on_vm_counter) flight.tickets[0] = take(chip_.is_cdna() ? Stream::flat_vm : Stream::vmem);
        flight.tickets[1] = take(chip_.is_cdna() ? Stream::flat_lgkm : Stream::lds);
        break;
    default: return;
    }
    for (const Operand& operand : inst.unit == Unit::pixel_export ? inst.src : inst.dst)
        for (unsigned id = operand.first; id < operand.end(); ++id) registers_[id] = flight;
}

void WaitCounters::issue(const Instruction& inst) {
    for (unsigned counter = 0; counter < counter_count; ++counter)
        if (const u8 limit = inst.modifiers.wait[counter]; limit != Modifiers::no_wait)
            wait(static_cast<Counter>(counter), limit);
    if (finished_ != issued_) {
        for (const Operand& operand : inst.src) check(inst, operand, false);
        for (const Operand& operand : inst.dst) check(inst, operand, true);
    }
    count(inst);
    // This counter is so narrow that code relies on the stall when it is full.
    if (inst.unit == Unit::lds_param || inst.unit == Unit::pixel_export) wait(Counter::exp, 7);
}

} // namespace emu
