// The numbers that lie packed in a lane's registers, for matrix instructions and block conversions.
#pragma once

#include "isa/opcode.h"

namespace emu {

using LaneDoubles = std::array<double, max_lanes>;

// Every element is exact as a double.
struct Element {
    const char* name;
    u8 bits;
    double (*decode)(u64 bits);
    // Of whole blocks of lanes, from the lowest bits of each word. Doubles have none.
    void (*decode_lanes)(const VectorRegister& words, size_t lanes, LaneDoubles& values) = nullptr;
    u64 (*encode)(double value) = nullptr;
    const SmallFloat* format = nullptr;
    bool is_integer = false;
};

extern const Element f64_element;
extern const Element f32_element;
extern const Element xf32_element;
extern const Element f16_element;
extern const Element bf16_element;
extern const Element fp8_element;
extern const Element bf8_element;
extern const Element fp6_element;
extern const Element bf6_element;
extern const Element fp4_element;
extern const Element i32_element;
extern const Element i8_element;
extern const Element iu8_element;
extern const Element iu4_element;

// fp8 and bf8 name other formats on some chips.
const Element& as_on(const Chip& chip, const Element& element);

// Items are numbered from the lowest bits of the first register, and may straddle two. A constant fills them all.
u64 read_item(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element);
void write_item(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element, u64 bits);

inline double read_value(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element) {
    return element.decode(read_item(wave, operand, lane, item, element));
}

// One item of each of the first lanes, which make whole blocks. Returns the part of `values` that is set.
std::span<double> read_values(Wave& wave, const Operand& operand, unsigned item, const Element& element, unsigned lanes,
                              LaneDoubles& values);
// One item of every lane.
void write_values(Wave& wave, const Operand& operand, unsigned item, const Element& element, const LaneDoubles& values);

// The factor that an exponent of eight bits, with a bias of 127, stands for.
double block_scale(u32 exponent);

} // namespace emu
