// Atomic updates and fences. An update that no instruction performs becomes a compare-and-exchange loop.

#include "import/importer.h"
#include "target/hazards.h"

#include <llvm/IR/ConstantRange.h>

namespace swell {
namespace {

using Update = llvm::AtomicRMWInst;

struct ScopeName {
    const char* name;
    Scope scope;
};
constexpr ScopeName scope_names[] = {{"", Scope::system},        {"agent", Scope::agent},
                                     {"cluster", Scope::agent},  {"workgroup", Scope::workgroup},
                                     {"wavefront", Scope::wave}, {"singlethread", Scope::thread}};

struct FloatAtomic {
    AtomicOp op;
    Type type;
    Op lds, flat, global, buffer;

    Op in(AddressSpace space) const {
        if (space == AddressSpace::lds) return lds;
        return space == AddressSpace::flat ? flat : space == AddressSpace::buffer ? buffer : global;
    }
};
constexpr FloatAtomic float_atomics[] = {
    {AtomicOp::fadd, Type::f32, Op::ds_add_f32, Op::flat_atomic_add_f32, Op::global_atomic_add_f32,
     Op::buffer_atomic_add_f32},
    {AtomicOp::fmin, Type::f32, Op::ds_min_f32, Op::flat_atomic_min_f32, Op::global_atomic_min_f32,
     Op::buffer_atomic_min_f32},
    {AtomicOp::fmax, Type::f32, Op::ds_max_f32, Op::flat_atomic_max_f32, Op::global_atomic_max_f32,
     Op::buffer_atomic_max_f32},
    {AtomicOp::fadd, Type::f64, Op::ds_add_f64, Op::flat_atomic_add_f64, Op::global_atomic_add_f64,
     Op::buffer_atomic_add_f64},
    {AtomicOp::fmin, Type::f64, Op::ds_min_f64, Op::flat_atomic_min_f64, Op::global_atomic_min_f64,
     Op::buffer_atomic_min_f64},
    {AtomicOp::fmax, Type::f64, Op::ds_max_f64, Op::flat_atomic_max_f64, Op::global_atomic_max_f64,
     Op::buffer_atomic_max_f64},
    {AtomicOp::fadd, Type::v2f16, Op::ds_pk_add_f16, Op::flat_atomic_pk_add_f16, Op::global_atomic_pk_add_f16,
     Op::buffer_atomic_pk_add_f16},
    {AtomicOp::fadd, Type::v2bf16, Op::ds_pk_add_bf16, Op::flat_atomic_pk_add_bf16, Op::global_atomic_pk_add_bf16,
     Op::buffer_atomic_pk_add_bf16},
};

Ordering ordering_of(llvm::AtomicOrdering ordering) {
    switch (ordering) {
    case llvm::AtomicOrdering::NotAtomic:
    case llvm::AtomicOrdering::Unordered: return Ordering::none;
    case llvm::AtomicOrdering::Monotonic: return Ordering::relaxed;
    case llvm::AtomicOrdering::Acquire: return Ordering::acquire;
    case llvm::AtomicOrdering::Release: return Ordering::release;
    case llvm::AtomicOrdering::AcquireRelease: return Ordering::acquire_release;
    default: return Ordering::sequential;
    }
}

std::optional<AtomicOp> hardware_operation(Update::BinOp op) {
    switch (op) {
    case Update::Xchg: return AtomicOp::exchange;
    case Update::Add: return AtomicOp::add;
    case Update::Sub: return AtomicOp::sub;
    case Update::And: return AtomicOp::bit_and;
    case Update::Or: return AtomicOp::bit_or;
    case Update::Xor: return AtomicOp::bit_xor;
    case Update::Min: return AtomicOp::smin;
    case Update::Max: return AtomicOp::smax;
    case Update::UMin: return AtomicOp::umin;
    case Update::UMax: return AtomicOp::umax;
    case Update::UIncWrap: return AtomicOp::increment;
    case Update::UDecWrap: return AtomicOp::decrement;
    case Update::FAdd: return AtomicOp::fadd;
    case Update::FMin: return AtomicOp::fmin;
    case Update::FMax: return AtomicOp::fmax;
    default: return std::nullopt;
    }
}

// PCIe carries only exchange, add and compare-and-exchange, so the others must be known to stay off it.
bool works_on_this_memory(const Importer& im, const Update& update, const MemoryAccess& access, AtomicOp op) {
    if (access.space == AddressSpace::lds || op == AtomicOp::exchange || op == AtomicOp::add) return true;
    if (update.hasMetadata("amdgpu.no.fine.grained.memory")) return true;
    bool is_local = update.hasMetadata("amdgpu.no.remote.memory");
    if (im.fn.target.has_fine_grained_agent_atomics) return is_local || access.scope != Scope::system;
    return is_local && !update.isFloatingPointOperation();
}

// Some chips' memory flushes denormals when it adds f32s.
bool keeps_needed_denormals(const Function& fn, const Update& update, AddressSpace space) {
    if (update.getOperation() != Update::FAdd || !update.getType()->isFloatTy() || space == AddressSpace::lds)
        return true;
    return fn.target.has_atomic_f32_denormals || fn.float_mode.denormals(Type::f32).flushes_all() ||
           update.hasMetadata("amdgpu.ignore.denormal.mode");
}

Number updated_integer(Integers& integers, Update::BinOp op, const Number& old, const Number& data) {
    auto constant = [&](int64_t value) { return Number::constant(old.bits, value); };
    switch (op) {
    case Update::Add: return integers.binary(Op::add, old, data);
    case Update::Sub: return integers.binary(Op::sub, old, data);
    case Update::And: return integers.binary(Op::bit_and, old, data);
    case Update::Or: return integers.binary(Op::bit_or, old, data);
    case Update::Xor: return integers.binary(Op::bit_xor, old, data);
    case Update::Nand: return integers.binary(Op::bit_xor, integers.binary(Op::bit_and, old, data), constant(-1));
    case Update::Min: return integers.min_max(Op::smin, old, data);
    case Update::Max: return integers.min_max(Op::smax, old, data);
    case Update::UMin: return integers.min_max(Op::umin, old, data);
    case Update::UMax: return integers.min_max(Op::umax, old, data);
    case Update::USubSat: return integers.saturating(Op::usub_sat, old, data);
    case Update::USubCond: {
        Operand fits = integers.compare(Predicate::uge, old, data);
        return integers.select(fits, integers.binary(Op::sub, old, data), old);
    }
    case Update::UIncWrap: {
        Operand wraps = integers.compare(Predicate::uge, old, data);
        return integers.select(wraps, constant(0), integers.binary(Op::add, old, constant(1)));
    }
    case Update::UDecWrap: return integers.min_max(Op::umin, integers.binary(Op::sub, old, constant(1)), data);
    default: fail_unsupported("atomicrmw " + Update::getOperationName(op).str());
    }
}

Operand updated_float(Emitter& e, Update::BinOp op, Type type, Operand old, Operand data) {
    if (type == Type::bf16) {
        old = convert_float(e, old, type, Type::f32);
        Operand result = updated_float(e, op, Type::f32, old, convert_float(e, data, type, Type::f32));
        return convert_float(e, result, Type::f32, type);
    }
    switch (op) {
    case Update::FAdd: return e.fadd(type, old, data);
    case Update::FSub: return e.fsub(type, old, data);
    case Update::FMin: return min_max_number(e, Op::fmin, type, old, data, 0);
    case Update::FMax: return min_max_number(e, Op::fmax, type, old, data, 0);
    case Update::FMinimum: return min_max_propagating(e, Op::fmin, type, old, data, 0);
    case Update::FMaximum: return min_max_propagating(e, Op::fmax, type, old, data, 0);
    default: fail_unsupported("atomicrmw " + Update::getOperationName(op).str());
    }
}

// One atomic instruction of LLVM's. Its data is held as words: the bits of the value in one b32 or b64.
class AtomicAccess {
public:
    AtomicAccess(Importer& importer, const llvm::Instruction& source, const llvm::Value* data, const Pointer& place)
        : im(importer), e(im.e), instruction(source), shape(shape_of(data)), bytes(shape.lanes * shape.bits / 8),
          pointer(place) {
        if (bytes > 8 || bytes > 1U << pointer.access.align_log2)
            fail_unsupported("misaligned or 128-bit atomic accesses");
    }

