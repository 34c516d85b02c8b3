#include "finalize/replayed_clause.h"

#include "finalize/physical.h"
#include "target/hazards.h"

#include <utility>

namespace swell {
namespace {

Format clause_format(const OpInfo& info) {
    return info.is_vector_memory() ? Format::global : info.format == Format::smem ? Format::smem : Format::generic;
}

} // namespace

bool ReplayedClause::must_end_before(const Instr& instr) const {
    if (format == Format::generic || clause_format(instr.info()) != format || written.empty()) return false;
    ReplayedClause longer = *this;
    longer.add(instr, false);
    return instr.info().has(trait::stores) || !(longer.read & longer.written).empty();
}

void ReplayedClause::add(const Instr& instr, bool follows_gap) {
    if (!may_replay(fn.target)) return;
    if (!instr.info().is_machine() && instr.op != Op::symbol_address) return;
    Format previous = std::exchange(format, clause_format(instr.info()));
    if (format == Format::generic) return;
    if (follows_gap || format != previous) read = written = {};
    for_each_read(fn, instr, [&](Reg first, unsigned size) { read.insert(first, size); });
    for_each_write(fn, instr, [&](Reg first, unsigned size) { written.insert(first, size); });
}

} // namespace swell
