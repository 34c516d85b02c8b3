#pragma once

#include "opt/rewriter.h"

namespace swell {

// Strength reduction within a block. Unrolled loops and tiles compute (index + constant) * stride + base for one
// constant after another, and each of those is the one before plus a multiple of the stride.
class ProductChains {
public:
    explicit ProductChains(Rewriter& rw) : rw(rw) {}

    // A rule for 32-bit mul and add.
    Operand reduce(const Instr& instr);

private:
    // result = (index + constant) * stride + base
    struct Link {
        ValueId index, stride, base;
        uint32_t constant = 0;
        ValueId result;
        BlockId block;
    };

    Operand reduce_product(const Instr& product);
    Operand reduce_sum(const Instr& sum);
    Operand extend_chain(Link link);

    Rewriter& rw;
    Link chains[8];
    unsigned next_victim = 0;
};

} // namespace swell
