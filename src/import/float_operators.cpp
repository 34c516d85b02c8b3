// Floating-point instructions and target-independent intrinsics.

#include "import/importer.h"

#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

using llvm::Instruction;
namespace id = llvm::Intrinsic;

struct Sources {
    Type type; // never bf16
    Operand a, b, c;
};

llvm::DenormalMode declared_denormals(const Importer& im, Type type) {
    return type == Type::f32 ? im.f32_denormals : im.other_denormals;
}

// The hardware flushes only to a zero of the same sign, and a bf16 only as it would an f32.
bool needs_own_flush(const Importer& im, Type type) {
    llvm::DenormalMode mode = declared_denormals(im, type);
    return mode.Input == llvm::DenormalMode::PositiveZero ||
           (type == Type::bf16 && mode.inputsAreZero() && im.fn.float_mode.f32_inputs != Denormals::flushed);
}

// One lane of an operation's source, converted.
Operand input_lane(Importer& im, const llvm::Value* value, unsigned lane, Type from, Type to) {
    return convert_float(im.e, float_input(im, from, im.lane(value, lane).value), from, to);
}

// Defines each lane from the same lane of the first `count` operands. bf16 is computed as f32.
template <typename Compute>
void map_floats(Importer& im, const llvm::User& user, unsigned count, Compute compute) {
    Shape shape = shape_of(&user);
    Type type = shape.number == Type::bf16 ? Type::f32 : shape.number;
    if (shape.lanes == 1 && type == shape.number) {
        auto source = [&](unsigned i) {
            return i < count ? float_input(im, type, im.scalar(user.getOperand(i))) : Operand();
        };
        return im.define(&user, compute(Sources{type, source(0), source(1), source(2)}, 0));
    }
    im.define_lanes(&user, [&](unsigned lane) {
        Operand sources[3];
        for (unsigned i = 0; i < count; ++i) sources[i] = input_lane(im, user.getOperand(i), lane, shape.number, type);
        Operand result = compute(Sources{type, sources[0], sources[1], sources[2]}, lane);
        uint32_t flags = type == shape.number ? 0 : float_rules(im, user).flags;
        return Number{shape.bits, convert_float(im.e, result, type, shape.number, flags)};
    });
}

// The same, two lanes at a time where the chip can.
template <typename Compute>
void map_float_pairs(Importer& im, const llvm::User& user, unsigned count, bool packs_f32, Compute compute) {
    Shape shape = shape_of(&user);
    bool is_f32 = shape.number == Type::f32 && packs_f32 && has_op(im.fn.target, Op::v_pk_fma_f32) &&
                  !im.fn.target.avoids_packed_f32;
    if (shape.lanes == 1 || (!is_f32 && shape.number != Type::f16) || needs_own_flush(im, shape.number))
        return map_floats(im, user, count, [&](const Sources& sources, unsigned) { return compute(sources); });
    PartsRef operands[3];
    for (unsigned i = 0; i < count; ++i) operands[i] = im.parts(user.getOperand(i));
    Parts result;
    for (unsigned lane = 0; lane < shape.lanes; lane += 2) {
        bool is_pair = lane + 1 < shape.lanes;
        Operand sources[3];
        for (unsigned i = 0; i < count; ++i) {
            sources[i] = operands[i][is_f32 ? lane : lane / 2];
            if (is_f32 && is_pair) sources[i] = im.e.pair(sources[i], operands[i][lane + 1]);
        }
        Type type = !is_pair ? shape.number : is_f32 ? Type::v2f32 : Type::v2f16;
        Operand value = compute(Sources{type, sources[0], sources[1], sources[2]});
        if (type == Type::v2f32)
            result.append({im.e.low(value), im.e.high(value)});
        else
            result.push_back(value);
    }
    im.define(&user, result);
}

