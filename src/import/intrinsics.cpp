// Target-independent intrinsics on integers and pointers, and the choice of who translates the others.

#include "import/importer.h"

#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

namespace id = llvm::Intrinsic;

constexpr int32_t trap_id = 2, debug_trap_id = 3;

struct IntegerIntrinsic {
    id::ID intrinsic;
    Op op;
    bool is_signed = false;
};

constexpr IntegerIntrinsic binary_intrinsics[] = {
    {id::smin, Op::smin},         {id::smax, Op::smax},         {id::umin, Op::umin},
    {id::umax, Op::umax},         {id::uadd_sat, Op::uadd_sat}, {id::usub_sat, Op::usub_sat},
    {id::sadd_sat, Op::sadd_sat}, {id::ssub_sat, Op::ssub_sat},
};
constexpr IntegerIntrinsic checked_intrinsics[] = {
    {id::uadd_with_overflow, Op::add},       {id::usub_with_overflow, Op::sub},
    {id::umul_with_overflow, Op::mul},       {id::sadd_with_overflow, Op::add, true},
    {id::ssub_with_overflow, Op::sub, true}, {id::smul_with_overflow, Op::mul, true},
};
constexpr IntegerIntrinsic reductions[] = {
    {id::vector_reduce_add, Op::add},   {id::vector_reduce_mul, Op::mul},       {id::vector_reduce_and, Op::bit_and},
    {id::vector_reduce_or, Op::bit_or}, {id::vector_reduce_xor, Op::bit_xor},   {id::vector_reduce_smin, Op::smin},
    {id::vector_reduce_smax, Op::smax}, {id::vector_reduce_umin, Op::umin},     {id::vector_reduce_umax, Op::umax},
    {id::vector_reduce_fadd, Op::fadd}, {id::vector_reduce_fmul, Op::fmul},     {id::vector_reduce_fmin, Op::fmin},
    {id::vector_reduce_fmax, Op::fmax}, {id::vector_reduce_fminimum, Op::fmin}, {id::vector_reduce_fmaximum, Op::fmax},
};

const IntegerIntrinsic* find_row(std::span<const IntegerIntrinsic> table, id::ID intrinsic) {
    auto row = std::ranges::find(table, intrinsic, &IntegerIntrinsic::intrinsic);
    return row == table.end() ? nullptr : &*row;
}

void import_checked(Importer& im, const llvm::CallInst& call, const IntegerIntrinsic& row) {
    Shape shape = shape_of(call.getOperand(0));
    Parts lanes, overflows;
    for (unsigned i = 0; i < shape.lanes; ++i) {
        Number a = im.lane(call.getOperand(0), i), b = im.lane(call.getOperand(1), i);
        Number result = im.integers.binary(row.op, a, b);
        lanes.append(result.parts().begin(), result.parts().end());
        overflows.push_back(im.integers.overflows(row.op, row.is_signed, a, b, result));
    }
    Parts parts = im.pack(shape, lanes);
    parts.append(overflows);
    im.define(&call, parts);
}

Operand reduce_floats(Importer& im, const llvm::CallInst& call, Op op, Operand a, Operand b) {
    Type given = shape_of(&call).number, type = given == Type::bf16 ? Type::f32 : given;
    uint32_t flags = float_rules(im, call).flags;
    a = convert_float(im.e, float_input(im, given, a), given, type);
    b = convert_float(im.e, float_input(im, given, b), given, type);
    id::ID intrinsic = call.getIntrinsicID();
    bool keeps_nans = intrinsic == id::vector_reduce_fminimum || intrinsic == id::vector_reduce_fmaximum;
    Operand result = op == Op::fadd || op == Op::fmul
                         ? im.e.compute(op, type, {a, b}, flags)
                         : (keeps_nans ? min_max_propagating : min_max_number)(im.e, op, type, a, b, flags);
    return convert_float(im.e, result, type, given);
}

