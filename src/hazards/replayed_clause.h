#pragma once

#include "ir/function.h"

namespace swell {

// With XNACK, a run of neighbouring memory instructions of one kind is replayed from its start after a page fault.
// So none of them may have overwritten a source of any, and no store may follow a load.
class ReplayedClause {
public:
    explicit ReplayedClause(const Function& fn) : fn(fn) {}

    bool must_end_before(const Instr& instr) const;
    void add(const Instr& instr, bool follows_gap);

private:
    const Function& fn;
    uint32_t kinds = 0; // scalar or vector memory, as in assembly_contents.h; none outside a clause
    RegSet read, written;
};

} // namespace swell
