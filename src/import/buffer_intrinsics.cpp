// Accesses through buffer descriptors, and loads that go straight to LDS.

#include "import/importer.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell {
namespace {

namespace id = llvm::Intrinsic;

struct AtomicName {
    const char* name;
    AtomicOp op;
};
constexpr AtomicName atomic_names[] = {
    {"swap", AtomicOp::exchange}, {"cmpswap", AtomicOp::compare_exchange},
    {"add", AtomicOp::add},       {"sub", AtomicOp::sub},
    {"and", AtomicOp::bit_and},   {"or", AtomicOp::bit_or},
    {"xor", AtomicOp::bit_xor},   {"smin", AtomicOp::smin},
    {"smax", AtomicOp::smax},     {"umin", AtomicOp::umin},
    {"umax", AtomicOp::umax},     {"inc", AtomicOp::increment},
    {"dec", AtomicOp::decrement}, {"fadd", AtomicOp::fadd},
    {"fmin", AtomicOp::fmin},     {"fmax", AtomicOp::fmax},
};

struct LoadToLds {
    unsigned bytes;
    Op global, buffer;
};
constexpr LoadToLds loads_to_lds[] = {
    {1, Op::global_load_lds_ubyte, Op::buffer_load_ubyte},
    {2, Op::global_load_lds_ushort, Op::buffer_load_ushort},
    {4, Op::global_load_lds_dword, Op::buffer_load_dword},
    {12, Op::global_load_lds_dwordx3, Op::buffer_load_dwordx3},
    {16, Op::global_load_lds_dwordx4, Op::buffer_load_dwordx4},
};

Op nth_op(Op first, unsigned index) {
    return static_cast<Op>(static_cast<unsigned>(first) + index);
}

void import_make_descriptor(Importer& im, const llvm::CallInst& call) {
    Emitter& e = im.e;
    Parts base = im.dwords(call.getOperand(0));
    unsigned bits = shape_of(&call).bits;
    if (base.size() != 2 || (bits != 128 && bits != 160)) refuse_intrinsic(call);
    Operand stride = e.shl(im.scalar(call.getOperand(1)), 16);
    Operand records = im.integers.dword(im.lane(call.getOperand(2)), 0);
    Parts dwords = {base[0], e.bit_or(e.bit_and(base[1], imm(0xffff)), stride), records, im.scalar(call.getOperand(3))};
    if (bits == 160) dwords.insert(dwords.begin(), imm(0));
    im.define_from_dwords(&call, dwords);
    im.set_origin(&call, im.origin(call.getOperand(0)));
}

// The LDS address is m0 plus the offset field plus the lane's number times the size.
void emit_load_to_lds(Importer& im, const llvm::CallInst& call, Op op, Parts sources, MemoryAccess access) {
    unsigned last = call.arg_size() - 1;
    sources.push_back(im.scalar(call.getOperand(1)).fixed(reg::m0));
    Instr* instr = im.e.emit(require(im, call, op), {}, sources);
    instr->offset = static_cast<int32_t>(immediate(call, last - 1));
    instr->memory = {.space = access.space, .bytes = static_cast<uint8_t>(immediate(call, 2))};
    instr->flags = flag::to_lds;
    apply_cache_policy(im.fn.target, *instr, immediate(call, last));
    bool fits = access.space == AddressSpace::buffer ? fits_unsigned(instr->offset, im.fn.target.buffer_offset_bits)
                                                     : fits_signed(instr->offset, im.fn.target.global_offset_bits);
    if (!fits) fail_unsupported("an offset this large in a load to LDS");
}

// A chip's buffer loads reach LDS in the sizes that its global ones do.
const LoadToLds& find_load_to_lds(const Importer& im, const llvm::CallInst& call) {
    const auto* row = std::ranges::find(loads_to_lds, immediate(call, 2), &LoadToLds::bytes);
    require(im, call, row == std::end(loads_to_lds) ? Op::count : row->global);
    return *row;
}

void import_global_load_to_lds(Importer& im, const llvm::CallInst& call) {
    Pointer from = pointer_to(im, call.getOperand(0), {});
    const LoadToLds& load = find_load_to_lds(im, call);
    if (from.access.space == AddressSpace::buffer) {
        emit_load_to_lds(im, call, load.buffer, {from.address, from.descriptor, imm(0)}, from.access);
        im.e.builder.out->back()->flags |= flag::offen;
        return;
    }
    if (from.address.width != Width::b64) refuse_intrinsic(call);
    emit_load_to_lds(im, call, load.global, {from.address, Operand()}, {.space = AddressSpace::global});
}

// llvm.amdgcn.{raw,struct}[.ptr].buffer.*: data, descriptor, [index,] offset, scalar offset, cache policy.
class BufferAccess {
public:
    BufferAccess(Importer& importer, const llvm::CallInst& instruction, bool is_structured)
        : im(importer), call(instruction), has_index(is_structured) {}

