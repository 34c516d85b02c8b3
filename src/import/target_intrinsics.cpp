// The llvm.amdgcn intrinsics that compute, or that control the wave's hardware.

#include "import/importer.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell {
namespace {

namespace id = llvm::Intrinsic;

// One family waits if bit 1 is set, and the other unless bit 0 is.
constexpr int32_t export_ready_event = 2;

// How an intrinsic's operands become an instruction's: see target_intrinsics.def.
enum class Form : uint8_t {
    other,
    plain,
    by_type,
    last_is_immediate,
    last_is_clamp,
    signed_dot,
    mixed_sign,
    transposing_load,
    message,
};

struct Row {
    Form form = Form::other;
    Op ops[3] = {};
};

Row row_of(id::ID intrinsic) {
    using enum Op;
    switch (intrinsic) {
#define INTRINSIC(name, form, ...)                                                                                     \
    case id::amdgcn_##name: return {Form::form, {__VA_ARGS__}};
#include "import/target_intrinsics.def"
#undef INTRINSIC
    default: return {};
    }
}

class TargetIntrinsic {
public:
    TargetIntrinsic(Importer& importer, const llvm::CallInst& instruction) : im(importer), e(im.e), call(instruction) {}

    bool run() {
        if (uint32_t input = input_of_intrinsic(call.getIntrinsicID())) return define(read_input(im, input));
        Row row = row_of(call.getIntrinsicID());
        if (row.form == Form::other) return import_arithmetic() || import_control();
        import_row(row);
        return true;
    }

private:
    Operand source(unsigned index) { return im.whole(call.getArgOperand(index)); }
    bool is_set(unsigned index) const { return immediate(call, index) != 0; }
    Type float_type() const { return shape_of(call.getOperand(0)).number; }

    bool define(Operand value) {
        im.define(&call, value);
        return true;
    }

    Parts first_sources(unsigned count) { return swell::first_sources(im, call, count); }
    Instr* emit(Op op, PartsRef sources) { return emit_for_call(im, call, op, sources); }

    void import_row(const Row& row) {
        Op op = row.ops[0];
        unsigned last = call.arg_size() - 1;
        switch (row.form) {
        case Form::by_type:
            if (float_type() == Type::bf16 || call.getType()->isVectorTy()) refuse_intrinsic(call);
            op = FloatOps{row.ops[0], row.ops[1], row.ops[2]}[float_type()];
            emit(op, first_sources(call.arg_size()))->flags = float_rules(im, call).flags;
            break;
        case Form::last_is_immediate: emit(op, first_sources(last))->offset = immediate(call, last) & UINT16_MAX; break;
        case Form::signed_dot: return import_signed_dot(op, row.ops[1]);
        case Form::last_is_clamp: return emit_clamped(op, first_sources(last));
        case Form::mixed_sign: return emit_clamped(op, mixed_sign_sources(im, call));
        case Form::transposing_load: return import_transposing_load(op);
        case Form::message: emit(op, source(1).fixed(reg::m0))->offset = immediate(call, 0) & UINT16_MAX; break;
        default: emit(op, first_sources(call.arg_size())); break;
        }
    }

    void emit_clamped(Op op, PartsRef sources) {
        emit(op, sources)->flags = is_set(call.arg_size() - 1) ? flag::clamp : 0U;
    }

    void import_signed_dot(Op op, Op mixed_sign) {
        Parts sources = first_sources(3);
        if (has_op(im.fn.target, op)) return emit_clamped(op, sources);
        sources[0].mods = sources[1].mods = mod::neg;
        emit_clamped(mixed_sign, sources);
    }

    // Where the result's width varies, the whole wave loads as much as 32 lanes would.
    void import_transposing_load(Op op) {
        unsigned dwords = shape_of(&call).dwords(), wave32_dwords = op == Op::global_load_tr_b64 ? 2 : 4;
        if (op_info(op).defs[0].dwords == 0 && dwords * im.fn.target.mask_dwords() != wave32_dwords)
            refuse_intrinsic(call);
        Pointer from = pointer_to(im, call.getOperand(0), {});
        from.access.bytes = 4 * dwords;
        emit(op, from.address)->memory = from.access;
    }

    bool import_bit_table() {
        if (shape_of(&call).dwords() != 1) return false;
        emit(Op::v_bitop3_b32, first_sources(3))->aux = immediate(call, 3) & UINT8_MAX;
        return true;
    }

