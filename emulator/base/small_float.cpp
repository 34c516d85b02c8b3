#include "base/small_float.h"

#include <cmath>

namespace emu {

u32 SmallFloat::encode_stochastically(float value, u32 random, bool saturate) const {
    const u32 noise = std::isfinite(value) ? random >> (9 + mantissa_bits) : 0;
    const float noisy = std::bit_cast<float>(std::bit_cast<u32>(value) + noise);
    const u32 largest = first_beyond_range() - 1;
    const bool overflows = std::abs(noisy) >= 2 * decode(largest) - decode(largest - 1);
    return encode(noisy, overflows ? Rounding::nearest_even : Rounding::toward_zero, saturate);
}

} // namespace emu
