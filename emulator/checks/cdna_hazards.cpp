// The wait states of the CDNA3 manual, sections 4.5 and 7.5, and the XNACK clause rule of 8.2.1.1.
#include "base/error.h"
#include "checks/hazards.h"

#include <algorithm>

namespace emu {
namespace {

// Two instructions that touch the same register.
struct Dependency {
    const Instruction& first;
    const Instruction& second;
    const Operand& operand; // of the second
    bool second_writes;

    bool second_reads_as(size_t source) const { return source < second.src.size() && &operand == &second.src[source]; }
    bool second_reads_last() const { return second_reads_as(second.src.size() - 1); }
};

struct Rule {
    const char* description;
    unsigned (*wait_states)(const Dependency&);
};

using D = const Dependency&;

bool moves_result(const Instruction& inst) {
    return !inst.has(packed_encoding) && (!inst.dst[0].part.is_whole() || inst.dst[0].high_half);
}

constexpr Rule valu_wrote_sgpr[] = {
    {"a VALU result in an SGPR is used by vector memory", [](D d) { return d.second.is_vector_memory() ? 5U : 0; }},
    {"a VALU result in an SGPR selects a lane",
     [](D d) { return d.second.has(selects_lane) && d.second_reads_as(1) ? 4U : 0; }},
    {"a VALU result in VCC is used by v_div_fmas",
     [](D d) { return d.second.is_valu() && d.second.has(reads_vcc) && d.operand.implicit ? 4U : 0; }},
    {"a VALU result in an SGPR is used by the VALU",
     [](D d) { return d.second.is_valu() && !(d.second.has(carry_source) && d.second_reads_last()) ? 2U : 0; }},
};

constexpr Rule valu_wrote_exec[] = {
    {"a VALU write to EXEC comes before DPP", [](D d) { return d.second.dpp.enabled ? 5U : 0; }},
    {"a VALU write to EXEC comes before a lane access",
     [](D d) { return d.second.has(reads_one_lane | selects_lane) ? 4U : 0; }},
    {"a VALU write to EXEC comes before a matrix instruction",
     [](D d) { return d.second.unit == Unit::matrix ? 4U : 0; }},
};

constexpr Rule valu_wrote_vgpr[] = {
    {"a VALU result is used with DPP", [](D d) { return d.second.dpp.enabled && !d.second_writes ? 2U : 0; }},
    {"a VALU result is read by v_readlane", [](D d) { return d.second.has(reads_one_lane) ? 1U : 0; }},
    {"a transcendental result is used by other VALU",
     [](D d) {
         return d.first.has(transcendental) && d.second.is_valu() && !d.second.has(transcendental) && !d.second_writes
                    ? 1U
                    : 0;
     }},
    {"a result moved by SDWA or op_sel is used by the VALU",
     [](D d) {
         const bool merges = d.second.modifiers.dst_unused == Modifiers::Unused::preserve || d.operand.high_half;
         return moves_result(d.first) && d.second.is_valu() && (!d.second_writes || merges) ? 1U : 0;
     }},
    {"a VALU result is used by a matrix instruction",
     [](D d) { return d.second.unit == Unit::matrix && !d.second_writes && !d.first.has(dot_product) ? 2U : 0; }},
    {"the result of a dot product is touched by something other than the same accumulation",
     [](D d) {
         if (!d.first.has(dot_product) || d.second.unit == Unit::matrix) return 0U;
         return d.first.opcode == d.second.opcode && (d.second_writes || d.second_reads_last()) ? 0 : 3U;
     }},
};

unsigned wait_to_accumulate(D d) {
    const Instruction& first = d.first;
    const bool same_registers = first.dst[0].same_registers(d.operand);
    if (first.pipe == MatrixPipe::dgemm) {
        if (d.second.pipe == MatrixPipe::xdl) return 0;
        return first.passes == 4 ? 4 : same_registers ? 0 : 9;
    }
    if (same_registers) return first.passes == 2 ? 2 : 0;
    return first.passes + (first.pipe == MatrixPipe::xdl);
}

unsigned wait_for_matrix_result(D d) {
    const Instruction& first = d.first;
    if (d.second.unit == Unit::matrix && d.second_writes) return 0;
    if (d.second.unit == Unit::matrix && d.second_reads_last()) return wait_to_accumulate(d);
    if (first.pipe != MatrixPipe::dgemm) return first.passes + (first.pipe == MatrixPipe::xdl ? 3 : 2);
    const bool goes_to_memory = !d.second.is_valu() && !d.second_writes;
    if (first.passes == 4) return goes_to_memory ? 9 : 6;
    return goes_to_memory ? 18 : 11;
}

constexpr Rule matrix_wrote_vgpr[] = {{"the result of a matrix instruction is touched", wait_for_matrix_result}};

constexpr Rule salu_wrote_m0[] = {
    {"a SALU write to M0 comes before its implicit use", [](D d) { return d.operand.implicit ? 1U : 0; }},
};

// Instructions that go on reading a register after they have issued.
constexpr Rule still_reading_vgpr[] = {
    {"the addend of a matrix instruction is overwritten",
     [](D d) { return d.first.unit == Unit::matrix && d.second.unit == Unit::valu ? d.first.passes - 1U : 0; }},
    {"the data of a wide store is overwritten",
     [](D d) { return d.first.unit != Unit::matrix && d.second.is_valu() ? 2U : 0; }},
};

constexpr Rule valu_wrote_condition[] = {
    {"a VALU write to VCC or EXEC is read as VCCZ or EXECZ", [](D) { return 5U; }}};

constexpr Rule hardware_register_set[] = {
    {"a hardware register is touched after s_setreg",
     [](D d) { return field(d.first.immediate(), 0, 6) == field(d.second.immediate(), 0, 6) ? 2U : 0; }},
};

constexpr u64 longest_wait = 19;
// The manual sets no limit on how far back a replay starts; llc's code is safe only for this many instructions.
constexpr size_t clause_window = 5;

bool holds_store_data(const Instruction& inst) {
    if (!inst.is_vector_memory() || inst.store_data.count <= 2) return false;
    const bool has_descriptor = inst.src.size() == 4;
    return !has_descriptor || !inst.src[2].is_scalar();
}

class CdnaAuditor final : public HazardAuditor {
public:
    explicit CdnaAuditor(const Target& target)
        : may_replay_(target.xnack == Setting::on || target.xnack == Setting::any) {}

