// The intrinsics that move data between lanes, or that change which lanes run.

#include "import/importer.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell {
namespace {

namespace id = llvm::Intrinsic;

bool has_dpp_control(const Target& target, uint64_t control) {
    constexpr uint64_t first_wave_shift = 0x130, row_mirror = 0x140, row_half_mirror = 0x141, row_broadcast31 = 0x143;
    constexpr uint64_t first_row_share = 0x150, first_row_xmask = 0x160, end = 0x170;
    if (control < first_wave_shift) return control <= 0xff || control % 16 != 0;
    if (control == row_mirror || control == row_half_mirror) return true;
    if (control <= row_broadcast31) return target.has_dpp_broadcast && (control > row_mirror || control % 4 == 0);
    if (control < first_row_share || control >= end) return false;
    return target.has_dpp_row_share || (target.has_dpp_row_broadcast && control < first_row_xmask);
}

class WaveIntrinsic {
public:
    WaveIntrinsic(Importer& importer, const llvm::CallInst& instruction) : im(importer), e(im.e), call(instruction) {}

    bool run() {
        switch (call.getIntrinsicID()) {
        case id::amdgcn_ballot: return define_ballot(scalar(0));
        case id::amdgcn_icmp: return import_comparison(true);
        case id::amdgcn_fcmp: return import_comparison(false);
        case id::amdgcn_inverse_ballot: return import_inverse_ballot();
        case id::amdgcn_readfirstlane:
            return map_dwords(0, 0, [&](Operand a, Operand) { return e.read_first_lane(a); });
        case id::amdgcn_readlane:
            return map_dwords(0, 0, [&](Operand a, Operand) { return e.machine(Op::v_readlane_b32, {a, scalar(1)}); });
        case id::amdgcn_writelane:
            return map_dwords(0, 2, [&](Operand a, Operand old) {
                return e.machine(Op::v_writelane_b32, {a, scalar(1), old.with(constraint::tied)});
            });
        case id::amdgcn_wave_shuffle: return import_shuffle();
        case id::amdgcn_update_dpp: return import_dpp(1);
        case id::amdgcn_mov_dpp: return import_dpp(0);
        case id::amdgcn_mov_dpp8: return import_dpp8();
        case id::amdgcn_permlane16: return import_permute(Op::v_permlane16_b32);
        case id::amdgcn_permlanex16: return import_permute(Op::v_permlanex16_b32);
        case id::amdgcn_permlane16_var: return import_permute(Op::v_permlane16_var_b32);
        case id::amdgcn_permlanex16_var: return import_permute(Op::v_permlanex16_var_b32);
        case id::amdgcn_permlane16_swap: return import_swap(Op::v_permlane16_swap_b32);
        case id::amdgcn_permlane32_swap: return import_swap(Op::v_permlane32_swap_b32);
        case id::amdgcn_permlane64:
            return map_dwords(
                0, 0, [&](Operand a, Operand) { return e.machine(require(im, call, Op::v_permlane64_b32), {a}); });
        case id::amdgcn_set_inactive:
            return map_dwords(0, 1,
                              [&](Operand a, Operand b) { return e.compute(Op::set_inactive, Type::i32, {a, b}); });
        case id::amdgcn_wwm:
        case id::amdgcn_strict_wwm: return import_mode(Op::strict_wwm);
        case id::amdgcn_strict_wqm: return import_mode(Op::strict_quad);
        case id::amdgcn_wqm: return import_mode(Op::whole_quad);
        case id::amdgcn_softwqm: return import_mode(Op::whole_quad, 1);
        case id::amdgcn_wqm_vote: return import_quad_vote();
        case id::amdgcn_ps_live:
        case id::amdgcn_live_mask: return import_live_lanes();
        case id::amdgcn_kill: return import_shader_control(Op::discard, scalar(0), 0);
        case id::amdgcn_wqm_demote: return import_shader_control(Op::discard, scalar(0), 1);
        case id::amdgcn_init_exec: return import_shader_control(Op::init_exec, scalar(0), 0);
        case id::amdgcn_init_exec_from_input: return import_exec_from_input();
        case id::amdgcn_wave_reduce_add: return import_reduction(Op::add);
        case id::amdgcn_wave_reduce_sub: return import_reduction(Op::sub);
        case id::amdgcn_wave_reduce_and: return import_reduction(Op::bit_and);
        case id::amdgcn_wave_reduce_or: return import_reduction(Op::bit_or);
        case id::amdgcn_wave_reduce_xor: return import_reduction(Op::bit_xor);
        case id::amdgcn_wave_reduce_min: return import_reduction(Op::smin);
        case id::amdgcn_wave_reduce_max: return import_reduction(Op::smax);
        case id::amdgcn_wave_reduce_umin: return import_reduction(Op::umin);
        case id::amdgcn_wave_reduce_umax: return import_reduction(Op::umax);
        default: return false;
        }
    }

private:
    Operand scalar(unsigned index) { return im.scalar(call.getArgOperand(index)); }

