// What kinds of instruction a statement of inline assembly may hold, judged from its text.
#pragma once

#include "ir/function.h"

namespace swell {

namespace content {
enum : uint32_t {
    scalar = 1U << 0,
    vector = 1U << 1, // other than matrix instructions
    matrix = 1U << 2,
    doubles = 1U << 3, // on f64
    dot_product = 1U << 4,
    dpp = 1U << 5,
    permlane = 1U << 6,
    lane_access = 1U << 7,
    div_fmas = 1U << 8,
    agpr_move = 1U << 9,
    scalar_memory = 1U << 10,
    vector_memory = 1U << 11,
    store = 1U << 12, // or atomic
    texture = 1U << 13,
    lds = 1U << 14,
    parameter_load = 1U << 15,
    exports = 1U << 16,
    branch = 1U << 17,
    hardware_register = 1U << 18, // reads or changes the wave's modes or state
    writes_exec = 1U << 19,
    writes_m0 = 1U << 20,

    memory = vector_memory | lds,
    anything = (1U << 21) - 1,
};
} // namespace content

// None for any instruction but inline_asm. Data directives and macros may be anything.
uint32_t contents_of(const Function& fn, const Instr& instr);

inline bool assembly_has(const Function& fn, const Instr& instr, uint32_t any_content) {
    return instr.op == Op::inline_asm && (contents_of(fn, instr) & any_content) != 0;
}

// Adds exec and m0 to the clobbers of the statements that may write them, since authors seldom do.
void declare_hidden_writes(Function& fn);

} // namespace swell
