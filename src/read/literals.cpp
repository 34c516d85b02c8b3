#include "read/literals.h"

#include "hir/print.h"
#include "support/error.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>

#include <array>
#include <bit>
#include <charconv>

namespace swell::read {

using namespace hir;

namespace {

using FloatWords = std::array<uint64_t, 2>;

struct FloatFormat {
    TypeKind kind;
    char letter; // after "0x"
    llvm::APFloat::Semantics semantics;
    unsigned fraction_bits = 0; // if a double can hold all its values
};

// In the order of TypeKind.
constexpr FloatFormat formats[] = {
    {TypeKind::half, 'H', llvm::APFloat::S_IEEEhalf, 10},          {TypeKind::bfloat, 'R', llvm::APFloat::S_BFloat, 7},
    {TypeKind::f32, 0, llvm::APFloat::S_IEEEsingle, 23},           {TypeKind::f64, 0, llvm::APFloat::S_IEEEdouble, 52},
    {TypeKind::x86_fp80, 'K', llvm::APFloat::S_x87DoubleExtended}, {TypeKind::fp128, 'L', llvm::APFloat::S_IEEEquad},
    {TypeKind::ppc_fp128, 'M', llvm::APFloat::S_PPCDoubleDouble},
};

void read_digits(std::string_view digits, unsigned base, std::span<uint64_t> words) {
    std::ranges::fill(words, 0);
    for (char digit : digits) {
        auto carry = static_cast<uint64_t>(hex_digit(digit));
        for (uint64_t& word : words) {
            const __uint128_t sum = static_cast<__uint128_t>(word) * base + carry;
            word = static_cast<uint64_t>(sum);
            carry = static_cast<uint64_t>(sum >> 64);
        }
    }
}

std::string_view significant(std::string_view digits) {
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::optional<FloatWords> read_bits(std::string_view digits, uint64_t bits) {
    if (digits.empty() || significant(digits).size() * 4 > bits) return {};
    if (std::ranges::any_of(digits, [](char digit) { return hex_digit(digit) < 0; })) return {};
    FloatWords words = {};
    read_digits(digits, 16, std::span(words).first(divide_up(bits, 64)));
    return words;
}

// The same number in a narrower format, which must hold it exactly. A NaN keeps its payload's high bits.
std::optional<FloatWords> narrow(uint64_t wide, unsigned bits, unsigned fraction_bits) {
    constexpr int wide_fraction_bits = 52, wide_bias = 1023, wide_top = 2047;
    if (bits == 64) return FloatWords{wide};
    const int top = (1 << (bits - 1 - fraction_bits)) - 1;
    const int wide_exponent = static_cast<int>(wide >> wide_fraction_bits) & wide_top;
    uint64_t fraction = wide & low_bits(wide_fraction_bits);
    int exponent = wide_exponent == wide_top ? top : wide_exponent - wide_bias + top / 2;
    unsigned lost_bits = wide_fraction_bits - fraction_bits;
    if (exponent >= top && wide_exponent != wide_top) return {};
    if (exponent <= 0) {
        if (wide_exponent != 0) fraction |= uint64_t{1} << wide_fraction_bits;
        lost_bits = std::min(lost_bits + 1 - exponent, 63U);
        exponent = 0;
    }
    if ((fraction & low_bits(lost_bits)) != 0) return {};
    return FloatWords{wide >> 63 << (bits - 1) | static_cast<uint64_t>(exponent) << fraction_bits |
                      fraction >> lost_bits};
}

// "0x" and the bits of a double, or "0x", a letter and the bits of the type that the letter names.
std::optional<FloatWords> read_old_bits(std::string_view digits, const Type* type, const FloatFormat& format) {
    if (hex_digit(digits[0]) >= 0) {
        const std::optional<FloatWords> wide = read_bits(digits, 64);
        if (!wide || format.fraction_bits == 0) return {};
        return narrow((*wide)[0], static_cast<unsigned>(type->bits), format.fraction_bits);
    }
    if (digits[0] != format.letter) return {};
    std::optional<FloatWords> words = read_bits(digits.substr(1), type->bits);
    if (words && type->bits == 128) std::swap((*words)[0], (*words)[1]);
    return words;
}

template <typename Float, typename Word>
std::optional<FloatWords> read_decimal(std::string_view literal) {
    Float number = 0;
    const auto [end, error] = std::from_chars(literal.data(), literal.data() + literal.size(), number);
    if (error != std::errc() || end != literal.data() + literal.size()) return {};
    return FloatWords{std::bit_cast<Word>(number)};
}

// Decimal, C's hexadecimal form, an infinity or a NaN.
std::optional<FloatWords> read_rounded(std::string_view literal, const FloatFormat& format) {
    constexpr size_t longest = 2048; // APFloat takes quadratic time
    if (format.kind == TypeKind::ppc_fp128) fail_unsupported("constants of ppc_fp128 that are not written as bits");
    const bool is_negative = literal[0] == '-';
    if (is_negative || literal[0] == '+') literal.remove_prefix(1);
    if (literal.empty() || literal.size() > longest) return {};
    llvm::APFloat number(llvm::APFloat::EnumToSemantics(format.semantics));
    auto status = number.convertFromString(literal == "qnan" ? "nan" : literal, llvm::APFloat::rmNearestTiesToEven);
    if (!status) {
        llvm::consumeError(status.takeError());
        return {};
    }
    // Only a double has ever been allowed to round to infinity or to zero.
    if (*status != llvm::APFloat::opOK && !number.isFiniteNonZero() && format.kind != TypeKind::f64) return {};
    if (is_negative) number.changeSign();
    const llvm::APInt bits = number.bitcastToAPInt();
    return FloatWords{bits.getRawData()[0], bits.getNumWords() > 1 ? bits.getRawData()[1] : 0};
}

std::optional<FloatWords> read_float_words(std::string_view literal, const Type* type) {
    const FloatFormat& format = formats[static_cast<size_t>(type->kind) - static_cast<size_t>(TypeKind::half)];
    if (literal.starts_with("f0x"))
        return (literal.size() - 3) * 4 == type->bits ? read_bits(literal.substr(3), type->bits) : std::nullopt;
    const bool has_point = literal.find('.') != std::string_view::npos;
    if (literal.starts_with("0x") && literal.size() > 2 && !has_point)
        return read_old_bits(literal.substr(2), type, format);
    std::optional<FloatWords> words;
    if (has_point && type->kind == TypeKind::f32) words = read_decimal<float, uint32_t>(literal);
    if (has_point && type->kind == TypeKind::f64) words = read_decimal<double, uint64_t>(literal);
    return words ? words : read_rounded(literal, format);
}

} // namespace

void read_integer(std::string_view literal, std::span<uint64_t> words) {
    if (literal[0] == 'u' || literal[0] == 's') {
        const std::string_view digits = significant(literal.substr(3));
        read_digits(digits, 16, words);
        if (literal[0] == 'u' || digits.empty()) return;
        // The highest bit that is set is the sign.
        const size_t width = (digits.size() - 1) * 4 + std::bit_width(static_cast<unsigned>(hex_digit(digits[0])));
        for (size_t i = width / 64; i < words.size(); ++i) words[i] |= ~low_bits(i == width / 64 ? width % 64 : 0);
        return;
    }
    const bool is_negative = literal[0] == '-';
    read_digits(literal.substr(is_negative ? 1 : 0), 10, words);
    if (!is_negative) return;
    bool carries = true;
    for (uint64_t& word : words) {
        word = ~word + (carries ? 1 : 0);
        carries = carries && word == 0;
    }
}

Value read_float(std::string_view literal, const Type* type, Module& module) {
    const std::optional<FloatWords> words = type->is_float() ? read_float_words(literal, type) : std::nullopt;
    if (!words) fail_invalid("this floating-point constant is not a value of the type '" + describe(type) + "'");
    return module.number(type, *words);
}

} // namespace swell::read
