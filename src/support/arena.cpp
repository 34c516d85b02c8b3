#include "support/arena.h"

#include <algorithm>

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
    remaining_bytes = std::max(needed_bytes, first_chunk_bytes << std::min(chunks.size(), most_doublings));
    next = chunks.emplace_back(new char[remaining_bytes]);
}

} // namespace swell
