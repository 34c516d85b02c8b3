// Stream-ordered memory. A pool keeps nothing back, so that a use after hipFreeAsync is a fault.
#include "hip/device.h"
#include "hip/stream.h"

#include <algorithm>

namespace emu::hip {

struct MemoryPool : Handle<MemoryPool> {
    u64 used_bytes() {
        std::erase_if(allocations, [](const auto& allocation) { return allocation.expired(); });
        u64 sum = 0;
        for (const auto& allocation : allocations) sum += allocation.lock()->size;
        return sum;
    }

    std::vector<std::weak_ptr<Allocation>> allocations;
    int reuse_policies[3] = {1, 1, 1};
    u64 release_threshold = 0;
    u64 most_used_bytes = 0;
};

namespace {

// hipMemPoolAttr
enum PoolAttribute : u32 { first_policy = 1, release_threshold = 4, now_reserved, most_reserved, now_used, most_used };

MemoryPool& default_pool() {
    static MemoryPool pool;
    return pool;
}

MemoryPool* chosen_pool = nullptr;

MemoryPool& current_pool() {
    return chosen_pool ? *chosen_pool : default_pool();
}

void allocate_from(MemoryPool& pool, void** pointer, size_t size, Stream* stream) {
    deref(pointer) = nullptr;
    if (size == 0) return;
    const auto allocation = allocate(MemoryKind::device, size, "hipMallocAsync");
    allocation->pool = &pool;
    submit(stream, Allocate{allocation});
    pool.allocations.push_back(allocation);
    pool.most_used_bytes = std::max(pool.most_used_bytes, pool.used_bytes());
    *pointer = allocation->base;
}

} // namespace

extern "C" {

Error hipMallocAsync(void** pointer, size_t size, Stream* stream) {
    return call([&] { allocate_from(current_pool(), pointer, size, stream); });
}

Error hipMallocFromPoolAsync(void** pointer, size_t size, MemoryPool* pool, Stream* stream) {
    return call([&] { allocate_from(MemoryPool::checked(pool), pointer, size, stream); });
}

Error hipFreeAsync(void* pointer, Stream* stream) {
    return call([&] {
        if (pointer) submit(stream, make_free(pointer));
    });
}

Error hipDeviceGetDefaultMemPool(MemoryPool** pool, int ordinal) {
    return call([&] {
        check_ordinal(ordinal);
        deref(pool) = &default_pool();
    });
}

Error hipDeviceGetMemPool(MemoryPool** pool, int ordinal) {
    return call([&] {
        check_ordinal(ordinal);
        deref(pool) = &current_pool();
    });
}

Error hipDeviceSetMemPool(int ordinal, MemoryPool* pool) {
    return call([&] {
        check_ordinal(ordinal);
        chosen_pool = &MemoryPool::checked(pool);
    });
}

Error hipMemPoolCreate(MemoryPool** pool, const void* properties) {
    return call([&] {
        require(pool && properties);
        *pool = new MemoryPool;
    });
}

Error hipMemPoolDestroy(MemoryPool* pool) {
    return call([&] {
        require(&MemoryPool::checked(pool) != &default_pool());
        if (pool == chosen_pool) chosen_pool = nullptr;
        delete pool;
    });
}

Error hipMemPoolTrimTo(MemoryPool* pool, size_t) {
    return call([&] { MemoryPool::checked(pool); });
}

Error hipMemPoolGetAttribute(MemoryPool* handle, u32 which, void* value) {
    return call([&] {
        MemoryPool& pool = MemoryPool::checked(handle);
        require(value && which >= first_policy && which <= most_used);
        if (which < release_threshold)
            *static_cast<int*>(value) = pool.reuse_policies[which - first_policy];
        else
            *static_cast<u64*>(value) = which == release_threshold                   ? pool.release_threshold
                                        : which == now_reserved || which == now_used ? pool.used_bytes()
                                                                                     : pool.most_used_bytes;
    });
}

Error hipMemPoolSetAttribute(MemoryPool* handle, u32 which, const void* value) {
    return call([&] {
        MemoryPool& pool = MemoryPool::checked(handle);
        require(value && which >= first_policy);
        if (which < release_threshold) {
            pool.reuse_policies[which - first_policy] = *static_cast<const int*>(value);
        } else if (which == release_threshold) {
            pool.release_threshold = *static_cast<const u64*>(value);
        } else {
            require((which == most_reserved || which == most_used) && *static_cast<const u64*>(value) == 0);
            pool.most_used_bytes = pool.used_bytes();
        }
    });
}

} // extern "C"

} // namespace emu::hip
