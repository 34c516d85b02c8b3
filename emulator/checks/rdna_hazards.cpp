// The hazards of RDNA3. The manual has those of v_permlane (7.2.8), WMMA (7.9) and parameter loads (12.2.1.2); the
// others are errata, known from the workarounds in LLVM and in Mesa's README-ISA.md.
#include "base/error.h"
#include "checks/hazards.h"

#include <algorithm>

namespace emu {
namespace {

// The fields of s_waitcnt_depctr.
struct AluWait {
    explicit AluWait(const Instruction& inst)
        : valu_results(field(inst.immediate(), 12, 4)), memory_sources(field(inst.immediate(), 2, 3)),
          salu_results(field(inst.immediate(), 0, 1)) {}

    u32 valu_results;   // va_vdst
    u32 memory_sources; // vm_vsrc
    u32 salu_results;   // sa_sdst
};

[[noreturn]] void report(const char* description, const Instruction& first, const char* remedy) {
    fault(format("hazard: %s: `%s` needs %s after it", description, first.text.c_str(), remedy));
}

bool reads_vgpr_file(const Instruction& inst) {
    return inst.is_vector_memory() || inst.unit == Unit::lds || inst.unit == Unit::pixel_export;
}

class RdnaAuditor final : public HazardAuditor {
public:
    explicit RdnaAuditor(unsigned lanes) : is_wave64_(lanes == 64) {}

    void issue(const Instruction& inst) override {
        if (inst.is_valu()) {
            check_previous_valu(inst);
            check_transcendental_use(inst);
            if (is_wave64_) check_partial_forwarding(inst);
        }
        if (inst.unit == Unit::lds_param) check_parameter_load(inst);
        if (is_wave64_) track_mask_writes(inst);
        record(inst);
    }

    void reset() override {
        drained_ = valu_count_;
        previous_valu_ = nullptr;
        memory_reads_.clear();
        masks_.fill({});
    }

private:
    // Counts as they were just after the instruction.
    struct Event {
        const Instruction* inst = nullptr;
        u64 valu_count = 0;
        u64 transcendental_count = 0;
        u64 exec_write_count = 0;
    };

    struct MaskUse {
        const Instruction* reader = nullptr;
        const Instruction* overwriter = nullptr;
    };

    bool in_flight(const Event& event) const { return event.valu_count > drained_; }
    u64 valus_since(const Event& event) const { return valu_count_ - event.valu_count; }

    void check_previous_valu(const Instruction& inst) const {
        if (!previous_valu_) return;
        const Instruction& previous = *previous_valu_;
        if (inst.has(permutes_lanes) && previous.has(writes_exec))
            report("v_permlane follows v_cmpx", previous, "another VALU instruction");
        if (inst.unit == Unit::matrix && previous.unit == Unit::matrix &&
            (previous.dst[0].overlaps(inst.src[0]) || previous.dst[0].overlaps(inst.src[1])))
            report("the result of a WMMA is a factor of the next", previous, "another VALU instruction");
    }

    void check_transcendental_use(const Instruction& inst) const {
        for (const Operand& operand : inst.src) {
            if (!operand.is_vector()) continue;
            for (unsigned id = operand.first; id < operand.end(); ++id) {
                const Event& write = writes_[id];
                if (in_flight(write) && write.inst->has(transcendental) && valus_since(write) <= 5 &&
                    transcendental_count_ - write.transcendental_count <= 1)
                    report("a transcendental result is used too soon", *write.inst, "s_waitcnt_depctr va_vdst(0)");
            }
        }
    }

    // Two sources, one written shortly before a SALU write to EXEC and one shortly after it.
    void check_partial_forwarding(const Instruction& inst) const {
        for (const Operand& late : inst.src) {
            if (!late.is_vector()) continue;
            const Event& after = writes_[late.first];
            if (!in_flight(after) || valus_since(after) > 4) continue;
            for (const Operand& early : inst.src) {
                const Event& before = writes_[early.first];
                if (early.is_vector() && in_flight(before) && before.exec_write_count < after.exec_write_count &&
                    after.exec_write_count == exec_write_count_ && after.valu_count - before.valu_count <= 3)
                    report("two sources were written on either side of a change of EXEC", *after.inst,
                           "s_waitcnt_depctr va_vdst(0)");
            }
        }
    }

