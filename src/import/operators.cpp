// Integer arithmetic, casts, and operations on vectors and aggregates.

#include "import/importer.h"

namespace swell {
namespace {

using llvm::Instruction;

// Up to this many lanes, compares and selects are cheaper than register indexing.
constexpr unsigned max_selected_lanes = 4, max_indexed_dwords = 32;
// Up to this many, a packed vector that is built lane by lane is packed once, at the end.
constexpr unsigned max_unpacked_lanes = 128;

uint32_t integer_flags(const llvm::Operator& op) {
    if (const auto* wrapping = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&op))
        return (wrapping->hasNoUnsignedWrap() ? flag::no_unsigned_wrap : 0U) |
               (wrapping->hasNoSignedWrap() ? flag::no_signed_wrap : 0U);
    const auto* joining = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&op);
    return joining && joining->isDisjoint() ? flag::disjoint : 0U;
}

Number apply_integer(Integers& integers, Op op, const Number& a, const Number& b, uint32_t flags) {
    if (op >= Op::smin && op <= Op::umax) return integers.min_max(op, a, b);
    if (op >= Op::uadd_sat && op <= Op::ssub_sat) return integers.saturating(op, a, b);
    return integers.binary(op, a, b, flags);
}

void import_division(Importer& im, const llvm::Operator& op, Division kind) {
    const auto* exact = llvm::dyn_cast<llvm::PossiblyExactOperator>(&op);
    kind.is_exact = exact && exact->isExact();
    im.define_lanes(&op, [&](unsigned i) {
        Number dividend = im.lane(op.getOperand(0), i);
        return im.integers.divide(dividend, im.lane(op.getOperand(1), i), kind);
    });
}

void import_comparison(Importer& im, const llvm::ICmpInst& compare) {
    Predicate predicate = predicate_of(compare.getPredicate());
    im.define_lanes(&compare, [&](unsigned i) {
        Number left = im.lane(compare.getOperand(0), i);
        return Number{1, im.integers.compare(predicate, left, im.lane(compare.getOperand(1), i))};
    });
}

void import_select(Importer& im, const llvm::Operator& op) {
    if (op.getOperand(0)->getType()->isVectorTy()) {
        return im.define_lanes(&op, [&](unsigned i) {
            Number condition = im.lane(op.getOperand(0), i), a = im.lane(op.getOperand(1), i);
            return im.integers.select(condition.value, a, im.lane(op.getOperand(2), i));
        });
    }
    Operand condition = im.scalar(op.getOperand(0));
    Parts result(im.parts(op.getOperand(1)));
    PartsRef other = im.parts(op.getOperand(2));
    for (size_t i = 0; i < result.size(); ++i) result[i] = im.e.select(condition, result[i], other[i]);
    im.define(&op, result);
}

void import_resize(Importer& im, const llvm::Operator& op, bool is_signed) {
    unsigned bits = shape_of(&op).bits;
    im.define_lanes(&op, [&](unsigned i) { return im.integers.resize(im.lane(op.getOperand(0), i), bits, is_signed); });
}

void import_bitcast(Importer& im, const llvm::Operator& op) {
    const llvm::Value* source = op.getOperand(0);
    if (shape_of(&op).bits == shape_of(source).bits) return im.define_alias(&op, source);
    im.define_from_dwords(&op, im.dwords(source));
}

void import_space_cast(Importer& im, const llvm::AddrSpaceCastOperator& cast) {
    const llvm::Value* source = cast.getPointerOperand();
    bool may_be_null = !llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(source->stripInBoundsConstantOffsets());
    im.define_lanes(&cast, [&](unsigned i) {
        return cast_pointer(im, im.lane(source, i), cast.getSrcAddressSpace(), cast.getDestAddressSpace(), may_be_null);
    });
    Origin origin = im.origin(source);
    unsigned from = cast.getSrcAddressSpace();
    if (!is_space(from, AddressSpace::flat))
        origin.is_global = is_space(from, AddressSpace::global) || is_space(from, AddressSpace::constant);
    im.set_origin(&cast, origin);
}

void import_freeze(Importer& im, const llvm::Operator& op) {
    Parts result(im.parts(op.getOperand(0)));
    for (Operand& part : result) part = im.e.freeze(part);
    im.define(&op, result);
}

Operand lane_index(Importer& im, const llvm::Value* index) {
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(index))
        return imm(constant->getValue().getRawData()[0]);
    return im.integers.resize(im.lane(index), 32).value;
}

bool is_indexed_in_registers(const Shape& shape) {
    return shape.lanes > max_selected_lanes && shape.lanes <= max_indexed_dwords &&
           (shape.bits == 32 || shape.bits == 64);
}

// Dword `first` of each lane, as a tuple.
Operand column(Importer& im, const Parts& dwords, unsigned first, unsigned stride) {
    Parts result;
    for (size_t i = first; i < dwords.size(); i += stride) result.push_back(dwords[i]);
    return im.tuple(result);
}

