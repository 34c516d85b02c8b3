#include "wave/lane_masks.h"

namespace swell {
namespace {

// A vector compare writes zero for inactive lanes, and exec is constant within a block.
bool is_clear_in_inactive_lanes(const Builder& builder, const Operand& mask) {
    const Instr* def = builder.fn.def_of(mask);
    return def && def->block == builder.block && def->mode == builder.mode && def->info().format == Format::vopc;
}

} // namespace

Operand active_part(const Builder& builder, Operand mask) {
    if (mask.is_constant(0) || is_clear_in_inactive_lanes(builder, mask)) return mask;
    return compute_mask(builder, mask_op::both, mask, builder.fn.exec());
}

Operand merge_masks(const Builder& builder, Operand old, Operand fresh) {
    const Operand exec = builder.fn.exec(), all = all_lanes(builder.fn.target);
    if (old.is_undef()) return fresh;
    if (fresh.is_undef() || fresh.same_source(old)) return old;
    if (old.is_constant(0)) return active_part(builder, fresh);
    if (old.same_source(all)) return compute_mask(builder, mask_op::first_or_not_second, fresh, exec);
    if (fresh.same_source(all)) return compute_mask(builder, mask_op::either, old, exec);
    Operand kept = compute_mask(builder, mask_op::first_only, old, exec);
    return fresh.is_constant(0) ? kept : compute_mask(builder, mask_op::either, kept, active_part(builder, fresh));
}

} // namespace swell
