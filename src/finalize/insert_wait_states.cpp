#include "finalize/dependency_hazards.h"
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "finalize/wait_state_rules.h"

#include <algorithm>

namespace swell {
namespace {

// LLVM goes no further, though the field does.
constexpr unsigned most_wait_states_per_nop = 8;

// After a page fault, a run of neighbouring memory instructions of one kind is replayed from its start. So none of
// them may have overwritten a source of any, and no store may follow a load.
class ReplayedClause {
public:
    // Returns whether the instruction must be kept out of the clause so far. It then begins a new one.
    bool must_break_before(const Function& fn, const Instr& instr) {
        const OpInfo& info = instr.info();
        Format kind = info.is_vector_memory() ? Format::global : info.format;
        if (kind != Format::global && kind != Format::smem) {
            if (info.is_machine() || instr.op == Op::symbol_address) current = Format::generic;
            return false;
        }
        if (kind != current) restart(kind);
        bool had_results = has_results;
        add(fn, instr);
        if (!had_results || (!info.has(trait::stores) && (read & written).empty())) return false;
        restart(kind);
        add(fn, instr);
        return true;
    }

private:
    void restart(Format kind) { *this = {}, current = kind; }
    void add(const Function& fn, const Instr& instr) {
        for_each_read(fn, instr, [&](Reg first, unsigned size) { read.insert(first, size); });
        for_each_write(fn, instr, [&](Reg first, unsigned size) { written.insert(first, size); });
        has_results |= instr.num_defs != 0;
    }

    Format current = Format::generic;
    bool has_results = false;
    RegSet read, written;
};

void break_replayed_clauses(Function& fn) {
    ReplayedClause clause;
    std::vector<Insertion> list;
    for (Block& block : fn.blocks) {
        list.clear();
        for (uint32_t i = 0; i < block.instrs.size(); ++i)
            if (clause.must_break_before(fn, *block.instrs[i])) list.push_back({i, Op::s_nop});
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
    if (fn.target.xnack == TargetSetting::any || fn.target.xnack == TargetSetting::on) break_replayed_clauses(fn);
}

} // namespace swell
