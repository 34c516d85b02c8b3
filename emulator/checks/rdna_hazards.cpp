// The hazards of RDNA3, and those that RDNA4 keeps. The manuals have those of v_permlane (7.2.8), WMMA and parameter
// loads (12.2.1.2); the others are errata, known from the workarounds in LLVM and in Mesa's README-ISA.md.
#include "checks/hazards.h"

#include <algorithm>
#include <utility>

namespace emu {
namespace {

bool reads_vgpr_file(const Instruction& inst) {
    return inst.is_vector_memory() || inst.unit == Unit::lds || inst.unit == Unit::pixel_export;
}

template <class Visitor>
void for_each_vgpr_read(const Instruction& inst, Visitor visit) {
    for (const Operand& operand : inst.src)
        for (unsigned id = operand.first; operand.is_vector() && id < operand.end(); ++id) visit(id);
}

class RdnaAuditor {
public:
    RdnaAuditor(const Chip& chip, unsigned lanes, Allowances allowed)
        : chip_(&chip), has_wave64_errata_(lanes == 64 && chip.isa == Isa::rdna3), is_lenient_(allowed.llvm_hazards) {}

    void issue(const Instruction& inst) {
        if (inst.is_valu()) {
            check_previous_valu(inst);
            if (chip_->has(Feature::transcendental_erratum)) check_transcendental_use(inst);
            if (has_wave64_errata_) check_partial_forwarding(inst);
        }
        if (inst.unit == Unit::lds_param) check_parameter_load(inst);
        if (chip_->isa == Isa::rdna4 && !is_lenient_) track_priority(inst);
        if (chip_->has(Feature::export_erratum)) track_exports(inst);
        record(inst);
    }

    bool operator==(const RdnaAuditor&) const = default;

private:
    struct Valu {
        bool operator==(const Valu&) const = default;

        const Instruction* inst = nullptr;
        bool follows_exec_write = false; // by the SALU, since the VALU instruction before
    };

    // No rule looks back over more VALU instructions. An age is the number of them since an instruction.
    static constexpr unsigned window = 15;

    // The age of the last VALU instruction that may be in flight and passes the test; `window` if there is none.
    template <class Test>
    unsigned age_of(Test test) const {
        for (unsigned age = 0; age < window && in_flight_[age].inst; ++age)
            if (test(*in_flight_[age].inst)) return age;
        return window;
    }

    unsigned age_of_write(unsigned id) const {
        return age_of([id](const Instruction& valu) { return valu.writes(id); });
    }

    unsigned transcendentals_since(unsigned age) const {
        return std::count_if(in_flight_.begin(), in_flight_.begin() + age,
                             [](const Valu& valu) { return valu.inst->has(transcendental); });
    }

    void check_previous_valu(const Instruction& inst) const {
        if (!previous_valu_) return;
        const Instruction& previous = *previous_valu_;
        if (inst.has(permutes_lanes) && compare_to_exec_)
            report_hazard("v_permlane follows v_cmpx", *compare_to_exec_, "a VALU instruction other than v_nop");
        if (inst.unit != Unit::matrix || previous.unit != Unit::matrix) return;
        // All sources but the last, which is the addend.
        for (const Operand& source : std::span(inst.src).first(inst.src.size() - 1))
            if (previous.dst[0].overlaps(source))
                report_hazard("the result of a WMMA is a factor of the next", previous, "another VALU instruction");
    }

    // After a run of exports, the wave must lower its priority, and then wait for them or end.
    void track_exports(const Instruction& inst) {
        if (inst.unit == Unit::pixel_export) {
            last_export_ = &inst;
            has_lowered_priority_ = false;
        } else if (!last_export_) {
            return;
        } else if (!std::exchange(has_lowered_priority_, true)) {
            if (inst.role != Role::set_priority || inst.immediate() != 0)
                report_hazard("a wave keeps its priority after exporting", *last_export_, "s_setprio 0");
        } else if (inst.modifiers.wait_for(Counter::exp) == 0) {
            last_export_ = nullptr;
        } else if (inst.role != Role::nop && inst.role != Role::end) {
            report_hazard("a wave goes on before its exports have left", *last_export_, "s_waitcnt_expcnt null, 0");
        }
    }

    // RDNA4's manual, 5.7.2.
    void track_priority(const Instruction& inst) {
        constexpr u32 state_register = 4;
        if (priority_change_ && inst.role == Role::get_register && field(inst.immediate(), 0, 6) == state_register)
            report_hazard("the priority is read as soon as it is set", *priority_change_, "s_nop");
        priority_change_ = inst.role == Role::set_priority ? &inst : nullptr;
    }

