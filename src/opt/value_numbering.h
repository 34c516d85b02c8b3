#pragma once

#include "ir/function.h"

namespace swell {

// Flags that only promise something of the sources: two instructions that differ in them compute the same.
constexpr uint32_t promise_flags = flag::no_unsigned_wrap | flag::no_signed_wrap | flag::disjoint | flag::in_bounds |
                                   flag::no_nans | flag::no_infinities | flag::no_signed_zeros | flag::contract;

// A set of pure instructions, in which those that compute the same results are one entry. Each is filed under its
// newest source if that place is vacant, as it mostly is; unlike a hashed place, that one is still in the cache.
class ValueNumbering {
public:
    explicit ValueNumbering(const Function& fn) : fn(fn) {}

    // The entry for instructions like this one: null if there is none yet, and then the caller must fill it.
    // Valid until the next call.
    Instr*& entry(const Instr& instr);

private:
    struct Slot {
        Instr* instr = nullptr;
        uint32_t hash = 0;
    };

    Instr*& hashed_entry(const Instr& instr);
    void grow();

    const Function& fn;
    IdVector<ValueId, Instr*> first_users;
    std::vector<Slot> slots;
    size_t count = 0;
};

} // namespace swell
