// The device that a whole program is given, and how swell-run tells the program's HIP runtime of it.
#pragma once

#include "base/chip.h"

#include <optional>

namespace emu {

// Holds options of swell-run, quoted as for a shell.
constexpr char options_variable[] = "SWELL_RUN_OPTIONS";
// Names a file to which any process appends after a fault.
constexpr char fault_file_variable[] = "SWELL_RUN_FAULT_FILE";
constexpr char fault_file_name[] = "swell-run-faults";

struct ProgramOptions {
    Target target;
    // Few, since many programs make their grids as large as the device.
    u32 compute_units = 4;
    u64 memory_bytes = u64{4} << 30;
    bool keep_going = false;
};

// Such as gfx90a:sramecc+:xnack-
std::optional<Target> parse_target_id(std::string_view id);
std::string target_id(const Target& target);

} // namespace emu