// fneg, fabs and fcopysign leave the other bits as they are, even those of a NaN.
void import_sign_change(Importer& im, const llvm::User& user, Op op) {
    Emitter& e = im.e;
    Shape shape = shape_of(&user);
    auto change = [&](Type type, Operand a) { return op == Op::fneg ? e.fneg(type, a) : e.fabs(type, a); };
    if (shape.number == Type::bf16 || (op == Op::fcopysign && shape.is_packed())) {
        Parts result(im.parts(user.getOperand(0)));
        for (Operand& part : result) part = change(shape.lanes == 1 ? Type::bf16 : Type::v2bf16, part);
        PartsRef signs = op == Op::fcopysign ? im.parts(user.getOperand(1)) : PartsRef();
        for (size_t i = 0; i < signs.size(); ++i) result[i] = e.bit_or(result[i], e.bit_and(signs[i], imm(0x80008000)));
        im.define(&user, result);
    } else if (op == Op::fcopysign || needs_own_flush(im, shape.number)) {
        im.define_lanes(&user, [&](unsigned lane) {
            Operand a = im.lane(user.getOperand(0), lane).value;
            if (op != Op::fcopysign) return Number{shape.bits, change(shape.number, a)};
            return Number{shape.bits, e.compute(op, shape.number, {a, im.lane(user.getOperand(1), lane).value})};
        });
    } else {
        map_float_pairs(im, user, 1, op == Op::fneg, [&](const Sources& s) { return change(s.type, s.a); });
    }
}

void import_arithmetic(Importer& im, const llvm::User& user, Op op, bool negates_second = false) {
    uint32_t flags = float_rules(im, user).flags;
    map_float_pairs(im, user, 2, true, [&](const Sources& s) {
        return im.e.compute(op, s.type, {s.a, negates_second ? im.e.fneg(s.type, s.b) : s.b}, flags);
    });
}

enum class Fusion : uint8_t { none, allowed, required };

void import_multiply_add(Importer& im, const llvm::User& user, Fusion fusion) {
    Emitter& e = im.e;
    uint32_t flags = float_rules(im, user).flags;
    Type given = shape_of(&user).number;
    map_float_pairs(im, user, 3, true, [&](const Sources& s) {
        // Rounded twice, a bf16 is either the fused or the unfused result.
        if (fusion == Fusion::required && given == Type::bf16) return bfloat_fma(e, s.a, s.b, s.c);
        if (fusion != Fusion::none) return e.compute(Op::fma, s.type, {s.a, s.b, s.c}, flags);
        Operand product = e.compute(Op::fmul, s.type, {s.a, s.b}, flags);
        if (given == Type::bf16)
            product = convert_float(e, convert_float(e, product, s.type, given, flags), given, s.type);
        return e.compute(Op::fadd, s.type, {product, s.c}, flags);
    });
}

void import_division(Importer& im, const llvm::User& user) {
    FloatRules rules = float_rules(im, user);
    const auto* root = llvm::dyn_cast<llvm::IntrinsicInst>(user.getOperand(1));
    if (root &&
        (root->getIntrinsicID() != id::sqrt || !root->hasOneUse() || root->getType()->getScalarType()->isBFloatTy()))
        root = nullptr;
    // -fp-contract=fast is only about multiplies and adds, so these two must ask for themselves.
    if (root && !(root->hasAllowContract() && llvm::cast<llvm::FPMathOperator>(user).hasAllowContract()))
        root = nullptr;
    map_floats(im, user, 2, [&](const Sources& s, unsigned lane) {
        bool is_one = s.a.is_constant(imm_float(s.type, 1).bits);
        if (root && (is_one || rules.approximate)) {
            Operand square = float_input(im, s.type, im.lane(root->getOperand(0), lane).value);
            Operand inverse = reciprocal_root(im.e, s.type, square, rules, float_rules(im, *root));
            if (!inverse.is_none())
                return is_one ? inverse : im.e.compute(Op::fmul, s.type, {s.a, inverse}, rules.flags);
        }
        return divide_floats(im.e, s.type, s.a, s.b, rules);
    });
}

void import_comparison(Importer& im, const llvm::FCmpInst& compare) {
    Type given = shape_of(compare.getOperand(0)).number, type = given == Type::bf16 ? Type::f32 : given;
    uint32_t flags = float_rules(im, compare).flags;
    im.define_lanes(&compare, [&](unsigned lane) {
        auto source = [&](unsigned i) { return input_lane(im, compare.getOperand(i), lane, given, type); };
        Operand left = source(0);
        return Number{1, im.e.fcmp(predicate_of(compare.getPredicate()), type, left, source(1), flags)};
    });
}

