#include <hip/hip_runtime.h>

extern "C" __global__ void saxpy(float* out, const float* x, float a) {
    unsigned i = __builtin_amdgcn_workitem_id_x();
    out[i] = a * x[i] + 3;
}
