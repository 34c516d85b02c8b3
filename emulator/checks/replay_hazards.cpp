// With XNACK, a whole run of memory instructions is replayed after a page fault, so none may overwrite the source of
// any (CDNA3, 8.2.1.1). On RDNA, only scalar loads form such runs by themselves.
#include "base/error.h"
#include "checks/hazards.h"

namespace emu {
namespace {

// The manual sets no limit on how far back a replay starts; llc's code is safe only for this many instructions.
constexpr size_t llvm_window = 5;

void check_replay(const Instruction& writer, const Instruction& reader) {
    for (const Operand& result : writer.dst)
        if (reader.reads(result))
            fault(format("hazard: XNACK may replay this clause, in which `%s` overwrites a source of `%s`",
                         writer.text.c_str(), reader.text.c_str()));
}

class ReplayAuditor final : public HazardAuditor {
public:
    ReplayAuditor(const Chip& chip, Allowances allowed)
        : replays_vector_memory_(chip.is_cdna()), window_(allowed.llvm_hazards ? llvm_window : SIZE_MAX) {}

    void issue(const Instruction& inst) override {
        const bool is_memory = inst.unit == Unit::smem || (replays_vector_memory_ && inst.is_vector_memory());
        if (!clause_.empty() && (!is_memory || clause_[0]->is_vector_memory() != inst.is_vector_memory()))
            clause_.clear();
        if (!is_memory || (clause_.empty() && inst.dst.empty())) return;
        if (clause_.size() > window_) clause_.erase(clause_.begin());
        clause_.push_back(&inst);
        if (clause_.size() == 1) return;
        for (const Instruction* other : clause_) {
            check_replay(*other, inst);
            check_replay(inst, *other);
        }
        check_replay(*clause_[0], *clause_[0]);
    }

    void reset() override { clause_.clear(); }

private:
    bool replays_vector_memory_;
    size_t window_;
    std::vector<const Instruction*> clause_;
};

} // namespace

std::unique_ptr<HazardAuditor> make_replay_auditor(const Chip& chip, Allowances allowed) {
    return std::make_unique<ReplayAuditor>(chip, allowed);
}

} // namespace emu