void import_reduction(Importer& im, const llvm::CallInst& call, Op op) {
    const llvm::Value* vector = call.getArgOperand(call.arg_size() - 1);
    Shape shape = shape_of(vector);
    const auto* start = llvm::dyn_cast<llvm::ConstantFP>(call.getOperand(0));
    bool is_neutral = start && op == Op::fadd && start->isZero() && (start->isNegative() || call.hasNoSignedZeros());
    bool has_start = call.arg_size() == 2 && !is_neutral;
    Number result = im.lane(has_start ? call.getOperand(0) : vector);
    for (unsigned i = has_start ? 0 : 1; i < shape.lanes; ++i) {
        Number next = im.lane(vector, i);
        if (shape.number != Type::none)
            result.value = reduce_floats(im, call, op, result.value, next.value);
        else
            result = op >= Op::smin ? im.integers.min_max(op, result, next) : im.integers.binary(op, result, next);
    }
    im.define(&call, result);
}

Number compare_three_ways(Importer& im, const Number& a, const Number& b, bool is_signed, unsigned bits) {
    Operand greater = im.e.to_integer(im.integers.compare(is_signed ? Predicate::sgt : Predicate::ugt, a, b));
    Operand is_less = im.integers.compare(is_signed ? Predicate::slt : Predicate::ult, a, b);
    return im.integers.resize({32, im.e.select(is_less, imm(-1), greater)}, bits, true);
}

bool swap_bytes_of_halves(Importer& im, const llvm::CallInst& call) {
    constexpr uint32_t byte_order = 0x02030001;
    Parts result(im.parts(call.getOperand(0)));
    for (Operand& dword : result) dword = im.e.machine(Op::v_perm_b32, {imm(0), dword, imm(byte_order)});
    im.define(&call, result);
    return true;
}

bool import_integer_intrinsic(Importer& im, const llvm::CallInst& call) {
    Integers& integers = im.integers;
    id::ID intrinsic = call.getIntrinsicID();
    // `compute` takes that lane of each of the first `count` operands.
    auto map = [&](unsigned count, auto compute) {
        im.define_lanes(&call, [&](unsigned lane) {
            Number sources[3];
            for (unsigned i = 0; i < count; ++i) sources[i] = im.lane(call.getOperand(i), lane);
            return compute(sources);
        });
        return true;
    };
    auto count = [&](Op op) {
        bool zero_is_defined = op == Op::popcount || immediate(call, 1) == 0;
        return map(1, [&](const Number* s) {
            return integers.resize({32, integers.count_bits(op, s[0], zero_is_defined)}, s[0].bits);
        });
    };
    switch (intrinsic) {
    case id::abs: return map(1, [&](const Number* s) { return integers.abs(s[0]); });
    case id::ctpop: return count(Op::popcount);
    case id::ctlz: return count(Op::leading_zeros);
    case id::cttz: return count(Op::trailing_zeros);
    case id::bswap:
        if (shape_of(&call).is_packed()) return swap_bytes_of_halves(im, call);
        return map(1, [&](const Number* s) { return integers.reverse(Op::byte_swap, s[0]); });
    case id::bitreverse: return map(1, [&](const Number* s) { return integers.reverse(Op::bit_reverse, s[0]); });
    case id::fshl:
    case id::fshr:
        return map(3, [&](const Number* s) { return integers.funnel_shift(intrinsic == id::fshl, s[0], s[1], s[2]); });
    case id::sshl_sat:
    case id::ushl_sat:
        return map(2,
                   [&](const Number* s) { return integers.saturating_shift(s[0], s[1], intrinsic == id::sshl_sat); });
    case id::scmp:
    case id::ucmp:
        return map(2, [&](const Number* s) {
            return compare_three_ways(im, s[0], s[1], intrinsic == id::scmp, shape_of(&call).bits);
        });
    case id::vector_extract:
        im.define_lanes(&call, [&](unsigned i) { return im.lane(call.getOperand(0), immediate(call, 1) + i); });
        return true;
    case id::vector_insert:
        im.define_lanes(&call, [&](unsigned i) {
            uint64_t inner = i - immediate(call, 2);
            return inner < shape_of(call.getOperand(1)).lanes ? im.lane(call.getOperand(1), inner)
                                                              : im.lane(call.getOperand(0), i);
        });
        return true;
    case id::convert_from_fp16:
    case id::convert_to_fp16: {
        auto type = [](const llvm::Value* value) {
            return value->getType()->isIntegerTy() ? Type::f16 : shape_of(value).number;
        };
        im.define(&call, convert_float(im.e, im.scalar(call.getOperand(0)), type(call.getOperand(0)), type(&call)));
        return true;
    }
    case id::ptrmask:
        return map(2, [&](const Number* s) {
            // The mask covers only the offset of a fat pointer.
            Number cleared = integers.binary(Op::bit_xor, s[1], Number::constant(s[1].bits, -1));
            cleared = integers.resize(cleared, s[0].bits);
            Number kept =
                s[0].is_wide() ? integers.binary(Op::bit_xor, cleared, Number::constant(s[0].bits, -1)) : s[1];
            return integers.binary(Op::bit_and, s[0], kept);
        });
    default: break;
    }
    if (const auto* row = find_row(binary_intrinsics, intrinsic))
        import_integer_binary(im, call, row->op);
    else if (const auto* checked = find_row(checked_intrinsics, intrinsic))
        import_checked(im, call, *checked);
    else if (const auto* reduction = find_row(reductions, intrinsic))
        import_reduction(im, call, reduction->op);
    else
        return false;
    return true;
}