    bool run(llvm::StringRef operation) {
        if (operation == "buffer.load") return load(false);
        if (operation == "atomic.buffer.load") return load(true);
        if (operation == "buffer.store") return store();
        if (operation == "buffer.load.lds") return load_to_lds();
        if (operation == "buffer.load.format")
            return convert(0, Op::buffer_load_format_x, Op::buffer_load_format_d16_x);
        if (operation == "buffer.store.format")
            return convert(1, Op::buffer_store_format_x, Op::buffer_store_format_d16_x);
        if (operation == "tbuffer.load") return convert(0, Op::tbuffer_load_format_x, Op::tbuffer_load_format_d16_x);
        if (operation == "tbuffer.store") return convert(1, Op::tbuffer_store_format_x, Op::tbuffer_store_format_d16_x);
        if (!operation.consume_front("buffer.atomic.")) return false;
        const auto* row = llvm::find_if(atomic_names, [&](const AtomicName& known) { return operation == known.name; });
        return row != std::end(atomic_names) && update(row->op);
    }

    // llvm.amdgcn.s.buffer.load: descriptor, offset, cache policy.
    bool load_constant() {
        read_descriptor(0);
        offset = im.scalar(call.getOperand(1));
        scalar_offset = imm(0);
        access.flags = access::invariant;
        return load_pieces();
    }

private:
    void read_descriptor(unsigned position) {
        descriptor = im.tuple(im.dwords(call.getOperand(position)));
        Origin origin = im.origin(call.getOperand(position));
        access = {.space = AddressSpace::buffer, .object = origin.object};
    }

    // Returns the position after the address.
    unsigned read_address(unsigned position) {
        if (has_index) index = im.scalar(call.getOperand(position++));
        offset = im.scalar(call.getOperand(position));
        scalar_offset = im.scalar(call.getOperand(position + 1));
        return position + 2;
    }

    Instr* finish(Instr* instr, unsigned bytes) {
        instr->memory = access;
        instr->memory.bytes = bytes;
        apply_cache_policy(im.fn.target, *instr, immediate(call, call.arg_size() - 1));
        return instr;
    }

    Instr* emit(Op op, Operand result, uint32_t skipped, unsigned bytes, PartsRef data) {
        Parts sources = {descriptor, index, im.e.add(offset, imm(skipped), flag::no_unsigned_wrap), scalar_offset};
        sources.append(data.begin(), data.end());
        return finish(im.e.emit(op, std::span(&result, result.is_none() ? 0 : 1), sources), bytes);
    }

    // An access is a byte, two, or whole dwords.
    static unsigned piece_bytes(unsigned left) { return left < 4 ? std::bit_floor(left) : std::min(16U, left / 4 * 4); }

    bool load(bool is_atomic) {
        read_descriptor(0);
        read_address(1);
        if (is_atomic) {
            access.ordering = Ordering::relaxed;
            access.scope = Scope::thread;
        }
        return load_pieces();
    }

    bool load_pieces() {
        if (call.getType()->isStructTy()) return false;
        Shape shape = shape_of(&call);
        Parts dwords;
        for (unsigned done = 0, size = 0, bytes = divide_up(shape.lanes * shape.bits, 8); done < bytes; done += size) {
            size = piece_bytes(bytes - done);
            Operand result = im.fn.new_value(Width::b32, divide_up(size, 4));
            emit(Op::buffer_load, result, done, size, {});
            if (done % 4 != 0) dwords.back() = im.e.pack16(dwords.back(), result);
            for (unsigned i = 0; i < result.size && done % 4 == 0; ++i) dwords.push_back(result.part(i));
        }
        im.define_from_dwords(&call, dwords);
        return true;
    }

    bool store() {
        read_descriptor(1);
        read_address(2);
        Shape shape = shape_of(call.getOperand(0));
        Parts dwords = im.dwords(call.getOperand(0));
        for (unsigned done = 0, size = 0, bytes = divide_up(shape.lanes * shape.bits, 8); done < bytes; done += size) {
            size = piece_bytes(bytes - done);
            emit(Op::buffer_store, {}, done, size, dwords_at(im, dwords, done, size));
        }
        return true;
    }

