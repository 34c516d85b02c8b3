// The memory that kernels can reach, as the program knows it.
#pragma once

#include "hip/call.h"

#include <memory>

namespace emu::hip {

constexpr size_t allocation_alignment = 256;

struct MemoryPool;

enum class MemoryKind : u8 {
    device,
    pinned,
    managed,
    registered, // the program's own
    image,      // a loaded code object, with its variables
    heap,       // from which kernels call malloc
};

// Known by its address for as long as it exists.
class Allocation {
public:
    Allocation(MemoryKind kind, u8* base, size_t size);
    Allocation(const Allocation&) = delete;
    ~Allocation();

    bool is_on_host() const { return kind == MemoryKind::pinned || kind == MemoryKind::registered; }
    bool holds(const void* first, size_t bytes) const { return bytes <= size - (static_cast<const u8*>(first) - base); }

    const MemoryKind kind;
    u8* const base;
    const size_t size;
    const u64 id;
    u32 flags = 0;
    MemoryPool* pool = nullptr;
};

// What faults call the next allocation.
std::string numbered_name(const std::string& origin);
// `origin` names it in the message of a fault.
std::shared_ptr<Allocation> allocate(MemoryKind kind, size_t size, const std::string& origin);
std::shared_ptr<Allocation> allocate_heap(size_t size);
std::shared_ptr<Allocation> register_memory(void* base, size_t size, bool is_writable, const std::string& name);

// Makes the program an owner of it, until it is freed. Returns its address.
void* hand_over(std::shared_ptr<Allocation> allocation);
// Fails unless the program owns an allocation that starts there.
void free_allocation(const void* base);
void release_program_memory();

// The allocation that holds the address, or null.
Allocation* find_allocation(const void* address);
// For an address that no allocation holds: false if it is in one that was freed, or just outside one.
bool may_be_host_memory(const void* address);
size_t free_device_bytes();

// For the runtime's own use: zeroed memory in which the host may meet running kernels, and no race is looked for.
u8* allocate_service_memory(const char* name, size_t size);

} // namespace emu::hip
