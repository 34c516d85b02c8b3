#include "finalize/look_ahead.h"
#include "finalize/passes.h"
#include "finalize/replayed_clause.h"
#include "finalize/wait_state_rules.h"

namespace swell {

void fill_wait_states(Function& fn) {
    if (!has_wait_state_rules(fn.target)) return;
    for (Block& block : fn.blocks) {
        RecentInstrs recent;
        ReplayedClause clause(fn);
        std::vector<Instr*>& instrs = block.instrs;
        for (size_t i = 0; i < instrs.size(); ++i) {
            RuleSubject subject = classify(fn, *instrs[i]);
            unsigned missing = recent.shortfall(subject);
            const Instr* delayed = instrs[i];
            auto is_ready = [&](const Instr& instr) {
                return &instr != delayed && recent.shortfall(classify(fn, instr)) == 0;
            };
            bool is_held_up = missing != 0 || clause.must_end_before(*delayed);
            if (is_held_up && pull_up(fn, instrs, i, is_ready))
                subject = classify(fn, *instrs[i]);
            else if (missing != 0)
                recent.pass(missing);
            recent.issue(subject);
            clause.add(*instrs[i], is_held_up);
        }
    }
}

} // namespace swell
