// Starts a HIP program with the stand-in for its runtime.
#pragma once

#include "cli/command_line.h"

namespace emu {

// The file that programs may link with or load. Throws InputError if it is not where it is installed.
std::string hip_library_path();

// Returns the status with which swell-run should exit.
int run_program(const CommandLine& line);

} // namespace emu