// Hints, and questions whose cautious answer is a constant.
bool import_hint(Importer& im, const llvm::CallInst& call) {
    auto answer = [&](int64_t value) { im.define(&call, Number::constant(shape_of(&call).bits, value)); };
    switch (call.getIntrinsicID()) {
    case id::assume:
    case id::lifetime_start:
    case id::lifetime_end:
    case id::invariant_end:
    case id::experimental_noalias_scope_decl:
    case id::donothing:
    case id::sideeffect:
    case id::fake_use:
    case id::prefetch:
    case id::var_annotation:
    case id::pseudoprobe:
    case id::vaend: break;
    case id::expect:
    case id::expect_with_probability:
    case id::annotation:
    case id::ptr_annotation:
    case id::launder_invariant_group:
    case id::strip_invariant_group: im.define_alias(&call, call.getOperand(0)); break;
    case id::invariant_start:
    case id::frameaddress: answer(0); break;
    case id::is_constant: answer(llvm::isa<llvm::ConstantData>(call.getOperand(0)) ? 1 : 0); break;
    case id::objectsize: answer(immediate(call, 1) != 0 ? 0 : -1); break;
    case id::allow_runtime_check:
    case id::allow_ubsan_check: answer(1); break;
    // Convergent operations are never moved, so their tokens say nothing new.
    case id::experimental_convergence_entry:
    case id::experimental_convergence_anchor:
    case id::experimental_convergence_loop: break;
    default: return false;
    }
    return true;
}

void import_read_register(Importer& im, const llvm::CallInst& call) {
    const auto* node = llvm::cast<llvm::MDNode>(llvm::cast<llvm::MetadataAsValue>(call.getOperand(0))->getMetadata());
    const auto* name = node->getNumOperands() == 1 ? llvm::dyn_cast<llvm::MDString>(node->getOperand(0)) : nullptr;
    Operand named = name ? parse_register(name->getString(), im.fn.target) : Operand();
    if (named.reg != reg::exec && named.reg != reg::exec_hi)
        fail_unsupported("llvm.read_register of anything but exec");
    Operand exec = im.e.ballot(imm_bool(true));
    Number all = im.integers.resize({im.fn.target.wave_size, exec}, 64);
    if (named.reg == reg::exec_hi) all = {32, im.e.high(all.value)};
    im.define(&call, im.integers.resize(all, shape_of(&call).bits));
}

Operand read_hardware(Emitter& e, Op op, int32_t selector) {
    Operand value = e.machine(op, {});
    e.fn.def_of(value)->offset = selector;
    return value;
}

// If the high half changes while the low one is read, the moment of that change is a valid answer.
Operand read_wide_cycle_counter(Emitter& e) {
    constexpr int32_t cycles_low = 29 | 31 << 11, cycles_high = 30 | 31 << 11;
    Operand before = read_hardware(e, Op::s_getreg_b32, cycles_high);
    Operand low = read_hardware(e, Op::s_getreg_b32, cycles_low);
    Operand high = read_hardware(e, Op::s_getreg_b32, cycles_high);
    return e.pair(e.select(e.icmp(Predicate::eq, before, high), low, imm(0)), high);
}

