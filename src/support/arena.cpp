#include "support/arena.h"

#include <algorithm>
#include <new>

namespace swell {

void Arena::release() {
    for (char* chunk : chunks) delete[] chunk;
    chunks.clear();
    next = nullptr;
    remaining_bytes = 0;
}

void Arena::grow(size_t needed_bytes) {
#ifdef __SANITIZE_ADDRESS__
    // Each object gets a chunk of its own, whose ends the sanitizer guards.
    constexpr size_t first_chunk_bytes = 0;
#else
    // Chunks start small because most functions are.
    constexpr size_t first_chunk_bytes = 1024;
#endif
    constexpr size_t most_doublings = 6;
    const size_t size_bytes = std::max(needed_bytes, first_chunk_bytes << std::min(chunks.size(), most_doublings));
    if (size_bytes > room_bytes) throw std::bad_alloc();
    next = chunks.emplace_back(new char[size_bytes]);
    remaining_bytes = size_bytes;
    room_bytes -= size_bytes;
}

} // namespace swell
