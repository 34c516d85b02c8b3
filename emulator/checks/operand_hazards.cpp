// Choices of registers that make a single instruction go wrong.
#include "base/error.h"
#include "checks/hazards.h"

namespace emu {
namespace {

class OperandAuditor {
public:
    OperandAuditor(const Chip& chip, RegisterLimits limits, Allowances allowed)
        : chip_(&chip), limits_(limits), allowed_(allowed) {}

    void issue(const Instruction& inst) {
        if (inst.unit == Unit::matrix) check_matrix_overlap(inst);
        if (inst.has(wide_shift)) check_shift_count(inst.src[0]);
        if (allowed_.llvm_hazards || inst.unit != Unit::valu) return;
        if (!inst.halves.empty()) check_dual_issue(inst.halves[0], inst.halves[1]);
        if (chip_->isa == Isa::cdna4 && inst.modifiers.op_sel != 0) check_packed_selection(inst);
        if (chip_->isa == Isa::cdna3 && !inst.modifiers.sdwa &&
            (inst.mnemonic == "v_cvt_f32_fp8" || inst.mnemonic == "v_cvt_f32_bf8"))
            fault("hazard: this conversion is unreliable without SDWA");
    }

    bool operator==(const OperandAuditor&) const = default;

private:
    void check_matrix_overlap(const Instruction& inst) const {
        const Operand &result = inst.dst[0], &addend = inst.src.back();
        // Small results are written only after all inputs have been read.
        if (inst.pipe != MatrixPipe::wmma && (result.count <= 4 || inst.has(accumulates) || allowed_.mfma_overlap))
            return;
        if (result.overlaps(inst.src[0]) || result.overlaps(inst.src[1]))
            fault("illegal instruction: the result of a matrix instruction overlaps a factor");
        if (result.overlaps(addend) && !result.same_registers(addend))
            fault("illegal instruction: the result of a matrix instruction partly overlaps its addend");
    }

    // The count is fetched as a pair, and is wrong if the wave does not have the pair's second register.
    void check_shift_count(const Operand& count) const {
        if (!IsaRange(Isa::cdna2, allowed_.llvm_hazards ? Isa::cdna2 : Isa::cdna4).contains(chip_->isa)) return;
        if (count.is_vector() && count.end() - reg::v0 == limits_.vgprs + limits_.agprs)
            fault("hazard: the count of a 64-bit shift is in the last VGPR of the allocation");
    }

    // The low lane can lose its term while any wave of the compute unit multiplies matrices.
    static void check_packed_selection(const Instruction& inst) {
        const unsigned high = inst.modifiers.op_sel;
        const bool has_two_sources = inst.mnemonic == "v_pk_add_f32" || inst.mnemonic == "v_pk_mul_f32";
        if (has_two_sources ? field(high, 0, 2) == 0b10 : inst.mnemonic == "v_pk_fma_f32" && field(high, 1, 2) != 0)
            fault("hazard: packed f32 arithmetic can misread a source with this op_sel");
    }

    void check_dual_issue(const Instruction& x, const Instruction& y) const {
        if (chip_->isa == Isa::rdna4) {
            if (y.reads(x.dst[0]))
                fault("hazard: the first half of a dual instruction overwrites a source of the second");
            return;
        }
        for (size_t port = 0; port < std::min<size_t>({x.src.size(), y.src.size(), 2}); ++port)
            if (x.src[port].is_vector() && y.src[port].is_vector() && x.src[port].first % 2 == y.src[port].first % 2)
                fault("hazard: the halves of a dual instruction read VGPRs of one parity in the same position");
    }

    const Chip* chip_;
    RegisterLimits limits_;
    Allowances allowed_;
};

} // namespace

std::unique_ptr<HazardAuditor> make_operand_auditor(const Chip& chip, RegisterLimits limits, Allowances allowed) {
    return as_auditor(OperandAuditor(chip, limits, allowed));
}

} // namespace emu