Operand choose_dword(Importer& im, PartsRef dwords, Operand index) {
    if (dwords.size() > max_selected_lanes && dwords.size() <= max_indexed_dwords)
        return im.e.compute(Op::extract_dynamic, Type::i32, {im.tuple(dwords), index});
    Operand result = dwords[0];
    for (size_t i = 1; i < dwords.size(); ++i)
        result = im.e.select(im.e.icmp(Predicate::eq, index, imm(i)), dwords[i], result);
    return result;
}

void import_extract_element(Importer& im, const llvm::Operator& op) {
    const llvm::Value* vector = op.getOperand(0);
    Shape shape = shape_of(vector);
    Operand index = lane_index(im, op.getOperand(1));
    Emitter& e = im.e;
    if (!index.is_value()) return im.define(&op, im.lane(vector, index.bits < shape.lanes ? index.bits : 0));
    if (shape.is_packed()) {
        Operand first_bit = e.shl(index, std::countr_zero(shape.bits));
        return im.define(&op, e.binary(Op::lshr, choose_dword(im, im.parts(vector), e.lshr(first_bit, 5)), first_bit));
    }
    if (is_indexed_in_registers(shape)) {
        Parts dwords = im.dwords(vector), result;
        for (unsigned i = 0; i < shape.bits / 32; ++i)
            result.push_back(
                e.compute(Op::extract_dynamic, Type::i32, {column(im, dwords, i, shape.bits / 32), index}));
        return im.define_from_dwords(&op, result);
    }
    Number result = im.lane(vector, 0);
    for (unsigned i = 1; i < shape.lanes; ++i) {
        Operand is_chosen = e.icmp(Predicate::eq, index, imm(i));
        result = im.integers.select(is_chosen, im.lane(vector, i), result);
    }
    im.define(&op, result);
}

void insert_into_packed(Importer& im, const llvm::Operator& op, const Shape& shape, unsigned index, Operand element) {
    const unsigned per_dword = 32 / shape.bits, first = index / per_dword * per_dword;
    Parts lanes(per_dword, Operand::undef());
    for (unsigned i = first; i < std::min(first + per_dword, shape.lanes); ++i)
        lanes[i - first] = i == index ? element : im.lane(op.getOperand(0), i).value;
    im.define_insertion(op, index / per_dword, im.pack({per_dword, shape.bits}, lanes));
}

void import_insert_element(Importer& im, const llvm::Operator& op) {
    const llvm::Value* vector = op.getOperand(0);
    Shape shape = shape_of(vector);
    Number element = im.lane(op.getOperand(1));
    Operand index = lane_index(im, op.getOperand(2));
    if (index.is_constant() && (!shape.is_packed() || shape.lanes > max_unpacked_lanes)) {
        if (index.bits >= shape.lanes) return im.define_insertion(op, 0, {});
        if (shape.is_packed()) return insert_into_packed(im, op, shape, index.bits, element.value);
        const std::span<const Operand> parts = element.parts();
        return im.define_insertion(op, index.bits * parts.size(), {parts.data(), parts.size()});
    }
    if (!index.is_value())
        return im.define_lanes(&op, [&](unsigned i) { return i == index.bits ? element : im.lane(vector, i); });
    if (!is_indexed_in_registers(shape)) {
        return im.define_lanes(&op, [&](unsigned i) {
            Operand is_chosen = im.e.icmp(Predicate::eq, index, imm(i));
            return im.integers.select(is_chosen, element, im.lane(vector, i));
        });
    }
    Parts dwords = im.dwords(vector);
    unsigned stride = shape.bits / 32;
    // A write beyond the vector would land in some other value's register.
    index = im.e.binary(Op::umin, index, imm(shape.lanes - 1));
    for (unsigned first = 0; first < stride; ++first) {
        Operand inserted = im.integers.dword(element, first), result = im.fn.new_value(Width::b32, shape.lanes);
        im.e.emit(Op::insert_dynamic, {result}, {column(im, dwords, first, stride), index, inserted}, Type::i32);
        for (unsigned i = 0; i < shape.lanes; ++i) dwords[i * stride + first] = result.part(i);
    }
    im.define_from_dwords(&op, dwords);
}

void import_shuffle(Importer& im, const llvm::Operator& op) {
    const auto* instruction = llvm::dyn_cast<llvm::ShuffleVectorInst>(&op);
    llvm::ArrayRef<int> mask =
        instruction ? instruction->getShuffleMask() : llvm::cast<llvm::ConstantExpr>(op).getShuffleMask();
    unsigned lanes = shape_of(op.getOperand(0)).lanes;
    im.define_lanes(&op, [&](unsigned i) {
        if (mask[i] < 0) return im.lane(llvm::PoisonValue::get(op.getType()));
        return im.lane(op.getOperand(mask[i] / lanes), mask[i] % lanes);
    });
}

size_t count_parts(const Importer& im, llvm::Type* type) {
    size_t count = 0;
    for (const Leaf& leaf : im.leaves(type)) count += leaf.shape.part_count();
    return count;
}

