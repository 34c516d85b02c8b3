// Loads and stores, split into the pieces that instructions can move.

#include "import/importer.h"

#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

constexpr unsigned max_vector_access_bytes = 16, max_scalar_access_bytes = 64;

unsigned alignment_at(const Pointer& pointer, uint32_t offset) {
    return std::min<unsigned>(pointer.access.align_log2, std::countr_zero(offset));
}

unsigned piece_bytes(const Importer& im, const Pointer& pointer, uint32_t offset, uint32_t left, unsigned most) {
    unsigned alignment = alignment_at(pointer, offset);
    if (alignment < 2 && !im.fn.target.allows_misaligned_access) return std::min(left, 1U << alignment);
    if (left < 4) return std::bit_floor(left);
    return left < max_vector_access_bytes ? left / 4 * 4 : std::min(std::bit_floor(left), most);
}

void check_atomic_size(const Pointer& pointer, uint64_t bytes) {
    if (bytes > 8 || bytes > 1U << pointer.access.align_log2) fail_unsupported("misaligned or 128-bit atomic accesses");
}

void add_hints(const Importer& im, Pointer& pointer, const llvm::Instruction& instruction) {
    if (!instruction.hasMetadataOtherThanDebugLoc()) return;
    uint8_t& flags = pointer.access.flags;
    if (instruction.hasMetadata(llvm::LLVMContext::MD_nontemporal)) flags |= access::nontemporal;
    if (instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load)) flags |= access::invariant;
    if (!pointer.access.has(access::invariant) && instruction.hasMetadata(im.module.noclobber_kind))
        flags |= access::unclobbered;
}

// Scalar loads move whole aligned dwords. A load from the runtime's own structures can be widened to those.
bool load_from_aligned_dwords(Importer& im, const llvm::LoadInst& load, Pointer pointer, unsigned bytes) {
    bool is_aligned = pointer.access.align_log2 >= 2;
    if (pointer.access.space != AddressSpace::constant || !pointer.access.is_simple() || (is_aligned && bytes % 4 == 0))
        return false;
    uint32_t skipped = 0;
    if (!is_aligned) {
        llvm::APInt offset(im.layout.getIndexTypeSizeInBits(load.getPointerOperandType()), 0);
        const llvm::Value* base = load.getPointerOperand()->stripAndAccumulateConstantOffsets(im.layout, offset, true);
        if (base->getPointerAlignment(im.layout) < 4 || base->getType() != load.getPointerOperandType() ||
            offset.getBitWidth() != 64)
            return false;
        skipped = offset.getZExtValue() % 4;
        pointer.address = im.e.add(im.scalar(base), imm64(offset.getZExtValue() - skipped), flag::in_bounds);
        pointer.access.align_log2 = 2;
    }
    im.define_from_dwords(&load,
                          skip_bytes(im, load_bytes(im, pointer, 0, align_up(skipped + bytes, 4)), skipped, bytes));
    return true;
}

} // namespace

Pointer pointer_to(Importer& im, const llvm::Value* address, llvm::Align alignment, bool is_volatile, unsigned lane) {
    unsigned space = address->getType()->getPointerAddressSpace();
    Number number = im.lane(address, lane);
    Origin origin = im.origin(address);
    Pointer pointer{number.value};
    if (space == llvm_space::region || is_space(space, AddressSpace::buffer) || space == llvm_space::strided_buffer)
        fail_unsupported("loads and stores in address space " + std::to_string(space));
    if (space == llvm_space::fat_buffer) {
        Parts dwords = im.to_dwords({1, number.bits}, number.limbs);
        pointer = {dwords[0], im.tuple(PartsRef(dwords).drop_front())};
        space = static_cast<unsigned>(AddressSpace::buffer);
    } else if (is_space(space, AddressSpace::flat) && origin.is_global) {
        space = static_cast<unsigned>(AddressSpace::global);
    } else if (space == llvm_space::constant32) {
        space = static_cast<unsigned>(AddressSpace::constant);
        pointer.address = cast_pointer(im, number, llvm_space::constant32, space).value;
    }
    pointer.access.space = space > llvm_space::strided_buffer ? AddressSpace::global : static_cast<AddressSpace>(space);
    pointer.access.align_log2 = llvm::Log2(alignment);
    pointer.access.object = origin.object;
    if (is_volatile)
        pointer.access.flags = access::is_volatile;
    else if (origin.is_invariant || pointer.access.space == AddressSpace::constant)
        pointer.access.flags = access::invariant;
    return pointer;
}

Pointer scratch_pointer(Operand address, llvm::Align alignment) {
    return {address, {}, {.space = AddressSpace::scratch, .align_log2 = static_cast<uint8_t>(llvm::Log2(alignment))}};
}

Instr* emit_access(Importer& im, Op op, const Pointer& pointer, uint32_t offset, unsigned bytes, Operand result,
                   PartsRef data) {
    Parts sources = {pointer.address};
    bool is_buffer = pointer.access.space == AddressSpace::buffer;
    if (is_buffer) {
        op = op == Op::load ? Op::buffer_load : op == Op::store ? Op::buffer_store : Op::buffer_atomic;
        sources = {pointer.descriptor, Operand(), im.e.add(pointer.address, imm(offset), flag::no_unsigned_wrap),
                   imm(0)};
    }
    sources.append(data.begin(), data.end());
    Instr* instr = im.e.emit(op, std::span(&result, result.is_none() ? 0 : 1), sources);
    instr->offset = is_buffer ? 0 : static_cast<int32_t>(offset);
    if (instr->offset != 0) instr->flags |= flag::in_bounds;
    instr->memory = pointer.access;
    instr->memory.bytes = bytes;
    instr->memory.align_log2 = alignment_at(pointer, offset);
    if (op != Op::load && op != Op::buffer_load) {
        instr->memory.flags &= ~access::invariant;
        if (instr->memory.space == AddressSpace::constant) instr->memory.space = AddressSpace::global;
    }
    return instr;
}

