#include "opt/product_chains.h"

#include <algorithm>

namespace swell {

Operand ProductChains::reduce(const Instr& instr) {
    if (instr.type != Type::i32 || !instr.use(0).is_value() || !instr.use(1).is_value()) return {};
    return instr.op == Op::mul ? reduce_product(instr) : reduce_sum(instr);
}

Operand ProductChains::reduce_product(const Instr& product) {
    for (unsigned side = 0; side < 2; ++side) {
        const Instr* sum = rw.def(product.use(side));
        bool adds = sum != nullptr && sum->type == Type::i32 &&
                    (sum->op == Op::add || (sum->op == Op::bit_or && sum->has(flag::disjoint)));
        if (adds && sum->use(0).is_value() && sum->use(1).is_constant())
            return extend_chain({.index = sum->use(0).value(),
                                 .stride = product.use(1 - side).value(),
                                 .constant = static_cast<uint32_t>(sum->use(1).bits),
                                 .result = product.def().value()});
    }
    return extend_chain(
        {.index = product.use(0).value(), .stride = product.use(1).value(), .result = product.def().value()});
}

Operand ProductChains::reduce_sum(const Instr& sum) {
    for (unsigned side = 0; side < 2; ++side) {
        const Link* product = std::ranges::find(chains, sum.use(side).value(), &Link::result);
        if (product == std::end(chains) || product->base || product->block != rw.block()) continue;
        Link link = *product;
        link.base = sum.use(1 - side).value();
        link.result = sum.def().value();
        return extend_chain(link);
    }
    return {};
}

Operand ProductChains::extend_chain(Link link) {
    link.block = rw.block();
    Link* last = std::ranges::find_if(chains, [&](const Link& each) {
        return each.index == link.index && each.stride == link.stride && each.base == link.base &&
               each.block == link.block;
    });
    Operand reduced;
    if (last == std::end(chains)) {
        last = &chains[next_victim++ % std::size(chains)];
    } else if (uint32_t distance = link.constant - last->constant; distance != 0) {
        // A multiple of a divergent stride would cost as much as the product itself.
        Operand step = Operand::of(link.stride);
        if (distance != 1 && rw.fn.values[link.stride].divergent) return {};
        if (distance != 1) step = rw.make(Op::mul, Type::i32, {step, Operand::constant(distance)});
        reduced = rw.make(Op::add, Type::i32, {rw.resolve(last->result), step});
        link.result = reduced.value();
    } else {
        return {};
    }
    *last = link;
    return reduced;
}

} // namespace swell
