#pragma once

#include "ir/function.h"

namespace swell {

// Visits the loops that contain `from` but not `to`, innermost first.
template <typename Visit>
void for_each_loop_left(const Function& fn, BlockId from, BlockId to, Visit visit) {
    for (LoopId loop = fn.blocks[from].loop; loop && !fn.loops[loop].contains(to); loop = fn.loops[loop].parent)
        visit(loop);
}

// Keeps Value::divergent. Construction spreads divergence along data flow; the planner then reports what control
// flow adds.
class Divergence {
public:
    // `among` is the wave or the workgroup: the work-items in which a uniform value must be equal.
    Divergence(Function& fn, Scope among);

    bool branches_apart(BlockId block) const;
    void lanes_meet_at(BlockId block);
    void lanes_leave_apart(LoopId loop);
    void give_up_on_branches() { all_branches_diverge = true; }

private:
    void index_uniform_uses();
    void taint(const Instr& instr);
    void spread();

    struct UseLink {
        const Instr* user;
        uint32_t next;
    };

    Function& fn;
    Scope among;
    // Only uses of values that one forward sweep left uniform are listed, and only once one of them changes.
    IdVector<ValueId, uint32_t> first_use;
    std::vector<UseLink> links = {{}};
    IdVector<LoopId, std::vector<const Instr*>> users_outside;
    IdVector<BlockId, bool> tests_after_loop; // its branch tests a value that leaves a divergent loop
    std::vector<ValueId> pending;
    bool all_branches_diverge = false;
};

} // namespace swell
