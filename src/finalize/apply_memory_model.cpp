// LLVM's memory model for AMDGPU, as its user guide gives it.
#include "finalize/cache_policies.h"
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "ir/module.h"
#include "target/waits.h"

#include <algorithm>

namespace swell {
namespace {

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
    explicit MemoryModel(Function& fn) : fn(fn), target(fn.target), policy(cache_policy(target)) {}

    void run() {
        for (Block& block : fn.blocks) {
            if (!target.has_precise_memory && std::ranges::none_of(block.instrs, needs_care)) continue;
            out.clear();
            for (Instr* instr : block.instrs) {
                needs_care(instr) ? apply(*instr) : out.push_back(instr);
                if (target.has_precise_memory && instr->info().has(trait::loads | trait::stores)) wait_for_everything();
            }
            block.instrs.swap(out);
        }
    }

private:
    static bool needs_care(const Instr* instr) {
        return instr->op == Op::fence || !instr->memory.is_simple() || instr->memory.has(access::nontemporal) ||
               instr->has(flag::scope_high);
    }

    void emit(Op op, int32_t immediate = 0, Payload payload = {}, uint32_t flags = 0) {
        Instr* instr = out.emplace_back(create_bare(fn, op, immediate));
        instr->payload = payload;
        instr->flags = flags;
    }

    // Waves that share a first-level cache see each other's accesses in order.
    bool spans_caches(Scope scope) const {
        return scope > Scope::workgroup ||
               (scope == Scope::workgroup && target.has_workgroup_processors && !target.cu_mode);
    }

    void wait(Wait counts, bool covers_lds_writes = false) {
        for (WaitInstr instr : WaitInstrs(target, counts))
            emit(instr.op, instr.immediate, payload::SoftWait{true, covers_lds_writes});
    }

    Wait counts_for(bool loads, bool stores, bool lds) const {
        Wait counts;
        if (loads) counts.counts[vector_counter] = counts.counts[counter_on(target, sample_counter)] = 0;
        if (stores) counts.limit(counter_on(target, store_counter), 0);
        if (lds) counts.limit(lgkm_counter, 0);
        return counts;
    }

    void wait_for_everything() {
        Wait counts = counts_for(true, true, true);
        counts.limit(counter_on(target, scalar_counter), 0);
        wait(counts);
    }

    void wait_for_earlier_accesses(Scope scope, Spaces spaces) {
        // Even within one compute unit, a later release by another wave relies on RDNA's accesses having finished.
        bool global = spaces.global && (spans_caches(scope) || target.has_workgroup_processors);
        wait(counts_for(global, global, spaces.lds), spaces.lds);
    }

    static unsigned level_of(Scope scope) {
        return static_cast<unsigned>(scope) - static_cast<unsigned>(Scope::workgroup);
    }

    void emit_step(CacheStep step) {
        // Only HSA marks as volatile the memory that others may change.
        if (step.op == Op::buffer_wbinvl1_vol && fn.module->os != OperatingSystem::hsa) step.op = Op::buffer_wbinvl1;
        if (step.op != Op::count) emit(step.op, 0, {}, step.flags);
    }

    void write_back(Scope scope, Spaces spaces) {
        if (spaces.global) emit_step(policy.write_back[level_of(scope)]);
    }

    void invalidate(Scope scope, Spaces spaces) {
        if (!spaces.global || !spans_caches(scope)) return;
        for (CacheStep step : policy.invalidate[level_of(scope)]) emit_step(step);
    }

    uint32_t bits_for(const uint32_t (&by_scope)[3], Scope scope) const {
        return scope == Scope::workgroup && target.cu_mode ? 0 : by_scope[level_of(scope)];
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
        wait(counts_for(global && instr.num_defs != 0, global && instr.num_defs == 0, own.lds));
        invalidate(scope, ordered);
    }

    static bool is_system_store(const Instr& instr) {
        return instr.has(flag::scope_low) && instr.has(flag::scope_high) && instr.info().has(trait::stores) &&
               !instr.info().has(trait::loads);
    }

    // Volatile accesses reach memory one at a time.
    void apply_hints(Instr& instr) {
        if (!instr.info().is_vector_memory() || instr.info().is_atomic()) return out.push_back(&instr);
        bool loads = instr.info().has(trait::loads), stores = instr.info().has(trait::stores);
        bool is_volatile = instr.memory.has(access::is_volatile);
        if (is_volatile)
            instr.flags |= loads ? policy.volatile_load : policy.volatile_store;
        else if (instr.memory.has(access::nontemporal))
            instr.flags |= loads ? policy.nontemporal_load : policy.nontemporal_store;
        // Such a store could overtake earlier accesses.
        if (is_system_store(instr)) {
            Wait counts = counts_for(true, true, false);
            counts.limit(counter_on(target, scalar_counter), 0);
            wait(counts);
        }
        out.push_back(&instr);
        if (is_volatile) wait(counts_for(loads, stores, false));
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
