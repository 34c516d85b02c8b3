#pragma once

#include "finalize/physical.h"

#include <algorithm>

namespace swell {

// A shader with results runs on into its next part, which knows as little of this one as a caller would. So a return
// stands in for that part while this object lives.
class OpenEnd {
public:
    explicit OpenEnd(Function& fn) : last(fn.blocks.back().instrs) {
        if (fn.convention == Convention::kernel || !is_entry_point(fn.convention)) return;
        if (last.empty() || !last.back()->info().has(trait::terminator))
            stand_in = last.emplace_back(create_bare(fn, Op::s_setpc_b64, 0));
    }
    OpenEnd(const OpenEnd&) = delete;
    OpenEnd& operator=(const OpenEnd&) = delete;
    ~OpenEnd() {
        if (stand_in != nullptr) std::erase(last, stand_in);
    }

private:
    std::vector<Instr*>& last;
    Instr* stand_in = nullptr;
};

} // namespace swell