    bool import_program_counter() {
        Operand address = e.machine(Op::s_getpc_b64, {});
        if (!im.fn.target.zero_extends_pc) return define(address);
        return define(e.pair(e.low(address), e.extract(e.high(address), 0, 16, true)));
    }

    bool import_first_signal() {
        require(im, call, Op::s_barrier_signal_isfirst);
        return define(e.icmp(Predicate::ne, e.compute(Op::signal_barrier_first, Type::i32, {source(0)}), imm(0)));
    }

    bool import_wave_id() {
        constexpr unsigned first_bit = 25, bits = 5;
        return im.fn.target.has_workgroup_id_registers &&
               define(e.extract(im.fixed_register(reg::ttmp8, Width::b32), first_bit, bits));
    }

    bool import_multiply24(bool is_signed) {
        auto factor = [&](unsigned index) {
            Operand value = e.extract(source(index), 0, 24, is_signed);
            return shape_of(&call).bits == 64 ? e.widen(value, is_signed) : value;
        };
        Operand first = factor(0);
        return define(e.mul(first, factor(1)));
    }

    bool import_bit_field(bool is_signed) {
        Parts s = first_sources(3);
        if (!is_dword_result()) return false;
        if (s[1].is_constant() && s[2].is_constant() && s[2].bits % 32 != 0)
            return define(e.extract(s[0], s[1].bits % 32, std::min(s[2].bits % 32, 32 - s[1].bits % 32), is_signed));
        emit(is_signed ? Op::v_bfe_i32 : Op::v_bfe_u32, s);
        return true;
    }

