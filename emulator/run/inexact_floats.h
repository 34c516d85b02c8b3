// Follows the results of inexact floating-point operations through registers, lanes and memory, so that a comparison
// allows a tolerance for those alone.
#pragma once

#include "machine/wave.h"

#include <functional>
#include <optional>
#include <unordered_map>

namespace emu {

// A result is inexact if it was rounded or approximated, is a NaN, or is a float computed from an inexact one. Any
// other instruction passes that on only with the bits themselves, whose sign it may change.
class InexactFloats {
public:
    void watch(Wave& wave);
    // Runs the instruction.
    void run(Wave& wave, const Instruction& inst);

    // `expected` is what the watched run left at `address`, or else in a render target. Its inexact floats replace
    // those of `actual` that are within `ulp` steps, or that are the same NaN but for the sign.
    void forgive(std::optional<u64> address, std::span<const u8> expected, std::span<u8> actual, u64 ulp) const;

private:
    // Sixteen bits, and a set that says which part of which format they are. It lapses when its place holds other bits.
    struct Mark {
        u16 bits = 0;
        u8 parts = 0;

        u8 parts_of(u32 present_bits) const { return bits == present_bits ? parts : 0; }
    };
    using RegisterMarks = std::array<std::array<Mark, 2>, max_lanes>;
    struct Step;

    RegisterMarks& marks_of(const Wave& wave, unsigned id) { return registers_[wave.index * reg::count + id]; }
    void for_each_access(const Wave& wave, const std::function<void(const Access&, u64 place)>& visit) const;
    void collect_sources(Wave& wave, Step& step);
    void pass_through_memory(const Wave& wave, Step& step);
    void mark_copies(Wave& wave, const Step& step, const Operand& dst);
    void mark_results(Wave& wave, const Step& step);

    std::unordered_map<unsigned, RegisterMarks> registers_;
    std::unordered_map<u64, Mark> memory_;
    std::unordered_map<u16, u8> exported_;
    AccessLog global_log_, lds_log_, scratch_log_;
};

} // namespace emu