    Operand word(const llvm::Value* value) { return to_word(im.parts(value)); }
    Parts from_word(Operand value) {
        if (shape.part_count() == 1) return {value};
        return im.from_dwords(shape, {e.low(value), e.high(value)});
    }

    Operand update(const Update& source) {
        Operand data = word(source.getValOperand());
        auto change = [&](Operand old) { return updated(source.getOperation(), old, data); };
        return in_any_memory(change, [&] {
            std::optional<AtomicOp> op = hardware_operation(source.getOperation());
            bool is_native =
                bytes >= 4 && op &&
                has_atomic(im.fn.target, pointer.access.space, *op, atomic_type(shape, *op), !source.use_empty()) &&
                keeps_needed_denormals(im.fn, source, pointer.access.space) &&
                works_on_this_memory(im, source, pointer.access, *op);
            return is_native ? emit(*op, data, !source.use_empty()) : update_in_loop(change);
        });
    }

    Operand update_directly(AtomicOp op, Operand data) { return emit(op, data, !instruction.use_empty()); }

    Operand compare_exchange(Operand expected, Operand data) {
        auto change = [&](Operand old) { return e.select(are_equal(old, expected), data, old); };
        return in_any_memory(change, [&] {
            return bytes < 4 ? update_in_loop(change)
                             : emit(AtomicOp::compare_exchange, {data, expected}, !instruction.use_empty());
        });
    }