    bool import_clamped_root() {
        Type type = float_type();
        if (type != Type::f32 && type != Type::f64) return false;
        Operand most = imm_float(type, type == Type::f32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
        Operand root = e.compute(Op::fmin, type, {e.machine(float_op::reciprocal_root[type], {source(0)}), most});
        return define(e.compute(Op::fmax, type, {root, e.fneg(type, most)}));
    }

    bool import_arithmetic() {
        switch (call.getIntrinsicID()) {
        case id::amdgcn_mul_i24: return import_multiply24(true);
        case id::amdgcn_mul_u24: return import_multiply24(false);
        case id::amdgcn_ubfe: return import_bit_field(false);
        case id::amdgcn_sbfe: return import_bit_field(true);
        case id::amdgcn_bitop3: return import_bit_table();
        case id::amdgcn_rsq_clamp: return import_clamped_root();
        case id::amdgcn_fdiv_fast: {
            Parts sources = first_sources(2);
            return define(divide_floats_fast(e, sources[0], sources[1]));
        }
        case id::amdgcn_div_scale: {
            Parts sources = first_sources(2);
            Operand scaled, result = scale_for_division(e, float_type(), sources[is_set(2) ? 0 : 1], sources[0],
                                                        sources[1], scaled);
            im.define(&call, {result, scaled});
            return true;
        }
        case id::amdgcn_div_fmas: {
            Parts s = first_sources(4);
            return define(division_fma(e, float_type(), s[0], s[1], s[2], s[3]));
        }
        case id::amdgcn_is_shared: return define(points_into(im, source(0), AddressSpace::lds));
        case id::amdgcn_is_private: return define(points_into(im, source(0), AddressSpace::scratch));
        case id::amdgcn_addrspacecast_nonnull: {
            unsigned from = call.getOperand(0)->getType()->getPointerAddressSpace();
            im.define(&call, cast_pointer(im, im.lane(call.getOperand(0)), from,
                                          call.getType()->getPointerAddressSpace(), false));
            return true;
        }
        case id::amdgcn_implicit_buffer_ptr: return !im.buffer_table.is_none() && define(im.buffer_table);
        case id::amdgcn_wavefrontsize: return define(imm(im.fn.target.wave_size));
        case id::amdgcn_groupstaticsize: return is_entry_point(im.fn.convention) && define(imm(im.fn.lds_bytes));
        case id::amdgcn_dead: im.define_alias(&call, llvm::PoisonValue::get(call.getType())); return true;
        default: return false;
        }
    }

    bool is_dword_result() const { return shape_of(&call).bits == 32; }

    void import_set_register() {
        Operand value = e.read_first_lane(source(1));
        emit(value.is_value() ? Op::s_setreg_b32 : Op::s_setreg_imm32_b32, value)->offset =
            immediate(call, 0) & UINT16_MAX;
    }

    void import_lds_counter(Op op) {
        Pointer counter = pointer_to(im, call.getOperand(0), llvm::Align(4), true);
        if (counter.access.space != AddressSpace::lds) refuse_intrinsic(call);
        emit(op, counter.address.fixed(reg::m0))->memory = counter.access;
    }

    bool import_control() {
        switch (call.getIntrinsicID()) {
        case id::amdgcn_s_getpc: return import_program_counter();
        case id::amdgcn_s_barrier_signal_isfirst: return import_first_signal();
        case id::amdgcn_wave_id: return import_wave_id();
        case id::amdgcn_global_atomic_fmin_num:
        case id::amdgcn_flat_atomic_fmin_num: import_hardware_atomic(im, call, AtomicOp::fmin); break;
        case id::amdgcn_global_atomic_fmax_num:
        case id::amdgcn_flat_atomic_fmax_num: import_hardware_atomic(im, call, AtomicOp::fmax); break;
        case id::amdgcn_s_barrier: e.command(Op::s_barrier); break; // selection splits it where the chip does
        case id::amdgcn_endpgm: end_wave(im); break;
        case id::amdgcn_s_setreg: import_set_register(); break;
        case id::amdgcn_sched_barrier: e.emit(Op::sched_barrier, {}, {})->aux = immediate(call, 0); break;
        case id::amdgcn_sched_group_barrier: // hints for LLVM's scheduler
        case id::amdgcn_iglp_opt:
        case id::amdgcn_s_prefetch_data:
        case id::amdgcn_s_buffer_prefetch_data:
        case id::amdgcn_unreachable: break;
        case id::amdgcn_s_ttracedata: emit(Op::s_ttracedata, source(0).fixed(reg::m0)); break;
        case id::amdgcn_s_wait_event_export_ready: emit(Op::s_wait_event, {})->offset = export_ready_event; break;
        case id::amdgcn_s_sendmsg_rtn:
            emit(is_dword_result() ? Op::s_sendmsg_rtn_b32 : Op::s_sendmsg_rtn_b64, {})->offset =
                immediate(call, 0) & UINT8_MAX;
            break;
        case id::amdgcn_s_wqm: emit(is_dword_result() ? Op::s_wqm_b32 : Op::s_wqm_b64, source(0)); break;
        case id::amdgcn_s_quadmask: emit(is_dword_result() ? Op::s_quadmask_b32 : Op::s_quadmask_b64, source(0)); break;
        case id::amdgcn_ds_append: import_lds_counter(Op::ds_append); break;
        case id::amdgcn_ds_consume: import_lds_counter(Op::ds_consume); break;
        default: return false;
        }
        return true;
    }

    Importer& im;
    Emitter& e;
    const llvm::CallInst& call;
};

} // namespace

Instr* emit_for_call(Importer& im, const llvm::CallInst& call, Op op, PartsRef sources) {
    std::span uses(sources.data(), sources.size());
    if (call.getType()->isVoidTy()) return im.e.emit(require(im, call, op), {}, uses);
    Shape shape = shape_of(&call);
    unsigned dwords = op_info(require(im, call, op)).defs[0].dwords;
    if (dwords != 0 && dwords != shape.dwords()) refuse_intrinsic(call);
    Operand result =
        shape.part_count() == 1 ? im.fn.new_value(shape.part_width()) : im.fn.new_value(Width::b32, shape.dwords());
    Instr* instr = im.e.emit(op, std::span(&result, 1), uses);
    im.define_from_result(&call, result);
    return instr;
}

Parts first_sources(Importer& im, const llvm::CallInst& call, unsigned count) {
    Parts sources;
    for (unsigned i = 0; i < count; ++i) sources.push_back(im.whole(call.getArgOperand(i)));
    return sources;
}

Parts mixed_sign_sources(Importer& im, const llvm::CallInst& call) {
    Parts sources;
    for (unsigned i : {1, 3, 4}) sources.push_back(im.whole(call.getArgOperand(i)));
    for (unsigned i : {0, 1}) sources[i].mods = immediate(call, 2 * i) != 0 ? mod::neg : 0;
    return sources;
}

bool import_target_intrinsic(Importer& im, const llvm::CallInst& call) {
    return TargetIntrinsic(im, call).run();
}

} // namespace swell