// Defines each lane from that of the first operand, which has another type.
template <typename Convert>
void map_conversion(Importer& im, const llvm::User& user, Convert convert) {
    Shape from = shape_of(user.getOperand(0)), to = shape_of(&user);
    im.define_lanes(&user, [&](unsigned i) { return convert(im.lane(user.getOperand(0), i), from.number, to); });
}

Operand change_precision(Importer& im, Operand a, Type from, Type to, uint32_t flags) {
    a = float_input(im, from, a);
    // Between bf16 and f32, integer instructions do the work, and no mode governs those.
    bool may_flush = !im.fn.float_mode.denormals(from).keeps_all();
    if (may_flush && (from == Type::bf16 || (from == Type::f32 && to == Type::bf16))) {
        a = im.e.compute(Op::fcanonicalize, Type::f32, {convert_float(im.e, a, from, Type::f32)});
        from = Type::f32;
    }
    return convert_float(im.e, a, from, to, flags);
}

void import_canonicalize(Importer& im, const llvm::CallInst& call) {
    auto canonicalize = [&](const Sources& s) { return im.e.compute(Op::fcanonicalize, s.type, {s.a}); };
    Type type = shape_of(&call).number;
    llvm::DenormalMode mode = declared_denormals(im, type);
    bool keeps_sign = mode.Output != llvm::DenormalMode::PositiveZero;
    if (!mode.outputsAreZero() || (keeps_sign && type != Type::bf16))
        return map_float_pairs(im, call, 1, false, canonicalize);
    map_floats(im, call, 1,
               [&](const Sources& s, unsigned) { return flush_denormal(im.e, s.type, canonicalize(s), keeps_sign); });
}

void import_fence(Importer& im, const llvm::CallInst& call) {
    Parts result(im.parts(call.getOperand(0)));
    for (Operand& part : result)
        if (part.is_value()) part = im.e.compute(Op::arithmetic_fence, integer_type(part.width), {part});
    im.define(&call, result);
}

void import_to_integer(Importer& im, const llvm::User& user, bool is_signed, bool saturates) {
    map_conversion(im, user, [&](const Number& a, Type from, const Shape& to) {
        return (saturates ? float_to_integer_saturating : float_to_integer)(im.e, a.value, from, to.bits, is_signed);
    });
}

void import_round_to_integer(Importer& im, const llvm::User& user, bool ties_to_even) {
    map_conversion(im, user, [&](const Number& a, Type from, const Shape& to) {
        Type type = from == Type::f64 ? from : Type::f32;
        Operand x = convert_float(im.e, a.value, from, type);
        x = ties_to_even ? im.e.machine(float_op::round_even[type], {x}) : round_half_away(im.e, type, x);
        return float_to_integer(im.e, x, type, to.bits, true);
    });
}

// Defines a result with two members, each with the lanes of the first operand.
template <typename Compute>
void map_to_two(Importer& im, const llvm::CallInst& call, Compute compute) {
    Shape first = shape_of(call.getOperand(0)), second = shape_of(call.getType()->getStructElementType(1));
    Type type = first.number == Type::bf16 ? Type::f32 : first.number;
    if (second.bits > 64) refuse_intrinsic(call);
    Parts firsts, seconds;
    for (unsigned i = 0; i < first.lanes; ++i) {
        auto [a, b] = compute(type, input_lane(im, call.getOperand(0), i, first.number, type));
        firsts.push_back(convert_float(im.e, a, type, first.number));
        seconds.push_back(second.number != Type::none ? convert_float(im.e, b, type, second.number)
                                                      : im.integers.resize({32, b}, second.bits, true).value);
    }
    Parts result = im.pack(first, firsts);
    result.append(im.pack(second, seconds));
    im.define(&call, result);
}

void import_directed_rounding(Importer& im, const llvm::CallInst& call) {
    const llvm::Metadata* name = llvm::cast<llvm::MetadataAsValue>(call.getOperand(1))->getMetadata();
    llvm::StringRef mode = llvm::cast<llvm::MDString>(name)->getString();
    map_conversion(im, call, [&](const Number& a, Type from, const Shape& to) {
        if (mode == "round.tonearest") return Number{to.bits, change_precision(im, a.value, from, to.number, 0)};
        if (mode == "round.tonearestaway") refuse_intrinsic(call);
        Direction direction = mode == "round.upward"     ? Direction::up
                              : mode == "round.downward" ? Direction::down
                                                         : Direction::inwards;
        return Number{to.bits, narrow_float(im.e, float_input(im, from, a.value), from, to.number, direction)};
    });
}

