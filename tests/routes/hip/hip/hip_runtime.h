// As much of HIP's header as these sources, and the host code that clang writes for them, need.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, unsigned long lds_bytes,
                               struct ihipStream_t* stream);
