#pragma once

#include "finalize/physical.h"

#include <algorithm>

namespace swell {

// Whether it may not move, and nothing may move over it.
inline bool is_fixed_in_place(const Instr& instr) {
    return !instr.info().is_machine() || instr.info().has(trait::side_effects | trait::terminator | trait::writes_exec);
}

// The instructions that a later one would have to move up over.
class PassedInstrs {
public:
    explicit PassedInstrs(const Function& fn) : fn(fn) {}

    // Returns false if it writes exec, so that nothing may move over it.
    bool add(const Instr& instr);
    // Only plain ALU instructions may move.
    bool may_be_passed_by(const Instr& instr) const;

private:
    const Function& fn;
    RegSet read, written;
    bool reads_scc = false, writes_scc = false;
};

// Moves the first instruction after `position` that can go there, and that both tests want, to that position. `may_do`
// is the quick one, and is asked first. Returns whether there was one. It never crosses a wait, so the waits stay
// right.
template <typename MayDo, typename Accept>
bool pull_up(const Function& fn, std::vector<Instr*>& instrs, size_t position, MayDo may_do, Accept accept) {
    constexpr size_t window = 16;
    PassedInstrs passed(fn);
    size_t unnoted = position;
    for (size_t i = position; i < std::min(instrs.size(), position + window) && !is_fixed_in_place(*instrs[i]); ++i) {
        if (!may_do(*instrs[i])) continue;
        for (; unnoted < i; ++unnoted)
            if (!passed.add(*instrs[unnoted])) return false;
        if (passed.may_be_passed_by(*instrs[i]) && accept(*instrs[i])) {
            std::rotate(instrs.data() + position, instrs.data() + i, instrs.data() + i + 1);
            return true;
        }
    }
    return false;
}

} // namespace swell
