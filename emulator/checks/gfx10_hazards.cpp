// The errata of RDNA1, and the one that RDNA2 keeps. The manuals have none of them: they are known from the workarounds
// in LLVM and in Mesa's README-ISA.md. LLVM does not look beyond a function.
#include "base/error.h"
#include "checks/hazards.h"

#include <algorithm>

namespace emu {
namespace {

using I = const Instruction&;

bool is_memory(I inst) {
    return inst.is_vector_memory() || inst.unit == Unit::lds;
}

bool touches_exec(const Operand& operand) {
    return operand.overlaps(Operand::implicit_scalar(reg::exec, 2));
}

bool is_plain_nop(I inst) {
    return inst.dst.empty() && inst.src.empty();
}

// An image instruction whose address registers are listed one by one.
bool has_address_list(I inst) {
    return inst.has_descriptor() && inst.size_bytes > 8;
}

bool overwrites_scalar_source(I memory, I inst) {
    if (inst.unit != Unit::salu && inst.unit != Unit::smem && inst.role != Role::call) return false;
    return std::ranges::any_of(inst.dst, [&](const Operand& result) {
        return !result.implicit && (memory.reads(result) || (touches_exec(result) && !is_plain_nop(memory)));
    });
}

bool reads_exec_outside_valu(I inst) {
    if (inst.is_valu()) return false;
    return (is_memory(inst) && !is_plain_nop(inst)) || inst.has(reads_exec | writes_exec) ||
           std::ranges::any_of(inst.src, touches_exec);
}

constexpr u32 never = ~0U;

// A hazard lasts from an instruction that opens it to one that closes it, and strikes an instruction between them.
struct Erratum {
    IsaRange isas;
    const char* description;
    const char* remedy;
    bool (*opens)(I);
    bool (*strikes)(I first, I inst);
    bool (*closes)(I);
    u32 wait_states = never; // that also close it
    bool llvm_keeps_it = true;
};

constexpr Erratum errata[] = {
    {Isa::rdna1, "v_permlane follows v_cmpx", "a VALU instruction other than v_nop",
     [](I inst) { return inst.is_valu() && inst.has(writes_exec); }, [](I, I inst) { return inst.has(permutes_lanes); },
     [](I inst) { return inst.is_valu() && !is_plain_nop(inst); }},
    {Isa::rdna1, "a scalar instruction overwrites a source of a memory instruction", "s_waitcnt_depctr vm_vsrc(0)",
     is_memory, overwrites_scalar_source,
     [](I inst) { return inst.is_valu() || waits_for_everything(inst) || AluWait(inst).vm_vsrc(); }},
    {Isa::rdna1, "a scalar instruction overwrites a source of a store", "s_waitcnt_depctr vm_vsrc(0)",
     [](I inst) { return inst.is_vector_memory() && inst.has(stores) && inst.dst.empty(); }, overwrites_scalar_source,
     [](I inst) { return inst.is_valu() || inst.modifiers.wait_for(Counter::vs) == 0 || AluWait(inst).vm_vsrc(); },
     never, not_in_llvm_22},
    {Isa::rdna1, "an image instruction with a list of addresses follows v_writelane", "s_nop",
     [](I inst) { return inst.has(selects_lane) && inst.dst[0].is_vector(); },
     [](I, I inst) { return has_address_list(inst); }, [](I) { return true; }, never, not_in_llvm_22},
    {{Isa::rdna1, Isa::rdna2},
     "a long image instruction follows a scalar write to EXEC",
     "s_nop",
     [](I inst) { return inst.unit == Unit::salu && std::ranges::any_of(inst.dst, touches_exec); },
     [](I, I inst) { return has_address_list(inst) && inst.size_bytes >= 16; },
     [](I) { return true; },
     never,
     not_in_llvm_22},
    {Isa::rdna1, "the VALU overwrites a source of a scalar load", "a SALU instruction",
     [](I inst) { return inst.unit == Unit::smem; },
     [](I load, I inst) {
         return inst.is_valu() &&
                std::ranges::any_of(inst.dst, [&](const Operand& result) { return load.reads(result); });
     },
     [](I inst) { return inst.unit == Unit::salu || inst.modifiers.wait_for(Counter::lgkm) == 0; }},
    {Isa::rdna1, "the VALU writes EXEC after something else read it", "s_waitcnt_depctr sa_sdst(0)",
     reads_exec_outside_valu, [](I, I inst) { return inst.is_valu() && std::ranges::any_of(inst.dst, touches_exec); },
     [](I inst) {
         return AluWait(inst).sa_sdst() || (inst.is_valu() && !std::ranges::all_of(inst.dst, &Operand::is_vector));
     }},
    {Isa::rdna1, "a buffer instruction with bit 1 or 2 set in its offset follows a long image instruction", "s_nop",
     [](I inst) { return has_address_list(inst) && inst.size_bytes >= 16; },
     [](I, I inst) { return inst.has_descriptor() && (inst.modifiers.offset & 6) != 0; }, [](I) { return true; }},
    {{Isa::rdna1, Isa::rdna2},
     "s_denorm_mode follows a float atomic",
     "three wait states",
     [](I inst) { return inst.has(float_atomic); },
     [](I, I inst) { return inst.role == Role::set_denormal_mode; },
     [](I inst) { return inst.is_valu() || inst.role == Role::wait; },
     3},
};

class Gfx10Auditor {
public:
    Gfx10Auditor(const Chip& chip, Allowances allowed) : isa_(chip.isa), is_lenient_(allowed.llvm_hazards) {
        for (const Erratum& erratum : errata)
            if (erratum.isas.contains(isa_) && (erratum.llvm_keeps_it || !is_lenient_)) watches_.push_back({&erratum});
    }

