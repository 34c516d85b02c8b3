// Memory of all kinds, and the streams that order its use.
#include "common.h"

__device__ int counter = 7;
__constant__ int table[4];
__managed__ int shared_with_host = 30;

__global__ void use_symbols() {
    counter += table[2];
    shared_with_host += counter;
}

void kinds() {
    int own[64] = {};
    int *pinned, *managed, *registered;
    OK(hipHostMalloc(&pinned, sizeof own));
    OK(hipMallocManaged(&managed, sizeof own));
    OK(hipHostRegister(own, sizeof own, hipHostRegisterMapped));
    OK(hipHostGetDevicePointer(reinterpret_cast<void**>(&registered), own, 0));
    CHECK(hipHostRegister(own + 1, 4, 0) == hipErrorHostMemoryAlreadyRegistered);
    for (int* values : {pinned, managed, registered}) {
        values[63] = 4;
        multiply_add<<<1, 64>>>(values, 3, 1);
        OK(hipDeviceSynchronize());
        CHECK(values[63] == 13);
    }
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, pinned + 1));
    CHECK(attributes.type == hipMemoryTypeHost && attributes.hostPointer == pinned + 1);
    OK(hipPointerGetAttributes(&attributes, managed));
    CHECK(attributes.type == hipMemoryTypeManaged && attributes.isManaged);
    OK(hipHostUnregister(own));
    CHECK(hipHostUnregister(own) == hipErrorHostMemoryNotRegistered);
    CHECK(hipPointerGetAttributes(&attributes, own) == hipErrorInvalidValue);

    size_t before, after, total;
    OK(hipMemGetInfo(&before, &total));
    int* values = zeros(10);
    OK(hipMemGetInfo(&after, &total));
    CHECK(before - after == 40 && reinterpret_cast<size_t>(values) % 256 == 0);
    CHECK(hipMemcpy(values + 1, own, 40, hipMemcpyHostToDevice) == hipErrorInvalidValue);
    CHECK(hipMemset(values, 0, 41) == hipErrorInvalidValue && hipFree(values + 1) == hipErrorInvalidValue);
    for (int* outside : {values - 1, values + 10, values + 100000})
        CHECK(hipMemcpy(outside, managed, 4, hipMemcpyDeviceToDevice) == hipErrorInvalidValue);
    OK(hipFree(values));
    CHECK(hipFree(values) == hipErrorInvalidValue);
    CHECK(hipMemcpy(values, own, 4, hipMemcpyDefault) == hipErrorInvalidValue);
    CHECK(hipMemcpy(own, values, 4, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
    CHECK(hipMalloc(&values, total + 1) == hipErrorOutOfMemory && !values);
}

void boxes() {
    char* rows;
    size_t pitch;
    OK(hipMallocPitch(reinterpret_cast<void**>(&rows), &pitch, 4, 3));
    OK(hipMemset2D(rows, pitch, '.', 4, 3));
    OK(hipMemcpy2D(rows + pitch + 1, pitch, "ab_cd_", 3, 2, 2, hipMemcpyHostToDevice));
    char text[25] = {};
    OK(hipMemcpy2D(text, 4, rows, pitch, 4, 3, hipMemcpyDeviceToHost));
    CHECK(strcmp(text, ".....ab..cd.") == 0);
    CHECK(hipMemcpy2D(text, 3, rows, pitch, 4, 3, hipMemcpyDeviceToHost) == hipErrorInvalidPitchValue);
    CHECK(hipMemset2D(rows, pitch, 0, 4, 4) == hipErrorInvalidValue);

    hipPitchedPtr box;
    OK(hipMalloc3D(&box, {4, 3, 2}));
    OK(hipMemset3D(box, '-', {4, 3, 2}));
    hipMemcpy3DParms in{.srcPos = {1, 1, 0},
                        .srcPtr = {rows, pitch, 4, 3},
                        .dstPos = {2, 0, 1},
                        .dstPtr = box,
                        .extent = {2, 2, 1},
                        .kind = hipMemcpyDefault};
    OK(hipMemcpy3D(&in));
    HIP_MEMCPY3D out{.srcMemoryType = hipMemoryTypeDevice,
                     .srcDevice = box.ptr,
                     .srcPitch = unsigned(box.pitch),
                     .srcHeight = 3,
                     .dstMemoryType = hipMemoryTypeHost,
                     .dstHost = text,
                     .dstPitch = 4,
                     .dstHeight = 3,
                     .WidthInBytes = 4,
                     .Height = 3,
                     .Depth = 2};
    OK(hipDrvMemcpy3D(&out));
    CHECK(strcmp(text, "--------------ab--cd----") == 0);
}

void symbols() {
    CHECK(shared_with_host++ == 30);
    int value = 100;
    OK(hipMemcpyToSymbol(table, &value, 4, 8));
    CHECK(hipMemcpyToSymbol(table, &value, 4, 13) == hipErrorInvalidValue);
    CHECK(hipMemcpyToSymbol(value, &value, 4) == hipErrorInvalidSymbol);
    use_symbols<<<1, 1>>>();
    OK(hipMemcpyFromSymbol(&value, counter, 4));
    CHECK(value == 107 && shared_with_host == 138);
    OK(hipMemcpyFromSymbol(&value, shared_with_host, 4));
    CHECK(value == 138);
    OK(hipDeviceReset());
    OK(hipMemcpyFromSymbol(&value, counter, 4));
    CHECK(value == 7);
}

void streams() {
    hipStream_t first = new_stream(), second = new_stream(hipStreamNonBlocking);
    hipEvent_t done = new_event(hipEventDisableTiming);
    int* value;
    OK(hipHostMalloc(&value, 4));
    OK(hipMemsetD32Async(value, 2, 1, first));
    OK(hipLaunchHostFunc(first, count_call, value));
    OK(hipEventRecord(done, first));
    OK(hipStreamWaitEvent(second, done, 0));
    multiply_add<<<1, 1, 0, second>>>(value, 10, 0);
    OK(hipStreamAddCallback(second, [](hipStream_t, hipError_t, void* data) { count_call(data); }, value, 0));
    OK(hipStreamSynchronize(second));
    CHECK(*value == 31);
    float milliseconds;
    CHECK(hipEventElapsedTime(&milliseconds, done, done) == hipErrorInvalidHandle);
    OK(hipStreamDestroy(first));
    CHECK(hipStreamQuery(first) == hipErrorInvalidHandle && hipStreamDestroy(nullptr) == hipErrorInvalidHandle);
}

void pools() {
    hipMemPool_t pool;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    const auto attribute = [&](hipMemPoolAttr which) {
        uint64_t value;
        OK(hipMemPoolGetAttribute(pool, which, &value));
        return value;
    };
    hipStream_t stream = new_stream();
    int* values;
    OK(hipMallocAsync(reinterpret_cast<void**>(&values), 256, stream));
    multiply_add<<<1, 64, 0, stream>>>(values, 0, 9);
    CHECK(fetch(values + 63) == 9 && attribute(hipMemPoolAttrUsedMemCurrent) == 256);
    OK(hipFreeAsync(values, stream));
    CHECK(attribute(hipMemPoolAttrUsedMemCurrent) == 0 && attribute(hipMemPoolAttrUsedMemHigh) == 256);
}
