// Checks one compiler's code against another's, with no expected results to hand.
#pragma once

#include "run/launch.h"

namespace emu {

// A few launches of the kernel, with arguments made up from its metadata.
std::vector<Case> generate_cases(const KernelInfo& kernel, u64 seed);

struct Comparison {
    enum Verdict : u8 { same, different, undefined };

    Verdict verdict;
    std::string details;
};

// Compares buffers, render targets and global variables, leaving out what the reference computes from garbage. The
// verdict is `undefined` if the reference faults, unless the candidate breaks a rule that no argument could excuse.
// Only floats that the reference computes inexactly may differ, by `ulp` steps.
Comparison compare_runs(LoadedObject& reference, LoadedObject& candidate, const Case& launch, RunOptions options,
                        u64 ulp);

} // namespace emu
