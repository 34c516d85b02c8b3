// y = a x + y. Give it any argument, and it forgets that the last block is not full.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void saxpy(int count, float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = a * x[i] + y[i];
}

int main(int argc, char**) {
    const int count = 1000;
    float *x, *y;
    if (hipMallocManaged(&x, count * sizeof *x) != hipSuccess || hipMallocManaged(&y, count * sizeof *y) != hipSuccess)
        return 1;
    for (int i = 0; i < count; ++i) x[i] = i, y[i] = 1;
    saxpy<<<4, 256>>>(argc > 1 ? 4 * 256 : count, 2, x, y);
    if (hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess) return 1;
    std::printf("y[%d] = %g\n", count - 1, y[count - 1]);
}
