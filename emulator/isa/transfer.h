// What the LDS, flat and buffer instructions share: moving one lane's data between registers and memory.
#pragma once

#include "isa/opcode.h"

#include <span>

namespace emu {

struct Shape {
    // d16 accesses use one half of a register.
    enum Placement : u8 { whole, low_half, high_half };

    u8 bytes;
    bool is_signed = false;
    Placement placement = whole;
};

// The ends of the mnemonics for one shape, in every spelling.
struct NamedShape {
    const char* names;
    Shape shape;
};

std::span<const NamedShape> load_shapes();
std::span<const NamedShape> store_shapes();

using LaneData = std::array<u8, 16>;

inline u32 extend(Shape shape, u32 loaded) {
    return shape.is_signed ? sign_extend(loaded, 8 * shape.bytes) : field(loaded, 0, 8 * shape.bytes);
}

// What a register that held `old` holds after a load of up to four bytes.
inline u32 place_narrow(Wave& wave, Shape shape, u32 old, u32 loaded) {
    if (shape.placement == Shape::whole) return extend(shape, loaded);
    // With ECC on, a d16 load clears the other half. Code for either setting can rely on neither.
    if (wave.device.target.sram_ecc == Setting::on) old = 0;
    if (wave.device.target.sram_ecc == Setting::any) old = static_cast<u32>(wave.workgroup.garbage.next());
    return with_field(old, shape.placement == Shape::high_half ? 16 : 0, 16, extend(shape, loaded));
}

void write_loaded(Wave& wave, const Operand& dst, unsigned lane, Shape shape, const LaneData& data);
void store_to_memory(Wave& wave, u64 address, const LaneData& data, unsigned size_bytes, unsigned lane);

// Puts one lane's data at its place in LDS, for the loads that bypass the registers.
void write_to_lds(Wave& wave, const Instruction& inst, unsigned lane, Shape shape, const LaneData& data);

// For a load that has the modifier `lds` in place of a destination.
void prepare_load(Instruction& inst, const Syntax& syntax, const Chip& chip);

struct AtomicOperands {
    u64 old;
    u64 data;
    u64 second_data;
    bool flushes_floats; // single precision only
};

struct Atomic {
    const char* memory_names; // after `_atomic_`
    const char* lds_names;    // the name before `_rtn`
    const char* lds_type;     // and after it
    u8 bytes;
    u8 data_operands;
    u64 (*apply)(const AtomicOperands&);

    u32 traits() const {
        return stores | atomic_update |
               (std::string_view(lds_type).find('f') != std::string_view::npos ? u32{float_atomic} : 0);
    }
};

std::span<const Atomic> atomics();

// These update memory, which must be aligned, and return its old value to the instruction's destination, if any.
void apply_atomic(Wave& wave, const Instruction& inst, const Atomic& atomic, unsigned lane, Space space, u64 address,
                  AtomicOperands operands);
void apply_atomic_in_scratch(Wave& wave, const Instruction& inst, const Atomic& atomic, unsigned lane, u64 offset,
                             AtomicOperands operands);
// The data of a flat or buffer atomic, which lies in one tuple.
AtomicOperands atomic_operands(Wave& wave, const Instruction& inst, const Atomic& atomic, unsigned lane);
// For buffers and images, where an access that fails the range check has no address and returns zero.
void apply_atomic_in_range(Wave& wave, const Instruction& inst, const Atomic& atomic, unsigned lane,
                           std::optional<u64> address);
bool returns_old_value(const Syntax& syntax);

} // namespace emu
