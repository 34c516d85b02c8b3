// Checks at every return that the function kept what LLVM 22's calling conventions promise its caller.
#pragma once

#include "machine/wave.h"

namespace emu {

// A code object does not record a function's convention, so the user may say which to hold functions to.
enum class Convention : u8 { either, c, gfx, unchecked };

class ConventionChecker {
public:
    explicit ConventionChecker(Convention convention) : convention_(convention) {}

    // Both come just after the instruction has run.
    void called(const Wave& wave, u64 return_address);
    void jumped(const Wave& wave);
    void reset() { depth_ = 0; }

private:
    struct Frame {
        u64 return_address = 0;
        std::array<u32, reg::v0> scalars{};
        std::vector<VectorRegister> vectors;
    };

    void check_scalars(const Frame& frame, const Wave& wave) const;
    static void check_vectors(const Frame& frame, const Wave& wave);

    Convention convention_;
    std::vector<Frame> frames_; // kept for reuse above `depth_`
    size_t depth_ = 0;
};

} // namespace emu
