// Launches, and the services that kernels call.
#include "common.h"

struct Mixed {
    char small;
    double large;
};

__global__ void count_lanes(int* result) {
    const int lanes = __popcll(__ballot(1));
    if (threadIdx.x == 0) *result = lanes;
}

__global__ __launch_bounds__(64) void reverse(char first, Mixed mixed, int* result) {
    extern __shared__ int shared[];
    const int item = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    shared[item] = 64 * block + item;
    __syncthreads();
    result[64 * block + item] = shared[63 - item] + first + mixed.small + static_cast<int>(mixed.large);
}

__global__ void divide(float* value, float divisor) {
    *value /= divisor;
}

// Each round, every block takes over the value of the next.
__global__ void rotate(int* values, int rounds) {
    const auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; ++round) {
        const int next = atomicAdd(&values[(blockIdx.x + 1) % gridDim.x], 0);
        grid.sync();
        if (threadIdx.x == 0) atomicExch(&values[blockIdx.x], next);
        grid.sync();
    }
}

__global__ void print(const char* text) {
    printf("%u: %-6s|%.3s|%*d|%5.2f|%lld|%c|%#x|100%% of a line that needs several packets\n", +threadIdx.x, "ab", text,
           4, -7, 2.5, -(1LL << 40), 'z', 255);
}

__global__ void allocate(int** blocks, size_t size) {
    int* block = blocks[threadIdx.x] = static_cast<int*>(malloc(size));
    block[0] = block[size / 4 - 1] = threadIdx.x;
}

__global__ void release(int** blocks, size_t size, int* sum) {
    int* block = blocks[threadIdx.x];
    atomicAdd(sum, block[0] + block[size / 4 - 1]);
    free(block);
}

__global__ void insist(int limit) {
    assert(threadIdx.x != limit);
}

// Each level keeps more than 1 KiB on the stack.
__device__ __noinline__ int descend(int depth) {
    volatile int frame[256];
    frame[depth] = depth;
    return depth == 0 ? 0 : descend(depth - 1) + frame[depth];
}

__global__ void recurse(int* depth) {
    *depth = descend(*depth);
}

__global__ void number_blocks() {
    if (threadIdx.x % 64 == 0) printf("%d\n", 2 * blockIdx.x + threadIdx.x / 64);
}

__global__ void spin(volatile int* counter) {
    for (;;) *counter = *counter + 1;
}

void properties() {
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    int* lanes = zeros(1);
    count_lanes<<<1, 64>>>(lanes);
    CHECK(fetch(lanes) == device.warpSize);
    CHECK(device.cooperativeLaunch && device.managedMemory && !device.pageableMemoryAccess);
    int value;
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeMaxSharedMemoryPerBlock, 0));
    CHECK(value == 65536 && device.sharedMemPerBlock == 65536);
    CHECK(hipSetDevice(1) == hipErrorInvalidDevice);
    printf("%s %d.%d, %d units, %zu MiB\n", device.gcnArchName, device.major, device.minor, device.multiProcessorCount,
           device.totalGlobalMem >> 20);
}

void launches() {
    int* result = zeros(12 * 64);
    reverse<<<dim3(2, 3, 2), dim3(8, 4, 2), 256>>>(1, {20, 300}, result);
    OK(hipGetLastError());
    for (int i = 0; i < 12 * 64; ++i) CHECK(fetch(result + i) == (i ^ 63) + 321);

    reverse<<<1, 65, 512>>>(0, {}, result);
    CHECK(hipPeekAtLastError() == hipErrorLaunchFailure && hipGetLastError() == hipErrorLaunchFailure);
    OK(hipGetLastError());
    reverse<<<1, 64, 65537>>>(0, {}, result);
    CHECK(hipGetLastError() == hipErrorInvalidValue && fetch(result) == 63 + 321);
    CHECK(hipLaunchKernel(result, 1, 1, nullptr, 0, nullptr) == hipErrorInvalidDeviceFunction);

    int count, size;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&count, reverse, 64, 20000));
    CHECK(count == 3);
    OK(hipOccupancyMaxPotentialBlockSize(&count, &size, reverse, 32768));
    CHECK(count == 4 * 2 && size == 64);
    hipFuncAttributes attributes;
    OK(hipFuncGetAttributes(&attributes, reinterpret_cast<void*>(reverse)));
    CHECK(attributes.maxThreadsPerBlock == 64 && attributes.numRegs > 0 && attributes.sharedSizeBytes == 0);

    hipEvent_t start = new_event(), stop = new_event();
    hipExtLaunchKernelGGL(multiply_add, 1, 1, 0, nullptr, start, stop, 0, result, 0, 5);
    float milliseconds;
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds > 0 && fetch(result) == 5);
}