    Operand are_equal(Operand a, Operand b) {
        return im.integers.compare(Predicate::eq, {bytes * 8, a}, {bytes * 8, b});
    }

private:
    Operand to_word(PartsRef parts) {
        if (parts.size() == 1) return parts[0];
        Parts dwords = im.to_dwords(shape, parts);
        return e.pair(dwords[0], dwords[1]);
    }

    Operand updated(Update::BinOp op, Operand old, Operand data) {
        if (op == Update::Xchg) return data;
        Parts olds = from_word(old), datas = from_word(data), lanes;
        for (unsigned i = 0; i < shape.lanes; ++i) {
            Number a = im.lane(shape, olds, i), b = im.lane(shape, datas, i);
            lanes.push_back(shape.number == Type::none ? updated_integer(im.integers, op, a, b).value
                                                       : updated_float(e, op, shape.number, a.value, b.value));
        }
        return to_word(im.pack(shape, lanes));
    }

    Operand emit(AtomicOp op, PartsRef data, bool has_result) {
        Operand result = has_result ? im.fn.new_value(data[0].width) : Operand();
        Instr* instr = emit_access(im, Op::atomic, pointer, 0, std::max(bytes, 4U), result, data);
        instr->aux = static_cast<uint32_t>(op);
        instr->type = atomic_type(shape, op);
        return has_result ? result : Operand::undef(data[0].width);
    }

    Operand load_plainly(Pointer from, unsigned size) {
        from.access.ordering = Ordering::none;
        Parts dwords = load_bytes(im, from, 0, size);
        return size == 8 ? e.pair(dwords[0], dwords[1]) : dwords[0];
    }

    // A narrow value is updated inside the aligned dword that holds it.
    template <typename Change>
    Operand update_in_loop(Change change) {
        Operand first_bit = imm(0);
        if (pointer.access.align_log2 < 2) {
            Operand address = pointer.address;
            first_bit = e.shl(e.bit_and(address.width == Width::b64 ? e.low(address) : address, imm(3)), 3);
            pointer.address = e.bit_and(address, imm_like(address, ~uint64_t{3}));
            pointer.access.align_log2 = 2;
        }
        if (bytes < 4) pointer.access.object = 0;
        Operand last = e.repeat({load_plainly(pointer, std::max(bytes, 4U))}, [&](Emitter::Values& state) {
            Operand old = state[0], field = e.binary(Op::lshr, old, first_bit), wanted = change(field);
            if (bytes < 4)
                wanted =
                    e.bit_xor(old, e.binary(Op::shl, e.extract(e.bit_xor(field, wanted), 0, bytes * 8), first_bit));
            state[0] = emit(AtomicOp::compare_exchange, {wanted, old}, true);
            return e.icmp(Predicate::ne, state[0], old);
        })[0];
        return e.binary(Op::lshr, last, first_bit);
    }

    // No other lane can see scratch.
    template <typename Change>
    Operand update_plainly(Pointer place, Change change) {
        place.access.ordering = Ordering::none;
        Operand old = load_plainly(place, bytes);
        store_bytes(im, place, 0, bytes, im.to_dwords(shape, from_word(change(old))));
        return old;
    }

    bool may_be_private() const {
        // The pointer comes first in atomicrmw and cmpxchg.
        const llvm::Value* base = instruction.getOperand(0)->stripInBoundsOffsets();
        const unsigned space = base->getType()->getPointerAddressSpace();
        if (space != static_cast<unsigned>(AddressSpace::flat) && space != static_cast<unsigned>(AddressSpace::scratch))
            return false;
        if (llvm::isa<llvm::Argument>(base) && im.fn.convention == Convention::kernel) return false;
        const llvm::MDNode* excluded = instruction.getMetadata(llvm::LLVMContext::MD_noalias_addrspace);
        return !excluded || !llvm::getConstantRangeFromMetadata(*excluded).contains(llvm::APInt(32, 5)) ||
               excluded->getNumOperands() != 2;
    }

    // A 64-bit flat atomic fails if its address turns out to be in scratch, and a smaller one may.
    template <typename Change, typename Shared>
    Operand in_any_memory(Change change, Shared shared) {
        if (pointer.access.space == AddressSpace::scratch) return update_plainly(pointer, change);
        const bool works_in_scratch = bytes < 8 && !has_hazard(im.fn.target, hazard::scratch_atomics);
        if (pointer.access.space != AddressSpace::flat || works_in_scratch || !may_be_private()) return shared();
        auto in_scratch = [&] {
            return Emitter::Values{update_plainly(scratch_pointer(e.low(pointer.address), llvm::Align(bytes)), change)};
        };
        Operand is_private = points_into(im, pointer.address, AddressSpace::scratch);
        return e.choose(is_private, in_scratch, [&] { return Emitter::Values{shared()}; })[0];
    }

