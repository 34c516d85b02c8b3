#pragma once

#include "base/bits.h"

#include <string>
#include <string_view>

namespace emu {

// Which ISA manual applies.
enum class Family : u8 { cdna, rdna };

struct Chip {
    const char* name;
    u8 elf_machine; // EF_AMDGPU_MACH
    Family family;
    u32 lds_bytes;            // the most that one workgroup may have
    u32 lds_pool_bytes;       // shared by the workgroups on four SIMDs
    u32 vgprs_per_simd;       // in registers of the chip's native wave width
    u32 vgpr_allocation_step; // likewise
    u32 max_waves_per_simd;

    bool is_cdna() const { return family == Family::cdna; }
    bool is_rdna() const { return family == Family::rdna; }
};

// A target feature as a code object states it. Code built for `any` must be right both ways.
enum class Setting : u8 { unsupported, any, off, on };

struct Target {
    const Chip* chip = nullptr;
    Setting xnack = Setting::unsupported;
    Setting sram_ecc = Setting::unsupported;
};

const Chip* find_chip(u8 elf_machine);
std::string known_chips();

} // namespace emu
