// Counts the wait states between dependent instructions, and holds them to the rules of cdna_rules.cpp.
#include "base/error.h"
#include "checks/cdna_rules.h"
#include "checks/hazards.h"

#include <algorithm>

namespace emu {
namespace {

class CdnaAuditor final : public HazardAuditor {
public:
    CdnaAuditor(const Chip& chip, Allowances allowed) : isa_(chip.isa) {
        for (const WaitStateRule& rule : wait_state_rules())
            if (rule.isas.contains(isa_) && (rule.llvm_keeps_it || !allowed.llvm_hazards))
                rules_[static_cast<unsigned>(rule.cause)].push_back(&rule);
    }

    void issue(const Instruction& inst) override {
        for (const Operand& operand : inst.src) check_read(inst, operand);
        for (const Operand& operand : inst.dst) check_write(inst, operand);
        if (inst.is_valu() || inst.is_vector_memory()) check_after_valu(reg::exec, Cause::valu_wrote_exec, inst, {});
        if (inst.is_valu()) check(last_dgemm_, Cause::multiplied_double_matrices, inst, {}, false);
        if (inst.role == Role::get_register || inst.role == Role::set_register || inst.is_valu() ||
            inst.is_vector_memory() || inst.unit == Unit::lds)
            check(last_set_register_, Cause::set_hardware_register, inst, {}, false);
        clock_ += inst.wait_states();
        record(inst);
    }

    void reset() override { clock_ += longest_wait; }

private:
    struct Event {
        const Instruction* inst = nullptr;
        u64 clock = 0; // just after it
    };

    bool is_recent(const Event& event) const { return clock_ - event.clock < longest_wait; }

    void check(const Event& event, Cause cause, const Instruction& inst, const Operand& operand, bool writes) const {
        if (!is_recent(event)) return;
        const auto passed = static_cast<unsigned>(clock_ - event.clock);
        for (const WaitStateRule* rule : rules_[static_cast<unsigned>(cause)])
            if (const unsigned needed = rule->wait_states({isa_, *event.inst, *previous_, inst, operand, writes});
                passed < needed)
                fault(format("hazard: %s: %u wait states are needed after `%s`, but there are %u", rule->description,
                             needed, event.inst->text.c_str(), passed));
    }

    void check_after_valu(unsigned id, Cause cause, const Instruction& inst, const Operand& operand) const {
        if (const Event& write = writes_[id]; is_recent(write) && write.inst->is_valu())
            check(write, cause, inst, operand, false);
    }

    void check_vector(unsigned id, const Instruction& inst, const Operand& operand, bool writes) const {
        const Event& write = writes_[id];
        if (!is_recent(write)) return;
        if (write.inst->unit == Unit::matrix) check(write, Cause::matrix_wrote_vector, inst, operand, writes);
        if (!write.inst->is_valu()) check(write, Cause::load_wrote_vector, inst, operand, writes);
        if (write.inst->unit == Unit::valu && clock_ - write.clock < 3)
            check(write, Cause::valu_wrote_vector, inst, operand, writes);
    }

    void check_read(const Instruction& inst, const Operand& operand) const {
        if (inst.is_valu() && (operand.kind == Operand::vccz || operand.kind == Operand::execz))
            check_after_valu(operand.kind == Operand::vccz ? reg::vcc : reg::exec, Cause::valu_wrote_condition, inst,
                             operand);
        for (unsigned id = operand.first; id < operand.end(); ++id) {
            if (operand.is_vector())
                check_vector(id, inst, operand, false);
            else if (id == reg::m0 && is_recent(writes_[id]) && writes_[id].inst->unit == Unit::salu)
                check(writes_[id], Cause::salu_wrote_m0, inst, operand, false);
            else
                check_after_valu(id, Cause::valu_wrote_sgpr, inst, operand);
        }
    }

    void check_write(const Instruction& inst, const Operand& operand) const {
        if (!operand.is_vector()) return;
        for (unsigned id = operand.first; id < operand.end(); ++id) {
            check_vector(id, inst, operand, true);
            check(late_reads_[id], Cause::still_reading_vector, inst, operand, true);
        }
    }

    void record(const Instruction& inst) {
        const auto mark = [&](std::array<Event, reg::count>& events, const Operand& operand) {
            std::fill(&events[operand.first], &events[operand.first] + operand.count, Event{&inst, clock_});
        };
        for (const Operand& operand : inst.dst) mark(writes_, operand);
        if (inst.pipe == MatrixPipe::xdl) mark(late_reads_, inst.src.back());
        if (inst.is_vector_memory() && inst.store_data.count > 2) mark(late_reads_, inst.store_data);
        if (inst.role == Role::set_register) last_set_register_ = {&inst, clock_};
        if (inst.pipe == MatrixPipe::dgemm) last_dgemm_ = {&inst, clock_};
        previous_ = &inst;
    }

    Isa isa_;
    std::array<std::vector<const WaitStateRule*>, cause_count> rules_;
    u64 clock_ = longest_wait; // in wait states
    std::array<Event, reg::count> writes_{};
    std::array<Event, reg::count> late_reads_{};
    Event last_set_register_;
    Event last_dgemm_;
    const Instruction* previous_ = nullptr;
};

} // namespace

std::unique_ptr<HazardAuditor> make_cdna_auditor(const Chip& chip, Allowances allowed) {
    return std::make_unique<CdnaAuditor>(chip, allowed);
}

} // namespace emu
