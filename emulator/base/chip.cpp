#include "base/chip.h"

namespace emu {
namespace {

constexpr Chip chips[] = {
    // name, ELF machine, family, LDS, LDS pool, VGPRs per SIMD, VGPR step, waves per SIMD
    {"gfx942", 0x4c, Family::cdna, 65536, 65536, 512, 8, 8},
    {"gfx1100", 0x41, Family::rdna, 65536, 131072, 1536, 24, 16},
    {"gfx1101", 0x46, Family::rdna, 65536, 131072, 1536, 24, 16},
    {"gfx1102", 0x47, Family::rdna, 65536, 131072, 1024, 16, 16},
};

} // namespace

const Chip* find_chip(u8 elf_machine) {
    for (const Chip& chip : chips)
        if (chip.elf_machine == elf_machine) return &chip;
    return nullptr;
}

std::string known_chips() {
    std::string names;
    for (const Chip& chip : chips) names += (names.empty() ? "" : ", ") + std::string(chip.name);
    return names;
}

} // namespace emu
