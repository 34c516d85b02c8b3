// Pointer arithmetic, casts between address spaces, and the stack.

#include "import/importer.h"
#include "target/stack_scale.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace swell {
namespace {

constexpr uint64_t max_object_bytes = 1 << 30;
constexpr uint32_t segment_null = UINT32_MAX;

bool is_segment(unsigned space) {
    return is_space(space, AddressSpace::lds) || is_space(space, AddressSpace::scratch);
}

Operand scale(Emitter& e, Operand index, uint64_t stride, uint32_t flags) {
    if (std::has_single_bit(stride)) return e.binary(Op::shl, index, imm(std::countr_zero(stride)), flags);
    return e.binary(Op::mul, index, imm_like(index, stride), flags);
}

// The constant part of the offset is added last, where it can join an access's offset field.
Operand step_address(Importer& im, const llvm::GEPOperator& gep, Operand address, unsigned lane) {
    uint32_t no_wrap = gep.hasNoUnsignedWrap() ? flag::no_unsigned_wrap : 0U;
    uint32_t scale_flags = no_wrap | (gep.hasNoUnsignedSignedWrap() ? flag::no_signed_wrap : 0U);
    uint32_t add_flags = no_wrap | (gep.isInBounds() ? flag::in_bounds : 0U);
    uint64_t constant = 0;
    for (auto step = llvm::gep_type_begin(gep); step != llvm::gep_type_end(gep); ++step) {
        Operand index = im.integers.resize(im.lane(step.getOperand(), lane), bit_count(address.width), true).value;
        if (llvm::StructType* record = step.getStructTypeOrNull()) {
            constant += im.layout.getStructLayout(record)->getElementOffset(index.bits);
            continue;
        }
        llvm::TypeSize stride = step.getSequentialElementStride(im.layout);
        if (stride.isScalable()) fail_unsupported("scalable vectors");
        if (!index.is_value()) {
            constant += index.bits * stride.getFixedValue();
            continue;
        }
        // Without the constant before it, this step may leave the object.
        if (constant != 0) add_flags = no_wrap;
        address = im.e.add(address, scale(im.e, index, stride.getFixedValue(), scale_flags), add_flags);
    }
    return im.e.add(address, imm_like(address, constant), add_flags);
}

Operand align_address(Emitter& e, Operand address, uint64_t alignment) {
    return e.bit_and(e.add(address, imm(alignment - 1)), imm(0 - alignment));
}

void set_stack_pointer(Importer& im, Operand address) {
    im.e.emit(Op::write_stack_pointer, {}, {im.e.shl(address, stack_scale_log2(im.fn.target))});
}

// Each lane has its own top of the stack, kept in the frame. The wave's stack pointer, above which calls build their
// frames, stays above all of them, those of waiting lanes too.
Pointer own_stack_top(Importer& im) {
    if (!im.own_stack_top) {
        im.fn.frame.has_dynamic_objects = true;
        im.at_entry([&] {
            im.own_stack_top = scratch_pointer(allocate_in_frame(im, 4, 4), llvm::Align(4));
            store_bytes(im, *im.own_stack_top, 0, 4, stack_pointer(im));
            if (im.entering_lanes.is_none()) im.entering_lanes = im.e.ballot(imm_bool(true));
        });
    }
    return *im.own_stack_top;
}

Operand allocate_on_stack(Importer& im, Operand size, uint64_t alignment) {
    Emitter& e = im.e;
    Operand address = save_stack(im);
    if (alignment > stack_alignment_bytes) address = align_address(e, address, alignment);
    const Operand top = e.add(address, align_address(e, size, stack_alignment_bytes));
    store_bytes(im, own_stack_top(im), 0, 4, top);
    const Operand highest = reduce_over_wave(im, Op::umax, {32, top}).value;
    set_stack_pointer(im, e.binary(Op::umax, stack_pointer(im), highest));
    return address;
}

} // namespace

void import_element_pointer(Importer& im, const llvm::GEPOperator& gep) {
    unsigned space = gep.getPointerAddressSpace();
    if (is_space(space, AddressSpace::buffer)) fail_unsupported("getelementptr on a buffer resource");
    im.define_lanes(&gep, [&](unsigned lane) {
        Number pointer = im.lane(gep.getPointerOperand(), lane);
        if (!pointer.is_wide()) return Number{pointer.bits, step_address(im, gep, pointer.value, lane)};
        Operand offset = step_address(im, gep, im.e.low(pointer.limbs[0]), lane);
        pointer.limbs[0] = im.e.pair(offset, im.e.high(pointer.limbs[0]));
        return pointer;
    });
    im.set_origin(&gep, im.origin(gep.getPointerOperand()));
}

