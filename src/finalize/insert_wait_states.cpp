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
            bool must_end = clause.must_end_before(*block.instrs[i]) &&
                            (block.instrs[i]->info().format == Format::smem || !has_op(fn.target, Op::s_clause));
            if (must_end) list.push_back({i, Op::s_nop});
            clause.add(*block.instrs[i], must_end);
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
    // Only inline assembly has v_cmpx.
    if (has_hazard(fn.target, hazard::compare_to_permlane) && !fn.inline_asm.empty()) return true;
    for (auto op = static_cast<unsigned>(first_wave_matrix_op); op <= static_cast<unsigned>(last_wave_matrix_op); ++op)
        if (fn.may_have({static_cast<Op>(op)})) return true;
    return fn.may_have({Op::lds_param_load, Op::lds_direct_load});
}

} // namespace

void insert_wait_states(Function& fn) {
    const Target& target = fn.target;
    if (has_hazard(target, hazard::export_priority)) lower_priority_after_exports(fn);
    if (has_wait_state_rules(target)) insert_nops(fn);
    if (may_read_early(fn)) resolve_dependency_hazards(fn);
    if (has_hazard(target, hazard::late_reads)) resolve_late_reads(fn);
    if (has_hazard(target, hazard::sgpr_read)) resolve_stale_sgprs(fn);
    if (may_replay(target)) break_replayed_clauses(fn);
}

} // namespace swell