    Importer& im;
    Emitter& e;
    const llvm::Instruction& instruction;
    Shape shape;
    unsigned bytes;
    Pointer pointer;
};

// From !mmra, which is one tag or a list of them.
uint8_t fenced_spaces(const llvm::MDNode& node) {
    if (node.getNumOperands() == 2 && node.getOperand(0).equalsStr("amdgpu-synchronize-as")) {
        if (node.getOperand(1).equalsStr("local")) return access::only_lds;
        return node.getOperand(1).equalsStr("global") ? access::only_global : 0;
    }
    uint8_t spaces = 0;
    for (const llvm::MDOperand& operand : node.operands())
        if (const auto* tag = llvm::dyn_cast_or_null<llvm::MDNode>(operand)) spaces |= fenced_spaces(*tag);
    return spaces == (access::only_lds | access::only_global) ? 0 : spaces;
}

} // namespace

void set_ordering(MemoryAccess& access, const llvm::Instruction& instruction, llvm::AtomicOrdering ordering,
                  llvm::SyncScope::ID scope) {
    llvm::StringRef given = instruction.getContext().getSyncScopeName(scope).value_or(""), name = given;
    if (name.consume_back("-one-as") || name.consume_back("one-as")) access.flags |= access::one_address_space;
    const auto* row = llvm::find_if(scope_names, [&](const ScopeName& known) { return name == known.name; });
    if (row == std::end(scope_names)) fail_unsupported("the synchronisation scope '" + given.str() + "'");
    access.scope = row->scope;
    access.ordering = ordering_of(ordering);
    access.flags &= ~(access::invariant | access::unclobbered);
    if (access.space == AddressSpace::constant) access.space = AddressSpace::global;
}

Type atomic_type(const Shape& shape, AtomicOp op) {
    if (op < AtomicOp::fadd) return shape.lanes * shape.bits > 32 ? Type::i64 : Type::i32;
    if (shape.lanes == 1) return shape.number;
    if (shape.lanes != 2 || shape.bits != 16) return Type::none;
    return shape.number == Type::bf16 ? Type::v2bf16 : Type::v2f16;
}

bool has_atomic(const Target& target, AddressSpace space, AtomicOp op, Type type, bool returns) {
    if (op < AtomicOp::fadd) return true;
    if (returns && space != AddressSpace::lds && !target.has_float_atomic_results) return false;
    for (const FloatAtomic& row : float_atomics)
        if (row.op == op && row.type == type) return has_op(target, row.in(space));
    return false;
}

void import_hardware_atomic(Importer& im, const llvm::CallInst& call, AtomicOp op) {
    Shape shape = shape_of(&call);
    Pointer pointer = pointer_to(im, call.getOperand(0), llvm::Align(8), true);
    if (pointer.address.width != Width::b64 ||
        !has_atomic(im.fn.target, pointer.access.space, op, atomic_type(shape, op), !call.use_empty()))
        refuse_intrinsic(call);
    AtomicAccess atomic(im, call, &call, pointer);
    im.define(&call, atomic.from_word(atomic.update_directly(op, atomic.word(call.getOperand(1)))));
}

void import_atomic_update(Importer& im, const llvm::AtomicRMWInst& update) {
    Pointer pointer = pointer_to(im, update.getPointerOperand(), update.getAlign(), update.isVolatile());
    set_ordering(pointer.access, update, update.getOrdering(), update.getSyncScopeID());
    AtomicAccess atomic(im, update, update.getValOperand(), pointer);
    im.define(&update, atomic.from_word(atomic.update(update)));
}

void import_compare_exchange(Importer& im, const llvm::AtomicCmpXchgInst& exchange) {
    Pointer pointer = pointer_to(im, exchange.getPointerOperand(), exchange.getAlign(), exchange.isVolatile());
    set_ordering(pointer.access, exchange, exchange.getMergedOrdering(), exchange.getSyncScopeID());
    AtomicAccess atomic(im, exchange, exchange.getNewValOperand(), pointer);
    Operand expected = atomic.word(exchange.getCompareOperand());
    Operand old = atomic.compare_exchange(expected, atomic.word(exchange.getNewValOperand()));
    im.define(&exchange, {old, atomic.are_equal(old, expected)});
}

void import_fence(Importer& im, const llvm::FenceInst& fence) {
    MemoryAccess& access = im.e.emit(Op::fence, {}, {})->memory;
    set_ordering(access, fence, fence.getOrdering(), fence.getSyncScopeID());
    if (const llvm::MDNode* tags = fence.getMetadata(llvm::LLVMContext::MD_mmra)) access.flags |= fenced_spaces(*tags);
}

} // namespace swell
