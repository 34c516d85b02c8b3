#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace swell {

// Bump allocation for objects that need no destructor. Addresses stay valid for the arena's life.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena() { release(); }

    // `bytes` must be a multiple of 8, which is also the alignment.
    void* allocate(size_t bytes) {
        if (bytes > remaining_bytes) grow(bytes);
        void* result = next;
        next += bytes;
        remaining_bytes -= bytes;
        return result;
    }

    void release();
    // Past this, allocation throws std::bad_alloc.
    void set_limit(size_t bytes) { room_bytes = bytes; }

private:
    void grow(size_t needed_bytes);

    std::vector<char*> chunks;
    char* next = nullptr;
    size_t remaining_bytes = 0;
    size_t room_bytes = SIZE_MAX; // for further chunks
};

} // namespace swell
