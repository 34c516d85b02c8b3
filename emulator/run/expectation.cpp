#include "run/expectation.h"

#include "base/error.h"
#include "base/small_float.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

namespace emu {
namespace {

constexpr size_t reported_mismatches = 4;

long double value_of(u64 bits, ElementType type) {
    if (type.kind == ElementType::unsigned_int) return bits;
    if (type.kind == ElementType::signed_int) return sign_extend(bits, 8 * type.bytes);
    if (type.bytes == 8) return std::bit_cast<double>(bits);
    if (type.bytes == 4) return std::bit_cast<float>(static_cast<u32>(bits));
    return (std::string_view(type.name) == "f16" ? f16 : bf16).decode(static_cast<u32>(bits));
}

// Neighbouring values have neighbouring positions.
i128 position(u64 bits, ElementType type) {
    const unsigned sign = 8 * type.bytes - 1;
    if (type.kind == ElementType::unsigned_int || !bit(bits, sign)) return bits;
    return type.kind == ElementType::signed_int ? i128{sign_extend(bits, sign + 1)} : -i128{bits & low_bits(sign)};
}

bool passes(const Expectation& expect, u64 expected_bits, u64 actual_bits) {
    const long double expected = value_of(expected_bits, expect.type);
    const long double actual = value_of(actual_bits, expect.type);
    if (std::isnan(expected) || std::isnan(actual)) return std::isnan(expected) && std::isnan(actual);
    const i128 steps = position(actual_bits, expect.type) - position(expected_bits, expect.type);
    if (static_cast<double>(steps < 0 ? -steps : steps) <= expect.ulp.value_or(0)) return true;
    const long double error = std::abs(actual - expected);
    return std::isfinite(error) && ((expect.absolute && error <= *expect.absolute) ||
                                    (expect.relative && error <= *expect.relative * std::abs(expected)));
}

std::string describe(u64 bits, ElementType type) {
    const int digits = type.kind != ElementType::floating ? 20 : type.bytes == 8 ? 17 : 9;
    return format("%.*Lg (0x%0*" PRIx64 ")", digits, value_of(bits, type), 2 * type.bytes, bits);
}

} // namespace

std::string find_mismatches(const Expectation& expect, std::span<const u8> actual) {
    if (std::ranges::equal(expect.data, actual.first(expect.data.size()))) return "";
    const unsigned size = expect.type.bytes;
    const size_t count = expect.data.size() / size;
    std::string details;
    size_t mismatches = 0;
    for (size_t index = 0; index < count; ++index) {
        const u64 wanted = load_bytes(&expect.data[index * size], size);
        const u64 found = load_bytes(&actual[index * size], size);
        if (wanted == found || passes(expect, wanted, found) || std::ranges::binary_search(expect.skip, index))
            continue;
        if (++mismatches <= reported_mismatches)
            details += format("\n  element %zu: expected %s, actual %s", index, describe(wanted, expect.type).c_str(),
                              describe(found, expect.type).c_str());
    }
    return mismatches == 0 ? ""
                           : format("%zu of %zu %s elements differ", mismatches, count, expect.type.name) + details;
}

} // namespace emu
