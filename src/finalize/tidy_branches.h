#pragma once

#include "ir/function.h"

namespace swell {

// A physical block whose branches are not written yet.
struct Piece {
    struct Target {
        BlockId block;
        bool is_original = false; // still numbered as before finalize
    };

    std::vector<Instr*> instrs;
    Op branch = Op::s_branch; // to `taken`; if it is conditional and fails, to `otherwise`
    Target taken, otherwise;  // neither in the function's exit
};

// Makes the pieces the function's blocks, in the same order, with the fewest branches: it jumps past empty pieces,
// runs short ones with exec zero rather than skip them, and joins those that always follow each other.
void lay_out_pieces(Function& fn, std::vector<Piece>& pieces);

} // namespace swell
