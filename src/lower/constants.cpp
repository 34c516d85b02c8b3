// Constants, built where they are read.

#include "lower/lowerer.h"

#include <llvm/ADT/DenseSet.h>

namespace swell {
namespace {

Number number_from(unsigned bits, uint64_t word) {
    return {bits, Operand::constant(word, Number::part_width(bits))};
}

} // namespace

// Innermost first, so that each finds its operands done. A constant's operands come before it.
void Lowerer::evaluate_sources(Ref expression) {
    llvm::SmallVector<Ref> found = {expression};
    llvm::SmallDenseSet<uint32_t> seen;
    for (size_t next = 0; next < found.size(); ++next) {
        const Ref user = found[next];
        for (unsigned i = 0; i < user.operand_count(); ++i) {
            const Ref operand = user.operand(i);
            if (operand.operand_count() != 0 && entry_for(operand).evaluated_in != e.current_block() &&
                seen.insert(operand.id().index).second)
                found.push_back(operand);
        }
    }
    std::ranges::sort(found, {}, &Ref::id);
    for (Ref inner : found)
        if (inner.is_expression() && inner != expression) static_cast<void>(evaluate(inner));
}

PartsRef Lowerer::evaluate(Ref expression) {
    constexpr unsigned usual_depth = 8, max_depth = 16;
    if (std::exchange(entry_for(expression).evaluated_in, e.current_block()) != e.current_block()) {
        if (++expression_depth > max_depth) fail_unsupported("constant expressions nested this deeply");
        if (expression_depth == usual_depth) evaluate_sources(expression);
        lower_operator(*this, expression);
        --expression_depth;
    }
    const Entry& entry = entry_for(expression);
    return {entry.parts, entry.part_count};
}

PartsRef Lowerer::constant_parts(Ref constant) {
    if (constant.is_expression()) return evaluate(constant);
    if (constant.type()->is_aggregate() && leaves(constant.type()).empty()) return {};
    // A zero or undefined aggregate stands for each of its members.
    llvm::SmallVector<std::pair<Ref, const hir::Type*>> pending = {{constant, constant.type()}};
    Parts result, lanes;
    while (!pending.empty()) {
        const auto [next, type] = pending.pop_back_val();
        if (type->is_array() && next.is(hir::Op::data)) {
            for (uint64_t i = 0; i < type->count; ++i)
                result.push_back(number_from(type->members[0]->bits, next.element_bits(i)).value);
        } else if (type->is_aggregate()) {
            for (uint64_t i = type->size_bytes == 0 ? 0 : type->count; i-- > 0;)
                pending.emplace_back(next.is(hir::Op::aggregate) ? next.operand(i) : next, type->member(i));
        } else {
            const Shape shape = shape_of(type);
            lanes.clear();
            for (unsigned i = 0; i < shape.lanes; ++i) {
                const Number number = type == next.type()   ? constant_lane(next, i)
                                      : next.is_undefined() ? undefined_number(shape.bits)
                                                            : Number::constant(shape.bits, 0);
                lanes.append(number.parts().begin(), number.parts().end());
            }
            result.append(pack(shape, lanes));
        }
    }
    return {keep(result), result.size()};
}

Number Lowerer::constant_lane(Ref constant, unsigned index) {
    const Shape shape = shape_of(constant);
    switch (constant.op()) {
    case hir::Op::integer:
    case hir::Op::floating: {
        if (shape.bits <= 64) return number_from(shape.bits, constant.word(0));
        Number wide{shape.bits};
        for (unsigned i = 0; i * 64 < shape.bits; ++i) wide.limbs.push_back(imm64(constant.word(i)));
        return wide;
    }
    case hir::Op::undef:
    case hir::Op::poison: return undefined_number(shape.bits);
    case hir::Op::null: return Number::constant(shape.bits, 0);
    case hir::Op::data: return number_from(shape.bits, constant.element_bits(index));
    case hir::Op::splat: return constant_lane(constant.operand(0), 0);
    case hir::Op::aggregate: return constant_lane(constant.operand(index), 0);
    default: break;
    }
    if (constant.is_expression()) return lane(shape, evaluate(constant), index);
    if (!constant.global() || shape.bits > 64) fail_unsupported("constants that are not data");
    return {shape.bits, address_of(*constant.global())};
}

Operand Lowerer::address_of(const hir::Global& global) {
    if (global.is_variable() && is_space(global.space, AddressSpace::lds)) {
        if (global.value && !Ref(module.source.constants, global.value).is_undefined())
            fail_unsupported("an initial value for the LDS variable '" + std::string(global.name) + "'");
        // No kernel of the module calls this function, so none has made room.
        if (!facts.is_reached && !absolute_address(module.source, global)) {
            emit_trap(*this);
            return imm(0);
        }
        for (const LdsAddresses* addresses : {&facts.lds_addresses, &module.shared_lds_addresses})
            if (auto found = addresses->find(&global); found != addresses->end()) return imm(found->second);
    }
    Operand address = e.compute(Op::symbol_address, Type::i64, {Operand::of(module.symbol_of(global))});
    return global.space == llvm_space::constant32 ? e.low(address) : address;
}

} // namespace swell
