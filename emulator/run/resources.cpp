#include "run/resources.h"

#include "base/error.h"

#include <algorithm>

namespace emu {

RegisterLimits register_limits(const Chip& chip, unsigned lanes, u32 rsrc1, unsigned accum_offset) {
    const unsigned vector_blocks = field(rsrc1, 0, 6) + 1;
    if (chip.is_rdna()) return {.sgprs = reg::vcc, .vgprs = std::min(vector_blocks * (lanes == 32 ? 8 : 4), 256U)};

    constexpr unsigned special_sgprs = 6; // VCC, FLAT_SCRATCH and XNACK_MASK come out of the allocation
    const unsigned total = vector_blocks * 8;
    if (accum_offset > total) bad_input("the descriptor's accum_offset is beyond its count of VGPRs");
    return {.sgprs = std::min((field(rsrc1, 6, 4) + 1) * 8 - special_sgprs, reg::flat_scratch),
            .vgprs = accum_offset,
            .agprs = std::min(total - accum_offset, 256U)};
}

Mode initial_mode(u32 rsrc1) {
    return {field(rsrc1, 12, 8) | field(rsrc1, 21, 1) << Mode::dx10_clamp_bit | field(rsrc1, 23, 1) << Mode::ieee_bit |
            field(rsrc1, 26, 1) << Mode::f16_overflow_bit};
}

} // namespace emu
