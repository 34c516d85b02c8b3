// The pairs of instructions that one instruction can replace. Only fuse_instructions.cpp includes this.
#pragma once

#include "target/opcodes.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace swell::fusion {

// A source of the fused instruction.
enum class From : uint8_t { nothing, inner0, inner1, outer, zero, ones };
using enum From;

constexpr uint8_t first = 1, second = 2, either = 3;

struct Fusion {
    Op outer, inner;
    uint8_t positions; // of the inner result among the outer sources
    Op fused;
    std::array<From, 3> sources = {inner0, inner1, From::outer};
};

// Rows with the same outer instruction are adjacent, and the first that applies wins.
constexpr Fusion fusions[] = {
    {Op::v_add_u32, Op::v_mul_u32_u24, either, Op::v_mad_u32_u24},
    {Op::v_add_u32, Op::v_mul_i32_i24, either, Op::v_mad_i32_i24},
    {Op::v_add_u32, Op::v_lshlrev_b32, either, Op::v_lshl_add_u32, {inner1, inner0, outer}},
    {Op::v_add_u32, Op::v_add_u32, either, Op::v_add3_u32},
    {Op::v_add_u32, Op::v_xor_b32, either, Op::v_xad_u32},
    {Op::v_lshlrev_b32, Op::v_add_u32, second, Op::v_add_lshl_u32},
    {Op::v_or_b32, Op::v_lshlrev_b32, either, Op::v_lshl_or_b32, {inner1, inner0, outer}},
    {Op::v_or_b32, Op::v_and_b32, either, Op::v_and_or_b32},
    {Op::v_or_b32, Op::v_or_b32, either, Op::v_or3_b32},
    {Op::v_or_b32, Op::v_not_b32, either, Op::v_bfi_b32, {inner0, outer, ones}},
    {Op::v_and_b32, Op::v_not_b32, either, Op::v_bfi_b32, {inner0, zero, outer}},
    {Op::v_xor_b32, Op::v_xor_b32, either, Op::v_xor3_b32},
    {Op::v_xor_b32, Op::v_not_b32, either, Op::v_xnor_b32, {outer, inner0}},
    {Op::v_not_b32, Op::v_xor_b32, first, Op::v_xnor_b32, {inner0, inner1}},
    {Op::v_min_i32, Op::v_min_i32, either, Op::v_min3_i32},
    {Op::v_min_i32, Op::v_max_i32, either, Op::v_maxmin_i32},
    {Op::v_max_i32, Op::v_max_i32, either, Op::v_max3_i32},
    {Op::v_max_i32, Op::v_min_i32, either, Op::v_minmax_i32},
    {Op::v_min_u32, Op::v_min_u32, either, Op::v_min3_u32},
    {Op::v_min_u32, Op::v_max_u32, either, Op::v_maxmin_u32},
    {Op::v_max_u32, Op::v_max_u32, either, Op::v_max3_u32},
    {Op::v_max_u32, Op::v_min_u32, either, Op::v_minmax_u32},
    {Op::v_min_f32, Op::v_min_f32, either, Op::v_min3_f32},
    {Op::v_min_f32, Op::v_max_f32, either, Op::v_maxmin_f32},
    {Op::v_max_f32, Op::v_max_f32, either, Op::v_max3_f32},
    {Op::v_max_f32, Op::v_min_f32, either, Op::v_minmax_f32},
    {Op::v_min_f16, Op::v_min_f16, either, Op::v_min3_f16},
    {Op::v_max_f16, Op::v_max_f16, either, Op::v_max3_f16},
    {Op::v_pk_add_u16, Op::v_pk_mul_lo_u16, either, Op::v_pk_mad_u16},
    {Op::s_and_b32, Op::s_not_b32, either, Op::s_andn2_b32, {outer, inner0}},
    {Op::s_and_b64, Op::s_not_b64, either, Op::s_andn2_b64, {outer, inner0}},
    {Op::s_or_b32, Op::s_not_b32, either, Op::s_orn2_b32, {outer, inner0}},
    {Op::s_or_b64, Op::s_not_b64, either, Op::s_orn2_b64, {outer, inner0}},
    {Op::s_xor_b32, Op::s_not_b32, either, Op::s_xnor_b32, {outer, inner0}},
    {Op::s_xor_b64, Op::s_not_b64, either, Op::s_xnor_b64, {outer, inner0}},
    {Op::s_not_b32, Op::s_and_b32, first, Op::s_nand_b32, {inner0, inner1}},
    {Op::s_not_b32, Op::s_or_b32, first, Op::s_nor_b32, {inner0, inner1}},
    {Op::s_not_b32, Op::s_xor_b32, first, Op::s_xnor_b32, {inner0, inner1}},
    {Op::s_not_b64, Op::s_and_b64, first, Op::s_nand_b64, {inner0, inner1}},
    {Op::s_not_b64, Op::s_or_b64, first, Op::s_nor_b64, {inner0, inner1}},
    {Op::s_not_b64, Op::s_xor_b64, first, Op::s_xnor_b64, {inner0, inner1}},
};

// For each opcode, one more than the index of its first row, or 0.
constexpr auto first_fusion = [] {
    std::array<uint8_t, static_cast<size_t>(Op::count)> table = {};
    for (size_t i = std::size(fusions); i-- > 0;) table[static_cast<size_t>(fusions[i].outer)] = i + 1;
    return table;
}();

} // namespace swell::fusion
