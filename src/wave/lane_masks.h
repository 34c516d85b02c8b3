#pragma once

#include "ir/builder.h"

namespace swell {

// One operation on a lane mask, in both wave widths.
struct MaskOp {
    Op wave32, wave64;
    Op on(const Target& target) const { return target.wave_size == 32 ? wave32 : wave64; }
};

namespace mask_op {
constexpr MaskOp move = {Op::s_mov_b32, Op::s_mov_b64};
constexpr MaskOp both = {Op::s_and_b32, Op::s_and_b64};
constexpr MaskOp either = {Op::s_or_b32, Op::s_or_b64};
constexpr MaskOp different = {Op::s_xor_b32, Op::s_xor_b64};
constexpr MaskOp complement = {Op::s_not_b32, Op::s_not_b64};
constexpr MaskOp first_only = {Op::s_andn2_b32, Op::s_andn2_b64};
constexpr MaskOp first_or_not_second = {Op::s_orn2_b32, Op::s_orn2_b64};
constexpr MaskOp whole_quads = {Op::s_wqm_b32, Op::s_wqm_b64};
constexpr MaskOp save_and_narrow = {Op::s_and_saveexec_b32, Op::s_and_saveexec_b64};
constexpr MaskOp save_and_exclude = {Op::s_andn1_saveexec_b32, Op::s_andn1_saveexec_b64};
constexpr MaskOp save_and_widen = {Op::s_or_saveexec_b32, Op::s_or_saveexec_b64};
} // namespace mask_op

inline Operand no_lanes(const Target& target) {
    return Operand::immediate(0, target.mask_dwords());
}
inline Operand all_lanes(const Target& target) {
    return Operand::immediate(UINT64_MAX, target.mask_dwords());
}

inline Operand compute_mask(const Builder& builder, MaskOp op, Operand a, Operand b) {
    Operand result = builder.fn.new_mask();
    builder.emit(op.on(builder.fn.target), {result}, {a, b});
    return result;
}

// `mask` with the bits of inactive lanes clear.
Operand active_part(const Builder& builder, Operand mask);

// `fresh` in the active lanes and `old` in the others.
Operand merge_masks(const Builder& builder, Operand old, Operand fresh);

} // namespace swell