    void issue(const Instruction& inst) override {
        for (const Operand& operand : inst.src) check_read(inst, operand);
        for (const Operand& operand : inst.dst) check_write(inst, operand);
        if (inst.is_valu()) check_after_valu(reg::exec, valu_wrote_exec, inst, {});
        if (inst.role == Role::get_register || inst.role == Role::set_register)
            check(last_set_register_, hardware_register_set, inst, {}, false);
        if (may_replay_) check_clause(inst);
        clock_ += inst.role == Role::nop ? field(inst.immediate(), 0, 4) + 1 : 1;
        record(inst);
    }

    void reset() override {
        clock_ += longest_wait;
        clause_.clear();
    }

private:
    struct Event {
        const Instruction* inst = nullptr;
        u64 clock = 0; // just after it
    };

    bool is_recent(const Event& event) const { return clock_ - event.clock < longest_wait; }

    template <size_t Count>
    void check(const Event& event, const Rule (&rules)[Count], const Instruction& inst, const Operand& operand,
               bool writes) const {
        if (!is_recent(event)) return;
        const auto passed = static_cast<unsigned>(clock_ - event.clock);
        for (const Rule& rule : rules)
            if (const unsigned needed = rule.wait_states({*event.inst, inst, operand, writes}); passed < needed)
                fault(format("hazard: %s: %u wait states are needed after `%s`, but there are %u", rule.description,
                             needed, event.inst->text.c_str(), passed));
    }