// Where each member's parts start, and then where they end. An array counts as having one member.
const std::vector<uint32_t>& first_parts(const Importer& im, llvm::Type* aggregate) {
    std::vector<uint32_t>& firsts = im.module.first_parts[aggregate];
    if (!firsts.empty()) return firsts;
    firsts.push_back(0);
    for (llvm::Type* member : aggregate->subtypes()) firsts.push_back(firsts.back() + count_parts(im, member));
    return firsts;
}

struct MemberParts {
    size_t first = 0, count = 0;
};

MemberParts member_parts(const Importer& im, llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
    MemberParts member;
    for (unsigned index : indices) {
        const std::vector<uint32_t>& firsts = first_parts(im, type);
        const unsigned subtype = type->isStructTy() ? index : 0;
        member.count = firsts[subtype + 1] - firsts[subtype];
        member.first += type->isStructTy() ? firsts[index] : index * member.count;
        type = type->getContainedType(subtype);
    }
    return member;
}

void import_extract_value(Importer& im, const llvm::ExtractValueInst& extract) {
    const llvm::Value* aggregate = extract.getAggregateOperand();
    const PartsRef parts = im.parts(aggregate);
    const MemberParts member = member_parts(im, aggregate->getType(), extract.getIndices());
    im.define(&extract, parts.slice(member.first, member.count));
}

void import_insert_value(Importer& im, const llvm::InsertValueInst& insert) {
    const PartsRef changed = im.parts(insert.getInsertedValueOperand());
    im.define_insertion(insert, member_parts(im, insert.getType(), insert.getIndices()).first, changed);
}

} // namespace

void import_integer_binary(Importer& im, const llvm::User& user, Op op, uint32_t flags) {
    Shape shape = shape_of(&user);
    bool is_one_instruction = (shape.bits == 32 || shape.bits == 64) && op <= Op::bit_xor;
    if (shape.lanes == 1 && is_one_instruction) {
        Operand left = im.scalar(user.getOperand(0));
        return im.define(&user, im.e.binary(op, left, im.scalar(user.getOperand(1)), flags));
    }
    bool is_bitwise = op >= Op::bit_and && op <= Op::bit_xor;
    bool is_by_part = shape.is_packed() ? shape.bits == 16 || is_bitwise : is_one_instruction;
    if (!is_by_part) {
        return im.define_lanes(&user, [&](unsigned i) {
            Number left = im.lane(user.getOperand(0), i);
            return apply_integer(im.integers, op, left, im.lane(user.getOperand(1), i), flags);
        });
    }
    Parts result(im.parts(user.getOperand(0)));
    PartsRef other = im.parts(user.getOperand(1));
    for (size_t i = 0; i < result.size(); ++i)
        result[i] = is_one_instruction ? im.e.binary(op, result[i], other[i], flags)
                    : is_bitwise       ? im.e.binary(op, result[i], other[i])
                                       : im.e.compute(op, Type::v2i16, {result[i], other[i]});
    im.define(&user, result);
}

void import_operator(Importer& im, const llvm::Operator& op) {
    using llvm::cast;
    auto binary = [&](Op opcode) { import_integer_binary(im, op, opcode, integer_flags(op)); };
    switch (op.getOpcode()) {
    case Instruction::Add: return binary(Op::add);
    case Instruction::Sub: return binary(Op::sub);
    case Instruction::Mul: return binary(Op::mul);
    case Instruction::And: return binary(Op::bit_and);
    case Instruction::Or: return binary(Op::bit_or);
    case Instruction::Xor: return binary(Op::bit_xor);
    case Instruction::Shl: return binary(Op::shl);
    case Instruction::LShr: return binary(Op::lshr);
    case Instruction::AShr: return binary(Op::ashr);
    case Instruction::UDiv: return import_division(im, op, {});
    case Instruction::SDiv: return import_division(im, op, {.is_signed = true});
    case Instruction::URem: return import_division(im, op, {.wants_remainder = true});
    case Instruction::SRem: return import_division(im, op, {.is_signed = true, .wants_remainder = true});
    case Instruction::ICmp: return import_comparison(im, cast<llvm::ICmpInst>(op));
    case Instruction::Select: return import_select(im, op);
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr: return import_resize(im, op, false);
    case Instruction::SExt: return import_resize(im, op, true);
    case Instruction::BitCast: return import_bitcast(im, op);
    case Instruction::AddrSpaceCast: return import_space_cast(im, cast<llvm::AddrSpaceCastOperator>(op));
    case Instruction::GetElementPtr: return import_element_pointer(im, cast<llvm::GEPOperator>(op));
    case Instruction::Freeze: return import_freeze(im, op);
    case Instruction::ExtractElement: return import_extract_element(im, op);
    case Instruction::InsertElement: return import_insert_element(im, op);
    case Instruction::ShuffleVector: return import_shuffle(im, op);
    case Instruction::ExtractValue: return import_extract_value(im, cast<llvm::ExtractValueInst>(op));
    case Instruction::InsertValue: return import_insert_value(im, cast<llvm::InsertValueInst>(op));
    case Instruction::PtrToAddr:
        if (shape_of(op.getOperand(0)).bits <= 64) return import_resize(im, op, false);
        [[fallthrough]];
    default: return import_float_operator(im, op);
    }
}

} // namespace swell
