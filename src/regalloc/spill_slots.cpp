#include "regalloc/spill_slots.h"

#include "regalloc/lifetimes.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace swell {
namespace {

template <typename VisitSlot, typename VisitPhi>
void for_each_slot(const Function& fn, Block& block, Bank file, VisitSlot visit_slot, VisitPhi visit_phi) {
    for (Instr* instr : block.instrs) {
        if (instr->is_phi() && !instr->def().is_fixed() && file_of(fn.values[instr->def().value()].bank) == file)
            visit_phi(*instr);
        if (!is_allocator_move(*instr) || instr->get<payload::Moves>().file != file) continue;
        for (auto operands : {instr->uses(), instr->defs()})
            for (Operand& operand : operands)
                if (operand.is_slot()) visit_slot(operand, *instr);
    }
}

// The most dwords that one scratch access moves.
constexpr unsigned max_run = 4;

// Slots that lie side by side, from the first touch of any to the last, in a numbering of the instructions that touch
// slots.
struct Stay {
    uint32_t first, last;
    BlockId first_block, last_block;
    uint8_t lowest = max_run, highest = 0; // of the places in the run that are used
    uint32_t slot = 0;                     // of `lowest`

    unsigned size() const { return highest - lowest + 1U; }
};

// Runs of slots that nothing holds.
class VacantSlots {
public:
    uint32_t take(unsigned size) {
        for (unsigned found = size; found <= max_run; ++found) {
            if (runs[found].empty()) continue;
            const uint32_t slot = runs[found].back();
            runs[found].pop_back();
            if (found > size) give_back(slot + size, found - size);
            return slot;
        }
        return std::exchange(count, count + size);
    }
    void give_back(uint32_t slot, unsigned size) { runs[size].push_back(slot); }

    uint32_t count = 0;

private:
    std::vector<uint32_t> runs[max_run + 1];
};

class SlotNumbering {
public:
    SlotNumbering(Function& fn, Bank file, const SlotNames& names)
        : fn(fn), file(file), names(names), block_end(fn.blocks.size()) {}

    uint32_t run() {
        for (BlockId id : fn.blocks.ids()) find_stays(id);
        const uint32_t count = choose_slots();
        for (Block& block : fn.blocks) {
            for_each_slot(
                fn, block, file, [&](Operand& slot, const Instr&) { slot.bits = slot_of(ValueId(slot.bits)); },
                [&](Instr& phi) { phi.payload = payload::SpilledPhi{slot_of(phi.def().value())}; });
        }
        return count;
    }

private:
    uint32_t slot_of(ValueId value) {
        auto [run, place] = names.of(value);
        const Stay& stay = stays[stay_of[run]];
        return stay.slot + place - stay.lowest;
    }

    Stay& touch(ValueId value, const Instr& instr, BlockId block) {
        now += std::exchange(current, &instr) == &instr ? 0 : 1;
        auto [run, place] = names.of(value);
        if (run >= stay_of.size()) stay_of.resize(run + fn.values.size(), UINT32_MAX);
        if (stay_of[run] == UINT32_MAX) {
            stay_of[run] = static_cast<uint32_t>(stays.size());
            stays.push_back({now, now, block, block});
        }
        Stay& stay = stays[stay_of[run]];
        stay.last = now;
        stay.last_block = block;
        stay.lowest = std::min(stay.lowest, place);
        stay.highest = std::max(stay.highest, place);
        return stay;
    }

    void find_stays(BlockId id) {
        const LoopId loop = fn.blocks[id].loop;
        for_each_slot(
            fn, fn.blocks[id], file,
            [&](const Operand& slot, const Instr& instr) { touch(ValueId(slot.bits), instr, id); },
            [&](const Instr& phi) {
                Stay& stay = touch(phi.def().value(), phi, id);
                // The latch may leave its value in the slot without touching it there.
                if (loop && fn.loops[loop].header == id) stay.first_block = std::min(stay.first_block, id - 1);
            });
        block_end[id] = ++now;
    }

    uint32_t choose_slots() {
        using Lease = std::pair<uint32_t, const Stay*>; // by its end
        std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
        VacantSlots vacant;
        for (Stay& stay : stays) {
            // A slot filled before a loop and read in it is needed all the way round.
            for (LoopId loop = fn.blocks[stay.last_block].loop; loop && !fn.loops[loop].contains(stay.first_block);
                 loop = fn.loops[loop].parent)
                stay.last = block_end[fn.loops[loop].latch];
            for (; !leases.empty() && leases.top().first < stay.first; leases.pop())
                vacant.give_back(leases.top().second->slot, leases.top().second->size());
            stay.slot = vacant.take(stay.size());
            leases.emplace(stay.last, &stay);
        }
        return vacant.count;
    }

    Function& fn;
    const Bank file;
    const SlotNames& names;
    std::vector<Stay> stays;
    std::vector<uint32_t> stay_of; // by run
    IdVector<BlockId, uint32_t> block_end;
    uint32_t now = 0;
    const Instr* current = nullptr;
};

} // namespace

SlotNames::Name SlotNames::of(ValueId value) const {
    // Nothing is known of when such a value is live.
    if (liveness.is_untracked(value)) return {2 * value.index + 1, 0};
    auto [group, offset] = affinity.place_of(value);
    const unsigned place = forms_runs ? offset % max_run : 0;
    return {2 * (group.first_list + offset - place), static_cast<uint8_t>(place)};
}

uint32_t number_spill_slots(Function& fn, Bank file, const SlotNames& names) {
    return SlotNumbering(fn, file, names).run();
}

void place_spill_slots(Function& fn, Bank file, std::span<const Operand> places) {
    for (Block& block : fn.blocks) {
        for_each_slot(
            fn, block, file, [&](Operand& slot, const Instr&) { slot = places[slot.bits]; },
            [&](Instr& phi) {
                phi.payload = payload::SpilledPhi{location_key(places[phi.get<payload::SpilledPhi>().place])};
            });
    }
}

} // namespace swell
