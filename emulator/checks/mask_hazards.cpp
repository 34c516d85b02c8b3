// An erratum of RDNA3 in wave64, known from the workarounds in LLVM and Mesa: an SGPR that the VALU has read as a lane
// mask may read back stale after its next write.
#include "checks/hazards.h"

#include <algorithm>
#include <utility>

namespace emu {
namespace {

class MaskAuditor {
public:
    explicit MaskAuditor(Allowances allowed) : is_lenient_(allowed.llvm_hazards) {}

    void issue(const Instruction& inst) {
        if (inst.role == Role::wait_alu) return settle(AluWait(inst));
        if (is_lenient_ && inst.unit == Unit::smem) record_writes(inst);
        if (!inst.is_valu() && !is_scalar_alu(inst)) return;
        for (const Operand& operand : inst.src)
            for (unsigned id = operand.first; id < end_of(operand); ++id) check_read(inst, id);
        // Mesa and older versions of LLVM take any other scalar source to end the danger.
        if (is_lenient_ && inst.is_valu() && std::ranges::any_of(inst.src, is_scalar_value)) is_mask_.fill(false);
        record_writes(inst);
        if (inst.is_valu() && inst.has(mask_source | reads_vcc))
            for (unsigned id = inst.src.back().first; id < end_of(inst.src.back()); ++id) is_mask_[id] = true;
    }

    bool operator==(const MaskAuditor&) const = default;

private:
    static unsigned end_of(const Operand& operand) { return std::min(operand.end(), reg::m0); }
    static bool is_scalar_value(const Operand& operand) {
        return operand.is_scalar() || operand.kind == Operand::literal;
    }
    static bool is_vcc(unsigned id) { return id / 2 == reg::vcc / 2; }

    bool is_scalar_alu(const Instruction& inst) const {
        return inst.unit == Unit::salu || (inst.unit == Unit::control && !is_lenient_);
    }

    // The SALU waits for the VALU's results by itself.
    void check_read(const Instruction& inst, unsigned id) const {
        const Instruction* writer = overwriters_[id];
        if (!writer || (writer->is_valu() && !inst.is_valu())) return;
        report_hazard("a lane mask is read after it was overwritten", *writer,
                      !writer->is_valu() ? "s_waitcnt_depctr sa_sdst(0)"
                      : is_vcc(id)       ? "s_waitcnt_depctr va_vcc(0)"
                                         : "s_waitcnt_depctr va_sdst(0)");
    }

    void record_writes(const Instruction& inst) {
        const bool counts = inst.unit == Unit::salu || !is_lenient_;
        for (const Operand& operand : inst.dst)
            for (unsigned id = operand.first; id < end_of(operand); ++id)
                if (std::exchange(is_mask_[id], false) && counts) overwriters_[id] = &inst;
    }

    void settle(AluWait wait) {
        for (unsigned id = 0; id < reg::m0; ++id)
            if (const Instruction* writer = overwriters_[id]; writer && (!writer->is_valu() ? wait.sa_sdst()
                                                                         : is_vcc(id)       ? wait.va_vcc()
                                                                                            : wait.va_sdst()))
                overwriters_[id] = nullptr;
    }

    bool is_lenient_;
    std::array<bool, reg::m0> is_mask_{};
    std::array<const Instruction*, reg::m0> overwriters_{};
};

} // namespace

std::unique_ptr<HazardAuditor> make_mask_auditor(Allowances allowed) {
    return as_auditor(MaskAuditor(allowed));
}

} // namespace emu
