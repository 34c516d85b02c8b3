#include "target/evaluate.h"

#include "support/bits.h"

#include <algorithm>
#include <bit>

namespace swell {
namespace {

// The bits above the width are left as they fall.
std::optional<uint64_t> evaluate_any_width(Op op, unsigned bits, uint64_t a, uint64_t b) {
    const int64_t signed_a = sign_extend(a, bits), signed_b = sign_extend(b, bits);
    switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shl: return a << b % bits;
    case Op::lshr: return a >> b % bits;
    case Op::ashr: return signed_a >> b % bits;
    case Op::smin: return std::min(signed_a, signed_b);
    case Op::smax: return std::max(signed_a, signed_b);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::usub_sat: return a - std::min(a, b);
    case Op::abs: return signed_a < 0 ? 0 - a : a;
    case Op::popcount: return std::popcount(a);
    default: return std::nullopt;
    }
}

std::optional<uint64_t> evaluate_dword(Op op, uint64_t a, uint64_t b, uint64_t c) {
    const int64_t signed_a = sign_extend(a, 32), signed_b = sign_extend(b, 32);
    const auto dword = static_cast<uint32_t>(a);
    switch (op) {
    case Op::umul_high: return a * b >> 32;
    case Op::smul_high: return signed_a * signed_b >> 32;
    case Op::fshr: return (a << 32 | b) >> c % 32;
    case Op::uadd_sat: return std::min<uint64_t>(a + b, UINT32_MAX);
    case Op::sadd_sat: return std::clamp<int64_t>(signed_a + signed_b, INT32_MIN, INT32_MAX);
    case Op::ssub_sat: return std::clamp<int64_t>(signed_a - signed_b, INT32_MIN, INT32_MAX);
    case Op::leading_zeros: return dword == 0 ? -1 : std::countl_zero(dword);
    case Op::trailing_zeros: return dword == 0 ? -1 : std::countr_zero(dword);
    case Op::byte_swap: return __builtin_bswap32(dword);
    default: return std::nullopt;
    }
}

} // namespace

std::optional<uint64_t> evaluate(Op op, unsigned bits, uint64_t a, uint64_t b, uint64_t c) {
    std::optional<uint64_t> result = evaluate_any_width(op, bits, a, b);
    if (!result && bits == 32) result = evaluate_dword(op, a, b, c);
    if (result) *result &= low_bits(bits);
    return result;
}

bool holds(Predicate predicate, unsigned bits, uint64_t a, uint64_t b) {
    if (predicate == Predicate::eq || predicate == Predicate::ne) return (a == b) == (predicate == Predicate::eq);
    auto order = predicate >= Predicate::sgt ? sign_extend(a, bits) <=> sign_extend(b, bits) : a <=> b;
    if (predicate == Predicate::ugt || predicate == Predicate::sgt) return order > 0;
    if (predicate == Predicate::uge || predicate == Predicate::sge) return order >= 0;
    return predicate == Predicate::ult || predicate == Predicate::slt ? order < 0 : order <= 0;
}

// Only the second source of a commutative operation is looked at.
Shortcut find_shortcut(Op op, unsigned bits, std::optional<uint64_t> a, std::optional<uint64_t> b) {
    auto choose = [](bool is_first, bool is_second = false) {
        return is_first ? Shortcut::first : is_second ? Shortcut::second : Shortcut::none;
    };
    switch (op) {
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return choose(a == 0U || (b && *b % bits == 0));
    case Op::add:
    case Op::sub:
    case Op::bit_xor: return choose(b == 0U);
    case Op::mul: return choose(b == 1U, b == 0U);
    case Op::bit_and: return choose(b == low_bits(bits), b == 0U);
    case Op::bit_or: return choose(b == 0U, b == low_bits(bits));
    default: return Shortcut::none;
    }
}

} // namespace swell
