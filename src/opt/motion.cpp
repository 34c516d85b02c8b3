#include "opt/motion.h"

namespace swell {
namespace {

bool is_float(Type type) {
    return type >= Type::f16 && type != Type::v2i16;
}

bool is_changing_register(const Operand& operand) {
    return operand.is_reg() && operand.reg != reg::shared_base && operand.reg != reg::private_base;
}

bool is_strict(const Instr& instr) {
    return instr.op == Op::strict_wwm || instr.op == Op::set_inactive || instr.op == Op::strict_quad;
}

} // namespace

bool is_pure(const Instr& instr) {
    if (instr.has_effects()) return false;
    if (instr.info().has(trait::loads) && !instr.memory.has(access::invariant)) return false;
    if (instr.info().format == Format::generic) return true;
    for (const Operand& def : instr.defs())
        if (def.is_fixed()) return false;
    for (const Operand& use : instr.uses())
        if (is_changing_register(use)) return false;
    return instr.op != Op::s_getpc_b64;
}

bool is_convergent(const Instr& instr) {
    return instr.info().has(trait::convergent) || instr.has(flag::dpp | flag::dpp8) ||
           instr.info().format == Format::mimg;
}

bool writes_float_mode(const Instr& instr) {
    return instr.op == Op::s_setreg_b32 || instr.op == Op::s_setreg_imm32_b32 || instr.op == Op::s_denorm_mode ||
           instr.op == Op::s_round_mode;
}

bool reads_float_mode(const Instr& instr) {
    const OpInfo& info = instr.info();
    if (info.is_machine()) return is_float(info.defs[0].type) || is_float(info.uses[0].type);
    return is_float(instr.type) && instr.op != Op::fneg && instr.op != Op::fabs;
}

bool has_strict_modes(const Function& fn) {
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs)
            if (is_strict(*instr)) return true;
    return false;
}

Mobility::Mobility(const Function& fn) {
    for (const Block& block : fn.blocks) {
        for (const Instr* instr : block.instrs) {
            all_stay |= is_strict(*instr);
            floats_stay |= writes_float_mode(*instr);
        }
    }
}

} // namespace swell
