#pragma once

#include "support/ids.h"
#include "target/registers.h"

#include <cstdint>
#include <span>

namespace swell {

using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;
using SymbolId = Id<struct SymbolTag>;

// The width of a generic value. After selection every value is one dword, and wider operands name several.
enum class Width : uint8_t { b1, b32, b64 };

enum class OperandKind : uint8_t {
    none,     // an optional operand that is absent: "off" in assembly
    undef,    // any bits will do
    value,    // `size` values with consecutive ids
    tuple,    // `size` separate operands of one dword each; after selection, values or undef
    constant, // zero-extended to 64 bits
    reg,      // `size` physical registers
    block,
    symbol,
    slot, // a spilled dword at a byte offset in the frame; a scalar travels through the VGPR in `reg`
    lane, // a spilled scalar, in lane `bits` of the VGPR in `reg`
};

namespace mod {
enum : uint8_t {
    neg = 1 << 0,
    abs = 1 << 1,
    sext = 1 << 2,          // SDWA
    high = 1 << 3,          // op_sel: a 16-bit source or result, or a packed source's low lane, is the high half
    high_from_low = 1 << 4, // a packed source's high lane reads the low half: op_sel_hi is clear
    neg_high = 1 << 5,
    half = 1 << 6, // a source of v_fma_mix is an f16
};
} // namespace mod

enum class SdwaSelect : uint8_t { dword, byte0, byte1, byte2, byte3, word0, word1 };

namespace constraint {
enum : uint8_t {
    tied = 1 << 0,          // this source is in the registers of result `tied_def`
    early_clobber = 1 << 1, // this result overlaps no source that is not tied to it
    // The register file that inline assembly asks for.
    in_sgpr = 1 << 2,
    in_vgpr = 1 << 3,
    in_agpr = 1 << 4,
    last_use = 1 << 5, // scratch space for passes that track liveness
};
} // namespace constraint

struct Operand {
    uint64_t bits = 0;
    // Before allocation, the first register that a value, tuple or constant must be in, if any. A source wanted
    // in m0 follows the others, with m0 here. After allocation, the first register that it is in.
    Reg reg = reg::none;
    OperandKind kind = OperandKind::none;
    uint8_t size = 1; // a generic 64-bit value or constant has size 1
    uint8_t mods = 0;
    uint8_t constraints = 0;
    uint8_t tied_def = 0;
    Width width : 2 = Width::b32;
    SdwaSelect select : 3 = SdwaSelect::dword;

    static Operand of(ValueId first, Width width = Width::b32, unsigned size = 1) {
        return {.bits = first.index, .kind = OperandKind::value, .size = static_cast<uint8_t>(size), .width = width};
    }
    static Operand undef(Width width = Width::b32, unsigned size = 1) {
        return {.kind = OperandKind::undef, .size = static_cast<uint8_t>(size), .width = width};
    }
    static Operand constant(uint64_t bits, Width width = Width::b32) {
        uint64_t kept = width == Width::b64 ? bits : bits & (width == Width::b32 ? UINT32_MAX : 1U);
        return {.bits = kept, .kind = OperandKind::constant, .width = width};
    }
    // A constant of one or two dwords, for machine instructions.
    static Operand immediate(uint64_t bits, unsigned size = 1) {
        return {.bits = size == 1 ? bits & UINT32_MAX : bits,
                .kind = OperandKind::constant,
                .size = static_cast<uint8_t>(size)};
    }
    static Operand physical(Reg first, unsigned size = 1) {
        return {.reg = first, .kind = OperandKind::reg, .size = static_cast<uint8_t>(size)};
    }
    static Operand of(BlockId block) { return {.bits = block.index, .kind = OperandKind::block}; }
    static Operand of(SymbolId symbol) { return {.bits = symbol.index, .kind = OperandKind::symbol}; }
    static Operand slot(uint32_t number) { return {.bits = number, .kind = OperandKind::slot}; }

    bool is_none() const { return kind == OperandKind::none; }
    bool is_undef() const { return kind == OperandKind::undef; }
    bool is_value() const { return kind == OperandKind::value; }
    bool is_tuple() const { return kind == OperandKind::tuple; }
    bool is_constant() const { return kind == OperandKind::constant; }
    bool is_constant(uint64_t wanted) const { return is_constant() && bits == wanted; }
    bool is_reg() const { return kind == OperandKind::reg; }
    bool is_slot() const { return kind == OperandKind::slot; }
    bool has_values() const { return is_value() || is_tuple(); }
    bool is_fixed() const { return reg != reg::none; }
    bool has(uint8_t any_constraint) const { return (constraints & any_constraint) != 0; }

    BlockId block() const { return BlockId(bits); }
    SymbolId symbol() const { return SymbolId(bits); }
    // Copies of a tuple share its elements, so these never change: see Function::replace_values.
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the elements live in the function's arena.
    std::span<const Operand> elements() const { return {reinterpret_cast<const Operand*>(bits), size}; }

    // The value in position `index`, or none if something else is there.
    ValueId value(unsigned index = 0) const {
        if (is_value()) return ValueId(bits + index);
        return is_tuple() && elements()[index].is_value() ? ValueId(elements()[index].bits) : ValueId();
    }

    // Position `index` alone, with no modifiers or constraints.
    Operand part(unsigned index) const {
        switch (kind) {
        case OperandKind::value: return of(value(index), width);
        case OperandKind::tuple: return elements()[index];
        case OperandKind::constant: return size == 1 ? constant(bits, width) : immediate(bits >> (32 * index));
        case OperandKind::reg: return physical(static_cast<Reg>(reg + index));
        case OperandKind::undef: return undef(width);
        default: return *this;
        }
    }

    Operand fixed(Reg wanted) const {
        Operand result = *this;
        result.reg = wanted;
        return result;
    }
    Operand with(uint8_t more_constraints) const {
        Operand result = *this;
        result.constraints |= more_constraints;
        return result;
    }

    // Whether both name the same data, whatever their modifiers and constraints.
    bool same_source(const Operand& other) const {
        if (size != other.size) return false;
        if (!is_tuple() && !other.is_tuple())
            return kind == other.kind && (is_reg() ? reg == other.reg : bits == other.bits);
        for (unsigned i = 0; i < size; ++i)
            if (!part(i).same_source(other.part(i))) return false;
        return true;
    }

    template <typename Visit>
    void for_each_value(Visit visit) const {
        if (is_value()) {
            // Few runs are long, and unrolling only slows the usual single value.
#pragma GCC unroll 1
            for (uint64_t index = bits, end = bits + size; index != end; ++index) visit(ValueId(index));
        } else if (is_tuple()) {
            for (const Operand& element : elements())
                if (element.is_value()) visit(ValueId(element.bits));
        }
    }
};

static_assert(sizeof(Operand) == 16);

} // namespace swell