Parts load_bytes(Importer& im, const Pointer& pointer, uint32_t offset, uint32_t bytes) {
    unsigned most = pointer.access.space == AddressSpace::constant ? max_scalar_access_bytes : max_vector_access_bytes;
    Parts dwords;
    for (uint32_t done = 0, size = 0; done < bytes; done += size) {
        size = piece_bytes(im, pointer, offset + done, bytes - done, most);
        if (done % 4 != 0) size = std::min(size, done % 2 != 0 ? 1U : 2U);
        Operand result = im.fn.new_value(Width::b32, divide_up(size, 4));
        emit_access(im, Op::load, pointer, offset + done, size, result);
        if (done % 4 != 0)
            dwords.back() = im.e.binary(Op::bit_or, dwords.back(), im.e.shl(result, done % 4 * 8), flag::disjoint);
        for (unsigned i = 0; i < result.size && done % 4 == 0; ++i) dwords.push_back(result.part(i));
    }
    return dwords;
}

Parts skip_bytes(Importer& im, Parts dwords, uint32_t skipped, uint32_t bytes) {
    for (size_t i = 0; i < divide_up(bytes, 4); ++i)
        dwords[i] = i + 1 < dwords.size() ? im.e.fshr(dwords[i + 1], dwords[i], imm(skipped * 8))
                                          : im.e.unpack(dwords[i], skipped * 8);
    return dwords;
}

Operand dwords_at(Importer& im, PartsRef dwords, uint32_t offset, uint32_t bytes) {
    return bytes < 4 ? im.e.unpack(dwords[offset / 4], offset % 4 * 8) : im.tuple(dwords.slice(offset / 4, bytes / 4));
}

void store_bytes(Importer& im, const Pointer& pointer, uint32_t offset, uint32_t bytes, PartsRef dwords) {
    for (uint32_t done = 0, size = 0; done < bytes; done += size) {
        size = piece_bytes(im, pointer, offset + done, bytes - done, max_vector_access_bytes);
        if (done % 4 != 0) size = std::min(size, done % 2 != 0 ? 1U : 2U);
        emit_access(im, Op::store, pointer, offset + done, size, {}, dwords_at(im, dwords, done, size));
    }
}

Parts load_value(Importer& im, const Pointer& pointer, llvm::Type* type) {
    Parts result;
    for (const auto& [shape, offset] : im.leaves(type))
        result.append(im.from_dwords(shape, load_bytes(im, pointer, offset, divide_up(shape.lanes * shape.bits, 8))));
    return result;
}

void store_value(Importer& im, const Pointer& pointer, const llvm::Value* value, uint32_t offset) {
    PartsRef parts = im.parts(value);
    for (const auto& [shape, leaf_offset] : im.leaves(value->getType())) {
        Parts dwords = im.to_dwords(shape, parts.take_front(shape.part_count()));
        parts = parts.drop_front(shape.part_count());
        unsigned bits = shape.lanes * shape.bits;
        if (bits % 8 != 0 && shape.bits != 1) dwords.back() = im.e.extract(dwords.back(), 0, bits % 32);
        store_bytes(im, pointer, offset + leaf_offset, divide_up(bits, 8), dwords);
    }
}

void import_load(Importer& im, const llvm::LoadInst& load) {
    Pointer pointer = pointer_to(im, load.getPointerOperand(), load.getAlign(), load.isVolatile());
    add_hints(im, pointer, load);
    llvm::Type* type = load.getType();
    unsigned bits = type->isAggregateType() ? 0 : shape_of(type).lanes * shape_of(type).bits;
    if (load.isAtomic()) {
        check_atomic_size(pointer, bits / 8);
        set_ordering(pointer.access, load, load.getOrdering(), load.getSyncScopeID());
    }
    if (bits != 0 && load_from_aligned_dwords(im, load, pointer, divide_up(bits, 8))) return;
    bool is_one_piece = (bits == 8 || bits == 16) && piece_bytes(im, pointer, 0, bits / 8, 4) == bits / 8;
    if (is_one_piece && type->isIntegerTy() && load.hasOneUse() && llvm::isa<llvm::SExtInst>(load.user_back()))
        pointer.access.flags |= access::sign_extend;
    // Only the host writes constant memory, and it knows no address in LDS or scratch.
    im.define(&load, load_value(im, pointer, type), {.is_global = pointer.access.space == AddressSpace::constant});
}

void import_store(Importer& im, const llvm::StoreInst& store) {
    const llvm::Value* value = store.getValueOperand();
    if (store.isSimple() && llvm::isa<llvm::UndefValue>(value)) return;
    Pointer pointer = pointer_to(im, store.getPointerOperand(), store.getAlign(), store.isVolatile());
    add_hints(im, pointer, store);
    if (store.isAtomic()) {
        check_atomic_size(pointer, im.layout.getTypeStoreSize(value->getType()));
        set_ordering(pointer.access, store, store.getOrdering(), store.getSyncScopeID());
    }
    store_value(im, pointer, value);
}

} // namespace swell