    void check_transcendental_use(const Instruction& inst) const {
        for_each_vgpr_read(inst, [&](unsigned id) {
            const unsigned age = age_of_write(id);
            if (age <= 5 && in_flight_[age].inst->has(transcendental) && transcendentals_since(age) <= 1)
                report_hazard("a transcendental result is used too soon", *in_flight_[age].inst,
                              "s_waitcnt_depctr va_vdst(0)");
        });
    }

    // Two sources, one written shortly before a SALU write to EXEC and one shortly after it.
    void check_partial_forwarding(const Instruction& inst) const {
        for_each_vgpr_read(inst, [&](unsigned late) {
            const unsigned after = age_of_write(late);
            if (after > 4) return;
            for_each_vgpr_read(inst, [&](unsigned early) {
                const unsigned before = age_of_write(early);
                if (before > after && before - after <= 3 &&
                    std::ranges::any_of(&in_flight_[after], &in_flight_[before], &Valu::follows_exec_write))
                    report_hazard("two sources were written on either side of a change of EXEC",
                                  *in_flight_[after].inst, "s_waitcnt_depctr va_vdst(0)");
            });
        });
    }

    void check_parameter_load(const Instruction& inst) {
        const Operand& result = inst.dst[0];
        const u32 allowed_in_flight = field(inst.encoding, 16, 4); // wait_vdst
        if (allowed_in_flight == 0) in_flight_ = {};
        // Transcendental instructions finish out of order, so after one only a count of zero proves anything.
        const unsigned age =
            age_of([&](const Instruction& valu) { return valu.reads(result) || valu.writes(result.first); });
        if (age < window && (age < allowed_in_flight || transcendentals_since(age + 1) != 0))
            report_hazard("a parameter load overwrites a register that the VALU may be using", *in_flight_[age].inst,
                          "a lower wait_vdst");
        if (chip_->isa >= Isa::rdna4 && !bit(inst.encoding, 23)) memory_reads_.clear(); // wait_vm_vsrc
        for (const Instruction* reader : memory_reads_)
            if (reader->reads(result))
                report_hazard("a parameter load overwrites a source of a memory instruction", *reader,
                              "s_waitcnt_depctr vm_vsrc(0)");
    }

    void record_valu(const Instruction& inst) {
        std::shift_right(in_flight_.begin(), in_flight_.end(), 1);
        in_flight_[0] = {&inst, std::exchange(has_written_exec_, false)};
        previous_valu_ = &inst;
        if (!inst.dst.empty()) compare_to_exec_ = inst.has(writes_exec) ? &inst : nullptr;
        memory_reads_.clear();
    }

    void record(const Instruction& inst) {
        if (inst.is_valu()) return record_valu(inst);
        if (has_wave64_errata_ && inst.unit == Unit::salu &&
            std::ranges::any_of(inst.dst, [](const Operand& dst) { return dst.covers(reg::exec); }))
            has_written_exec_ = true;
        // Whatever reads VGPRs from outside the VALU first waits for all of its results.
        if (reads_vgpr_file(inst) || AluWait(inst).va_vdst()) in_flight_ = {};
        if (inst.unit == Unit::pixel_export || AluWait(inst).vm_vsrc() || waits_for_everything(inst))
            memory_reads_.clear();
        else if (reads_vgpr_file(inst) && std::ranges::find(memory_reads_, &inst) == memory_reads_.end())
            memory_reads_.push_back(&inst);
    }

    const Chip* chip_;
    bool has_wave64_errata_;
    bool is_lenient_;
    std::array<Valu, window> in_flight_{}; // by age; null once they have certainly finished
    bool has_written_exec_ = false;        // since the last VALU instruction
    const Instruction* previous_valu_ = nullptr;
    const Instruction* compare_to_exec_ = nullptr; // with no VALU instruction but v_nop since
    const Instruction* priority_change_ = nullptr; // if it was the last instruction
    const Instruction* last_export_ = nullptr;     // that has not been waited for
    bool has_lowered_priority_ = false;
    std::vector<const Instruction*> memory_reads_; // since the last VALU instruction
};

} // namespace

std::unique_ptr<HazardAuditor> make_rdna_auditor(const Chip& chip, unsigned lanes, Allowances allowed) {
    return as_auditor(RdnaAuditor(chip, lanes, allowed));
}

} // namespace emu
