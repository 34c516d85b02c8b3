#pragma once

#include "base/bits.h"

#include <vector>

namespace emu {

// Repeatable junk for whatever the hardware leaves undefined. It is copied from a pool, which costs no more than
// clearing would.
class Garbage {
public:
    explicit Garbage(u64 seed = 0);

    void fill(void* destination, size_t size_bytes);
    u64 next();

private:
    u64 state_;
    std::vector<u8> pool_;
};

} // namespace emu
