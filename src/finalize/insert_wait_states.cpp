#include "finalize/dependency_hazards.h"
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "finalize/wait_state_rules.h"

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
            bool must_end = clause.must_end_before(*block.instrs[i]);
            if (must_end) list.push_back({i, Op::s_nop});
            clause.add(*block.instrs[i], must_end);
        }
        insert_all(fn, block, list);
    }
}

void insert_nops(Function& fn) {
    IdVector<BlockId, std::vector<Insertion>> insertions(fn.blocks.size());
    RecentInstrs recent;
    solve_forward(fn, recent, [&](BlockId id, const RecentInstrs& on_entry) -> auto& {
        const std::vector<Instr*>& instrs = fn.blocks[id].instrs;
        insertions[id].clear();
        recent = on_entry;
        for (uint32_t i = 0; i < instrs.size(); ++i) {
            RuleSubject subject = classify(fn, *instrs[i]);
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

} // namespace

void insert_wait_states(Function& fn) {
    if (has_op(fn.target, Op::s_waitcnt_depctr)) return resolve_dependency_hazards(fn);
    insert_nops(fn);
    break_replayed_clauses(fn);
}

} // namespace swell
