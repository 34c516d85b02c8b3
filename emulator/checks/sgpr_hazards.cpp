// RDNA4's rule for SGPRs (5.7): once the VALU has read either register of a pair, an ALU may read a later value of it
// only after s_wait_alu. What else ends the danger is known from LLVM's workaround.
#include "checks/hazards.h"

#include <algorithm>
#include <bitset>

namespace emu {
namespace {

bool is_vcc(unsigned id) {
    return id / 2 == reg::vcc / 2;
}

// The writes that one field of s_wait_alu waits for.
class PendingWrites {
public:
    explicit PendingWrites(const char* remedy) : remedy_(remedy) {}

    void add(unsigned id, const Instruction& inst) {
        remove(id);
        writes_.emplace_back(id, &inst);
    }
    void remove(unsigned id) {
        std::erase_if(writes_, [id](const auto& write) { return write.first == id; });
    }
    void clear() { writes_.clear(); }
    void check(unsigned id) const {
        for (const auto& [written, writer] : writes_)
            if (written == id)
                report_hazard("an SGPR that the VALU has read is written and read again", *writer, remedy_);
    }
    bool operator==(const PendingWrites&) const = default;

private:
    const char* remedy_;
    std::vector<std::pair<unsigned, const Instruction*>> writes_;
};

template <class Visitor>
void for_each_sgpr(const std::vector<Operand>& operands, Visitor visit) {
    for (const Operand& operand : operands)
        for (unsigned id = operand.first; id < std::min(operand.end(), reg::m0); ++id) visit(id);
}

class SgprAuditor {
public:
    SgprAuditor(unsigned lanes, Allowances allowed) : nops_to_forget_(lanes / 8), allowed_(allowed) {}

    void issue(const Instruction& inst) {
        const bool is_lds_nop = inst.unit == Unit::lds && inst.src.empty();
        lds_nops_ = is_lds_nop ? lds_nops_ + 1 : 0;
        if (lds_nops_ >= nops_to_forget_) read_pairs_.reset();

        const bool drains = inst.unit == Unit::smem || inst.has_descriptor();
        const AluWait wait(inst);
        if (drains || wait.sa_sdst()) by_salu_.clear();
        if (drains || wait.va_sdst()) by_valu_.clear();
        if (drains || wait.va_vcc()) vcc_by_valu_.clear();
        if (inst.is_valu())
            issue_vector(inst);
        else if (inst.unit == Unit::salu || inst.unit == Unit::control)
            issue_scalar(inst);
    }

    bool operator==(const SgprAuditor&) const = default;

private:
    PendingWrites& valu_writes(unsigned id) { return is_vcc(id) ? vcc_by_valu_ : by_valu_; }

    void issue_vector(const Instruction& inst) {
        for_each_sgpr(inst.src, [&](unsigned id) {
            by_salu_.check(id);
            valu_writes(id).check(id);
            read_pairs_.set(id / 2);
        });
        for_each_sgpr(inst.dst, [&](unsigned id) {
            if (is_vcc(id)) by_salu_.remove(id);
            if (read_pairs_[id / 2]) valu_writes(id).add(id, inst);
        });
    }

    // The SALU waits for the VALU's results by itself.
    void issue_scalar(const Instruction& inst) {
        for_each_sgpr(inst.src, [&](unsigned id) {
            by_salu_.check(id);
            valu_writes(id).clear();
        });
        if (inst.role == Role::call && allowed_.llvm_hazards)
            return; // its functions do not wait for the return address
        for_each_sgpr(inst.dst, [&](unsigned id) {
            vcc_by_valu_.remove(id);
            if (read_pairs_[id / 2]) by_salu_.add(id, inst);
        });
    }

    unsigned nops_to_forget_; // so many ds_nop in a row make the VALU forget what it has read
    Allowances allowed_;
    unsigned lds_nops_ = 0;
    std::bitset<reg::m0 / 2> read_pairs_;
    PendingWrites by_salu_{"s_wait_alu sa_sdst(0)"};
    PendingWrites by_valu_{"s_wait_alu va_sdst(0)"};
    PendingWrites vcc_by_valu_{"s_wait_alu va_vcc(0)"};
};

} // namespace

std::unique_ptr<HazardAuditor> make_sgpr_auditor(unsigned lanes, Allowances allowed) {
    return as_auditor(SgprAuditor(lanes, allowed));
}

} // namespace emu
