// Choices of registers that make a single instruction go wrong.
#include "base/error.h"
#include "checks/hazards.h"

namespace emu {
namespace {

class OperandAuditor final : public HazardAuditor {
public:
    OperandAuditor(const Chip& chip, RegisterLimits limits, Allowances allowed)
        : chip_(chip), limits_(limits), allowed_(allowed) {}

    void issue(const Instruction& inst) override {
        if (inst.unit == Unit::matrix) check_matrix_overlap(inst);
        if (inst.has(wide_shift)) check_shift_count(inst.src[0]);
    }

    void reset() override {}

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
        if (chip_.isa != Isa::cdna2) return;
        if (count.is_vector() && count.end() - reg::v0 == limits_.vgprs + limits_.agprs)
            fault("hazard: the count of a 64-bit shift is in the last VGPR of the allocation");
    }

    const Chip& chip_;
    RegisterLimits limits_;
    Allowances allowed_;
};

} // namespace

std::unique_ptr<HazardAuditor> make_operand_auditor(const Chip& chip, RegisterLimits limits, Allowances allowed) {
    return std::make_unique<OperandAuditor>(chip, limits, allowed);
}

} // namespace emu
