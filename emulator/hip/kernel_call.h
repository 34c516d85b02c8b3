// A launch, checked and with its own copy of the arguments.
#pragma once

#include "hip/abi.h"

#include <vector>

namespace emu::hip {

struct Function;

constexpr u32 max_workgroup_size = 1024;

struct LaunchShape {
    Dim3 workgroups() const;

    Dim3 items;
    Dim3 workgroup;
    size_t lds_bytes;
};

LaunchShape shape_in_workgroups(Dim3 workgroups, Dim3 workgroup, size_t lds_bytes);

struct KernelCall {
    Function* function;
    LaunchShape shape;
    std::vector<u8> arguments;
    bool is_cooperative = false;
};

// The keys in a list of `extra` parameters.
enum : uintptr_t { buffer_pointer_key = 1, buffer_size_key, end_key };

// The arguments come either as a pointer to each, or in `extra`, as a buffer in which they are already laid out.
KernelCall make_kernel_call(Function& function, const LaunchShape& shape, void** arguments, void** extra);
std::vector<void*> argument_pointers(KernelCall& kernel);

void run_kernel(const KernelCall& kernel);

} // namespace emu::hip
