#pragma once

#include "hir/node.h"

namespace swell::hir {

// The flags that the operation can have in LLVM 22.
constexpr uint16_t possible_flags(Op op) {
    switch (op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::shl:
    case Op::trunc: return flag::nuw | flag::nsw;
    case Op::udiv:
    case Op::sdiv:
    case Op::lshr:
    case Op::ashr: return flag::exact;
    case Op::bit_or: return flag::disjoint;
    case Op::zext:
    case Op::uitofp: return flag::nneg;
    case Op::icmp: return flag::samesign;
    case Op::getelementptr: return flag::inbounds | flag::nusw | flag::nuw;
    case Op::fptrunc:
    case Op::fpext:
    case Op::fcmp:
    case Op::select:
    case Op::phi:
    case Op::call: return flag::fast;
    default: return op >= Op::fadd && op <= Op::fneg ? flag::fast : 0;
    }
}

} // namespace swell::hir