    void check_parameter_load(const Instruction& inst) {
        const Operand& result = inst.dst[0];
        const u32 allowed_in_flight = field(inst.encoding, 16, 4); // wait_vdst
        if (allowed_in_flight == 0) drained_ = valu_count_;
        // Transcendental instructions finish out of order, so after one only a count of zero proves anything.
        const Event& use = valu_uses_[result.first];
        if (in_flight(use) && valus_since(use) < 15 &&
            (valus_since(use) < allowed_in_flight || use.inst->has(transcendental) ||
             transcendental_count_ != use.transcendental_count))
            report("a parameter load overwrites a register that the VALU may be using", *use.inst, "a lower wait_vdst");
        for (const Instruction* reader : memory_reads_)
            if (std::ranges::any_of(reader->src, [&](const Operand& source) { return source.overlaps(result); }))
                report("a parameter load overwrites a source of a memory instruction", *reader,
                       "s_waitcnt_depctr vm_vsrc(0)");
    }

    // In wave64, an SGPR that the VALU read as a lane mask and the SALU then wrote may read back stale.
    void track_mask_writes(const Instruction& inst) {
        bool valu_reads_scalar = false;
        for (const Operand& operand : inst.src) {
            valu_reads_scalar |= inst.is_valu() && (operand.is_scalar() || operand.kind == Operand::literal);
            if (!operand.is_scalar() || (inst.unit != Unit::salu && !inst.is_valu())) continue;
            for (unsigned id = operand.first; id < operand.end(); ++id)
                if (masks_[id].overwriter)
                    report("a lane mask is read after the SALU overwrote it", *masks_[id].overwriter,
                           "s_waitcnt_depctr sa_sdst(0)");
        }
        const bool waits = inst.role == Role::wait_alu && AluWait(inst).salu_results == 0;
        if (valu_reads_scalar || waits)
            for (MaskUse& mask : masks_) mask = {waits ? mask.reader : nullptr, waits ? nullptr : mask.overwriter};
        if (inst.has(mask_source) && inst.src.back().first < reg::m0)
            for (unsigned id = inst.src.back().first; id < inst.src.back().end(); ++id) masks_[id].reader = &inst;
        for (const Operand& operand : inst.dst)
            for (unsigned id = operand.first; operand.is_scalar() && id < operand.end(); ++id)
                masks_[id] = {.overwriter = inst.unit == Unit::salu && masks_[id].reader ? &inst : nullptr};
    }

    void record_valu(const Instruction& inst) {
        ++valu_count_;
        transcendental_count_ += inst.has(transcendental);
        previous_valu_ = &inst;
        memory_reads_.clear();
        const Event event{&inst, valu_count_, transcendental_count_, exec_write_count_};
        for (const Operand& operand : inst.src) std::fill_n(&valu_uses_[operand.first], operand.count, event);
        for (const Operand& operand : inst.dst) {
            std::fill_n(&valu_uses_[operand.first], operand.count, event);
            std::fill_n(&writes_[operand.first], operand.count, event);
        }
    }

    void record(const Instruction& inst) {
        if (inst.is_valu()) return record_valu(inst);
        if (inst.unit == Unit::salu &&
            std::ranges::any_of(inst.dst, [](const Operand& dst) { return dst.covers(reg::exec); }))
            ++exec_write_count_;
        const bool is_alu_wait = inst.role == Role::wait_alu;
        // Whatever reads VGPRs from outside the VALU first waits for all of its results.
        if (reads_vgpr_file(inst) || (is_alu_wait && AluWait(inst).valu_results == 0)) drained_ = valu_count_;
        if (inst.unit == Unit::pixel_export || (is_alu_wait && AluWait(inst).memory_sources == 0) ||
            (inst.role == Role::wait && inst.immediate() == 0))
            memory_reads_.clear();
        else if (reads_vgpr_file(inst) && std::ranges::find(memory_reads_, &inst) == memory_reads_.end())
            memory_reads_.push_back(&inst);
    }

    bool is_wave64_;
    u64 valu_count_ = 0;
    u64 transcendental_count_ = 0;
    u64 exec_write_count_ = 0;
    u64 drained_ = 0; // so many VALU instructions have certainly finished
    const Instruction* previous_valu_ = nullptr;
    std::array<Event, reg::count> writes_{};
    std::array<Event, reg::count> valu_uses_{};
    std::vector<const Instruction*> memory_reads_; // since the last VALU instruction
    std::array<MaskUse, reg::v0> masks_{};
};

} // namespace

std::unique_ptr<HazardAuditor> make_rdna_auditor(unsigned lanes) {
    return std::make_unique<RdnaAuditor>(lanes);
}

} // namespace emu
