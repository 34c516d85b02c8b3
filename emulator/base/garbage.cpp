#include "base/garbage.h"

#include <algorithm>

namespace emu {
namespace {

constexpr size_t chunk_bytes = 8192;

} // namespace

Garbage::Garbage(u64 seed) : state_(seed), pool_(2 * chunk_bytes) {
    for (size_t offset = 0; offset < pool_.size(); offset += 8) store_bytes(&pool_[offset], 8, next());
}

// SplitMix64.
u64 Garbage::next() {
    u64 value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void Garbage::fill(void* destination, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes; done += chunk_bytes)
        std::memcpy(static_cast<u8*>(destination) + done, &pool_[next() % chunk_bytes],
                    std::min(chunk_bytes, size_bytes - done));
}

} // namespace emu
