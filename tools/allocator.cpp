// Replaces malloc in the statically linked commands. A compilation is a few milliseconds of small allocations, in
// which the C library's allocator and its page faults would take a good part of the time. This one takes memory from
// the system in huge pages, keeps a free list for each size on each thread, and gives back only large blocks.
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <malloc.h>
#include <sys/mman.h>

namespace {

constexpr size_t alignment = 16;
constexpr size_t huge_page_bytes = size_t{2} << 20;
constexpr size_t chunk_bytes = 4 * huge_page_bytes;
constexpr size_t largest_small_bytes = 512; // up to here sizes go in steps of the alignment, then in quarter octaves
constexpr size_t largest_pooled_bytes = size_t{1} << 20;
constexpr size_t largest_bytes = size_t{1} << 46;
constexpr size_t class_count = 80;

// The word before each allocation: the size of its block, header included. With the low bit set, it is instead how
// far an over-aligned allocation lies inside another.
using Header = size_t;
constexpr Header is_inner = 1;

struct Heap {
    void* free_lists[class_count];
    char* next;
    size_t remaining_bytes;
};
thread_local Heap heap;

Header& header_of(void* memory) {
    return static_cast<Header*>(memory)[-1];
}

size_t block_bytes(size_t wanted_bytes) {
    size_t bytes = wanted_bytes + sizeof(Header);
    size_t step = bytes <= largest_small_bytes ? alignment : std::bit_floor(bytes - 1) / 4;
    return (bytes + step - 1) & ~(step - 1);
}

void*& free_list(size_t bytes) {
    if (bytes <= largest_small_bytes) return heap.free_lists[bytes / alignment];
    size_t octave = std::bit_width(bytes / largest_small_bytes) - 1;
    return heap
        .free_lists[largest_small_bytes / alignment + 4 * octave + (bytes >> octave) * 4 / largest_small_bytes % 4];
}

char* map(size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<char*>(memory);
}

bool start_chunk() {
    char* chunk = map(chunk_bytes + huge_page_bytes);
    if (chunk == nullptr) return false;
    heap.next = chunk + -reinterpret_cast<uintptr_t>(chunk) % huge_page_bytes;
    heap.remaining_bytes = chunk_bytes - alignment;
    return true;
}

// A block's header is the last word of the aligned unit before its memory.
void* new_block(size_t bytes) {
    char* start = nullptr;
    if (bytes > largest_pooled_bytes) {
        start = map(bytes + alignment);
    } else if (bytes <= heap.remaining_bytes || start_chunk()) {
        start = heap.next;
        heap.next += bytes;
        heap.remaining_bytes -= bytes;
    }
    if (start == nullptr) return nullptr;
    header_of(start + alignment) = bytes;
    return start + alignment;
}

void* allocate(size_t wanted_bytes) {
    if (wanted_bytes > largest_bytes) return nullptr;
    size_t bytes = block_bytes(wanted_bytes);
    if (bytes > largest_pooled_bytes || free_list(bytes) == nullptr) return new_block(bytes);
    void* memory = free_list(bytes);
    free_list(bytes) = *static_cast<void**>(memory);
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
    if (bytes > largest_pooled_bytes) {
        munmap(start - alignment, bytes + alignment);
        return;
    }
    *reinterpret_cast<void**>(start) = free_list(bytes);
    free_list(bytes) = start;
}

size_t malloc_usable_size(void* memory) noexcept {
    if (memory == nullptr) return 0;
    return header_of(static_cast<char*>(memory) - inner_offset(memory)) - inner_offset(memory) - sizeof(Header);
}

void* calloc(size_t count, size_t size) noexcept {
    size_t bytes = 0;
    void* memory = __builtin_mul_overflow(count, size, &bytes) ? nullptr : allocate(bytes);
    return memory != nullptr && bytes <= largest_pooled_bytes ? std::memset(memory, 0, bytes) : memory;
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
    if (boundary <= alignment || bytes > largest_bytes) return allocate(bytes);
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
