#pragma once

#include "ir/register_budget.h"
#include "wave/lane_masks.h"

namespace swell {

// Emits physical instructions. It switches exec only when an instruction needs another mode than the last, and
// joins neighbouring moves into wider ones.
//
// A switch may clobber SCC, which is safe because SCC lives only inside the expansion of one pseudo-instruction.
class PhysicalBuilder {
public:
    explicit PhysicalBuilder(Function& fn);

    void start(std::vector<Instr*>& out) { builder.out = &out; }
    void set_location(uint32_t location) { builder.location = location; }

    // The builder for instructions that run in `mode`.
    const Builder& in_mode(Mode mode);
    // The builder for instructions that do not depend on exec.
    const Builder& in_any_mode();

    // Copies one dword between any two places, or from a constant, after the moves before it.
    void move(Operand to, Operand from, Mode mode);
    // Copies all the dwords at once.
    void move_in_parallel(std::span<const Operand> to, std::span<const Operand> from, Mode mode);

    Function& fn;
    const ScratchSgprs scratch;
    const Operand agpr_transit; // the VGPR that separate AGPRs are copied through, if the function has any

private:
    struct Run {
        Operand to, from; // the first dword of each
        uint64_t constants = 0;
        unsigned size = 0;
        Mode mode = Mode::any;
    };

    void switch_to(Mode mode);
    bool extends_run(const Operand& to, const Operand& from, Mode mode) const;
    void flush();
    unsigned emit_widest(const Run& rest);
    void move_to_scalar(const Operand& to, Operand from);
    void move_to_vector(const Operand& to, Operand from);
    unsigned move_with_slot(Operand to, Operand from, unsigned dwords);
    void access_frame(bool is_store, const Operand& registers, const Operand& slot);
    Operand cycle_breaker(const Operand& like);

    Builder builder;
    Mode current = Mode::any;
    Run run;
    Operand borrowed_slot, cycle_place;
};

} // namespace swell
