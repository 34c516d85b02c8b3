#pragma once

#include "run/cases.h"

#include <span>

namespace emu {

// Describes the first few elements that differ; empty if all pass.
std::string find_mismatches(const Expectation& expect, std::span<const u8> actual);

} // namespace emu
