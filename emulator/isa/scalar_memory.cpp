// Scalar loads. Their sources are the base or buffer descriptor, then an offset in a register or a constant.
#include "isa/opcode.h"

namespace emu {
namespace {

i64 total_offset(const Wave& wave, const Instruction& inst) {
    const Operand& offset = inst.src[1];
    return inst.modifiers.offset + static_cast<i64>(offset.is_scalar() ? wave.s[offset.first] : offset.as_64);
}

// The low two bits of the address are ignored.
void load(Wave& wave, const Instruction& inst) {
    const Operand& dst = inst.dst[0];
    const u64 address = (wave.read(inst.src[0]) + total_offset(wave, inst)) & ~u64{3};
    if (dst.count != 0) wave.device.memory.load_scalar(address, &wave.s[dst.first], 4 * dst.count);
}

void load_from_buffer(Wave& wave, const Instruction& inst) {
    const unsigned descriptor = inst.src[0].first;
    const u64 base = wave.pair(descriptor) & low_bits(48);
    const u64 size_bytes = u64{std::max(field(wave.s[descriptor + 1], 16, 14), 1U)} * wave.s[descriptor + 2];
    const u64 first_offset = total_offset(wave, inst);
    for (unsigned index = 0; index < inst.dst[0].count; ++index) {
        const u64 offset = first_offset + 4 * index;
        u32& value = wave.s[inst.dst[0].first + index];
        value = 0;
        if (offset < size_bytes) wave.device.memory.load_scalar((base + offset) & ~u64{3}, &value, 4);
    }
}

} // namespace

void add_scalar_memory_opcodes(OpcodeTable& table) {
    constexpr const char* sizes = "dword dwordx2 dwordx4 dwordx8 dwordx16 b32 b64 b128 b256 b512";
    table.add("s_load_", sizes, "", {.run = load, .unit = Unit::smem});
    table.add("s_buffer_load_", sizes, "", {.run = load_from_buffer, .unit = Unit::smem});

    const auto invalidate = [](Wave& wave, const Instruction&) { wave.device.memory.invalidate_scalar_cache(); };
    table.add("s_dcache_inv s_dcache_inv_vol", {.run = invalidate, .unit = Unit::smem, .results = 0});
    table.add("s_dcache_wb s_dcache_wb_vol s_gl1_inv s_atc_probe s_atc_probe_buffer",
              {.run = [](Wave&, const Instruction&) {}, .unit = Unit::smem, .results = 0});
}

} // namespace emu
