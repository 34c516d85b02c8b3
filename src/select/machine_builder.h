#pragma once

#include "ir/builder.h"
#include "select/operand_rules.h"
#include "wave/lane_masks.h"

#include <array>
#include <memory>

namespace swell {

// The most dwords in one operand.
constexpr unsigned max_tuple_dwords = 32;

// The dwords of one operand, as they are gathered. Its unused room is not initialised, since most have one or two.
class Dwords {
public:
    Dwords() {} // NOLINT(modernize-use-equals-default): that would be deleted

    void add(const Operand& dword) { std::construct_at(&items[count++], dword); }
    void add_parts(const Operand& operand) {
        for (unsigned i = 0; i < operand.size; ++i) add(operand.part(i));
    }
    unsigned size() const { return count; }
    operator std::span<const Operand>() const { return {items, count}; }

private:
    union {
        Operand items[max_tuple_dwords];
    };
    unsigned count = 0;
};

inline Operand imm(uint64_t bits, unsigned dwords = 1) {
    return Operand::immediate(bits, dwords);
}

inline Operand with_mods(Operand operand, uint8_t mods) {
    operand.mods |= mods;
    return operand;
}

// Emits machine instructions, first moving each source to where the instruction can read it. Sources may be any mix
// of constants, Scalars and Vectors; a Vector given where an SGPR is needed must be uniform.
class MachineBuilder : public Builder {
public:
    explicit MachineBuilder(Function& function) : Builder{function} {}

    void start_block(BlockId id, std::vector<Instr*>& list);

    // An instruction with new results as its row describes them. Returns the first.
    Operand op(Op opcode, Operands uses, uint32_t flags = 0) { return instr(opcode, uses, flags)->def(); }
    Instr* instr(Op opcode, Operands uses, uint32_t flags = 0);
    // The same for a scalar instruction whose result is a Mask or a Cond.
    Operand op(Op opcode, Bank bank, Operands uses);
    Operand op(MaskOp operation, Bank bank, Operands uses) { return op(operation.on(fn.target), bank, uses); }
    // Makes the sources of an instruction legal, and appends it.
    Instr* finish(Instr* instr);

    Operand copy(Bank bank, Operand source);
    // These keep the operand's modifiers and constraints, and leave no constant in it.
    Operand to_vector(const Operand& operand);
    Operand to_scalar(const Operand& operand, Bank bank = Bank::scalar);
    // A value can sit next to only one set of neighbours, so each tuple has copies of its own. This is their payload,
    // which lets share_results share them among equal tuples and no others.
    static Payload tuple_label(const Operand& tuple, unsigned index);
    // Leaves at most one literal among two sources of a scalar instruction.
    void legalise_scalar_pair(Operand& first, Operand& second);

    // One operand for these dwords: a run of values or a constant where possible.
    Operand join(std::span<const Operand> dwords) const;
    Operand join(Operand low, Operand high) const { return join(std::array{low, high}); }
    Operand slice(const Operand& operand, unsigned first, unsigned count) const;

    bool is_scalar(const Operand& operand) const { return is_scalar_operand(fn, operand); }
    bool is_scalar(const Operand& a, const Operand& b) const { return is_scalar(a) && is_scalar(b); }
    bool is_vector(const Operand& operand) const { return is_vector_operand(fn, operand); }
    bool has(Op opcode) const { return has_op(fn.target, opcode); }

    // Whether some instructions will run for lanes that are inactive at others: whole-wave or whole-quad mode.
    bool has_modes = false;

private:
    // A value or constant that this block has already moved to another bank.
    struct Moved {
        uint64_t bits = 0;
        ValueId result;
        BlockId block;
        OperandKind kind = OperandKind::none;
        uint8_t size = 0;
        Bank bank = Bank::none;
    };

    Operand new_result(const OperandSpec& spec);
    Operand move(Bank bank, const Operand& source);
    Operand move_once(Bank bank, const Operand& source);
    Operand move_all(Bank bank, const Operand& operand);
    bool can_stay(Bank bank, const Operand& tuple, unsigned index) const;
    void place_source(Instr& instr, unsigned index, OperandClass where);
    void put_scalar_first(Instr& instr);
    void share_constant_bus(Instr& instr);

    std::array<Moved, 128> moved;
};

} // namespace swell
