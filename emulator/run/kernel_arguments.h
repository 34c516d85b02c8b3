// Lays out a kernel's arguments where its metadata says.
#pragma once

#include "machine/memory.h"
#include "run/cases.h"
#include "run/code_object.h"

namespace emu {

struct KernelLaunch {
    Grid grid;
    u64 dynamic_lds_bytes = 0;
    std::span<const u8> arguments; // laid out as the metadata says; the hidden ones are filled in afterwards
    // Hidden arguments that only a host can give, by their kind, such as `hidden_hostcall_buffer`.
    std::map<std::string, u64, std::less<>> services;
    u32 stack_bytes = 16 * 1024; // for each lane, if the kernel's stack is dynamic
};

struct CaseArguments {
    std::vector<u8> bytes;
    std::vector<u64> buffer_addresses; // one for each explicit argument; zero unless it is a buffer
    u64 lds_bytes = 0;                 // static, dynamic and `local` arguments together
};

// Allocates the case's buffers.
CaseArguments place_arguments(const KernelInfo& kernel, const Case& launch, const Chip& chip, GlobalMemory& memory,
                              Garbage& garbage);

// The explicit and hidden arguments, with garbage in the gaps.
std::vector<u8> argument_segment(const KernelInfo& kernel, const KernelLaunch& launch, u64 queue_address,
                                 Garbage& garbage);

} // namespace emu
