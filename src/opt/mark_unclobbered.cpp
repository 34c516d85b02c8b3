#include "ir/alias.h"
#include "opt/passes.h"
#include "wave/passes.h"

#include <algorithm>

namespace swell {
namespace {

// A set of objects in global memory. Objects may share a bit, which only makes the answers more cautious.
using Writes = uint64_t;
constexpr Writes after_polling = Writes{1} << 63;
constexpr Writes everything = ~after_polling;

Writes objects_of(const MemoryAccess& memory) {
    return memory.object == 0 ? everything : Writes{1} << (memory.object % 63);
}

bool acquires(Ordering ordering) {
    return ordering != Ordering::none && ordering != Ordering::relaxed && ordering != Ordering::release;
}

// What may have changed once the instruction has run, by its own hand or by that of a wave that it waited for.
// The fence of a barrier adds nothing if the other waves came by the same stores: see heed_other_waves.
Writes step(Writes before, const Instr& instr) {
    const MemoryAccess& memory = instr.memory;
    if (instr.op == Op::call || instr.op == Op::inline_asm) return before | everything;
    if (instr.op == Op::fence) {
        bool waits_for_others = memory.scope > Scope::workgroup || (before & after_polling) != 0;
        return acquires(memory.ordering) && waits_for_others ? before | everything : before;
    }
    if (!accesses_memory(instr)) return before;
    if (acquires(memory.ordering)) return before | everything;
    if (!memory.is_simple() && instr.num_defs != 0) before |= after_polling;
    bool is_global = memory.space != AddressSpace::lds && memory.space != AddressSpace::scratch;
    return is_global && instr.info().has(trait::stores) ? before | objects_of(memory) : before;
}

// For each loop, what an iteration may write, inner loops included.
IdVector<LoopId, Writes> find_loop_writes(const Function& fn, Writes& anywhere) {
    IdVector<LoopId, Writes> writes(fn.loops.size());
    for (const Block& block : fn.blocks) {
        Writes own = anywhere & after_polling;
        for (const Instr* instr : block.instrs) own = step(own, *instr);
        if (block.loop) writes[block.loop] |= own;
        anywhere |= own;
    }
    for (size_t index = fn.loops.size(); index-- > 0;)
        if (LoopId parent = fn.loops[LoopId(index)].parent) writes[parent] |= writes[LoopId(index)];
    return writes;
}

bool is_barrier(const Instr* instr) {
    return instr->op == Op::s_barrier || instr->op == Op::s_barrier_wait;
}

bool has_barrier(const Block& block) {
    return std::ranges::any_of(block.instrs, is_barrier);
}

// Entry N: what a wave may write before it has passed N + 1 barriers. The last holds for any larger N too.
std::vector<Writes> find_writes_before_barriers(const Function& fn) {
    std::vector<Writes> writes(1);
    IdVector<BlockId, uint32_t> fewest_at_end(fn.blocks.size(), UINT32_MAX);
    for (BlockId id : fn.blocks.ids()) {
        uint32_t fewest = id == BlockId(0) ? 0 : UINT32_MAX;
        for (BlockId pred : fn.blocks[id].thread.preds) fewest = std::min(fewest, fewest_at_end[pred]);
        for (const Instr* instr : fn.blocks[id].instrs) {
            if (is_barrier(instr) && ++fewest == writes.size()) writes.emplace_back();
            writes[fewest] |= step(0, *instr);
        }
        fewest_at_end[id] = fewest;
    }
    for (size_t count = 1; count < writes.size(); ++count) writes[count] |= writes[count - 1];
    return writes;
}

// The loads marked unclobbered that may follow a wave's Nth barrier, though a store may come before another's.
std::vector<Instr*> find_loads_in_doubt(const Function& fn) {
    const std::vector<Writes> writes = find_writes_before_barriers(fn);
    IdVector<BlockId, uint32_t> barriers_before(fn.blocks.size() + 1), most_at_end(fn.blocks.size());
    for (BlockId id : fn.blocks.ids()) barriers_before[id + 1] = barriers_before[id] + has_barrier(fn.blocks[id]);
    std::vector<Instr*> loads;
    for (BlockId id : fn.blocks.ids()) {
        const Block& block = fn.blocks[id];
        const Loop* loop = block.loop ? &fn.loops[block.loop] : nullptr;
        const bool repeats_barrier = loop && barriers_before[loop->latch + 1] != barriers_before[loop->header];
        auto most = static_cast<uint32_t>(repeats_barrier ? writes.size() : 0);
        for (BlockId pred : block.thread.preds) most = std::max(most, most_at_end[pred]);
        for (Instr* instr : block.instrs) {
            most += is_barrier(instr);
            const MemoryAccess& memory = instr->memory;
            if (most == 0 || !memory.has(access::unclobbered) || memory.has(access::invariant)) continue;
            if ((writes[std::min<size_t>(most, writes.size()) - 1] & objects_of(memory)) != 0) loads.push_back(instr);
        }
        most_at_end[id] = most;
    }
    return loads;
}

// A barrier is met by any barrier of another wave, or by its end. Where waves can part, a load may therefore see stores
// that no path to it passes.
void heed_other_waves(Function& fn) {
    if (!fn.may_have({Op::s_barrier, Op::s_barrier_wait}) || fn.blocks.size() == 1) return;
    const std::vector<Instr*> loads = find_loads_in_doubt(fn);
    if (loads.empty()) return;
    const IdVector<BlockId, bool> waves_part = find_blocks_where_waves_part(fn);
    bool keep_together = true;
    for (BlockId id : fn.blocks.ids()) keep_together &= !waves_part[id] || !has_barrier(fn.blocks[id]);
    if (keep_together) return;
    for (Instr* load : loads) load->memory.flags &= ~access::unclobbered;
}

} // namespace

void mark_unclobbered(Function& fn) {
    if (fn.convention != Convention::kernel) return;
    Writes anywhere = 0;
    IdVector<LoopId, Writes> loop_writes = find_loop_writes(fn, anywhere);
    // A fence may follow the polling of an earlier iteration.
    if ((anywhere & after_polling) != 0) loop_writes = find_loop_writes(fn, anywhere);
    IdVector<BlockId, Writes> at_end(fn.blocks.size());
    for (BlockId id : fn.blocks.ids()) {
        const Block& block = fn.blocks[id];
        Writes writes = block.loop ? loop_writes[block.loop] : 0;
        for (BlockId pred : block.thread.preds) writes |= at_end[pred];
        for (Instr* instr : block.instrs) {
            MemoryAccess& memory = instr->memory;
            if (instr->op == Op::load && memory.space == AddressSpace::global && memory.is_simple()) {
                if ((writes & objects_of(memory)) == 0) memory.flags |= access::unclobbered;
                if (((anywhere | writes) & objects_of(memory)) == 0) memory.flags |= access::invariant;
            }
            writes = step(writes, *instr);
        }
        at_end[id] = writes;
    }
    heed_other_waves(fn);
}

} // namespace swell
