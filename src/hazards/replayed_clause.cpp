#include "hazards/replayed_clause.h"

#include "finalize/assembly_contents.h"
#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "target/hazards.h"

#include <utility>

namespace swell {
namespace {

uint32_t memory_kinds(const Function& fn, const Instr& instr) {
    if (instr.op == Op::inline_asm) return contents_of(fn, instr) & (content::scalar_memory | content::vector_memory);
    if (instr.info().is_vector_memory()) return content::vector_memory;
    return instr.info().format == Format::smem ? uint32_t{content::scalar_memory} : 0;
}

} // namespace

bool ReplayedClause::must_end_before(const Instr& instr) const {
    if (kinds == 0 || (memory_kinds(fn, instr) & kinds) == 0) return false;
    if (!written.empty() && (instr.info().has(trait::stores) || assembly_has(fn, instr, content::store))) return true;
    ReplayedClause longer = *this;
    longer.add(instr, false);
    return !(longer.read & longer.written).empty();
}

void ReplayedClause::add(const Instr& instr, bool follows_gap) {
    if (!may_replay(fn.target)) return;
    const uint32_t own = memory_kinds(fn, instr);
    if (own == 0 && !instr.info().is_machine() && instr.op != Op::symbol_address) return;
    const uint32_t previous = std::exchange(kinds, own);
    if (own == 0) return;
    if (follows_gap || (own & previous) == 0) read = written = {};
    for_each_read(fn, instr, [&](Reg first, unsigned size) { read.insert(first, size); });
    for_each_write(fn, instr, [&](Reg first, unsigned size) { written.insert(first, size); });
}

void break_replayed_clauses(Function& fn) {
    if (!may_replay(fn.target)) return;
    const OpenEnd open_end(fn);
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

} // namespace swell
