// LLVM's memory model for AMDGPU, as its user guide gives it for each family.
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "target/waits.h"

#include <algorithm>

namespace swell {
namespace {

// gfx942's names for the cache bits.
constexpr uint32_t sc0 = flag::glc, sc1 = flag::dlc, nt = flag::slc;

// Arrays are indexed by how far the scope is above the wave: workgroup, agent, system.
struct CachePolicy {
    uint32_t atomic_load[3], atomic_store[3], read_modify_write[3];
    uint32_t volatile_load, volatile_store, nontemporal_load, nontemporal_store;
};
constexpr CachePolicy cache_policies[static_cast<unsigned>(Family::count)] = {
    {{sc0, sc1, sc0 | sc1}, {sc0, sc1, sc0 | sc1}, {0, 0, sc1}, sc0 | sc1, sc0 | sc1, nt, nt},
    {},
    {{flag::glc, flag::glc, flag::glc},
     {},
     {},
     flag::glc | flag::dlc,
     flag::dlc,
     flag::slc | flag::dlc,
     flag::glc | flag::slc | flag::dlc},
};

bool acquires(Ordering ordering) {
    return ordering == Ordering::acquire || ordering >= Ordering::acquire_release;
}

bool releases(Ordering ordering) {
    return ordering >= Ordering::release;
}

struct Spaces {
    bool global = false, lds = false;
};

Spaces spaces_of(AddressSpace space) {
    return {space != AddressSpace::lds && space != AddressSpace::scratch,
            space == AddressSpace::lds || space == AddressSpace::flat};
}

class MemoryModel {
public:
    explicit MemoryModel(Function& fn)
        : fn(fn), target(fn.target), policy(cache_policies[static_cast<unsigned>(target.family)]) {}

    void run() {
        for (Block& block : fn.blocks) {
            if (std::ranges::none_of(block.instrs, needs_care)) continue;
            out.clear();
            for (Instr* instr : block.instrs) needs_care(instr) ? apply(*instr) : out.push_back(instr);
            block.instrs.swap(out);
        }
    }

private:
    static bool needs_care(const Instr* instr) {
        return instr->op == Op::fence || !instr->memory.is_simple() || instr->memory.has(access::nontemporal);
    }

    void emit(Op op, int32_t immediate = 0, uint32_t aux = 0, uint32_t flags = 0) {
        Instr* instr = out.emplace_back(create_bare(fn, op, immediate));
        instr->aux = aux;
        instr->flags = flags;
    }

    // Waves that share a first-level cache see each other's accesses in order.
    bool spans_caches(Scope scope) const {
        return scope > Scope::workgroup ||
               (scope == Scope::workgroup && target.has_workgroup_processors && !target.cu_mode);
    }

    void wait(bool for_loads, bool for_stores, bool for_lds, uint32_t kind = 0) {
        Wait counts;
        if (for_loads || (for_stores && !target.has_store_counter)) counts.limit(vector_counter, 0);
        if (for_lds) counts.limit(lgkm_counter, 0);
        if (counts != Wait()) emit(Op::s_waitcnt, encode_wait(target, counts), wait_kind::as_needed | kind);
        if (for_stores && target.has_store_counter) emit(Op::s_waitcnt_vscnt, 0, wait_kind::as_needed);
    }

    void wait_for_earlier_accesses(Scope scope, Spaces spaces) {
        // Even within one compute unit, a later release by another wave relies on gfx11's accesses having finished.
        bool global = spaces.global && (spans_caches(scope) || target.has_workgroup_processors);
        wait(global, global, spaces.lds, spaces.lds ? uint32_t{wait_kind::lds_writes} : 0);
    }

    void write_back(Scope scope, Spaces spaces) {
        if (spaces.global && scope > Scope::workgroup && has_op(target, Op::buffer_wbl2))
            emit(Op::buffer_wbl2, 0, 0, bits_for(policy.atomic_store, scope));
    }

    void invalidate(Scope scope, Spaces spaces) {
        if (!spaces.global || !spans_caches(scope)) return;
        if (has_op(target, Op::buffer_inv)) return emit(Op::buffer_inv, 0, 0, bits_for(policy.atomic_load, scope));
        if (scope > Scope::workgroup) emit(Op::buffer_gl1_inv);
        emit(Op::buffer_gl0_inv);
    }

    uint32_t bits_for(const uint32_t (&by_scope)[3], Scope scope) const {
        if (scope == Scope::workgroup && target.cu_mode) return 0;
        return by_scope[static_cast<unsigned>(scope) - static_cast<unsigned>(Scope::workgroup)];
    }

    void apply_fence(const MemoryAccess& memory) {
        if (memory.scope < Scope::workgroup) return;
        Spaces spaces = {!memory.has(access::only_lds), !memory.has(access::only_global)};
        if (releases(memory.ordering)) write_back(memory.scope, spaces);
        wait_for_earlier_accesses(memory.scope, spaces);
        if (acquires(memory.ordering)) invalidate(memory.scope, spaces);
    }

    void apply_atomic(Instr& instr) {
        const MemoryAccess& memory = instr.memory;
        bool loads = instr.info().has(trait::loads), stores = instr.info().has(trait::stores);
        Spaces own = spaces_of(memory.space);
        Scope scope = std::min(memory.scope, own.global ? Scope::system : own.lds ? Scope::workgroup : Scope::thread);
        if (scope < Scope::workgroup) return out.push_back(&instr);
        Spaces ordered = memory.has(access::one_address_space) ? own : Spaces{true, true};
        if (own.global)
            instr.flags |= bits_for(!stores  ? policy.atomic_load
                                    : !loads ? policy.atomic_store
                                             : policy.read_modify_write,
                                    scope);

        if (stores && releases(memory.ordering)) write_back(scope, ordered);
        if (releases(memory.ordering)) wait_for_earlier_accesses(scope, ordered);
        out.push_back(&instr);
        if (!loads || !acquires(memory.ordering)) return;
        bool global = own.global && spans_caches(scope);
        wait(global && instr.num_defs != 0, global && instr.num_defs == 0, own.lds);
        invalidate(scope, ordered);
    }

    // Volatile accesses reach memory one at a time.
    void apply_hints(Instr& instr) {
        out.push_back(&instr);
        bool loads = instr.info().has(trait::loads), stores = instr.info().has(trait::stores);
        if (!instr.info().is_vector_memory() || instr.info().is_atomic()) return;
        if (instr.memory.has(access::is_volatile)) {
            instr.flags |= loads ? policy.volatile_load : policy.volatile_store;
            wait(loads, stores, false);
        } else {
            instr.flags |= loads ? policy.nontemporal_load : policy.nontemporal_store;
        }
    }

    void apply(Instr& instr) {
        if (instr.op == Op::fence)
            apply_fence(instr.memory);
        else if (instr.memory.ordering != Ordering::none)
            apply_atomic(instr);
        else
            apply_hints(instr);
    }

    Function& fn;
    const Target& target;
    const CachePolicy& policy;
    std::vector<Instr*> out;
};

} // namespace

void apply_memory_model(Function& fn) {
    MemoryModel(fn).run();
}

} // namespace swell
