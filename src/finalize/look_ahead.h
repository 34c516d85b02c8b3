#pragma once

#include "finalize/physical.h"

#include <algorithm>

namespace swell {

// The instructions that a later one would have to move up over.
class PassedInstrs {
public:
    explicit PassedInstrs(const Function& fn) : fn(fn) {}

    // Returns false if nothing may move over it.
    bool add(const Instr& instr);
    // Only plain ALU instructions may move.
    bool may_be_passed_by(const Instr& instr) const;

private:
    const Function& fn;
    RegSet read, written;
    bool reads_scc = false, writes_scc = false;
};

// Moves the first instruction after `position` that can go there, and that `accept` wants, to that position.
// Returns whether there was one. It never crosses a wait, so the waits stay right.
template <typename Accept>
bool pull_up(const Function& fn, std::vector<Instr*>& instrs, size_t position, Accept accept) {
    constexpr size_t window = 16;
    PassedInstrs passed(fn);
    for (size_t i = position; i < std::min(instrs.size(), position + window); ++i) {
        if (passed.may_be_passed_by(*instrs[i]) && accept(*instrs[i])) {
            std::rotate(instrs.data() + position, instrs.data() + i, instrs.data() + i + 1);
            return true;
        }
        if (!passed.add(*instrs[i])) break;
    }
    return false;
}

} // namespace swell