    void issue(const Instruction& inst) {
        if (is_lenient_ && (inst.role == Role::call || inst.role == Role::jump)) return forget();
        for (Watch& watch : watches_) watch.issue(inst);
        if (isa_ != Isa::rdna1) return;
        track_memory_across_branches(inst);
        track_clause(inst);
    }

    bool operator==(const Gfx10Auditor&) const = default;

private:
    struct Watch {
        void issue(const Instruction& inst) {
            for (const Instruction* first : open)
                if (erratum->strikes(*first, inst)) report_hazard(erratum->description, *first, erratum->remedy);
            if (!open.empty() && erratum->wait_states != never) passed += inst.wait_states();
            if (!open.empty() && (erratum->closes(inst) || passed >= erratum->wait_states)) *this = {erratum};
            if (!erratum->opens(inst)) return;
            passed = 0;
            if (std::ranges::find(open, &inst) == open.end()) open.push_back(&inst);
        }
        bool operator==(const Watch&) const = default;

        const Erratum* erratum;
        std::vector<const Instruction*> open;
        u32 passed = 0; // wait states since the last of them
    };

    struct Access {
        bool operator==(const Access&) const = default;

        const Instruction* inst = nullptr;
        bool is_before_branch = false;
    };

    void forget() {
        for (Watch& watch : watches_) watch = {watch.erratum};
        lds_ = memory_ = {};
        clause_left_ = 0;
    }

    // LDS on one side of a branch and vector memory on the other may overtake each other.
    void track_memory_across_branches(const Instruction& inst) {
        if (inst.role == Role::branch || inst.role == Role::call || inst.role == Role::jump ||
            (!is_lenient_ && inst.mnemonic == "s_getpc_b64"))
            lds_.is_before_branch = memory_.is_before_branch = true;
        if (inst.modifiers.wait_for(Counter::vs) == 0) lds_ = memory_ = {};
        const bool uses_lds = inst.unit == Unit::lds || (!is_lenient_ && inst.has(loads_to_lds));
        const bool uses_memory = inst.is_vector_memory();
        for (const Access& earlier : {uses_lds ? memory_ : Access(), uses_memory ? lds_ : Access()})
            if (earlier.inst && earlier.is_before_branch)
                report_hazard("a branch separates LDS and vector memory", *earlier.inst, "s_waitcnt_vscnt null, 0");
        if (!uses_lds && !uses_memory) return;
        // LLVM lets a flat access stand for those before it, but Mesa does not.
        if (inst.unit != Unit::flat || is_lenient_) lds_ = memory_ = {};
        if (uses_lds) lds_ = {&inst};
        if (uses_memory && !(memory_.inst && memory_.is_before_branch)) memory_ = {&inst};
    }

    void track_clause(const Instruction& inst) {
        if (clause_left_ > 0 && has_address_list(inst))
            fault("hazard: an image instruction with a list of addresses is in a clause");
        clause_left_ =
            inst.role == Role::clause ? field(inst.immediate(), 0, 6) + 1 : clause_left_ - (clause_left_ > 0);
    }

    Isa isa_;
    bool is_lenient_;
    std::vector<Watch> watches_;
    Access lds_, memory_;
    u32 clause_left_ = 0;
};

} // namespace

std::unique_ptr<HazardAuditor> make_gfx10_auditor(const Chip& chip, Allowances allowed) {
    return as_auditor(Gfx10Auditor(chip, allowed));
}

} // namespace emu
