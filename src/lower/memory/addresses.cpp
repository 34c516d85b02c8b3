// Pointer arithmetic, casts between address spaces, and the stack.

#include "lower/lowerer.h"
#include "target/stack_scale.h"

namespace swell {
namespace {

constexpr uint64_t max_object_bytes = 1 << 30;
constexpr uint32_t segment_null = UINT32_MAX;

bool is_segment(unsigned space) {
    return is_space(space, AddressSpace::lds) || is_space(space, AddressSpace::scratch);
}

Operand scale(GenericBuilder& e, Operand index, uint64_t stride, uint32_t flags) {
    if (std::has_single_bit(stride)) return e.binary(Op::shl, index, imm(std::countr_zero(stride)), flags);
    return e.binary(Op::mul, index, imm_like(index, stride), flags);
}

// The constant part of the offset is added last, where it can join an access's offset field.
Operand step_address(Lowerer& lw, Ref gep, Operand address, unsigned lane) {
    uint32_t no_wrap = gep.has(hir::flag::nuw) ? flag::no_unsigned_wrap : 0U;
    uint32_t scale_flags = no_wrap | (gep.has(hir::flag::nusw) ? flag::no_signed_wrap : 0U);
    uint32_t add_flags = no_wrap | (gep.has(hir::flag::inbounds) ? flag::in_bounds : 0U);
    uint64_t constant = 0;
    const hir::Type* type = gep.get<hir::Pointee>().type;
    if (type->is_scalable) fail_unsupported("scalable vectors");
    for (unsigned i = 1; i < gep.operand_count(); ++i) {
        Operand index = lw.integers.resize(lw.lane(gep.operand(i), lane), bit_count(address.width), true).value;
        if (i > 1 && type->is_structure()) {
            constant += type->offsets[index.bits];
            type = type->members[index.bits];
            continue;
        }
        const bool is_in_vector = i > 1 && type->is_vector();
        if (i > 1) type = type->members[0];
        const uint64_t stride = is_in_vector ? type->stored_bytes() : type->size_bytes;
        if (!index.is_value()) {
            constant += index.bits * stride;
            continue;
        }
        // Without the constant before it, this step may leave the object.
        if (constant != 0) add_flags = no_wrap;
        address = lw.e.add(address, scale(lw.e, index, stride, scale_flags), add_flags);
    }
    return lw.e.add(address, imm_like(address, constant), add_flags);
}

Operand align_address(GenericBuilder& e, Operand address, uint64_t alignment) {
    return e.bit_and(e.add(address, imm(alignment - 1)), imm(0 - alignment));
}

void set_stack_pointer(Lowerer& lw, Operand address) {
    lw.e.emit(Op::write_stack_pointer, {}, {lw.e.shl(address, stack_scale_log2(lw.fn.target))});
}

// Each lane has its own top of the stack, kept in the frame. The wave's stack pointer, above which calls build their
// frames, stays above all of them, those of waiting lanes too.
Pointer own_stack_top(Lowerer& lw) {
    if (!lw.own_stack_top) {
        lw.fn.frame.has_dynamic_objects = true;
        lw.at_entry([&] {
            lw.own_stack_top = scratch_pointer(allocate_in_frame(lw, 4, 4), llvm::Align(4));
            store_bytes(lw, *lw.own_stack_top, 0, 4, stack_pointer(lw));
            if (lw.entering_lanes.is_none()) lw.entering_lanes = lw.e.ballot(imm_bool(true));
        });
    }
    return *lw.own_stack_top;
}

Operand allocate_on_stack(Lowerer& lw, Operand size, uint64_t alignment) {
    GenericBuilder& e = lw.e;
    Operand address = save_stack(lw);
    if (alignment > stack_alignment_bytes) address = align_address(e, address, alignment);
    const Operand top = e.add(address, align_address(e, size, stack_alignment_bytes));
    store_bytes(lw, own_stack_top(lw), 0, 4, top);
    const Operand highest = reduce_over_wave(lw, Op::umax, {32, top}).value;
    set_stack_pointer(lw, e.binary(Op::umax, stack_pointer(lw), highest));
    return address;
}

} // namespace

void lower_element_pointer(Lowerer& lw, Ref gep) {
    unsigned space = space_of(gep);
    if (is_space(space, AddressSpace::buffer)) fail_unsupported("getelementptr on a buffer resource");
    lw.define_lanes(gep, [&](unsigned lane) {
        Number pointer = lw.lane(gep.operand(0), lane);
        if (!pointer.is_wide()) return Number{pointer.bits, step_address(lw, gep, pointer.value, lane)};
        Operand offset = step_address(lw, gep, lw.e.low(pointer.limbs[0]), lane);
        pointer.limbs[0] = lw.e.pair(offset, lw.e.high(pointer.limbs[0]));
        return pointer;
    });
    lw.set_origin(gep, lw.origin(gep.operand(0)));
}

Operand frame_address(Lowerer& lw, const FrameObject& object) {
    lw.fn.frame.objects.push_back(object);
    return lw.e.builder.compute(Op::frame_address, Type::i32, Width::b32, {},
                                payload::FrameObject{static_cast<uint32_t>(lw.fn.frame.objects.size() - 1)});
}

Operand allocate_in_frame(Lowerer& lw, uint64_t size_bytes, uint64_t align_bytes, uint32_t slot) {
    if (size_bytes > max_object_bytes || align_bytes > max_object_bytes) fail_invalid("the stack frame is too large");
    // A kernel's frame starts at 0; a function knows only the stack's alignment.
    uint64_t kept =
        is_entry_point(lw.fn.convention) ? align_bytes : std::min<uint64_t>(align_bytes, stack_alignment_bytes);
    Operand address =
        frame_address(lw, {static_cast<uint32_t>(size_bytes + align_bytes - kept), static_cast<uint32_t>(kept), slot});
    return kept == align_bytes ? address : align_address(lw.e, address, align_bytes);
}

Operand stack_pointer(Lowerer& lw) {
    Operand scaled = lw.e.compute(Op::read_register, Type::i32, {Operand::physical(reg::stack_pointer)});
    return lw.e.lshr(scaled, stack_scale_log2(lw.fn.target));
}

Operand save_stack(Lowerer& lw) {
    return load_bytes(lw, own_stack_top(lw), 0, 4)[0];
}

// The stack pointer comes down only while no lane waits.
void restore_stack(Lowerer& lw, Operand top) {
    GenericBuilder& e = lw.e;
    store_bytes(lw, own_stack_top(lw), 0, 4, top);
    const Operand highest = reduce_over_wave(lw, Op::umax, {32, top}).value;
    const Operand none_waits = e.icmp(Predicate::eq, e.ballot(imm_bool(true)), lw.entering_lanes);
    set_stack_pointer(lw, e.select(none_waits, highest, stack_pointer(lw)));
}

void lower_alloca(Lowerer& lw, Ref alloca) {
    if (!is_space(space_of(alloca), AddressSpace::scratch)) fail_unsupported("an alloca outside address space 5");
    const hir::Pointee& element = alloca.get<hir::Pointee>();
    if (element.type->is_scalable) fail_unsupported("scalable vectors");
    const uint64_t element_bytes = std::min(element.type->size_bytes, max_object_bytes + 1);
    const uint64_t alignment = uint64_t{1} << element.align_log2;
    Operand count = lw.integers.resize(lw.lane(alloca.operand(0)), 32).value;
    Origin origin = lw.origin(alloca);
    if (origin.object == 0) origin = lw.new_origin();
    Operand address = is_static_alloca(alloca)
                          ? allocate_in_frame(lw, element_bytes * count.bits, alignment, origin.object)
                          : allocate_on_stack(lw, scale(lw.e, count, element_bytes, 0), alignment);
    lw.define(alloca, address, origin);
}

Number cast_pointer(Lowerer& lw, const Number& pointer, unsigned from, unsigned to, bool may_be_null) {
    GenericBuilder& e = lw.e;
    if (from == to) return pointer;
    if (is_segment(from) && is_space(to, AddressSpace::flat)) {
        Operand is_valid = may_be_null ? e.icmp(Predicate::ne, pointer.value, imm(segment_null)) : imm_bool(true);
        Operand high = lw.aperture(static_cast<AddressSpace>(from));
        return {64, e.select(is_valid, e.pair(pointer.value, high), imm64(0))};
    }
    if (is_space(from, AddressSpace::flat) && is_segment(to)) {
        Operand is_valid = may_be_null ? e.icmp(Predicate::ne, pointer.value, imm64(0)) : imm_bool(true);
        return {32, e.select(is_valid, e.low(pointer.value), imm(segment_null))};
    }
    if (is_space(from, AddressSpace::buffer) && to == llvm_space::fat_buffer)
        return lw.integers.shift(Op::shl, lw.integers.resize(pointer, 160), imm(32));
    auto is_special = [](unsigned space) {
        return space == llvm_space::region || (space >= llvm_space::fat_buffer && space <= llvm_space::strided_buffer);
    };
    if (is_special(from) || is_special(to))
        fail_unsupported("a cast from address space " + std::to_string(from) + " to " + std::to_string(to));
    bool is_short = to == llvm_space::constant32 || is_segment(to);
    // No address is in two segments, or in a segment and in global memory.
    if (is_segment(from) || is_segment(to))
        return {is_short ? 32U : 64U, Operand::undef(is_short ? Width::b32 : Width::b64)};
    if (from != llvm_space::constant32) return lw.integers.resize(pointer, is_short ? 32 : 64);
    return {64, e.pair(pointer.value, imm(numeric_attribute(lw.source, "amdgpu-32bit-address-high-bits", 0)))};
}

Operand points_into(Lowerer& lw, Operand flat_address, AddressSpace space) {
    Operand aperture = lw.aperture(space);
    return lw.e.icmp(Predicate::eq, lw.e.high(flat_address), aperture);
}

} // namespace swell