    // Computes each dword of the result from that dword of two operands.
    template <typename Compute>
    bool map_dwords(unsigned first, unsigned second, Compute compute) {
        Parts result = im.dwords(call.getArgOperand(first));
        Parts other = first == second ? result : im.dwords(call.getArgOperand(second));
        for (size_t i = 0; i < result.size(); ++i) result[i] = compute(result[i], other[i]);
        im.define_from_dwords(&call, result);
        return true;
    }

    bool import_mode(Op op, uint32_t aux = 0) {
        if (op == Op::whole_quad && aux == 0 && !is_shader()) op = Op::strict_quad;
        return map_dwords(0, 0,
                          [&](Operand a, Operand) { return e.builder.compute(op, Type::i32, Width::b32, {a}, aux); });
    }

    bool is_shader() const { return im.fn.convention > Convention::kernel; }

    bool import_quad_vote() {
        Op spread = im.fn.target.wave_size == 64 ? Op::s_wqm_b64 : Op::s_wqm_b32;
        im.define(&call, e.compute(Op::inverse_ballot, Type::i1, {e.machine(spread, {e.ballot(scalar(0))})}));
        return true;
    }

    bool import_live_lanes() {
        im.define(&call, is_shader() ? e.builder.compute(Op::live_lanes, Type::i1, Width::b1, {}) : imm_bool(true));
        return true;
    }

    bool import_shader_control(Op op, Operand source, uint32_t aux) {
        if (!is_shader()) refuse_intrinsic(call);
        e.builder.emit(op, {}, {source})->aux = aux;
        return true;
    }

    // It runs before anything else, so it can read only the register that an argument arrives in.
    bool import_exec_from_input() {
        Operand count = scalar(0);
        if (const Instr* entry = im.fn.def_of(count); entry && entry->op == Op::entry)
            for (const Operand& input : entry->defs())
                if (input.same_source(count) && is_sgpr(input.reg))
                    return import_shader_control(Op::init_exec, count.fixed(input.reg), immediate(call, 1) & 31);
        refuse_intrinsic(call);
    }

    bool define_ballot(Operand condition) {
        im.define(&call, im.integers.resize({im.fn.target.wave_size, e.ballot(condition)}, shape_of(&call).bits));
        return true;
    }

    bool import_inverse_ballot() {
        Operand mask = im.integers.resize(im.lane(call.getOperand(0)), im.fn.target.wave_size).value;
        im.define(&call, e.builder.compute(Op::inverse_ballot, integer_type(mask.width), Width::b1,
                                           {mask.is_undef() ? imm_like(mask, 0) : mask}));
        return true;
    }

    bool import_comparison(bool is_integer) {
        auto predicate = static_cast<llvm::CmpInst::Predicate>(immediate(call, 2));
        if (is_integer ? !llvm::CmpInst::isIntPredicate(predicate) : !llvm::CmpInst::isFPPredicate(predicate))
            return define_ballot(imm_bool(false));
        Number a = im.lane(call.getOperand(0)), b = im.lane(call.getOperand(1));
        Type type = shape_of(call.getOperand(0)).number;
        if (type == Type::bf16) return false;
        return define_ballot(is_integer ? im.integers.compare(predicate_of(predicate), a, b)
                                        : e.fcmp(predicate_of(predicate), type, a.value, b.value));
    }

    // Without a whole-wave permute, ds_bpermute stays within each half of a wave64.
    bool import_shuffle() {
        const Target& target = im.fn.target;
        Operand lane = scalar(1);
        return map_dwords(0, 0, [&](Operand a, Operand) {
            if (target.wave_size == 32 || target.has_wave_wide_permute) return permute(a, lane);
            return has_op(target, Op::v_permlane64_b32) ? shuffle_by_halves(a, lane) : shuffle_lane_by_lane(a, lane);
        });
    }

    Operand permute(Operand a, Operand lane) { return e.machine(Op::ds_bpermute_b32, {e.shl(lane, 2), a}); }

    // A value from the other half passes through the lane opposite its own, which may be inactive.
    Operand shuffle_by_halves(Operand a, Operand lane) {
        auto in_all_lanes = [&](Operand x) { return e.compute(Op::set_inactive, Type::i32, {x, imm(0)}); };
        Operand swapped = e.machine(Op::v_permlane64_b32, {in_all_lanes(a)});
        Operand far = e.compute(Op::strict_wwm, Type::i32, {permute(swapped, in_all_lanes(lane))});
        Operand own =
            e.machine(Op::v_mbcnt_hi_u32_b32, {imm(-1), e.machine(Op::v_mbcnt_lo_u32_b32, {imm(-1), imm(0)})});
        Operand is_near = e.icmp(Predicate::eq, e.bit_and(e.bit_xor(own, lane), imm(32)), imm(0));
        return e.select(is_near, permute(a, lane), far);
    }