// The host's rounding mode is not the device's.
void rounding() {
    float* value = zeros<float>(1);
    OK(hipMemsetD32(value, 0x3f800000, 1));
    fesetround(FE_DOWNWARD);
    divide<<<1, 1>>>(value, 3);
    CHECK(fetch(value) == 0x1.555556p-2f && fegetround() == FE_DOWNWARD);
}

void grid_sync() {
    const int blocks = 12;
    int* values = zeros(blocks);
    for (int i = 0; i < blocks; ++i) OK(hipMemsetD32(values + i, i, 1));
    int rounds = 5;
    void* arguments[] = {&values, &rounds};
    OK(hipLaunchCooperativeKernel(rotate, blocks, 128, arguments, 0, nullptr));
    for (int i = 0; i < blocks; ++i) CHECK(fetch(values + i) == (i + rounds) % blocks);
    CHECK(hipLaunchCooperativeKernel(rotate, 1000, 128, arguments, 0, nullptr) == hipErrorCooperativeLaunchTooLarge);
}

void printing() {
    char* text = zeros<char>(32);
    OK(hipMemcpy(text, "longer than a word", 19, hipMemcpyHostToDevice));
    puts("before");
    print<<<1, 70>>>(text);
    OK(hipDeviceSynchronize());
    puts("after");
}

void chatter() {
    number_blocks<<<1500, 128>>>();
}

void endless() {
    spin<<<1, 1>>>(zeros(1));
}

void stack() {
    int* depth = zeros(1);
    OK(hipMemsetD32(depth, 40, 1));
    recurse<<<1, 1>>>(depth);
    CHECK(hipGetLastError() == hipErrorLaunchFailure);
    OK(hipDeviceSetLimit(hipLimitStackSize, 64 << 10));
    recurse<<<1, 1>>>(depth);
    printf("%d\n", fetch(depth));
}

// It runs after the thread's own objects have been destroyed.
void at_exit() {
    static int* value = zeros(1);
    atexit([] {
        CHECK(hipIpcCloseMemHandle(value) == hipErrorNotSupported);
        multiply_add<<<1, 1>>>(value, 2, 1);
        printf("%d\n", fetch(value));
    });
    CHECK(hipIpcCloseMemHandle(nullptr) == hipErrorNotSupported);
    multiply_add<<<1, 1>>>(value, 2, 1);
}

void heap() {
    // The device library serves these from a slab, and from the host.
    for (const size_t size : {40, 100000}) {
        int** blocks = zeros<int*>(70);
        int* sum = zeros(1);
        allocate<<<1, 70>>>(blocks, size);
        release<<<1, 70>>>(blocks, size, sum);
        CHECK(fetch(sum) == 69 * 70);
    }
}

void assertion() {
    insist<<<1, 8>>>(5);
    printf("%s\n", hipGetErrorName(hipGetLastError()));
    OK(hipDeviceSynchronize());
    insist<<<1, 8>>>(5);
    CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure);
    insist<<<1, 8>>>(5);
    CHECK(hipStreamSynchronize(nullptr) == hipErrorLaunchFailure);
    printing();
}

void overrun() {
    puts("started");
    multiply_add<<<2, 64>>>(zeros(100), 1, 1);
    puts("went on");
}

void stale_pointer() {
    int* values = zeros(64);
    OK(hipFree(values));
    multiply_add<<<1, 64>>>(values, 1, 1);
}

void threads() {
    const auto work = [](void*) -> void* {
        int* values = zeros(64);
        for (int i = 0; i < 50; ++i) multiply_add<<<1, 64, 0, hipStreamPerThread>>>(values, 1, 2);
        OK(hipGetLastError());
        OK(hipStreamSynchronize(hipStreamPerThread));
        CHECK(fetch(values + 63) == 100);
        OK(hipFree(values));
        CHECK(hipFree(&values) == hipErrorInvalidValue);
        return nullptr;
    };
    pthread_t workers[4];
    for (pthread_t& worker : workers) pthread_create(&worker, nullptr, work, nullptr);
    for (pthread_t worker : workers) pthread_join(worker, nullptr);
    OK(hipGetLastError());
}
