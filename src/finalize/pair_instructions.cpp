// The rules are those of "Dual Issue VALU" in the RDNA3 ISA manual.
#include "finalize/look_ahead.h"
#include "finalize/passes.h"
#include "target/commute.h"
#include "target/hazards.h"

#include <optional>
#include <utility>

namespace swell {
namespace {

// One way to write an instruction as half of a pair.
struct Half {
    Op op = Op::count;
    bool is_commuted = false;
    Reg ports[3] = {reg::none, reg::none, reg::none}; // the VGPR that it reads through each
    Reg sgpr = reg::none;
    std::optional<uint64_t> literal;
};

std::optional<Half> as_half(const Target& target, const Instr& instr, bool is_commuted) {
    Half half = {is_commuted ? commuted(target, instr.op) : instr.op, is_commuted};
    if (half.op == Op::count) return std::nullopt;
    bool has_fixed_literal = instr.op == Op::v_fmaak_f32 || instr.op == Op::v_fmamk_f32;
    for (unsigned port = 0; port < instr.num_uses; ++port) {
        const Operand& source = instr.use(is_commuted && port < 2 ? 1 - port : port);
        if (in_vgpr(source)) {
            half.ports[port] = source.reg;
        } else if (source.is_reg()) {
            if (half.sgpr != reg::none || port == 1 || (port == 2 && source.reg != reg::vcc)) return std::nullopt;
            half.sgpr = source.reg;
        } else if (port == 0 || (has_fixed_literal && port == (instr.op == Op::v_fmaak_f32 ? 2 : 1))) {
            if (port != 0 || !is_inline_constant(source.bits, instr.info().uses[0].type)) half.literal = source.bits;
        } else {
            return std::nullopt;
        }
    }
    // The addend of v_fmamk is in the second source's field, and is kept apart from both ports.
    if (instr.op == Op::v_fmamk_f32) half.ports[1] = half.ports[2];
    return half;
}

bool fit_together(const Half& a, const Half& b) {
    constexpr unsigned banks[] = {4, 4, 2};
    if (std::min(dual_opcode(a.op), dual_opcode(b.op)) >= first_y_only_opcode) return false;
    for (unsigned port = 0; port < 3; ++port)
        if (a.ports[port] != reg::none && b.ports[port] != reg::none &&
            (a.ports[port] ^ b.ports[port]) % banks[port] == 0)
            return false;
    if (a.literal && b.literal && a.literal != b.literal) return false;
    return (a.literal || b.literal) + (a.sgpr != reg::none) + (b.sgpr != reg::none && b.sgpr != a.sgpr) <= 2;
}

bool can_be_half(const Instr& instr) {
    constexpr uint32_t needs_own_encoding = flag::clamp | flag::times2 | flag::times4 | flag::dpp | flag::dpp8;
    return dual_opcode(instr.op) != not_dual && !instr.has(needs_own_encoding) && instr.def().mods == 0 &&
           instr.num_uses <= 3 && std::ranges::none_of(instr.uses(), [](const Operand& use) {
               return use.mods != 0 || (use.is_reg() && use.size != 1);
           });
}

void rewrite(Instr& instr, const Half& half) {
    instr.op = half.op;
    if (half.is_commuted) std::swap(instr.use(0), instr.use(1));
}

// Commutes them if that is what it takes.
bool make_pair(const Function& fn, Instr& first, Instr& second) {
    if (!can_be_half(second) || (first.def().reg ^ second.def().reg) % 2 == 0 || reads(fn, second, first.def()))
        return false;
    const bool first_is_y = dual_opcode(first.op) >= first_y_only_opcode;
    if (first_is_y && has_hazard(fn.target, hazard::dual_write_before_read) && reads(fn, first, second.def()))
        return false;
    for (unsigned choice = 0; choice < 4; ++choice) {
        std::optional<Half> a = as_half(fn.target, first, (choice & 1) != 0);
        std::optional<Half> b = as_half(fn.target, second, (choice & 2) != 0);
        if (!a || !b || !fit_together(*a, *b)) continue;
        rewrite(first, *a);
        rewrite(second, *b);
        first.flags |= flag::dual_issue;
        return true;
    }
    return false;
}

} // namespace

void pair_instructions(Function& fn) {
    if (!fn.target.has_dual_issue) return;
    for (Block& block : fn.blocks) {
        std::vector<Instr*>& instrs = block.instrs;
        for (size_t i = 0; i < instrs.size(); ++i) {
            Instr& first = *instrs[i];
            if (can_be_half(first) &&
                pull_up(fn, instrs, i + 1, [&](Instr& second) { return make_pair(fn, first, second); }))
                ++i;
        }
    }
}

} // namespace swell