// The hardware has these for f16 and f32 only.
bool import_elementary(Importer& im, const llvm::CallInst& call, const FloatRules& rules) {
    auto unary = [&](auto compute) {
        map_floats(im, call, 1, [&](const Sources& s, unsigned) { return compute(s.type, s.a); });
        return true;
    };
    auto exp = [&](Base base) {
        return unary([&](Type t, Operand a) { return exponential(im.e, t, base, a, rules); });
    };
    auto log = [&](Base base) { return unary([&](Type t, Operand a) { return logarithm(im.e, t, base, a, rules); }); };
    switch (call.getIntrinsicID()) {
    case id::exp: return exp(Base::e);
    case id::exp2: return exp(Base::two);
    case id::exp10: return exp(Base::ten);
    case id::log: return log(Base::e);
    case id::log2: return log(Base::two);
    case id::log10: return log(Base::ten);
    case id::sin: return unary([&](Type type, Operand a) { return sine(im.e, type, a, false, rules); });
    case id::cos: return unary([&](Type type, Operand a) { return sine(im.e, type, a, true, rules); });
    case id::sincos:
        map_to_two(im, call, [&](Type t, Operand a) {
            return std::pair{sine(im.e, t, a, false, rules), sine(im.e, t, a, true, rules)};
        });
        return true;
    case id::pow:
        map_floats(im, call, 2, [&](const Sources& s, unsigned) { return power(im.e, s.type, s.a, s.b, rules); });
        return true;
    default: return false;
    }
}

} // namespace

FloatRules float_rules(const Importer& im, const llvm::User& user) {
    FloatRules rules{.flags = im.float_flags};
    const auto* math = llvm::dyn_cast<llvm::FPMathOperator>(&user);
    if (!math) return rules;
    llvm::FastMathFlags fast = math->getFastMathFlags();
    rules.flags |= (fast.noNaNs() ? flag::no_nans : 0U) | (fast.noInfs() ? flag::no_infinities : 0U) |
                   (fast.noSignedZeros() ? flag::no_signed_zeros : 0U) | (fast.allowContract() ? flag::contract : 0U);
    rules.approximate = fast.approxFunc();
    rules.use_reciprocal = fast.allowReciprocal();
    rules.ulps = math->getFPAccuracy();
    return rules;
}

Operand float_input(Importer& im, Type type, Operand a) {
    if (!needs_own_flush(im, type)) return a;
    return flush_denormal(im.e, type, a, declared_denormals(im, type).Input != llvm::DenormalMode::PositiveZero);
}

void import_float_operator(Importer& im, const llvm::Operator& op) {
    unsigned opcode = op.getOpcode();
    switch (opcode) {
    case Instruction::FAdd: return import_arithmetic(im, op, Op::fadd);
    case Instruction::FSub: return import_arithmetic(im, op, Op::fadd, true);
    case Instruction::FMul: return import_arithmetic(im, op, Op::fmul);
    case Instruction::FDiv: return import_division(im, op);
    case Instruction::FNeg: return import_sign_change(im, op, Op::fneg);
    case Instruction::FCmp: return import_comparison(im, llvm::cast<llvm::FCmpInst>(op));
    case Instruction::FRem:
        return map_floats(im, op, 2, [&](const Sources& s, unsigned) {
            return float_remainder(im.e, s.type, s.a, s.b, float_rules(im, op));
        });
    case Instruction::FPExt:
    case Instruction::FPTrunc:
        return map_conversion(im, op, [&](const Number& a, Type from, const Shape& to) {
            return Number{to.bits, change_precision(im, a.value, from, to.number, float_rules(im, op).flags)};
        });
    case Instruction::SIToFP:
    case Instruction::UIToFP:
        return map_conversion(im, op, [&](const Number& a, Type, const Shape& to) {
            return Number{to.bits, integer_to_float(im.e, a, opcode == Instruction::SIToFP, to.number)};
        });
    case Instruction::FPToSI:
    case Instruction::FPToUI: return import_to_integer(im, op, opcode == Instruction::FPToSI, false);
    default: fail_unsupported(std::string("the instruction '") + Instruction::getOpcodeName(opcode) + "'");
    }
}

