#pragma once

#include "target/target.h"

#include <bit>

namespace swell {

// The stack and frame pointers hold a private address shifted left by this much.
constexpr unsigned stack_scale_log2(const Target& target) {
    return target.has_buffer_scratch ? std::countr_zero(target.wave_size) : 0;
}

} // namespace swell
