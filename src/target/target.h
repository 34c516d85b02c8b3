#pragma once

#include "target/registers.h"

#include <cstdint>

namespace swell {

// A column of the opcode table: chips in one family share their encodings.
enum class Family : uint8_t { gfx942, gfx11, count };

enum class TargetSetting : uint8_t { unsupported, any, off, on };

// One chip with its options applied. Passes ask for a feature, never for a chip's name.
// Whether the chip has some instruction is asked of the opcode table: see has_op.
struct Target {
    const char* name = "";
    Family family = Family::gfx942;
    uint16_t elf_machine = 0;
    TargetSetting xnack = TargetSetting::unsupported;
    TargetSetting sramecc = TargetSetting::unsupported;
    bool cu_mode = false;

    // Register files. Vector counts are per lane, for this wave size.
    uint8_t wave_size = 64;
    uint8_t max_waves_per_simd = 8;
    uint8_t simds_per_workgroup = 4; // how many SIMDs a workgroup's waves spread over
    uint8_t addressable_sgprs = 102;
    uint8_t extra_sgprs = 0;       // VCC and others that count towards a wave's SGPRs
    uint16_t sgprs_per_simd = 0;   // 0 where SGPRs never limit occupancy
    uint16_t vgprs_per_simd = 512; // AGPRs included
    uint8_t vgpr_granule = 8;
    bool has_agprs = false;
    bool aligned_vgpr_tuples = false;
    uint32_t lds_bytes = 65536; // the most that one workgroup can have

    // Operands of vector instructions.
    uint8_t constant_bus_limit = 1;
    bool has_vop3_literal = false;
    bool has_sdwa = false;
    bool has_dpp8 = false;
    bool has_vop3_dpp = false;
    bool has_dpp_broadcast = false; // row_bcast and the whole-wave shifts
    bool has_dpp_row_share = false; // row_share and row_xmask
    bool has_null_register = false;
    bool has_dual_issue = false;
    bool has_mad64_overlap_bug = false; // v_mad_u64_u32's result may not overlap its sources

    // Signed width of the offset field of global and scratch accesses. Flat offsets are the non-negative half.
    uint8_t global_offset_bits = 13;

    // Kernel entry.
    bool has_packed_workitem_ids = true;
    bool has_kernarg_preload = false;
    bool pads_user_sgprs = false;

    unsigned mask_dwords() const { return wave_size / 32U; }
};

} // namespace swell
