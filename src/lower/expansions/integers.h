#pragma once

#include "lower/expansions/generic_builder.h"

namespace swell {

// An integer of any width, or the bits of a float or a pointer. Bits above `bits` are unspecified.
struct Number {
    unsigned bits = 32;
    Operand value;              // up to 64 bits: b1, b32 or b64
    std::vector<Operand> limbs; // beyond that: b64 values, lowest first

    bool is_wide() const { return bits > 64; }
    std::span<const Operand> parts() const { return is_wide() ? std::span(limbs) : std::span(&value, 1); }

    static unsigned part_count(unsigned bits) { return (bits + 63) / 64; }
    static Width part_width(unsigned bits) { return bits == 1 ? Width::b1 : bits <= 32 ? Width::b32 : Width::b64; }
    static Number from_parts(unsigned bits, std::span<const Operand> parts) {
        return bits > 64 ? Number{bits, {}, {parts.begin(), parts.end()}} : Number{bits, parts[0]};
    }
    static Number constant(unsigned bits, int64_t value);
};

struct Division {
    bool is_signed = false;
    bool wants_remainder = false;
    bool is_exact = false;
};

// On b32 or b64 operands, all of whose bits count.
Operand divide(GenericBuilder& e, Operand a, Operand b, Division kind);
Operand multiply_high(GenericBuilder& e, Operand a, Operand b, bool is_signed = false);

// Integer arithmetic at any width.
class Integers {
public:
    explicit Integers(GenericBuilder& emitter) : e(emitter) {}

    Number resize(const Number& a, unsigned bits, bool is_signed = false);
    // The b32 or b64 that holds a number of up to 64 bits, with the bits above it filled.
    Operand extended(const Number& a, bool is_signed = false);
    Operand dword(const Number& a, unsigned index);
    Number from_dwords(unsigned bits, std::span<const Operand> dwords);

    // add, sub, mul, a bitwise operation or a shift. The flags apply at `a`'s width.
    Number binary(Op op, const Number& a, const Number& b, uint32_t flags = 0);
    Number shift(Op op, const Number& a, Operand count, uint32_t flags = 0);
    Number divide(const Number& a, const Number& b, Division kind);
    Operand compare(Predicate predicate, const Number& a, const Number& b);
    Operand is_negative(const Number& a) { return compare(Predicate::slt, a, Number::constant(a.bits, 0)); }
    Number select(Operand condition, const Number& a, const Number& b);
    Number negate_if(Operand condition, const Number& a);

    Number min_max(Op op, const Number& a, const Number& b);
    Number abs(const Number& a);
    Number saturating(Op op, const Number& a, const Number& b);
    Number saturating_shift(const Number& a, const Number& count, bool is_signed);
    // Whether add, sub or mul, which gave `result`, overflowed.
    Operand overflows(Op op, bool is_signed, const Number& a, const Number& b, const Number& result);
    Number funnel_shift(bool left, const Number& a, const Number& b, const Number& count);
    // popcount, leading_zeros or trailing_zeros, as a b32. Zero gives the width if `zero_is_defined`.
    Operand count_bits(Op op, const Number& a, bool zero_is_defined = true);
    // byte_swap or bit_reverse.
    Number reverse(Op op, const Number& a);

private:
    Operand unextended(const Number& a) { return a.bits == 1 ? e.to_integer(a.value) : a.value; }
    Number narrowed(unsigned bits, Operand value) { return {bits, bits == 1 ? e.to_condition(value) : value}; }
    Operand fill_above(Operand part, unsigned bits, bool is_signed);
    Number filled(const Number& a, bool is_signed);
    Number opposite_limit(const Number& a);

    Number wide_add(Op op, const Number& a, const Number& b);
    Number wide_multiply(const Number& a, const Number& b);
    Number wide_shift(Op op, const Number& a, Operand count);
    Number wide_divide(const Number& a, const Number& b, Division kind);
    Operand wide_compare(Predicate predicate, const Number& a, const Number& b);

    GenericBuilder& e;
};

} // namespace swell
