// The one device: its options, and the emulator behind it.
#pragma once

#include "cli/program_options.h"
#include "hip/call.h"

namespace emu {
class Gpu;
}

namespace emu::hip {

struct Limits {
    size_t stack_bytes = 16 << 10;
    size_t printf_buffer_bytes = 1 << 20;
    size_t heap_bytes = 8 << 20; // only recorded: as on hardware, the heap grows as it is used
};

// These fail unless a chip has been chosen.
const ProgramOptions& device();
const Chip& chip();
void check_ordinal(int ordinal);

Gpu& gpu();
Limits& limits();
unsigned native_lanes();

// For the next launch. Code from another compiler is held only to the rules that LLVM's keeps to.
void choose_rules(bool is_from_swell);

// Ends the process, unless the user wants to go on.
[[noreturn]] void report_fault(const std::string& message);

} // namespace emu::hip