Operand frame_address(Importer& im, const FrameObject& object) {
    im.fn.frame.objects.push_back(object);
    return im.e.builder.compute(Op::frame_address, Type::i32, Width::b32, {}, im.fn.frame.objects.size() - 1);
}

Operand allocate_in_frame(Importer& im, uint64_t size_bytes, uint64_t align_bytes, uint32_t slot) {
    if (size_bytes > max_object_bytes || align_bytes > max_object_bytes) fail_invalid("the stack frame is too large");
    // A kernel's frame starts at 0; a function knows only the stack's alignment.
    uint64_t kept =
        is_entry_point(im.fn.convention) ? align_bytes : std::min<uint64_t>(align_bytes, stack_alignment_bytes);
    Operand address =
        frame_address(im, {static_cast<uint32_t>(size_bytes + align_bytes - kept), static_cast<uint32_t>(kept), slot});
    return kept == align_bytes ? address : align_address(im.e, address, align_bytes);
}

Operand stack_pointer(Importer& im) {
    Operand scaled = im.e.compute(Op::read_register, Type::i32, {Operand::physical(reg::stack_pointer)});
    return im.e.lshr(scaled, stack_scale_log2(im.fn.target));
}

Operand save_stack(Importer& im) {
    return load_bytes(im, own_stack_top(im), 0, 4)[0];
}

// The stack pointer comes down only while no lane waits.
void restore_stack(Importer& im, Operand top) {
    Emitter& e = im.e;
    store_bytes(im, own_stack_top(im), 0, 4, top);
    const Operand highest = reduce_over_wave(im, Op::umax, {32, top}).value;
    const Operand none_waits = e.icmp(Predicate::eq, e.ballot(imm_bool(true)), im.entering_lanes);
    set_stack_pointer(im, e.select(none_waits, highest, stack_pointer(im)));
}

void import_alloca(Importer& im, const llvm::AllocaInst& alloca) {
    if (!is_space(alloca.getAddressSpace(), AddressSpace::scratch))
        fail_unsupported("an alloca outside address space 5");
    if (alloca.getAllocatedType()->isScalableTy()) fail_unsupported("scalable vectors");
    uint64_t element_bytes = im.layout.getTypeAllocSize(alloca.getAllocatedType()),
             alignment = alloca.getAlign().value();
    Operand count = im.integers.resize(im.lane(alloca.getArraySize()), 32).value;
    Origin origin = im.origin(&alloca);
    if (origin.object == 0) origin = im.new_origin();
    Operand address = alloca.isStaticAlloca()
                          ? allocate_in_frame(im, element_bytes * count.bits, alignment, origin.object)
                          : allocate_on_stack(im, scale(im.e, count, element_bytes, 0), alignment);
    im.define(&alloca, address, origin);
}

Number cast_pointer(Importer& im, const Number& pointer, unsigned from, unsigned to, bool may_be_null) {
    Emitter& e = im.e;
    if (from == to) return pointer;
    if (is_segment(from) && is_space(to, AddressSpace::flat)) {
        Operand is_valid = may_be_null ? e.icmp(Predicate::ne, pointer.value, imm(segment_null)) : imm_bool(true);
        Operand high = im.aperture(static_cast<AddressSpace>(from));
        return {64, e.select(is_valid, e.pair(pointer.value, high), imm64(0))};
    }
    if (is_space(from, AddressSpace::flat) && is_segment(to)) {
        Operand is_valid = may_be_null ? e.icmp(Predicate::ne, pointer.value, imm64(0)) : imm_bool(true);
        return {32, e.select(is_valid, e.low(pointer.value), imm(segment_null))};
    }
    if (is_space(from, AddressSpace::buffer) && to == llvm_space::fat_buffer)
        return im.integers.shift(Op::shl, im.integers.resize(pointer, 160), imm(32));
    auto is_special = [](unsigned space) {
        return space == llvm_space::region || (space >= llvm_space::fat_buffer && space <= llvm_space::strided_buffer);
    };
    if (is_special(from) || is_special(to))
        fail_unsupported("a cast from address space " + std::to_string(from) + " to " + std::to_string(to));
    bool is_short = to == llvm_space::constant32 || is_segment(to);
    // No address is in two segments, or in a segment and in global memory.
    if (is_segment(from) || is_segment(to))
        return {is_short ? 32U : 64U, Operand::undef(is_short ? Width::b32 : Width::b64)};
    if (from != llvm_space::constant32) return im.integers.resize(pointer, is_short ? 32 : 64);
    return {64, e.pair(pointer.value, imm(numeric_attribute(im.source, "amdgpu-32bit-address-high-bits", 0)))};
}

Operand points_into(Importer& im, Operand flat_address, AddressSpace space) {
    Operand aperture = im.aperture(space);
    return im.e.icmp(Predicate::eq, im.e.high(flat_address), aperture);
}

} // namespace swell