    bool update(AtomicOp op) {
        unsigned count = op == AtomicOp::compare_exchange ? 2 : 1;
        read_descriptor(count);
        read_address(count + 1);
        Shape shape = shape_of(&call);
        Type type = atomic_type(shape, op);
        unsigned bytes = shape.lanes * shape.bits / 8;
        if (shape.part_count() != 1 || bytes < 4 ||
            !has_atomic(im.fn.target, access.space, op, type, !call.use_empty()))
            return false;
        Parts data;
        for (unsigned i = 0; i < count; ++i) data.push_back(im.whole(call.getOperand(i)));
        Operand result = call.use_empty() ? Operand() : im.fn.new_value(shape.part_width());
        Instr* instr = emit(Op::buffer_atomic, result, 0, bytes, data);
        instr->type = type;
        instr->aux = static_cast<uint32_t>(op);
        instr->flags &= ~flag::glc; // the result decides that bit
        if (!result.is_none()) im.define(&call, result);
        return true;
    }

    // The sources of a machine instruction after any data, and the flags that tell what the first one holds.
    Parts machine_address(uint32_t& flags) {
        Parts address;
        if (has_index) address.push_back(index);
        if (!offset.is_constant(0)) address.push_back(offset);
        flags = (has_index ? flag::idxen : 0U) | (offset.is_constant(0) ? 0U : flag::offen);
        return {address.empty() ? Operand() : im.tuple(address), descriptor, scalar_offset};
    }

    bool load_to_lds() {
        read_descriptor(0);
        read_address(3);
        uint32_t flags = 0;
        emit_load_to_lds(im, call, find_load_to_lds(im, call).buffer, machine_address(flags), access);
        im.e.builder.out->back()->flags |= flags;
        return true;
    }

    // An access that converts each component. The instructions for one to four of them follow the ones given.
    bool convert(unsigned data_count, Op full, Op half) {
        const llvm::Value* data = data_count == 0 ? &call : call.getOperand(0);
        if (data->getType()->isStructTy()) return false;
        Shape shape = shape_of(data);
        unsigned components = shape.bits == 16 ? shape.lanes : shape.dwords();
        if (components > 4 || shape.bits < 16) return false;
        read_descriptor(data_count);
        unsigned next = read_address(data_count + 1);
        uint32_t flags = 0;
        Parts sources = machine_address(flags);
        if (data_count != 0) sources.insert(sources.begin(), im.tuple(im.dwords(data)));
        Operand result = data_count == 0 ? im.fn.new_value(Width::b32, shape.dwords()) : Operand();
        Op op = require(im, call, nth_op(shape.bits == 16 ? half : full, components - 1));
        Instr* instr = finish(im.e.emit(op, std::span(&result, 1 - data_count), sources), 0);
        instr->flags |= flags;
        if (op_info(op).format == Format::mtbuf) instr->aux = immediate(call, next);
        if (data_count == 0) im.define_from_result(&call, result);
        return true;
    }

    Importer& im;
    const llvm::CallInst& call;
    bool has_index;
    Operand descriptor, index, offset, scalar_offset;
    MemoryAccess access;
};

} // namespace

void apply_cache_policy(const Target& target, Instr& instr, uint64_t policy) {
    bool has_scope = target.has_cache_scopes;
    const std::pair<uint32_t, uint32_t> bits[] = {{1, flag::glc},
                                                  {2, flag::slc},
                                                  {target.cache_policy_bit3, flag::dlc},
                                                  {has_scope ? 8 : 0, flag::scope_low},
                                                  {has_scope ? 16 : 0, flag::scope_high},
                                                  {has_scope ? 64 : 8, flag::swizzled}};
    constexpr uint32_t volatile_bit = 1U << 31;
    for (auto [given, meaning] : bits)
        if ((policy & given) != 0) instr.flags |= meaning;
    if ((policy & volatile_bit) != 0) instr.memory.flags = access::is_volatile;
}

bool import_buffer_intrinsic(Importer& im, const llvm::CallInst& call) {
    switch (call.getIntrinsicID()) {
    case id::amdgcn_make_buffer_rsrc: import_make_descriptor(im, call); return true;
    case id::amdgcn_global_load_lds:
    case id::amdgcn_load_to_lds: import_global_load_to_lds(im, call); return true;
    case id::amdgcn_s_buffer_load: return BufferAccess(im, call, false).load_constant();
    case id::not_intrinsic: return false;
    default: break;
    }
    llvm::StringRef name = id::getBaseName(call.getIntrinsicID());
    bool is_structured = name.consume_front("llvm.amdgcn.struct.");
    if (!is_structured && !name.consume_front("llvm.amdgcn.raw.")) return false;
    name.consume_front("ptr.");
    return BufferAccess(im, call, is_structured).run(name);
}

} // namespace swell
