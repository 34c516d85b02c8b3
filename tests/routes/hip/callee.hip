#include <hip/hip_runtime.h>

__device__ float offset = 3;

__device__ float multiply(float a, float b) {
    return a * b;
}
