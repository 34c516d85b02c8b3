#pragma once

#include "machine/wave.h"
#include "run/cases.h"
#include "run/code_object.h"

namespace emu {

struct KernelArguments {
    std::vector<u8> segment;
    std::vector<u64> buffer_addresses; // one for each explicit argument; zero unless it is a buffer
    u64 lds_bytes = 0;                 // static, dynamic and `local` arguments together
};

// Allocates the case's buffers and lays out the explicit and hidden arguments where the metadata says.
KernelArguments build_arguments(const KernelInfo& kernel, const Case& launch, u64 queue_address, Device& device);

} // namespace emu
