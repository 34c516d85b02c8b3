// What a program can ask about an address.
#include "hip/memory.h"

namespace emu::hip {
namespace {

struct PointerAttributes {
    u32 type;
    int ordinal;
    const void* device_pointer;
    const void* host_pointer;
    int is_managed;
    u32 flags;
};

// hipMemoryType, which HIP 6 numbered anew.
u32 memory_type(const Allocation& allocation) {
    const bool is_old = abi_version() < 6;
    if (allocation.kind == MemoryKind::managed) return is_old ? 4 : 3;
    return (allocation.is_on_host() ? 1 : 2) - is_old;
}

PointerAttributes attributes_of(const void* address, const Allocation& allocation) {
    const bool is_managed = allocation.kind == MemoryKind::managed;
    return {.type = memory_type(allocation),
            .device_pointer = address,
            .host_pointer = is_managed || allocation.is_on_host() ? address : nullptr,
            .is_managed = is_managed,
            .flags = allocation.flags};
}

// By hipPointer_attribute.
void give_attribute(void* result, u32 which, const void* address) {
    const Allocation& allocation = deref(find_allocation(address));
    const PointerAttributes all = attributes_of(address, allocation);
    const auto give = [&](auto value) { deref(static_cast<decltype(value)*>(result)) = value; };
    switch (which) {
    case 2: return give(all.type);
    case 3: return give(all.device_pointer);
    case 4: return require(all.host_pointer != nullptr), give(all.host_pointer);
    case 7: return give(static_cast<u32>(allocation.id));
    case 8: return give(all.is_managed);
    case 9: return give(all.ordinal);
    case 11: return give(allocation.base);
    case 12: return give(static_cast<u32>(allocation.size)); // HIP writes only 32 bits
    case 13: return give(true);                              // it is mapped
    case 16: return give(all.flags);
    case 17: return give(allocation.pool);
    default: fail(Error::not_supported, format("the emulator has no pointer attribute %u", which));
    }
}

} // namespace

extern "C" {

Error hipPointerGetAttributes(PointerAttributes* result, const void* address) {
    return call([&] {
        constexpr int no_device = -2;
        deref(result) = {.ordinal = no_device};
        if (const Allocation* allocation = find_allocation(address))
            *result = attributes_of(address, *allocation);
        else
            require(abi_version() >= (address ? 6 : 7));
    });
}

Error hipPointerGetAttribute(void* result, u32 which, const void* address) {
    return call([&] { give_attribute(result, which, address); });
}

Error hipDrvPointerGetAttributes(u32 count, const u32* which, void** results, const void* address) {
    return call([&] {
        require(count != 0 && which && results);
        for (u32 index = 0; index < count; ++index) give_attribute(results[index], which[index], address);
    });
}

Error hipMemGetAddressRange(void** base, size_t* size, const void* address) {
    return call([&] {
        const Allocation* allocation = find_allocation(address);
        require(allocation != nullptr, Error::not_found);
        store_if_wanted(base, allocation->base);
        store_if_wanted(size, allocation->size);
    });
}

Error hipMemPtrGetInfo(const void* address, size_t* size) {
    return call([&] { deref(size) = deref(find_allocation(address)).size; });
}

} // extern "C"

} // namespace emu::hip