bool import_float_intrinsic(Importer& im, const llvm::CallInst& call) {
    if (call.arg_empty() || !call.getArgOperand(0)->getType()->isFPOrFPVectorTy()) return false;
    Emitter& e = im.e;
    FloatRules rules = float_rules(im, call);
    auto map = [&](unsigned count, auto compute) {
        map_floats(im, call, count, [&](const Sources& s, unsigned) { return compute(s); });
    };
    auto round = [&](FloatOps ops) {
        map(1, [&](const Sources& s) { return e.machine(ops[s.type], {s.a}, rules.flags); });
    };
    auto ignoring_nans = [&](Op op) {
        map_float_pairs(im, call, 2, false,
                        [&](const Sources& s) { return min_max_number(e, op, s.type, s.a, s.b, rules.flags); });
    };
    auto keeping_nans = [&](Op op) {
        map(2, [&](const Sources& s) { return min_max_propagating(e, op, s.type, s.a, s.b, rules.flags); });
    };
    switch (call.getIntrinsicID()) {
    case id::fma: import_multiply_add(im, call, Fusion::required); break;
    case id::fmuladd:
        import_multiply_add(im, call,
                            im.module.module.options.contraction == Contraction::off ? Fusion::none : Fusion::allowed);
        break;
    case id::arithmetic_fence: import_fence(im, call); break;
    case id::fabs: import_sign_change(im, call, Op::fabs); break;
    case id::copysign: import_sign_change(im, call, Op::fcopysign); break;
    case id::minnum:
    case id::minimumnum: ignoring_nans(Op::fmin); break;
    case id::maxnum:
    case id::maximumnum: ignoring_nans(Op::fmax); break;
    case id::minimum: keeping_nans(Op::fmin); break;
    case id::maximum: keeping_nans(Op::fmax); break;
    case id::floor: round(float_op::floor); break;
    case id::ceil: round(float_op::ceil); break;
    case id::trunc: round(float_op::trunc); break;
    case id::rint:
    case id::nearbyint:
    case id::roundeven: round(float_op::round_even); break;
    case id::round: map(1, [&](const Sources& s) { return round_half_away(e, s.type, s.a); }); break;
    case id::lrint:
    case id::llrint: import_round_to_integer(im, call, true); break;
    case id::lround:
    case id::llround: import_round_to_integer(im, call, false); break;
    case id::fptosi_sat: import_to_integer(im, call, true, true); break;
    case id::fptoui_sat: import_to_integer(im, call, false, true); break;
    case id::sqrt: map(1, [&](const Sources& s) { return square_root(e, s.type, s.a, rules); }); break;
    case id::powi:
        map_floats(im, call, 1, [&](const Sources& s, unsigned lane) {
            Operand exponent = im.integers.resize(im.lane(call.getOperand(1), lane), 32, true).value;
            return integer_power(e, s.type, s.a, exponent, rules);
        });
        break;
    case id::canonicalize: import_canonicalize(im, call); break;
    case id::ldexp:
        map_floats(im, call, 1, [&](const Sources& s, unsigned lane) {
            return scale_by_power_of_two(e, s.type, s.a, im.lane(call.getOperand(1), lane));
        });
        break;
    case id::frexp:
        map_to_two(im, call, [&](Type type, Operand a) {
            return std::pair{e.machine(float_op::mantissa[type], {a}), float_exponent(e, type, a)};
        });
        break;
    case id::modf: map_to_two(im, call, [&](Type type, Operand a) { return split_at_point(e, type, a); }); break;
    case id::fptrunc_round: import_directed_rounding(im, call); break;
    case id::is_fpclass:
        map_conversion(im, call, [&](const Number& a, Type from, const Shape&) {
            return Number{1, is_in_class(e, from, a.value, immediate(call, 1))};
        });
        break;
    default: return shape_of(call.getOperand(0)).number != Type::f64 && import_elementary(im, call, rules);
    }
    return true;
}

} // namespace swell
