// Replaces malloc in the statically linked commands. A compilation is a few milliseconds of small allocations, in
// which the C library's allocator and its page faults would take a good part of the time. This one keeps a free list
// for each small size on each thread, and takes everything else from one SpanHeap.
#include "span_heap.h"

#include <cerrno>
#include <cstring>
#include <malloc.h>
#include <mutex>
#include <new>

namespace {

using swell::SpanHeap;

constexpr size_t alignment = 16;
constexpr size_t largest_small_bytes = 1024;
constexpr size_t chunk_bytes = size_t{32} << 10;
static_assert(largest_small_bytes >= SpanHeap::least_bytes);

// The word before each allocation: the size of its block, header included. With the low bit set, it is instead how
// far an over-aligned allocation lies inside another.
using Header = size_t;
constexpr Header is_inner = 1;

struct SmallBlocks {
    void* free_lists[largest_small_bytes / alignment + 1];
    char* next;
    size_t remaining_bytes;
};
thread_local SmallBlocks small;

constinit SpanHeap spans;
constinit std::mutex spans_mutex;

Header& header_of(void* memory) {
    return static_cast<Header*>(memory)[-1];
}

size_t aligned(size_t bytes) {
    return (bytes + alignment - 1) & ~(alignment - 1);
}

[[gnu::noinline]] void* take_span(size_t wanted_bytes) {
    if (wanted_bytes > SpanHeap::most_bytes) return nullptr;
    const std::scoped_lock lock(spans_mutex);
    return spans.take(aligned(wanted_bytes + SpanHeap::header_bytes));
}

[[gnu::noinline]] void give_back_span(void* memory) {
    const std::scoped_lock lock(spans_mutex);
    spans.give_back(memory);
}

// A small block's header is the last word of the aligned unit before its memory.
void* new_small_block(size_t bytes) {
    if (bytes > small.remaining_bytes) {
        void* chunk = take_span(chunk_bytes);
        if (chunk == nullptr) return nullptr;
        small.next = static_cast<char*>(chunk) + alignment;
        small.remaining_bytes = chunk_bytes - alignment;
    }
    void* memory = small.next;
    small.next += bytes;
    small.remaining_bytes -= bytes;
    header_of(memory) = bytes;
    return memory;
}

void* allocate(size_t wanted_bytes) {
    if (wanted_bytes > largest_small_bytes - sizeof(Header)) return take_span(wanted_bytes);
    const size_t bytes = aligned(wanted_bytes + sizeof(Header));
    void*& free_list = small.free_lists[bytes / alignment];
    void* memory = free_list;
    if (memory == nullptr) return new_small_block(bytes);
    free_list = *static_cast<void**>(memory);
    return memory;
}

size_t inner_offset(void* memory) {
    return (header_of(memory) & is_inner) != 0 ? header_of(memory) - is_inner : 0;
}

} // namespace

extern "C" {

void* malloc(size_t bytes) noexcept {
    return allocate(bytes);
}

void free(void* memory) noexcept {
    if (memory == nullptr) return;
    char* start = static_cast<char*>(memory) - inner_offset(memory);
    size_t bytes = header_of(start);
    if (bytes > largest_small_bytes) return give_back_span(start);
    *reinterpret_cast<void**>(start) = small.free_lists[bytes / alignment];
    small.free_lists[bytes / alignment] = start;
}

size_t malloc_usable_size(void* memory) noexcept {
    if (memory == nullptr) return 0;
    const size_t bytes = header_of(static_cast<char*>(memory) - inner_offset(memory));
    return bytes - inner_offset(memory) - (bytes > largest_small_bytes ? SpanHeap::header_bytes : sizeof(Header));
}

void* calloc(size_t count, size_t size) noexcept {
    size_t bytes = 0;
    void* memory = __builtin_mul_overflow(count, size, &bytes) ? nullptr : allocate(bytes);
    return memory != nullptr ? std::memset(memory, 0, bytes) : memory;
}

void* realloc(void* old, size_t bytes) noexcept {
    size_t old_bytes = malloc_usable_size(old);
    if (old != nullptr && bytes <= old_bytes) return old;
    void* memory = allocate(bytes);
    if (memory == nullptr || old == nullptr) return memory;
    std::memcpy(memory, old, old_bytes);
    free(old);
    return memory;
}

void* aligned_alloc(size_t boundary, size_t bytes) noexcept {
    if (boundary <= alignment || bytes > SpanHeap::most_bytes) return allocate(bytes);
    auto* outer = static_cast<char*>(allocate(bytes + boundary));
    size_t offset = -reinterpret_cast<uintptr_t>(outer) % boundary;
    if (offset != 0) header_of(outer + offset) = offset | is_inner;
    return outer + offset;
}

void* memalign(size_t boundary, size_t bytes) noexcept {
    return aligned_alloc(boundary, bytes);
}

int posix_memalign(void** memory, size_t boundary, size_t bytes) noexcept {
    *memory = aligned_alloc(boundary, bytes);
    return *memory != nullptr ? 0 : ENOMEM;
}

// LLVM's timers refer to this, which would bring in the C library's allocator.
struct mallinfo2 mallinfo2() noexcept {
    return {};
}

} // extern "C"

// With these here, the optimiser can inline the usual case. The library's other forms lead to them.
void* operator new(size_t bytes) {
    void* memory = allocate(bytes);
    return memory != nullptr ? memory : throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    free(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept {
    free(memory);
}
