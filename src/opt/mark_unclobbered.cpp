#include "ir/alias.h"
#include "opt/passes.h"

namespace swell {
namespace {

// A set of objects in global memory. Objects may share a bit, which only makes the answers more cautious.
using Writes = uint64_t;
constexpr Writes after_atomic = Writes{1} << 63;
constexpr Writes everything = ~after_atomic;

Writes objects_of(const MemoryAccess& memory) {
    return memory.object == 0 ? everything : Writes{1} << (memory.object % 63);
}

bool acquires(Ordering ordering) {
    return ordering != Ordering::none && ordering != Ordering::relaxed && ordering != Ordering::release;
}

// What may have changed once the instruction has run, by its own hand or by that of a wave that it waited for.
// The fence of a barrier adds nothing: the other waves of the workgroup came by the same stores.
Writes step(Writes before, const Instr& instr) {
    const MemoryAccess& memory = instr.memory;
    if (instr.op == Op::call || instr.op == Op::inline_asm) return before | everything;
    if (instr.op == Op::fence) {
        bool waits_for_others = memory.scope > Scope::workgroup || (before & after_atomic) != 0;
        return acquires(memory.ordering) && waits_for_others ? before | everything : before;
    }
    if (!accesses_memory(instr)) return before;
    if (acquires(memory.ordering)) return before | everything;
    if (memory.ordering != Ordering::none && instr.num_defs != 0) before |= after_atomic;
    bool is_global = memory.space != AddressSpace::lds && memory.space != AddressSpace::scratch;
    return is_global && instr.info().has(trait::stores) ? before | objects_of(memory) : before;
}

// For each loop, what an iteration may write, inner loops included.
IdVector<LoopId, Writes> find_loop_writes(const Function& fn, Writes& anywhere) {
    IdVector<LoopId, Writes> writes(fn.loops.size());
    for (const Block& block : fn.blocks) {
        Writes own = anywhere & after_atomic;
        for (const Instr* instr : block.instrs) own = step(own, *instr);
        if (block.loop) writes[block.loop] |= own;
        anywhere |= own;
    }
    for (size_t index = fn.loops.size(); index-- > 0;)
        if (LoopId parent = fn.loops[LoopId(index)].parent) writes[parent] |= writes[LoopId(index)];
    return writes;
}

} // namespace

void mark_unclobbered(Function& fn) {
    if (fn.convention != Convention::kernel) return;
    Writes anywhere = 0;
    IdVector<LoopId, Writes> loop_writes = find_loop_writes(fn, anywhere);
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
}

} // namespace swell
