#include "hip/memory.h"

#include "hip/device.h"
#include "run/gpu.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdlib>

namespace emu::hip {
namespace {

// The device's malloc finds the header of a block by rounding its address down to this.
constexpr size_t slab_bytes = 2 << 20;

std::map<const void*, Allocation*> known;
std::map<const void*, std::shared_ptr<Allocation>> owned_by_program;
u64 allocation_count = 0;
size_t device_bytes_used = 0;

bool uses_device_memory(MemoryKind kind) {
    return kind == MemoryKind::device || kind == MemoryKind::heap;
}

} // namespace

std::string numbered_name(const std::string& origin) {
    return format("allocation %" PRIu64 " (%s)", allocation_count + 1, origin.c_str());
}

Allocation::Allocation(MemoryKind kind, u8* base, size_t size)
    : kind(kind), base(base), size(size), id(kind == MemoryKind::image ? 0 : ++allocation_count) {
    known[base] = this;
    if (uses_device_memory(kind)) device_bytes_used += size;
}

Allocation::~Allocation() {
    known.erase(base);
    if (uses_device_memory(kind)) device_bytes_used -= size;
    if (kind != MemoryKind::image) gpu().release(base);
    if (kind == MemoryKind::heap) std::free(base);
}

std::shared_ptr<Allocation> allocate(MemoryKind kind, size_t size, const std::string& origin) {
    require(size <= (uses_device_memory(kind) ? free_device_bytes() : device().memory_bytes), Error::out_of_memory);
    u8* base = gpu().allocate(numbered_name(origin), size);
    require(base != nullptr, Error::out_of_memory);
    return std::make_shared<Allocation>(kind, base, size);
}

std::shared_ptr<Allocation> allocate_heap(size_t size) {
    void* base = nullptr;
    if (size > free_device_bytes() || posix_memalign(&base, slab_bytes, size) != 0) return nullptr;
    gpu().share(numbered_name("the device's malloc"), static_cast<u8*>(base), size, Sharing::unchecked);
    return std::make_shared<Allocation>(MemoryKind::heap, static_cast<u8*>(base), size);
}

std::shared_ptr<Allocation> register_memory(void* base, size_t size, bool is_writable, const std::string& name) {
    require(base && size != 0 && size <= ~reinterpret_cast<uintptr_t>(base));
    require(gpu().share(name, static_cast<u8*>(base), size, Sharing::checked, is_writable), Error::already_registered);
    return std::make_shared<Allocation>(MemoryKind::registered, static_cast<u8*>(base), size);
}

void* hand_over(std::shared_ptr<Allocation> allocation) {
    u8* base = allocation->base;
    owned_by_program[base] = std::move(allocation);
    return base;
}

void free_allocation(const void* base) {
    require(owned_by_program.erase(base) != 0);
}

void release_program_memory() {
    // The device's malloc still lists its slabs.
    std::erase_if(owned_by_program, [](const auto& entry) { return entry.second->kind != MemoryKind::heap; });
}

Allocation* find_allocation(const void* address) {
    const auto after = known.upper_bound(address);
    if (after == known.begin()) return nullptr;
    Allocation* before = std::prev(after)->second;
    return address < before->base + before->size ? before : nullptr;
}

bool may_be_host_memory(const void* address) {
    static const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    const auto page_of = [](const void* byte) { return reinterpret_cast<uintptr_t>(byte) & -page_bytes; };
    const uintptr_t page = page_of(address);
    const auto owns_page = [&](const Allocation* near) {
        return near->kind != MemoryKind::registered && near->kind != MemoryKind::heap && page_of(near->base) <= page &&
               page <= page_of(near->base + near->size);
    };
    const auto after = known.upper_bound(address);
    if (after != known.end() && owns_page(after->second)) return false;
    if (after != known.begin() && owns_page(std::prev(after)->second)) return false;
    return msync(std::bit_cast<void*>(page), 1, MS_ASYNC) == 0 || errno != ENOMEM;
}

size_t free_device_bytes() {
    return device().memory_bytes - std::min(device_bytes_used, device().memory_bytes);
}

u8* allocate_service_memory(const char* name, size_t size) {
    u8* base = gpu().allocate(name, size, Sharing::unchecked);
    require(base != nullptr, Error::out_of_memory);
    std::memset(base, 0, size);
    return base;
}

} // namespace emu::hip
