#pragma once

#include "ir/module.h"

namespace swell {

// What a function needs, with everything that it can call.
struct Resources {
    unsigned sgprs = 0, vgprs = 0, agprs = 0;
    bool uses_vcc = false;
    uint64_t stack_bytes = 0;
    bool has_dynamic_stack = false; // it may need more than stack_bytes

    // AGPRs are the registers of the same file from here on.
    unsigned first_agpr() const;
    unsigned vector_registers() const { return agprs == 0 ? vgprs : first_agpr() + agprs; }
    // With VCC and whatever else counts towards a wave's SGPRs.
    unsigned scalar_registers(const Target& target) const;

    bool operator==(const Resources&) const = default;
};

// One entry per definition. Fails if an entry point needs more than the chip has.
std::vector<Resources> total_resources(const Module& module);

} // namespace swell