    template <size_t Count>
    void check_after_valu(unsigned id, const Rule (&rules)[Count], const Instruction& inst,
                          const Operand& operand) const {
        if (const Event& write = writes_[id]; is_recent(write) && write.inst->is_valu())
            check(write, rules, inst, operand, false);
    }

    void check_vector(unsigned id, const Instruction& inst, const Operand& operand, bool writes) const {
        const Event& write = writes_[id];
        if (!is_recent(write)) return;
        if (write.inst->unit == Unit::matrix) check(write, matrix_wrote_vgpr, inst, operand, writes);
        if (write.inst->unit == Unit::valu && clock_ - write.clock < 3)
            check(write, valu_wrote_vgpr, inst, operand, writes);
    }

    void check_read(const Instruction& inst, const Operand& operand) const {
        if (inst.is_valu() && (operand.kind == Operand::vccz || operand.kind == Operand::execz))
            check_after_valu(operand.kind == Operand::vccz ? reg::vcc : reg::exec, valu_wrote_condition, inst, operand);
        for (unsigned id = operand.first; id < operand.end(); ++id) {
            if (operand.is_vector())
                check_vector(id, inst, operand, false);
            else if (id == reg::m0 && is_recent(writes_[id]) && writes_[id].inst->unit == Unit::salu)
                check(writes_[id], salu_wrote_m0, inst, operand, false);
            else
                check_after_valu(id, valu_wrote_sgpr, inst, operand);
        }
    }

    void check_write(const Instruction& inst, const Operand& operand) const {
        if (!operand.is_vector()) return;
        for (unsigned id = operand.first; id < operand.end(); ++id) {
            check_vector(id, inst, operand, true);
            check(late_reads_[id], still_reading_vgpr, inst, operand, true);
        }
    }

    // After a page fault a whole run of memory instructions is replayed, so none may overwrite the source of any.
    void check_clause(const Instruction& inst) {
        const bool is_memory = inst.unit == Unit::smem || inst.is_vector_memory();
        if (!clause_.empty() && (!is_memory || clause_[0]->is_vector_memory() != inst.is_vector_memory()))
            clause_.clear();
        if (!is_memory || (clause_.empty() && inst.dst.empty())) return;
        if (clause_.size() > clause_window) clause_.erase(clause_.begin());
        clause_.push_back(&inst);
        if (clause_.size() == 1) return;
        for (const Instruction* other : clause_) {
            check_replay(*other, inst);
            check_replay(inst, *other);
        }
        check_replay(*clause_[0], *clause_[0]);
    }

    static void check_replay(const Instruction& writer, const Instruction& reader) {
        for (const Operand& result : writer.dst)
            if (std::ranges::any_of(reader.src, [&](const Operand& source) { return source.overlaps(result); }))
                fault(format("hazard: XNACK may replay this clause, in which `%s` overwrites a source of `%s`",
                             writer.text.c_str(), reader.text.c_str()));
    }

    void record(const Instruction& inst) {
        const auto mark = [&](std::array<Event, reg::count>& events, const Operand& operand) {
            std::fill(&events[operand.first], &events[operand.first] + operand.count, Event{&inst, clock_});
        };
        for (const Operand& operand : inst.dst) mark(writes_, operand);
        if (inst.pipe == MatrixPipe::xdl) mark(late_reads_, inst.src.back());
        if (holds_store_data(inst)) mark(late_reads_, inst.store_data);
        if (inst.role == Role::set_register) last_set_register_ = {&inst, clock_};
    }

    bool may_replay_;
    u64 clock_ = longest_wait; // in wait states
    std::array<Event, reg::count> writes_{};
    std::array<Event, reg::count> late_reads_{};
    Event last_set_register_;
    std::vector<const Instruction*> clause_;
};

} // namespace

std::unique_ptr<HazardAuditor> make_cdna_auditor(const Target& target) {
    return std::make_unique<CdnaAuditor>(target);
}

} // namespace emu
