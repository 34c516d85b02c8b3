// The types and flags of operators and constants.

#include "hir/flags.h"
#include "hir/print.h"
#include "hir/verify_parts.h"
#include "support/error.h"

namespace swell::hir {
namespace {

uint16_t allowed_flags(const Node& node) {
    const bool has_any_type = node.op == Op::phi || node.op == Op::select || node.op == Op::call;
    return has_any_type && !takes_float_flags(*node.type) ? 0 : possible_flags(node.op);
}

bool is_valid_bitcast(const Type& from, const Type& to) {
    const Type &a = *from.scalar(), &b = *to.scalar();
    if (from.is_scalable != to.is_scalable) return false;
    if (a.is_pointer() || b.is_pointer()) return &a == &b && from.lanes() == to.lanes();
    return from.bits != 0 && from.bits == to.bits;
}

bool is_valid_cast(Op op, const Type& from, const Type& to) {
    if (op == Op::bitcast) return is_valid_bitcast(from, to);
    if (!from.has_lanes_of(to)) return false;
    const Type &a = *from.scalar(), &b = *to.scalar();
    switch (op) {
    case Op::trunc: return a.is_integer() && b.is_integer() && a.bits > b.bits;
    case Op::zext:
    case Op::sext: return a.is_integer() && b.is_integer() && a.bits < b.bits;
    case Op::fptoui:
    case Op::fptosi: return a.is_float() && b.is_integer();
    case Op::uitofp:
    case Op::sitofp: return a.is_integer() && b.is_float();
    case Op::fptrunc: return a.is_float() && b.is_float() && a.bits > b.bits;
    case Op::fpext: return a.is_float() && b.is_float() && a.bits < b.bits;
    case Op::ptrtoint: return a.is_pointer() && b.is_integer();
    case Op::ptrtoaddr: return a.is_pointer() && b.is_integer(index_bits(a.space));
    case Op::inttoptr: return a.is_integer() && b.is_pointer();
    default: return a.is_pointer() && b.is_pointer() && a.space != b.space;
    }
}

void verify_comparison(Ref node, const Type& compared) {
    const Predicate predicate = node.get<Predicate>();
    const Type& scalar = *compared.scalar();
    require(node.operand(1).type() == &compared, "the operands must have the same type");
    if (node.is(Op::icmp)) {
        require(scalar.is_integer() || scalar.is_pointer(), "icmp compares integers or pointers");
        require(predicate >= Predicate::eq && predicate <= Predicate::sle, "icmp has no such predicate");
    } else {
        require(scalar.is_float(), "fcmp compares floating-point numbers");
        require(predicate <= Predicate::always, "fcmp has no such predicate");
    }
    require(node.type()->scalar()->is_integer(1) && node.type()->has_lanes_of(compared),
            "a comparison gives an i1 for each lane");
}

void verify_select(Ref node, const Type& condition) {
    const Type* type = node.type();
    require(node.operand(1).type() == type && node.operand(2).type() == type, "both choices must have the same type");
    require(condition.scalar()->is_integer(1) && (!condition.is_vector() || condition.has_lanes_of(*type)),
            "the condition must be an i1, or one for each lane");
    require(type->kind != TypeKind::token, "a token cannot be selected");
}

// The constant that all lanes hold, if there is one.
std::optional<uint64_t> common_lane(Ref index) {
    if (!index.type()->is_vector()) return index.integer();
    if (index.is(Op::null)) return 0;
    if (index.is(Op::data)) {
        for (uint64_t i = 1; i < index.type()->count; ++i)
            if (index.element_bits(i) != index.element_bits(0)) return std::nullopt;
        return index.element_bits(0);
    }
    if (!index.is(Op::splat) && !index.is(Op::aggregate)) return std::nullopt;
    const std::span<const Value> lanes = index.operands();
    if (std::ranges::adjacent_find(lanes, std::not_equal_to()) != lanes.end()) return std::nullopt;
    return index.operand(0).integer();
}

void verify_address_step(Ref node, const Type& base) {
    const Type* inner = node.get<Pointee>().type;
    const Type* shape = &base;
    require(base.scalar()->is_pointer(), "the base of a getelementptr must be a pointer");
    require_size(*inner, "a getelementptr needs a type that has a size");
    require(!inner->is_structure() || !inner->is_scalable, "a getelementptr cannot index a scalable structure");
    for (unsigned i = 1; i < node.operand_count(); ++i) {
        const Ref index = node.operand(i);
        const Type& type = *index.type();
        require(type.scalar()->is_integer(), "an index must be an integer");
        if (type.is_vector()) {
            require(!shape->is_vector() || shape->has_lanes_of(type), "the vectors must have the same length");
            shape = &type;
        }
        if (i == 1) continue;
        require(inner->is_aggregate() || inner->is_vector(), "there are more indices than the type has levels");
        uint64_t member = 0;
        if (inner->is_structure()) {
            member = type.scalar()->is_integer(32) ? common_lane(index).value_or(UINT64_MAX) : UINT64_MAX;
            require(member < inner->count, "an index into a structure must be a constant i32 that names a member");
        }
        inner = inner->member(member);
    }
    require(node.type()->scalar() == base.scalar() && node.type()->has_lanes_of(*shape),
            "a getelementptr gives pointers like its base");
}

void verify_shuffle(Ref node, const Type& source) {
    const Type& type = *node.type();
    const std::span<const int32_t> mask = node.get<Indices>().list;
    require(source.is_vector() && node.operand(1).type() == &source, "a shuffle takes two vectors of the same type");
    require(type.is_vector() && type.scalar() == source.scalar() && type.is_scalable == source.is_scalable &&
                (type.is_scalable || type.count == mask.size()),
            "a shuffle gives an element for each of its mask's");
    const auto end = static_cast<int64_t>(type.is_scalable ? 1 : 2 * source.count);
    for (int32_t lane : mask) require(lane >= -1 && lane < end, "the mask names an element that is not there");
}

const Type* member_named_by(Ref node, const Type* type) {
    const std::span<const int32_t> indices = node.get<Indices>().list;
    require(!indices.empty(), "there must be an index");
    for (int32_t index : indices) {
        require(type->is_aggregate() && static_cast<uint32_t>(index) < type->count,
                "the indices must name a member of an array or a structure");
        type = type->member(static_cast<uint32_t>(index));
    }
    return type;
}

void verify_aggregate(Ref constant) {
    const Type& type = *constant.type();
    require((type.is_aggregate() && !type.is_opaque) || (type.is_vector() && !type.is_scalable),
            "only an array, a structure or a vector has elements");
    require(type.count == constant.operand_count(), "the constant has the wrong number of elements");
    for (unsigned i = 0; i < constant.operand_count(); ++i)
        require(constant.operand(i).type() == type.member(i), "an element has the wrong type");
}

} // namespace

void require_size(const Type& type, const char* rule) {
    if (type.is_sized) return;
    const Type* culprit = &type;
    while (culprit->is_aggregate() && !culprit->is_opaque)
        culprit = *std::ranges::find(culprit->members, false, &Type::is_sized);
    if (culprit->kind == TypeKind::extension) fail_unsupported("values of type " + describe(culprit) + " in memory");
    break_rule(rule);
}

bool takes_float_flags(const Type& type) {
    const Type* inner = &type;
    if (type.is_structure()) {
        if (type.is_named() || type.count == 0) return false;
        if (std::ranges::adjacent_find(type.members, std::not_equal_to()) != type.members.end()) return false;
        return type.members[0]->scalar()->is_float();
    }
    while (inner->is_array()) inner = inner->members[0];
    return inner->scalar()->is_float();
}

void verify_flags(const Node& node) {
    require((node.flags & ~allowed_flags(node)) == 0, "the operation cannot have this flag");
}

void verify_operator(Ref node) {
    const Op op = node.op();
    const Type &type = *node.type(), &first = *node.operand(0).type();
    if (op <= Op::fneg) {
        require(&first == &type && (op == Op::fneg || node.operand(1).type() == &type),
                "the operands must have the result's type");
        if (op < Op::fadd) return require(type.scalar()->is_integer(), "the operands must be integers");
        return require(type.scalar()->is_float(), "the operands must be floating-point numbers");
    }
    if (is_cast(op)) return require(is_valid_cast(op, first, type), "the cast cannot convert between these types");
    switch (op) {
    case Op::icmp:
    case Op::fcmp: return verify_comparison(node, first);
    case Op::select: return verify_select(node, first);
    case Op::getelementptr: return verify_address_step(node, first);
    case Op::extractelement:
        return require(first.is_vector() && first.scalar() == &type && node.operand(1).type()->is_integer(),
                       "extractelement takes a vector and an integer");
    case Op::insertelement:
        return require(first.is_vector() && &first == &type && node.operand(1).type() == type.scalar() &&
                           node.operand(2).type()->is_integer(),
                       "insertelement takes a vector, an element for it and an integer");
    case Op::shufflevector: return verify_shuffle(node, first);
    case Op::extractvalue:
        return require(member_named_by(node, &first) == &type, "the result must have the member's type");
    default:
        return require(&first == &type && member_named_by(node, &first) == node.operand(1).type(),
                       "the new value must have the member's type");
    }
}

bool is_only_callable(Ref node) {
    return node.is(Op::assembly) || (node.is(Op::global) && node.global()->intrinsic != Intrinsic::none);
}

void verify_constant(Ref constant) {
    const Type& type = *constant.type();
    require(!type.is_void() && (type.kind < TypeKind::function || type.kind > TypeKind::metadata),
            "there are no constants of this type");
    for (unsigned i = 0; i < constant.operand_count(); ++i)
        require(!is_only_callable(constant.operand(i)), "an intrinsic or inline assembly can only be called");
    if (constant.node().flags != 0) verify_flags(constant.node());
    switch (constant.op()) {
    case Op::integer: return require(type.is_integer(), "an integer must have an integer's type");
    case Op::floating: return require(type.is_float(), "a floating-point number must have such a type");
    case Op::null: return require(!type.is_integer() && !type.is_float(), "a number cannot be null");
    case Op::undef:
    case Op::poison: return;
    case Op::splat:
        return require(type.is_vector() && constant.operand(0).type() == type.scalar(),
                       "a splat must be a vector of its element");
    case Op::aggregate: return verify_aggregate(constant);
    case Op::data: return; // its maker has laid it out by its type
    case Op::global:
    case Op::assembly: return require(type.is_pointer(), "an address must be a pointer");
    default: return verify_operator(constant);
    }
}

} // namespace swell::hir
