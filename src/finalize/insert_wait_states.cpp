#include "finalize/assembly_contents.h"
#include "finalize/hazard_passes.h"
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "finalize/replayed_clause.h"
#include "finalize/wait_state_rules.h"
#include "target/hazards.h"
#include "target/op_groups.h"

#include <algorithm>

namespace swell {
namespace {

// LLVM goes no further, though the field does.
constexpr unsigned most_wait_states_per_nop = 8;

void break_replayed_clauses(Function& fn) {
    ReplayedClause clause(fn);
    std::vector<Insertion> list;
    for (Block& block : fn.blocks) {
        list.clear();
        for (uint32_t i = 0; i < block.instrs.size(); ++i) {
            // Where there is s_clause, vector accesses are replayed together only if that asks for it.
            const Instr& instr = *block.instrs[i];
            bool must_end = clause.must_end_before(instr) &&
                            (instr.info().format == Format::smem || assembly_has(fn, instr, content::scalar_memory) ||
                             !has_op(fn.target, Op::s_clause));
            if (must_end) list.push_back({i, Op::s_nop});
            clause.add(instr, must_end);
        }
        insert_all(fn, block, list);
    }
}

void insert_nops(Function& fn) {
    IdVector<BlockId, std::vector<Insertion>> insertions(fn.blocks.size());
    Classifier classifier(fn);
    RecentInstrs recent;
    solve_forward(fn, recent, [&](BlockId id, const RecentInstrs& on_entry) -> auto& {
        const std::vector<Instr*>& instrs = fn.blocks[id].instrs;
        insertions[id].clear();
        recent = on_entry;
        for (uint32_t i = 0; i < instrs.size(); ++i) {
            // A wave that takes the first of two branches never issues the second.
            if (i != 0 && instrs[i]->op == Op::s_branch && instrs[i - 1]->info().has(trait::terminator)) break;
            RuleSubject subject = classifier.classify(*instrs[i]);
            for (unsigned missing = recent.shortfall(subject); missing != 0;) {
                unsigned count = std::min(missing, most_wait_states_per_nop);
                insertions[id].push_back({i, Op::s_nop, static_cast<int32_t>(count - 1)});
                recent.pass(count);
                missing -= count;
            }
            recent.issue(subject);
        }
        return recent;
    });
    for (BlockId id : fn.blocks.ids()) insert_all(fn, fn.blocks[id], insertions[id]);
}

bool may_read_early(const Function& fn) {
    if (has_hazard(fn.target, hazard::transcendental_use | hazard::partial_forwarding | hazard::mask_write))
        return true;
    // Only inline assembly has v_cmpx, but it may be another function's.
    if (has_hazard(fn.target, hazard::compare_to_permlane) &&
        (!fn.inline_asm.empty() || fn.may_have({Op::v_permlane16_b32, Op::v_permlanex16_b32, Op::v_permlane16_var_b32,
                                                Op::v_permlanex16_var_b32, Op::v_permlane64_b32})))
        return true;
    for (auto op = static_cast<unsigned>(first_wave_matrix_op); op <= static_cast<unsigned>(last_wave_matrix_op); ++op)
        if (fn.may_have({static_cast<Op>(op)})) return true;
    return fn.may_have({Op::lds_param_load, Op::lds_direct_load});
}

// A shader with results runs on into its next part. Returns the block from which it does, if any.
Block* block_before_next_part(Function& fn) {
    if (fn.convention == Convention::kernel || !is_entry_point(fn.convention)) return nullptr;
    Block& last = fn.blocks.back();
    return last.instrs.empty() || !last.instrs.back()->info().has(trait::terminator) ? &last : nullptr;
}

} // namespace

void insert_wait_states(Function& fn) {
    const Target& target = fn.target;
    if (has_hazard(target, hazard::export_priority)) lower_priority_after_exports(fn);
    // The next part knows as little of this one as a caller would, so a return stands in for it meanwhile.
    Block* open_end = block_before_next_part(fn);
    Instr* stand_in = open_end ? open_end->instrs.emplace_back(create_bare(fn, Op::s_setpc_b64, 0)) : nullptr;
    if (has_wait_state_rules(target)) insert_nops(fn);
    if (may_read_early(fn)) resolve_dependency_hazards(fn);
    if (has_hazard(target, hazard::late_reads)) resolve_late_reads(fn);
    if (has_hazard(target, hazard::sgpr_read)) resolve_stale_sgprs(fn);
    if (has_hazard(target, hazard::neighbours)) separate_neighbours(fn);
    if (may_replay(target)) break_replayed_clauses(fn);
    if (open_end) std::erase(open_end->instrs, stand_in);
}

} // namespace swell
