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
        if (!is_allocator_move(*instr) || instr->offset != static_cast<int32_t>(file)) continue;
        for (auto operands : {instr->uses(), instr->defs()})
            for (Operand& operand : operands)
                if (operand.is_slot()) visit_slot(operand, *instr);
    }
}

// From the first touch of a slot to the last, in a numbering of the instructions that touch any.
struct Stay {
    uint32_t name;
    uint32_t first, last;
    BlockId first_block, last_block;
};

} // namespace

uint32_t number_spill_slots(Function& fn, Bank file) {
    std::vector<Stay> stays;
    std::vector<uint32_t> stay_of(fn.values.size(), UINT32_MAX);
    IdVector<BlockId, uint32_t> block_end(fn.blocks.size());
    uint32_t now = 0;
    const Instr* current = nullptr;
    for (BlockId id : fn.blocks.ids()) {
        auto touch = [&](uint32_t name, const Instr& instr) {
            now += std::exchange(current, &instr) == &instr ? 0 : 1;
            if (stay_of[name] == UINT32_MAX) {
                stay_of[name] = static_cast<uint32_t>(stays.size());
                stays.push_back({name, now, now, id, id});
            }
            stays[stay_of[name]].last = now;
            stays[stay_of[name]].last_block = id;
        };
        for_each_slot(
            fn, fn.blocks[id], file,
            [&](const Operand& slot, const Instr& instr) { touch(static_cast<uint32_t>(slot.bits), instr); },
            [&](const Instr& phi) { touch(phi.def().value().index, phi); });
        block_end[id] = ++now;
    }

    using Lease = std::pair<uint32_t, uint32_t>; // its end, and the slot
    std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> vacant;
    std::vector<uint32_t> slot_of(stays.size());
    uint32_t count = 0;
    for (size_t i = 0; i < stays.size(); ++i) {
        Stay& stay = stays[i];
        // A slot filled before a loop and read in it is needed all the way round.
        for (LoopId loop = fn.blocks[stay.last_block].loop; loop && !fn.loops[loop].contains(stay.first_block);
             loop = fn.loops[loop].parent)
            stay.last = block_end[fn.loops[loop].latch];
        for (; !leases.empty() && leases.top().first < stay.first; leases.pop()) vacant.push(leases.top().second);
        if (vacant.empty()) vacant.push(count++);
        slot_of[i] = vacant.top();
        vacant.pop();
        leases.emplace(stay.last, slot_of[i]);
    }
    for (Block& block : fn.blocks) {
        for_each_slot(
            fn, block, file, [&](Operand& slot, const Instr&) { slot.bits = slot_of[stay_of[slot.bits]]; },
            [&](Instr& phi) { phi.aux = slot_of[stay_of[phi.def().value().index]]; });
    }
    return count;
}

void place_spill_slots(Function& fn, Bank file, std::span<const Operand> places) {
    for (Block& block : fn.blocks) {
        for_each_slot(
            fn, block, file, [&](Operand& slot, const Instr&) { slot = places[slot.bits]; },
            [&](Instr& phi) { phi.aux = location_key(places[phi.aux]); });
    }
}

} // namespace swell
