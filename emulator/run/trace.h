#pragma once

#include "machine/wave.h"

namespace emu {

// Prints an instruction that has just run, with the values that it wrote.
void trace_instruction(const std::string& wave_name, Wave& wave, const Instruction& inst, u64 offset, u64 exec_before,
                       bool scc_before);

} // namespace emu