Operand read_clock(Emitter& e, bool is_steady) {
    constexpr int32_t get_real_time = 131, shader_cycles = 29 | 19 << 11;
    if (has_op(e.fn.target, Op::s_memtime)) return e.machine(is_steady ? Op::s_memrealtime : Op::s_memtime, {});
    if (is_steady) return read_hardware(e, Op::s_sendmsg_rtn_b64, get_real_time);
    if (e.fn.target.has_wide_cycle_counter) return read_wide_cycle_counter(e);
    return e.widen(read_hardware(e, Op::s_getreg_b32, shader_cycles));
}

bool import_runtime_intrinsic(Importer& im, const llvm::CallInst& call) {
    auto list = [&](unsigned index) { return pointer_to(im, call.getOperand(index), llvm::Align(4)); };
    switch (call.getIntrinsicID()) {
    case id::trap:
    case id::ubsantrap: emit_trap(im); break;
    case id::debugtrap: im.e.command(Op::s_trap, debug_trap_id); break;
    case id::readcyclecounter: im.define(&call, read_clock(im.e, false)); break;
    case id::readsteadycounter: im.define(&call, read_clock(im.e, true)); break;
    case id::vastart: store_bytes(im, list(0), 0, 8, im.to_dwords({1, 64}, im.variadic_arguments)); break;
    case id::vacopy: copy_bytes(im, list(0), list(1), imm(8)); break;
    case id::read_register:
    case id::read_volatile_register: import_read_register(im, call); break;
    case id::stacksave:
        if (shape_of(&call).bits != 32) return false;
        im.define(&call, save_stack(im));
        break;
    case id::stackrestore:
        if (shape_of(call.getOperand(0)).bits != 32) return false;
        restore_stack(im, im.scalar(call.getOperand(0)));
        break;
    case id::returnaddress:
        im.define(&call, immediate(call, 0) != 0 || im.return_address.is_none() ? imm64(0) : im.return_address);
        break;
    default: return false;
    }
    return true;
}

} // namespace

void refuse_intrinsic(const llvm::CallInst& call) {
    fail_unsupported("the intrinsic " + call.getCalledOperand()->getName().str());
}

Op require(const Importer& im, const llvm::CallInst& call, Op op) {
    if (op == Op::count) refuse_intrinsic(call);
    if (op_info(op).is_machine() && !has_op(im.fn.target, op))
        fail_unsupported("the intrinsic " + call.getCalledOperand()->getName().str() + " on " + im.fn.target.name);
    return op;
}

void end_wave(Importer& im) {
    // As an instruction it would have to end the block, and the lanes of the wave that wait elsewhere with it.
    im.fn.inline_asm.push_back({"s_endpgm"});
    im.e.emit(Op::inline_asm, {}, {})->aux = im.fn.inline_asm.size() - 1;
}

void emit_trap(Importer& im) {
    Emitter& e = im.e;
    if (im.module.module.os != OperatingSystem::hsa) return end_wave(im); // there is no trap handler
    e.command(Op::s_trap, trap_id);
    if (!im.fn.target.ignores_privileged_traps) return;
    // Do what the trap handler would: ask the queue to abort, and halt.
    constexpr int32_t get_doorbell = 128, interrupt = 1, halt_fatally = 5;
    constexpr uint32_t doorbell_mask = 0x3ff, abort_wave = 0x400;
    Operand doorbell = read_hardware(e, Op::s_sendmsg_rtn_b32, get_doorbell);
    Operand message = e.bit_or(e.bit_and(doorbell, imm(doorbell_mask)), imm(abort_wave));
    e.emit(Op::s_sendmsg, {}, {message.fixed(reg::m0)})->offset = interrupt;
    e.command(Op::s_sethalt, halt_fatally);
}

void import_intrinsic(Importer& im, const llvm::CallInst& call) {
    bool is_done = call.getCalledFunction()->isTargetIntrinsic()
                       ? import_target_intrinsic(im, call) || import_wave_intrinsic(im, call) ||
                             import_matrix_intrinsic(im, call) || import_conversion_intrinsic(im, call) ||
                             import_buffer_intrinsic(im, call) || import_graphics_intrinsic(im, call)
                       : import_float_intrinsic(im, call) || import_integer_intrinsic(im, call) ||
                             import_hint(im, call) || import_memory_intrinsic(im, call) ||
                             import_masked_access(im, call) || import_runtime_intrinsic(im, call);
    if (!is_done) refuse_intrinsic(call);
}

} // namespace swell
