#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "hazards/wait_state_rules.h"

#include <algorithm>

namespace swell {
namespace {

// LLVM goes no further, though the field does.
constexpr unsigned most_wait_states_per_nop = 8;

} // namespace

void insert_wait_states(Function& fn) {
    if (!has_wait_state_rules(fn.target)) return;
    const OpenEnd open_end(fn);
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

} // namespace swell
