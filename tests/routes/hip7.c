// The structures that HIP 6 and 7 changed, as HIP 7's own header has them.
#include "../hip/check.h"

#include <hip/hip_runtime_api.h>
#include <string.h>

static int attribute(hipDeviceAttribute_t which) {
    int value;
    OK(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

static void properties(void) {
    hipDeviceProp_t p;
    CHECK(sizeof p == 1472);
    OK(hipGetDeviceProperties(&p, 0));
    CHECK(strcmp(p.gcnArchName, "gfx950:xnack-") == 0 && p.major == 9 && p.minor == 5 && p.warpSize == 64);
    CHECK(p.totalGlobalMem == 4ul << 30 && p.multiProcessorCount == 4 && p.maxThreadsPerMultiProcessor == 2048);
    CHECK(p.sharedMemPerBlock == 163840 && p.sharedMemPerBlockOptin == 163840 && p.maxGridSize[2] == 65535);
    CHECK(p.sharedMemPerMultiprocessor == 163840 && p.maxSharedMemoryPerMultiProcessor == 163840);
    CHECK(p.cooperativeLaunch && !p.cooperativeMultiDeviceLaunch && p.managedMemory && !p.pageableMemoryAccess);
    CHECK(p.memoryPoolsSupported && p.hostRegisterSupported && p.isLargeBar && p.unifiedAddressing && !p.integrated);
    CHECK(p.arch.hasDoubles && p.arch.has3dGrid && p.arch.hasThreadFenceSystem && !p.arch.hasSurfaceFuncs);
    CHECK(attribute(hipDeviceAttributeWarpSize) == 64 && attribute(hipDeviceAttributeMultiprocessorCount) == 4);
    CHECK(attribute(hipDeviceAttributeL2CacheSize) == p.l2CacheSize && !attribute(hipDeviceAttributeImageSupport));
    CHECK(!attribute(hipDeviceAttributeVirtualMemoryManagementSupported));
    void* function;
    OK(hipGetProcAddress("hipGetDeviceProperties", &function, 600, 0, NULL));
    CHECK(function == (void*)hipGetDevicePropertiesR0600);
}

static void memory(void) {
    char text[5] = "abcd", copy[5] = "....";
    void* pointer;
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, text));
    CHECK(attributes.type == hipMemoryTypeUnregistered);
    OK(hipMalloc(&pointer, 4));
    OK(hipPointerGetAttributes(&attributes, pointer));
    CHECK(attributes.type == hipMemoryTypeDevice && attributes.devicePointer == pointer && !attributes.hostPointer);
    OK(hipMemcpyParam2D(&(hip_Memcpy2D){.srcMemoryType = hipMemoryTypeHost,
                                        .srcHost = text,
                                        .srcPitch = 2,
                                        .dstMemoryType = hipMemoryTypeDevice,
                                        .dstDevice = pointer,
                                        .dstPitch = 2,
                                        .WidthInBytes = 2,
                                        .Height = 2}));
    OK(hipDrvMemcpy3D(&(HIP_MEMCPY3D){.srcXInBytes = 1,
                                      .srcMemoryType = hipMemoryTypeDevice,
                                      .srcDevice = pointer,
                                      .srcPitch = 2,
                                      .srcHeight = 1,
                                      .dstMemoryType = hipMemoryTypeHost,
                                      .dstHost = copy,
                                      .dstPitch = 3,
                                      .dstHeight = 1,
                                      .WidthInBytes = 1,
                                      .Height = 1,
                                      .Depth = 2}));
    CHECK(strcmp(copy, "b..d") == 0);
}

static void graph(void) {
    hipGraph_t graph;
    hipGraphNode_t nodes[2];
    hipGraphExec_t executable;
    OK(hipGraphCreate(&graph, 0));
    hipGraphNodeParams allocation = {.type = hipGraphNodeTypeMemAlloc, .alloc = {.bytesize = 8}};
    OK(hipGraphAddNode(&nodes[0], graph, NULL, 0, &allocation));
    hipGraphNodeParams fill = {
        .type = hipGraphNodeTypeMemset,
        .memset = {.dst = allocation.alloc.dptr, .elementSize = 2, .height = 1, .value = 0x0102, .width = 4}};
    OK(hipGraphAddNode(&nodes[1], graph, nodes, 1, &fill));
    OK(hipGraphInstantiateWithParams(&executable, graph, &(hipGraphInstantiateParams){0}));
    OK(hipGraphLaunch(executable, hipStreamLegacy));
    uint64_t value;
    OK(hipMemcpyDtoH(&value, allocation.alloc.dptr, 8));
    CHECK(value == 0x0102010201020102);
    OK(hipFree(allocation.alloc.dptr));
}

int main(void) {
    properties();
    memory();
    graph();
}
