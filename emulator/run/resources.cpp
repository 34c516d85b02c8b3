#include "run/resources.h"

#include "base/error.h"

#include <algorithm>

namespace emu {
RegisterLimits register_limits(const Target& target, unsigned lanes, u32 rsrc1, unsigned accum_offset) {
    const Chip& chip = *target.chip;
    const bool is_unified = chip.has(Feature::unified_registers);
    const unsigned total = (field(rsrc1, 0, 6) + 1) * (lanes == 32 || is_unified ? 8 : 4);
    if (chip.is_rdna()) return {.sgprs = reg::vcc, .vgprs = std::min(total, 256U)};

    if (is_unified && accum_offset > total) bad_input("the descriptor's accum_offset is beyond its count of VGPRs");
    // FLAT_SCRATCH, XNACK_MASK and VCC are the last six SGPRs of the allocation, in this order.
    const auto sgprs_beside = [&](unsigned special) {
        return std::min((field(rsrc1, 6, 4) + 1) * 8 - special, reg::flat_scratch);
    };
    return {.sgprs = sgprs_beside(chip.has(Feature::architected_scratch) ? 6
                                  : target.may_replay()                  ? 4
                                                                         : 0),
            .vgprs = is_unified ? accum_offset : total,
            .agprs = is_unified ? std::min(total - accum_offset, 256U) : total,
            .sgprs_beside_flat_scratch = sgprs_beside(6)};
}

bool is_wgp_mode(const Chip& chip, u32 rsrc1) {
    return chip.is_rdna() && bit(rsrc1, 29);
}

Mode initial_mode(u32 rsrc1) {
    return {field(rsrc1, 12, 8) | field(rsrc1, 21, 1) << Mode::dx10_clamp_bit | field(rsrc1, 23, 1) << Mode::ieee_bit |
            field(rsrc1, 26, 1) << Mode::f16_overflow_bit};
}

} // namespace emu
