#include "ir/register_budget.h"

#include "ir/module.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell {
namespace {

constexpr unsigned vgpr_file_size = 256;
// Caller-saved in every convention, and above the arguments and the stack registers.
constexpr unsigned usual_scratch_sgpr = 44;

// The scratch ones, an image's descriptor and its sampler.
constexpr unsigned least_sgprs = 16;

unsigned capped(unsigned count, unsigned limit) {
    return limit == 0 ? count : std::min(count, limit);
}

// A shader has its arguments where the others have the scratch descriptor, so it keeps one before its scratch SGPRs.
// So has a kernel without an operating system.
bool has_own_descriptor(const Function& fn) {
    const bool is_bare_kernel = fn.convention == Convention::kernel && fn.module->os == OperatingSystem::none;
    return fn.target.has_buffer_scratch && (fn.convention > Convention::kernel || is_bare_kernel);
}

unsigned scratch_sgpr_count(const Function& fn) {
    return fn.helper_lanes == HelperLanes::unused ? 4 : 6;
}

RegSet scratch_sgprs_from(const Function& fn, Reg first) {
    unsigned before = has_own_descriptor(fn) ? 4 : 0;
    return RegSet::range(static_cast<Reg>(first - before), before + scratch_sgpr_count(fn));
}

} // namespace

RegisterBudget register_budget(const Function& fn) {
    const Target& target = fn.target;
    const Limits& limits = fn.limits;
    const Options& options = fn.module->options;

    unsigned least_waves =
        std::max<unsigned>(waves_for_workgroup(target, limits.max_workgroup_size), limits.min_waves_per_simd);
    least_waves = std::clamp<unsigned>(least_waves, 1, target.max_waves_per_simd);
    unsigned sgprs = std::min<unsigned>(max_sgprs_for_waves(target, least_waves), target.addressable_sgprs);
    sgprs = capped(capped(sgprs, limits.sgprs), options.max_sgprs);
    unsigned vectors = capped(capped(max_vgprs_for_waves(target, least_waves), limits.vgprs), options.max_vgprs);

    if (options.max_sgprs != 0 && options.max_sgprs < least_sgprs)
        fail_invalid("the register budget is too small: at least " + std::to_string(least_sgprs) + " SGPRs are needed");
    RegisterBudget budget;
    budget.sgprs = std::max(sgprs, least_sgprs + (target.has_buffer_scratch ? 4 : 0));
    budget.vgprs = std::min(vectors, vgpr_file_size);
    if (target.has_agprs && limits.agprs_allowed && vectors > vgpr_file_size) budget.agprs = vectors - vgpr_file_size;
    if (target.has_separate_agprs && limits.agprs_allowed) budget.agprs = budget.vgprs;
    // Copies of separate AGPRs pass through a VGPR that nothing else uses.
    if (budget.agprs != 0 && target.has_separate_agprs) --budget.vgprs;
    budget.max_waves =
        capped(waves_for_lds(target, fn.lds_bytes, limits.max_workgroup_size), limits.max_waves_per_simd);
    budget.max_waves = std::max(budget.max_waves, least_waves);
    return budget;
}

NamedRegisters named_registers(const Function& fn) {
    NamedRegisters named;
    for (const InlineAsm& assembly : fn.inline_asm) named.clobbers |= assembly.clobbers;
    for (const Block& block : fn.blocks) {
        for (const Instr* instr : block.instrs) {
            if (instr->info().is_machine()) continue;
            for (auto operands : {instr->defs(), instr->uses()})
                for (const Operand& operand : operands)
                    if (operand.is_fixed() && !operand.is_reg()) named.operands.insert(operand.reg, operand.size);
        }
    }
    return named;
}

ScratchSgprs scratch_sgprs(const Function& fn) {
    if (fn.first_scratch_sgpr == reg::none) fail_internal("the scratch SGPRs are not chosen yet");
    Reg first = fn.first_scratch_sgpr;
    RegSet all = scratch_sgprs_from(fn, first);
    if (fn.target.has_buffer_scratch) all.insert(scratch_descriptor(fn), 4);
    return {first, static_cast<Reg>(first + 2), static_cast<Reg>(first + 3), static_cast<Reg>(first + 4), all};
}

Reg scratch_descriptor(const Function& fn) {
    return has_own_descriptor(fn) ? static_cast<Reg>(fn.first_scratch_sgpr - 4) : reg::scratch_descriptor;
}

void choose_scratch_sgprs(Function& fn) {
    if (fn.first_scratch_sgpr != reg::none) return;
    NamedRegisters named = named_registers(fn);
    RegSet taken = named.operands | callee_saved_registers(fn.target, fn.convention);
    taken.insert(reg::return_address, 4);
    unsigned budget = register_budget(fn).sgprs;
    unsigned count = scratch_sgpr_count(fn);
    unsigned start = std::min(usual_scratch_sgpr, budget - count) & ~3U;
    // Tests of inline assembly keep values in clobbered registers, so those come last.
    for (const RegSet& avoided : {taken | named.clobbers, taken}) {
        for (unsigned first = start; first + count <= fn.target.addressable_sgprs; first += 4) {
            if (!(scratch_sgprs_from(fn, sgpr(first)) & avoided).empty()) continue;
            fn.first_scratch_sgpr = sgpr(first);
            return;
        }
    }
    fail_unsupported("operands that name nearly every SGPR");
}

} // namespace swell
