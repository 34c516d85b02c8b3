// The constant expressions that LLVM's readers work out. A case, an index into a structure, an immediate operand or an
// initialiser may be written as one. The operands have not been verified yet.

#include "read/builder.h"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/ArrayRef.h>

namespace swell::read {
namespace {

bool is_number(Ref constant) {
    return constant.is(Op::integer) || constant.is(Op::floating);
}

bool has_known_lanes(Ref constant) {
    return constant.type()->is_vector() && !constant.type()->is_scalable && !constant.is_expression();
}

llvm::APInt bits_of(Ref number) {
    llvm::SmallVector<uint64_t> words;
    while (words.size() * 64 < number.type()->bits) words.push_back(number.word(words.size()));
    return {static_cast<unsigned>(number.type()->bits), words};
}

Value lane_of(Module& module, Ref vector, uint64_t index) {
    const Type* type = vector.type()->scalar();
    if (vector.is(Op::null)) return module.zero(type);
    if (vector.is_undefined()) return module.undefined(type, vector.op());
    if (vector.is(Op::data)) return module.number(type, std::array{vector.element_bits(index)});
    return vector.operands()[vector.is(Op::splat) ? 0 : index];
}

// A sum, a difference or an exclusive or, of operands that need not be numbers.
Value fold_trivial_operand(Module& module, Op op, const Type* type, Ref a, Ref b) {
    if (is_cast(op) || a.type() != type || b.type() != type || !type->scalar()->is_integer()) return {};
    if (a.is(Op::poison) || b.is(Op::poison)) return module.undefined(type);
    if (op == Op::bit_xor && a.is(Op::undef) && b.is(Op::undef)) return module.zero(type);
    if (a.is(Op::undef) || b.is(Op::undef)) return module.undefined(type, Op::undef);
    if (b.is_zero()) return a.value();
    return a.is_zero() && op != Op::sub ? b.value() : Value();
}

// A cast has only one operand, which is given as both.
Value fold_numbers(Module& module, Op op, const Type* type, Ref a, Ref b) {
    if (const Value trivial = fold_trivial_operand(module, op, type, a, b)) return trivial;
    if (!is_number(a) || !is_number(b) || a.type() != b.type() || (!type->is_integer() && !type->is_float())) return {};
    llvm::APInt bits = bits_of(a);
    if (op == Op::bitcast) {
        if (type->bits != a.type()->bits || type->bits > 64) return {};
    } else if (!type->is_integer() || !a.is(Op::integer) || (op == Op::trunc && type->bits >= a.type()->bits)) {
        return {};
    }
    if (op == Op::add) bits += bits_of(b);
    if (op == Op::sub) bits -= bits_of(b);
    if (op == Op::bit_xor) bits ^= bits_of(b);
    return module.number(type, {bits.getRawData(), bits.getNumWords()});
}

} // namespace

// `make_lane` returns no value for a lane that it cannot work out.
template <typename MakeLane>
Value Builder::fold_lanes(const Type* type, MakeLane make_lane) {
    spend(type->count, sizeof(Node) + type->scalar()->bits);
    std::vector<Value> lanes(type->count);
    for (uint64_t i = 0; i < lanes.size(); ++i) {
        lanes[i] = make_lane(i);
        if (!lanes[i]) return {};
    }
    return aggregate(type, lanes);
}

Value Builder::fold_arithmetic(const Node& node, Ref a, Ref b) {
    if (!node.type->is_vector()) return fold_numbers(module, node.op, node.type, a, b);
    if (const Value trivial = fold_trivial_operand(module, node.op, node.type, a, b)) return trivial;
    if (!has_known_lanes(a) || !has_known_lanes(b) || a.type() != b.type() || !node.type->has_lanes_of(*a.type()))
        return {};
    return fold_lanes(node.type, [&](uint64_t i) {
        const Ref left(module.constants, lane_of(module, a, i)), right(module.constants, lane_of(module, b, i));
        return fold_numbers(module, node.op, node.type->scalar(), left, right);
    });
}

Value Builder::fold_lane_moves(const Node& node, std::span<const Value> operands) {
    const Ref first(module.constants, operands[0]), last(module.constants, operands.back());
    if (!has_known_lanes(first)) return {};
    const uint64_t count = first.type()->count;
    if (node.op == Op::shufflevector) {
        if (!has_known_lanes(last) || last.type() != first.type() || node.type->is_scalable) return {};
        return fold_lanes(node.type, [&](uint64_t i) {
            const auto chosen = std::get<Indices>(node.payload).list[i];
            if (chosen < 0) return module.undefined(node.type->scalar(), Op::undef);
            const auto index = static_cast<uint64_t>(chosen);
            return index < 2 * count ? lane_of(module, index < count ? first : last, index % count) : Value();
        });
    }
    if (!last.type()->is_integer() || (!last.integer() && !last.is_undefined())) return {};
    const uint64_t index = last.integer().value_or(count);
    if (index >= count) return module.undefined(node.type);
    if (node.op == Op::extractelement) return lane_of(module, first, index);
    return fold_lanes(node.type, [&](uint64_t i) { return i == index ? operands[1] : lane_of(module, first, i); });
}

// Typed pointers leave many expressions that are no more than another way to write a constant.
Value Builder::fold(const Node& node, std::span<const Value> operands) {
    const Ref first(module.constants, operands[0]), last(module.constants, operands.back());
    auto adds_nothing = [&](Value operand) {
        const Ref index(module.constants, operand);
        return index.is_zero() || (index.is_undefined() && index.type()->scalar()->is_integer());
    };
    const bool stays = node.op == Op::getelementptr && std::ranges::all_of(operands.subspan(1), adds_nothing);
    if (node.type == first.type() && node.type->scalar()->is_pointer() && (node.op == Op::bitcast || stays))
        return operands[0];
    if (stays && node.type->is_vector() && !node.type->is_scalable && node.type->scalar() == first.type())
        return fold_lanes(node.type, [&](uint64_t) { return operands[0]; });
    if (node.op == Op::add && first.is(Op::integer) && !first.is_zero() && last.is_expression() &&
        last.type() == first.type())
        return module.constant(node, std::array{operands[1], operands[0]});
    if (node.op == Op::add || node.op == Op::sub || node.op == Op::bit_xor) return fold_arithmetic(node, first, last);
    if (node.op >= Op::extractelement && node.op <= Op::shufflevector) return fold_lane_moves(node, operands);
    if (!is_cast(node.op)) return {};
    if (first.is(Op::poison)) return module.undefined(node.type);
    if (node.op == Op::zext || node.op == Op::sext || node.op == Op::uitofp || node.op == Op::sitofp) return {};
    if (first.is(Op::undef)) return module.undefined(node.type, Op::undef);
    if (first.is_zero() && node.op != Op::addrspacecast) return module.zero(node.type);
    return node.op == Op::trunc || node.op == Op::bitcast ? fold_arithmetic(node, first, first) : Value();
}

} // namespace swell::read
