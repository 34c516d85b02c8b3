#pragma once

#include "target/registers.h"

#include <cstdint>
#include <string>
#include <string_view>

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
    uint32_t lds_bytes = 65536;            // the most that one workgroup can have
    uint32_t shared_lds_bytes = 65536;     // what the workgroups on those SIMDs share
    bool has_workgroup_processors = false; // unless cu_mode is set, a workgroup spans two compute units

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
    bool zeroes_high_half = false;      // 16-bit results do, unless they have trait::keeps_high_half

    // Signed width of the offset field of global and scratch accesses. Flat offsets are the non-negative half.
    uint8_t global_offset_bits = 13;

    // Waits.
    bool has_store_counter = false; // stores count on vscnt, not vmcnt
    bool has_delay_alu = false;

    // Every atomic operation works on fine-grained memory, so long as its scope is not the system.
    bool has_fine_grained_agent_atomics = false;
    bool ignores_privileged_traps = false; // s_trap 2 does nothing while a debugger runs the wave privileged

    // Kernel entry.
    bool has_packed_workitem_ids = true;
    bool has_kernarg_preload = false;
    bool pads_user_sgprs = false;

    unsigned mask_dwords() const { return wave_size / 32U; }
};

// `chip` is a name, perhaps with settings as in "gfx942:xnack-". `features` is a list like "+wavefrontsize64,-xnack",
// in which later entries win. Fails with Status::unsupported for an unknown chip or a feature that swell cannot honour.
Target find_target(std::string_view chip, std::string_view features = {});
// The chip's name with its settings, as the metadata spells it.
std::string target_id(const Target& target);

} // namespace swell
