#pragma once

#include "ir/alias.h"
#include "ir/function.h"

namespace swell {

struct GroupMember {
    Instr* instr = nullptr;
    uint32_t position = 0; // in its block
    Location location;
};

// Loads, or stores, of one block with the same base and the same flags, by rising offset. Any of the loads may move
// up to an earlier one, and any of the stores down to a later one.
using AccessGroup = std::vector<GroupMember>;

// The groups of two or more among the accesses that `is_candidate` accepts.
std::vector<AccessGroup> group_accesses(const Block& block, bool (*is_candidate)(const Instr&));

} // namespace swell
