#include <hip/hip_runtime.h>

extern __device__ float offset;
__device__ float multiply(float a, float b);

extern "C" __global__ void saxpy(float* out, const float* x, float a) {
    unsigned i = __builtin_amdgcn_workitem_id_x();
    out[i] = multiply(a, x[i]) + offset;
}
