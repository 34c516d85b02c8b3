#include "machine/wait_counters.h"

#include "base/error.h"

namespace emu {
namespace {

struct StreamInfo {
    Counter counter;
    bool in_order;
};

constexpr StreamInfo streams[stream_count] = {
    {Counter::vm, true},     // vmem
    {Counter::lgkm, true},   // lds
    {Counter::exp, true},    // param
    {Counter::exp, true},    // pixel_export
    {Counter::vm, false},    // flat_vm
    {Counter::lgkm, false},  // flat_lgkm
    {Counter::lgkm, false},  // smem
    {Counter::sample, true}, // sample
    {Counter::km, false},    // split_smem
    {Counter::vs, true},     // store
};

const char* counter_name(Counter counter, const Chip& chip) {
    static constexpr const char* joint[counter_count] = {"vmcnt", "lgkmcnt", "expcnt", "vscnt"};
    static constexpr const char* split[counter_count] = {"loadcnt",  "dscnt",     "expcnt",
                                                         "storecnt", "samplecnt", "kmcnt"};
    return (chip.has(Feature::split_counters) ? split : joint)[static_cast<unsigned>(counter)];
}

} // namespace

Counter vector_memory_counter(const Instruction& inst, const Chip& chip) {
    if (inst.has(samples) && chip.has(Feature::split_counters)) return Counter::sample;
    return chip.is_cdna() || !inst.dst.empty() || inst.has(loads_to_lds | counts_as_load) ? Counter::vm : Counter::vs;
}

// While an operation is unfinished, so is everything after it in its stream. A counter at `count` or below therefore
// proves all but the last `count` of an ordered stream, whatever else shares the counter.
void WaitCounters::wait(Counter counter, unsigned count) {
    awaited_ = 0;
    for (unsigned index = 0; index < stream_count; ++index) {
        const StreamInfo& stream = streams[index];
        if (stream.counter == counter && (stream.in_order || count == 0) && issued_[index] - finished_[index] > count)
            finished_[index] = issued_[index] - count;
        if (finished_[index] == issued_[index]) awaited_by_stream_[index] = 0;
        awaited_ |= awaited_by_stream_[index];
    }
}

bool WaitCounters::lands_after(const Instruction& later, const Instruction& earlier) const {
    if (later.unit != earlier.unit || later.has(samples) != earlier.has(samples)) return false;
    if (later.unit == Unit::vmem) return !chip_.has(Feature::unordered_load_writes);
    return later.unit == Unit::lds || later.unit == Unit::lds_param;
}

void WaitCounters::check(const Instruction& inst, const Operand& operand, bool is_write) const {
    for (unsigned id = operand.first; id < operand.end(); ++id) {
        if (!bit(awaited_, id % 64)) continue;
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
                         counter_name(stream.counter, chip_), needed));
        }
    }
}

Ticket WaitCounters::take_vector_memory(const Instruction& inst) {
    const Counter counter = vector_memory_counter(inst, chip_);
    if (counter == Counter::vs) return take(Stream::store);
    if (counter == Counter::sample) return take(Stream::sample);
    // On CDNA, the half of a flat access that has nothing to do may overtake anything.
    return take(inst.unit == Unit::flat && chip_.is_cdna() ? Stream::flat_vm : Stream::vmem);
}

void WaitCounters::count(const Instruction& inst) {
    InFlight flight{.inst = &inst};
    switch (inst.unit) {
    case Unit::smem:
        flight.tickets[0] = take(chip_.has(Feature::split_counters) ? Stream::split_smem : Stream::smem);
        break;
    case Unit::lds: flight.tickets[0] = take(Stream::lds); break;
    case Unit::lds_param: flight.tickets[0] = take(Stream::param); break;
    case Unit::pixel_export: flight.tickets[0] = take(Stream::pixel_export); break;
    case Unit::vmem: flight.tickets[0] = take_vector_memory(inst); break;
    case Unit::flat:
        flight.tickets[0] = take_vector_memory(inst);
        flight.tickets[1] = take(chip_.is_cdna() ? Stream::flat_lgkm : Stream::lds);
        break;
    default: return;
    }
    latest_in_memory_ = flight.tickets[0];
    latest_in_lds_ = flight.tickets[inst.unit == Unit::flat ? 1 : 0];
    for (const Operand& operand : inst.unit == Unit::pixel_export ? inst.src : inst.dst)
        for (unsigned id = operand.first; id < operand.end(); ++id) registers_[id] = flight;
    const u64 registers = inst.unit == Unit::pixel_export ? inst.footprint.read : inst.footprint.written;
    for (const Ticket ticket : flight.tickets)
        if (!is_finished(ticket)) awaited_by_stream_[static_cast<unsigned>(ticket.stream)] |= registers;
    awaited_ |= registers;
}

void WaitCounters::wait_check_and_count(const Instruction& inst) {
    for (unsigned counter = 0; counter < counter_count; ++counter)
        if (const u8 limit = inst.modifiers.wait[counter]; limit != Modifiers::no_wait)
            wait(static_cast<Counter>(counter), limit);
    if (may_touch_awaited(inst)) {
        for (const Operand& operand : inst.src) check(inst, operand, false);
        for (const Operand& operand : inst.dst) check(inst, operand, true);
    }
    count(inst);
    // A wave stalls rather than let a counter overflow, and llc's code relies on it for these two.
    if (inst.is_vector_memory()) wait(Counter::vm, 63);
    if (inst.unit == Unit::lds_param || inst.unit == Unit::pixel_export) wait(Counter::exp, 7);
}

} // namespace emu
