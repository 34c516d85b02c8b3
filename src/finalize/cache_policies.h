#pragma once

#include "ir/instr.h"

namespace swell {

// An instruction that writes a cache back or invalidates it.
struct CacheStep {
    Op op = Op::count; // Op::count if there is none
    uint32_t flags = 0;
};

// The cache bits and instructions that each kind of access needs. Arrays are indexed by how far the scope is above the
// wave: workgroup, agent, system.
struct CachePolicy {
    Architectures architectures;
    uint32_t atomic_load[3] = {}, atomic_store[3] = {}, read_modify_write[3] = {};
    uint32_t volatile_load = 0, volatile_store = 0, nontemporal_load = 0, nontemporal_store = 0;
    CacheStep write_back[3] = {};    // before a release
    CacheStep invalidate[3][2] = {}; // after an acquire
};

const CachePolicy& cache_policy(const Target& target);

} // namespace swell
