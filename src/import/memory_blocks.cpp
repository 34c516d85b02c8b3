// memcpy, memmove and memset: straight code for small constant sizes, loops for the rest.

#include "import/importer.h"

#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

constexpr uint32_t chunk_bytes = 16;
constexpr uint32_t batch_bytes = 64; // loaded before any of it is stored
constexpr uint32_t max_unrolled_bytes = 512, max_buffered_bytes = 256;

Pointer advance(Importer& im, Pointer pointer, Operand offset, uint32_t step) {
    Number distance{bit_count(offset.width), offset};
    pointer.address = im.e.add(pointer.address, im.integers.resize(distance, bit_count(pointer.address.width)).value);
    pointer.access.align_log2 = std::min<unsigned>(pointer.access.align_log2, std::countr_zero(step));
    return pointer;
}

// Calls `visit` with each offset from `first` up to `end`, in steps that divide the distance.
template <typename Visit>
void emit_loop(Emitter& e, Operand first, Operand end, uint32_t step, bool downwards, Visit visit) {
    auto loop = [&] {
        e.repeat({downwards ? end : first}, [&](Emitter::Values& state) {
            Operand next = e.add(state[0], imm_like(end, downwards ? 0 - uint64_t{step} : step));
            visit(downwards ? next : state[0], step);
            state[0] = next;
            return e.icmp(Predicate::ne, next, downwards ? first : end);
        });
        return Emitter::Values{};
    };
    e.choose(e.icmp(Predicate::ne, first, end), loop, [] { return Emitter::Values{}; });
}

// Covers `size` bytes by calls of move(base offset, step of the base, constant offset, bytes).
template <typename Move>
void cover(Emitter& e, Operand size, bool downwards, Move move) {
    if (size.is_constant() && size.bits <= UINT32_MAX) size = imm(size.bits);
    Operand zero = imm_like(size, 0);
    auto visit = [&](Operand offset, uint32_t step) { move(offset, step, 0, step); };
    if (size.is_constant() && !downwards) {
        Operand looped = size.bits > max_unrolled_bytes ? imm_like(size, size.bits / batch_bytes * batch_bytes) : zero;
        emit_loop(e, zero, looped, batch_bytes, false, visit);
        for (uint32_t done = 0, rest = size.bits - looped.bits; done < rest; done += batch_bytes)
            move(looped, batch_bytes, done, std::min(batch_bytes, rest - done));
        return;
    }
    Operand chunked = e.bit_and(size, imm_like(size, 0 - uint64_t{chunk_bytes}));
    if (downwards) emit_loop(e, chunked, size, 1, true, visit);
    emit_loop(e, zero, chunked, chunk_bytes, downwards, visit);
    if (!downwards) emit_loop(e, chunked, size, 1, false, visit);
}

void copy_in_order(Importer& im, const Pointer& to, const Pointer& from, Operand size, bool downwards) {
    cover(im.e, size, downwards, [&](Operand base, uint32_t step, uint32_t offset, uint32_t bytes) {
        Parts data = load_bytes(im, advance(im, from, base, step), offset, bytes);
        store_bytes(im, advance(im, to, base, step), offset, bytes, data);
    });
}

void move_bytes(Importer& im, const Pointer& to, const Pointer& from, Operand size) {
    if (size.is_constant() && size.bits <= max_buffered_bytes)
        return store_bytes(im, to, 0, size.bits, load_bytes(im, from, 0, size.bits));
    if (to.access.space == AddressSpace::buffer || from.access.space == AddressSpace::buffer)
        fail_unsupported("memmove through buffer fat pointers");
    auto comparable = [&](const Pointer& pointer) {
        if (to.access.space == from.access.space || pointer.address.width == Width::b64) return pointer.address;
        return im.e.pair(pointer.address, im.aperture(pointer.access.space));
    };
    auto copy = [&](bool downwards) {
        return [&, downwards] {
            copy_in_order(im, to, from, size, downwards);
            return Emitter::Values{};
        };
    };
    Operand destination = comparable(to);
    im.e.choose(im.e.icmp(Predicate::ugt, destination, comparable(from)), copy(true), copy(false));
}

void set_bytes(Importer& im, const Pointer& to, Operand byte, Operand size) {
    Parts pattern(batch_bytes / 4, im.e.mul(im.e.extract(byte, 0, 8), imm(0x01010101)));
    cover(im.e, size, false, [&](Operand base, uint32_t step, uint32_t offset, uint32_t bytes) {
        store_bytes(im, advance(im, to, base, step), offset, bytes, pattern);
    });
}

} // namespace

void copy_bytes(Importer& im, const Pointer& to, const Pointer& from, Operand size) {
    copy_in_order(im, to, from, size, false);
}

bool import_memory_intrinsic(Importer& im, const llvm::CallInst& call) {
    const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&call);
    if (!block) return false;
    Pointer to = pointer_to(im, block->getRawDest(), block->getDestAlign().valueOrOne(), block->isVolatile());
    Number length = im.lane(block->getLength());
    Operand size = im.integers.resize(length, length.bits > 32 && to.address.width == Width::b64 ? 64 : 32).value;
    if (size.is_undef()) return true;
    if (const auto* set = llvm::dyn_cast<llvm::MemSetInst>(block)) {
        set_bytes(im, to, im.scalar(set->getValue()), size);
        return true;
    }
    const auto& transfer = llvm::cast<llvm::MemTransferInst>(call);
    Pointer from = pointer_to(im, transfer.getRawSource(), transfer.getSourceAlign().valueOrOne(), block->isVolatile());
    (llvm::isa<llvm::MemMoveInst>(call) ? move_bytes : copy_bytes)(im, to, from, size);
    return true;
}

} // namespace swell
