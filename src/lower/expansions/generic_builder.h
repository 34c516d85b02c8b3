#pragma once

#include "ir/builder.h"
#include "ir/known_bits.h"

#include <bit>
#include <vector>

namespace swell {

inline Operand imm(uint64_t bits) {
    return Operand::constant(bits);
}
inline Operand imm64(uint64_t bits) {
    return Operand::constant(bits, Width::b64);
}
inline Operand imm_like(const Operand& model, uint64_t bits) {
    return Operand::constant(bits, model.width);
}
inline Operand imm_bool(bool value) {
    return Operand::constant(value ? 1 : 0, Width::b1);
}
inline Operand imm_f32(float value) {
    return imm(std::bit_cast<uint32_t>(value));
}
// For f16, `value` must be zero or a normal number that fits exactly.
Operand imm_float(Type type, double value);

constexpr Width width_of(Type type) {
    if (type == Type::i1) return Width::b1;
    return type == Type::i64 || type == Type::f64 || type == Type::v2f32 ? Width::b64 : Width::b32;
}

// Writes generic code at the end of a block, folding constants and undoing packing as it goes.
class GenericBuilder {
public:
    using Values = std::vector<Operand>;

    explicit GenericBuilder(Function& function)
        : fn(function), builder{function}, known_bits(function, KnownBits::Empty{}) {}

    Function& fn;
    Builder builder;

    // ---- Control flow.
    BlockId current_block() const { return builder.block; }
    void continue_in(BlockId block);
    BlockId new_block();
    void jump(BlockId to);
    void branch(Operand condition, BlockId taken, BlockId other);

    // Runs one of two arms, each of which returns its Values.
    template <typename Then, typename Else>
    Values choose(Operand condition, Then then_arm, Else else_arm) {
        if (condition.is_constant()) return condition.bits != 0 ? then_arm() : else_arm();
        BlockId first = new_block(), second = new_block(), join = new_block();
        branch(condition, first, second);
        continue_in(first);
        Values results = then_arm();
        jump(join);
        continue_in(second);
        Values others = else_arm();
        jump(join);
        continue_in(join);
        for (size_t i = 0; i < results.size(); ++i) results[i] = phi(results[i], others[i])->def();
        return results;
    }

    // Runs `body` at least once. It updates the state, and returns whether to go round again.
    template <typename Body>
    Values repeat(Values state, Body body) {
        BlockId header = new_block(), exit = new_block();
        jump(header);
        continue_in(header);
        for (Operand& value : state) value = phi(value, {})->def();
        Operand again = body(state);
        for (size_t i = 0; i < state.size(); ++i) fn.blocks[header].instrs[i]->use(1) = state[i];
        branch(again, header, exit);
        continue_in(exit);
        return state;
    }

    // ---- Any instruction. Undefined sources become zeros.
    Instr* emit(Op op, std::span<const Operand> defs, std::span<const Operand> uses, Type type = Type::none);
    Instr* emit(Op op, Operands defs, Operands uses, Type type = Type::none) {
        return emit(op, std::span(defs.begin(), defs.size()), std::span(uses.begin(), uses.size()), type);
    }
    Operand compute(Op op, Type type, Operands uses, uint32_t flags = 0);
    // A machine instruction with one result, whose width its table row gives.
    Operand machine(Op op, Operands uses, uint32_t flags = 0);
    // A machine instruction with no operand but its immediate.
    void command(Op op, int32_t immediate = 0) { emit(op, {}, {})->offset = immediate; }

    // ---- Integers, of the width of the first source.
    Operand binary(Op op, Operand a, Operand b, uint32_t flags = 0);
    Operand add(Operand a, Operand b, uint32_t flags = 0) { return binary(Op::add, a, b, flags); }
    Operand sub(Operand a, Operand b) { return binary(Op::sub, a, b); }
    Operand mul(Operand a, Operand b) { return binary(Op::mul, a, b); }
    Operand negate(Operand a) { return sub(imm_like(a, 0), a); }
    Operand bit_and(Operand a, Operand b) { return binary(Op::bit_and, a, b); }
    Operand bit_or(Operand a, Operand b) { return binary(Op::bit_or, a, b); }
    Operand bit_xor(Operand a, Operand b) { return binary(Op::bit_xor, a, b); }
    Operand bit_not(Operand a) { return bit_xor(a, imm_like(a, UINT64_MAX)); }
    Operand shl(Operand a, unsigned count) { return binary(Op::shl, a, imm(count)); }
    Operand lshr(Operand a, unsigned count) { return binary(Op::lshr, a, imm(count)); }
    Operand ashr(Operand a, unsigned count) { return binary(Op::ashr, a, imm(count)); }
    Operand fshr(Operand high_half, Operand low_half, Operand count);
    Operand extract(Operand a, unsigned first_bit, unsigned bits, bool is_signed = false);
    Operand icmp(Predicate predicate, Operand a, Operand b);
    Operand select(Operand condition, Operand a, Operand b);
    Operand to_integer(Operand condition) { return select(condition, imm(1), imm(0)); }
    Operand to_condition(Operand a) { return icmp(Predicate::ne, bit_and(a, imm(1)), imm(0)); }

    // ---- Packing.
    Operand pair(Operand low_half, Operand high_half);
    Operand low(Operand a) { return half(a, 0); }
    Operand high(Operand a) { return half(a, 1); }
    Operand widen(Operand a, bool is_signed = false) { return pair(a, is_signed ? ashr(a, 31) : imm(0)); }
    Operand pack16(Operand low_half, Operand high_half);
    Operand pack8(std::span<const Operand, 4> bytes);
    // The bits of `dword` from `first_bit` up, with anything above the element that starts there.
    Operand unpack(Operand dword, unsigned first_bit) { return dword.is_undef() ? dword : lshr(dword, first_bit); }

    // ---- Lanes.
    Operand ballot(Operand condition) {
        return compute(Op::ballot, fn.target.wave_size == 64 ? Type::i64 : Type::i32, {condition});
    }
    Operand freeze(Operand a);
    Operand read_first_lane(Operand a);

    // ---- Floating point.
    Operand fadd(Type type, Operand a, Operand b) { return compute(Op::fadd, type, {a, b}); }
    Operand fsub(Type type, Operand a, Operand b) { return fadd(type, a, fneg(type, b)); }
    Operand fmul(Type type, Operand a, Operand b) { return compute(Op::fmul, type, {a, b}); }
    Operand fma(Type type, Operand a, Operand b, Operand c) { return compute(Op::fma, type, {a, b, c}); }
    Operand fneg(Type type, Operand a);
    Operand fabs(Type type, Operand a);
    Operand fcmp(Predicate predicate, Type type, Operand a, Operand b, uint32_t flags = 0);

    // ---- Analysis.
    // The first question brings the analysis up to date, so a function that asks none pays nothing.
    Known known(Operand a);
    // The definition of `a` if it has this opcode.
    const Instr* match(Operand a, Op op) const {
        const Instr* def = fn.def_of(a);
        return def && def->op == op ? def : nullptr;
    }

private:
    Instr* phi(Operand first, Operand second);
    Operand half(Operand a, unsigned index);
    Operand unpacked_from(Operand element, unsigned first_bit) const;

    KnownBits known_bits;
    ValueId analysed{0};
};

} // namespace swell
