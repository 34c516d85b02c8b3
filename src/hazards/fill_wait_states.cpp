#include "finalize/look_ahead.h"
#include "hazards/passes.h"
#include "hazards/replayed_clause.h"
#include "hazards/wait_state_rules.h"

namespace swell {

void fill_wait_states(Function& fn) {
    if (!has_wait_state_rules(fn.target)) return;
    Classifier classifier(fn);
    RecentInstrs recent;
    for (Block& block : fn.blocks) {
        recent.forget();
        ReplayedClause clause(fn);
        std::vector<Instr*>& instrs = block.instrs;
        for (size_t i = 0; i < instrs.size(); ++i) {
            RuleSubject subject = classifier.classify(*instrs[i]);
            unsigned missing = recent.shortfall(subject);
            const Instr* delayed = instrs[i];
            auto is_other = [&](const Instr& instr) { return &instr != delayed; };
            auto is_ready = [&](const Instr& instr) { return recent.shortfall(classifier.classify(instr)) == 0; };
            bool is_held_up = missing != 0 || clause.must_end_before(*delayed);
            if (is_held_up && pull_up(fn, instrs, i, is_other, is_ready))
                subject = classifier.classify(*instrs[i]);
            else if (missing != 0)
                recent.pass(missing);
            recent.issue(subject);
            clause.add(*instrs[i], is_held_up);
        }
    }
}

} // namespace swell
