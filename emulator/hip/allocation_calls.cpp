// Allocating and freeing device, pinned, registered and managed memory.
#include "hip/device.h"
#include "hip/memory.h"
#include "hip/stream.h"

namespace emu::hip {
namespace {

void give_memory(void** pointer, MemoryKind kind, size_t size, u32 flags, const char* origin) {
    deref(pointer) = nullptr;
    device();
    forbid_during_capture();
    if (size == 0) return;
    const auto allocation = allocate(kind, size, origin);
    allocation->flags = flags;
    *pointer = hand_over(allocation);
}

void give_pitched(void** pointer, size_t* pitch, Size3 extent, const char* origin) {
    deref(pitch) = align_up(extent.x, allocation_alignment);
    size_t size = 0;
    require(*pitch >= extent.x && !__builtin_mul_overflow(*pitch, extent.y, &size) &&
                !__builtin_mul_overflow(size, extent.z, &size),
            Error::out_of_memory);
    give_memory(pointer, MemoryKind::device, size, 0, origin);
}

Allocation& host_allocation(const void* address) {
    Allocation& allocation = deref(find_allocation(address));
    require(allocation.is_on_host() || allocation.kind == MemoryKind::managed);
    return allocation;
}

// There is one kind of memory underneath, so advice on where it should be changes nothing.
void check_advice(const void* address, size_t size, int ordinal) {
    constexpr int host_ordinal = -1;
    require(size != 0 && deref(find_allocation(address)).holds(address, size));
    if (ordinal != host_ordinal) check_ordinal(ordinal);
}

} // namespace

extern "C" {

Error hipMalloc(void** pointer, size_t size) {
    return call([&] { give_memory(pointer, MemoryKind::device, size, 0, "hipMalloc"); });
}

Error hipExtMallocWithFlags(void** pointer, size_t size, u32 flags) {
    return call([&] {
        require(flags <= 4);
        give_memory(pointer, MemoryKind::device, size, flags, "hipExtMallocWithFlags");
    });
}

Error hipMallocManaged(void** pointer, size_t size, u32 flags) {
    return call([&] {
        require(size != 0 && (flags == 1 || flags == 2));
        give_memory(pointer, MemoryKind::managed, size, flags, "hipMallocManaged");
    });
}

Error hipHostMalloc(void** pointer, size_t size, u32 flags) {
    return call([&] {
        constexpr u32 coherent_and_not = 0xc000'0000;
        require((flags & coherent_and_not) != coherent_and_not);
        give_memory(pointer, MemoryKind::pinned, size, flags, "hipHostMalloc");
    });
}

Error hipHostAlloc(void** pointer, size_t size, u32 flags) {
    return hipHostMalloc(pointer, size, flags);
}
Error hipMallocHost(void** pointer, size_t size) {
    return hipHostMalloc(pointer, size, 0);
}
Error hipMemAllocHost(void** pointer, size_t size) {
    return hipHostMalloc(pointer, size, 0);
}

Error hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
    return call([&] { give_pitched(pointer, pitch, {width, height, 1}, "hipMallocPitch"); });
}

Error hipMemAllocPitch(void** pointer, size_t* pitch, size_t width, size_t height, u32) {
    return hipMallocPitch(pointer, pitch, width, height);
}

Error hipMalloc3D(PitchedPointer* result, Size3 extent) {
    return call([&] {
        deref(result) = {.width = extent.x, .height = extent.y};
        give_pitched(&result->pointer, &result->pitch, extent, "hipMalloc3D");
    });
}

Error hipFree(void* pointer) {
    return call([&] {
        device();
        forbid_during_capture();
        if (!pointer) return;
        const MemoryKind kind = deref(find_allocation(pointer)).kind;
        require(kind != MemoryKind::registered && kind != MemoryKind::heap);
        free_allocation(pointer);
    });
}

Error hipHostFree(void* pointer) {
    return call([&] {
        forbid_during_capture();
        if (!pointer) return;
        require(host_allocation(pointer).kind != MemoryKind::registered);
        free_allocation(pointer);
    });
}

Error hipFreeHost(void* pointer) {
    return hipHostFree(pointer);
}

Error hipHostRegister(void* pointer, size_t size, u32 flags) {
    return call([&] {
        const auto allocation = register_memory(pointer, size, true, numbered_name("hipHostRegister"));
        allocation->flags = flags;
        hand_over(allocation);
    });
}

Error swellRegister(void* pointer, size_t size, int is_writable, const char* name) {
    return call([&] { hand_over(register_memory(pointer, size, is_writable != 0, &deref(name))); });
}

Error hipHostUnregister(void* pointer) {
    return call([&] {
        require(pointer != nullptr);
        const Allocation* allocation = find_allocation(pointer);
        require(allocation && allocation->kind == MemoryKind::registered, Error::not_registered);
        free_allocation(pointer);
    });
}

Error hipHostGetDevicePointer(void** on_device, void* on_host, u32 flags) {
    return call([&] {
        require(flags == 0);
        host_allocation(on_host);
        deref(on_device) = on_host;
    });
}

Error hipHostGetFlags(u32* flags, void* pointer) {
    return call([&] { deref(flags) = host_allocation(pointer).flags; });
}

Error hipMemGetInfo(size_t* free, size_t* total) {
    return call([&] {
        store_if_wanted(free, free_device_bytes());
        store_if_wanted(total, device().memory_bytes);
    });
}

Error hipMemAdvise(const void* address, size_t size, u32, int ordinal) {
    return call([&] { check_advice(address, size, ordinal); });
}

Error hipMemPrefetchAsync(const void* address, size_t size, int ordinal, Stream* stream) {
    return call([&] {
        resolve(stream);
        check_advice(address, size, ordinal);
    });
}

Error hipStreamAttachMemAsync(Stream* stream, void* address, size_t size, u32) {
    return hipMemPrefetchAsync(address, size == 0 ? 1 : size, 0, stream);
}

} // extern "C"

} // namespace emu::hip