    // Each round serves all the lanes that ask for the same one.
    Operand shuffle_lane_by_lane(Operand a, Operand lane) {
        return e.repeat({imm(0), e.ballot(imm_bool(true))}, [&](Emitter::Values& state) {
            Operand first = im.integers.count_bits(Op::trailing_zeros, {64, state[1]}, false);
            Operand wanted = e.machine(Op::v_readlane_b32, {lane, first});
            Operand is_served = e.icmp(Predicate::eq, lane, wanted);
            state[0] = e.select(is_served, e.machine(Op::v_readlane_b32, {a, wanted}), state[0]);
            state[1] = e.bit_and(state[1], e.bit_not(e.ballot(is_served)));
            return e.icmp(Predicate::ne, state[1], imm64(0));
        })[0];
    }

    // Operand 0 is the old value, and the controls follow the source.
    bool import_dpp(unsigned source) {
        uint64_t control = immediate(call, source + 1);
        uint64_t rows = immediate(call, source + 2) & 15, banks = immediate(call, source + 3) & 15;
        bool zeroes_invalid = immediate(call, source + 4) != 0;
        if (!has_dpp_control(im.fn.target, control))
            fail_unsupported("the DPP control " + std::to_string(control) + " on " + im.fn.target.name);
        uint32_t flags = flag::dpp | (zeroes_invalid ? flag::bound_control : 0U);
        return map_dwords(source, 0, [&](Operand a, Operand old) {
            bool keeps_old = !old.is_undef() && (!zeroes_invalid || rows != 15 || banks != 15);
            Operand result = keeps_old ? e.machine(Op::v_mov_b32, {a, old.with(constraint::tied)}, flags)
                                       : e.machine(Op::v_mov_b32, {a}, flags);
            im.fn.def_of(result)->aux = dpp_control(control, rows, banks);
            return result;
        });
    }

    bool import_dpp8() {
        return im.fn.target.has_dpp8 && map_dwords(0, 0, [&](Operand a, Operand) {
                   Operand result = e.machine(Op::v_mov_b32, {a}, flag::dpp8);
                   im.fn.def_of(result)->aux = immediate(call, 1) & low_bits(24);
                   return result;
               });
    }

    // From the last two operands.
    uint32_t permute_flags() const {
        return (immediate(call, call.arg_size() - 2) != 0 ? flag::fetch_inactive : 0U) |
               (immediate(call, call.arg_size() - 1) != 0 ? flag::bound_control : 0U);
    }

    // Operands: the old value, the source, and one or two that select lanes.
    bool import_permute(Op op) {
        require(im, call, op);
        return map_dwords(1, 0, [&](Operand a, Operand old) {
            Operand kept = (old.is_undef() ? a : old).with(constraint::tied);
            return call.arg_size() == 5 ? e.machine(op, {a, scalar(2), kept}, permute_flags())
                                        : e.machine(op, {a, scalar(2), scalar(3), kept}, permute_flags());
        });
    }

    bool import_swap(Op op) {
        Operand first = im.fn.new_value(Width::b32), second = im.fn.new_value(Width::b32);
        Instr* swap = e.emit(require(im, call, op), {first, second}, {scalar(0), scalar(1)});
        swap->flags = permute_flags();
        for (uint8_t i = 0; i < 2; ++i) {
            swap->use(i).constraints = constraint::tied;
            swap->use(i).tied_def = i;
        }
        im.define(&call, {first, second});
        return true;
    }

    bool import_reduction(Op op) {
        Shape shape = shape_of(&call);
        if (shape.number != Type::none || shape.lanes != 1 || shape.bits > 64) return false;
        im.define(&call, reduce_over_wave(im, op, im.lane(call.getOperand(0))));
        return true;
    }

    Importer& im;
    Emitter& e;
    const llvm::CallInst& call;
};

} // namespace

Number reduce_over_wave(Importer& im, Op op, const Number& value) {
    Emitter& e = im.e;
    Integers& integers = im.integers;
    Number start = Number::constant(value.bits, op == Op::bit_and || op == Op::umin || op == Op::smin ? -1 : 0);
    if (op == Op::smin) start.value.bits >>= 1;
    if (op == Op::smax) start.value.bits = uint64_t{1} << (value.bits - 1);
    Operand total = e.repeat({start.value, e.ballot(imm_bool(true))}, [&](Emitter::Values& state) {
        Operand lanes = state[1];
        Operand lane = integers.count_bits(Op::trailing_zeros, {im.fn.target.wave_size, lanes}, false);
        Parts dwords;
        for (unsigned i = 0; i * 32 < value.bits; ++i)
            dwords.push_back(e.machine(Op::v_readlane_b32, {integers.dword(value, i), lane}));
        Number sum{value.bits, state[0]}, next = integers.from_dwords(value.bits, dwords);
        state[0] = (op >= Op::smin ? integers.min_max(op, sum, next) : integers.binary(op, sum, next)).value;
        state[1] = e.bit_xor(lanes, e.binary(Op::shl, imm_like(lanes, 1), lane));
        return e.icmp(Predicate::ne, state[1], imm_like(lanes, 0));
    })[0];
    return {value.bits, total};
}

bool import_wave_intrinsic(Importer& im, const llvm::CallInst& call) {
    return WaveIntrinsic(im, call).run();
}

} // namespace swell
