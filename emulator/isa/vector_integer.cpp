// Integer and bitwise vector instructions.
#include "isa/lanewise.h"

namespace emu {
namespace {

using Carry = Flagged<Clamped<u32>>;

Carry carry(i64 exact) {
    return {{exact}, exact >> 32 != 0};
}

i64 signed24(u32 value) {
    return sign_extend(value, 24);
}

i64 unsigned24(u32 value) {
    return field(value, 0, 24);
}

u32 permute_bytes(u32 low, u32 high, u32 selectors) {
    u32 result = 0;
#pragma unroll
    for (unsigned first = 0; first < 32; first += 8) {
        const u32 selector = selectors >> first & 0xff;
        const u32 byte = (selector & 4 ? high : low) >> selector % 4 * 8;
        const u32 sign = (selector & 2 ? high : low) >> (selector % 2 * 16 + 15) & 1;
        result |= ((selector < 8 ? byte : selector < 12 ? -sign : selector > 12 ? ~0U : 0) & 0xff) << first;
    }
    return result;
}

// Each bit of the result is the entry that the three sources' bits number.
u32 look_up_bits(u32 a, u32 b, u32 c, u8 truth_table) {
    u32 result = 0;
    for (unsigned entry : LanesOf{truth_table})
        result |= (bit(entry, 2) ? a : ~a) & (bit(entry, 1) ? b : ~b) & (bit(entry, 0) ? c : ~c);
    return result;
}

template <class Byte>
Opcode shift_and_pack() {
    static constexpr auto narrow = [](i32 value, u32 count) -> u8 {
        return std::clamp<i32>(shift_right(value, count), std::numeric_limits<Byte>::min(),
                               std::numeric_limits<Byte>::max());
    };
    return lanewise([](i32 a, i32 b, u32 count) -> u16 { return narrow(a, count) | narrow(b, count) << 8; },
                    keeps_high_half);
}

u32 average_bytes(u32 a, u32 b, u32 round_up) {
    u32 result = 0;
    for (unsigned first = 0; first < 32; first += 8)
        result |= (field(a, first, 8) + field(b, first, 8) + bit(round_up, first)) / 2 << first;
    return result;
}

// The sum of absolute differences. The masked form skips the elements in which the reference `b` is zero.
i64 differences(u32 a, u32 b, unsigned element_bits, bool masked = false) {
    i64 sum = 0;
    for (unsigned first = 0; first < 32; first += element_bits) {
        const i64 reference = field(b, first, element_bits);
        if (!masked || reference != 0) sum += std::abs(field(a, first, element_bits) - reference);
    }
    return sum;
}

u64 sliding_differences(u64 window, u32 reference, u64 sums, bool masked) {
    u64 result = 0;
    for (unsigned index = 0; index < 4; ++index) {
        const i64 sum = differences(field(window, 8 * index, 32), reference, 8, masked) + field(sums, 16 * index, 16);
        result |= u64{field(sum, 0, 16)} << 16 * index;
    }
    return result;
}

void wide_sliding_differences(Wave& wave, const Instruction& inst) {
    for (unsigned lane : LanesOf{wave.exec()}) {
        const auto read = [&](const Operand& operand, u8 bits) {
            return operand.is_vector() ? wave.read_lane(operand, lane) : wave.read(operand, {Type::unsigned_int, bits});
        };
        const u64 window = read(inst.src[0], 64);
        const auto reference = static_cast<u32>(read(inst.src[1], 32));
        for (unsigned index = 0; index < 4; ++index)
            wave.v(inst.dst[0].first + index)[lane] =
                wave.v(inst.src[2].first + index)[lane] + differences(field(window, 8 * index, 32), reference, 8, true);
    }
}

void add_sums(OpcodeTable& table) {
    table.add("v_add_u32 v_add_nc_u32", lanewise([](u32 a, u32 b) { return Clamped<u32>{i64{a} + b}; }));
    table.add("v_sub_u32 v_sub_nc_u32", lanewise([](u32 a, u32 b) { return Clamped<u32>{i64{a} - b}; }));
    table.add("v_subrev_u32 v_subrev_nc_u32", lanewise([](u32 a, u32 b) { return Clamped<u32>{i64{b} - a}; }));
    table.add("v_add_i32 v_add_nc_i32", lanewise([](i32 a, i32 b) { return Clamped<i32>{i64{a} + b}; }));
    table.add("v_sub_i32 v_sub_nc_i32", lanewise([](i32 a, i32 b) { return Clamped<i32>{i64{a} - b}; }));
    table.add("v_add_co_u32", lanewise([](u32 a, u32 b) { return carry(i64{a} + b); }));
    table.add("v_sub_co_u32", lanewise([](u32 a, u32 b) { return carry(i64{a} - b); }));
    table.add("v_subrev_co_u32", lanewise([](u32 a, u32 b) { return carry(i64{b} - a); }));
    table.add("v_addc_co_u32 v_add_co_ci_u32",
              lanewise([](u32 a, u32 b, bool c) { return carry(i64{a} + b + c); }, carry_source));
    table.add("v_subb_co_u32 v_sub_co_ci_u32",
              lanewise([](u32 a, u32 b, bool c) { return carry(i64{a} - b - c); }, carry_source));
    table.add("v_subbrev_co_u32 v_subrev_co_ci_u32",
              lanewise([](u32 a, u32 b, bool c) { return carry(i64{b} - a - c); }, carry_source));
    table.add("v_add3_u32", lanewise([](u32 a, u32 b, u32 c) { return a + b + c; }));
    table.add("v_xad_u32", lanewise([](u32 a, u32 b, u32 c) { return (a ^ b) + c; }));
    table.add("v_lshl_add_u32", lanewise([](u32 a, u32 b, u32 c) { return shift_left(a, b) + c; }));
    table.add("v_add_lshl_u32", lanewise([](u32 a, u32 b, u32 c) { return shift_left(a + b, c); }));
    // Counts above 4 act as 0.
    table.add("v_lshl_add_u64", lanewise([](u64 a, u32 b, u64 c) { return (a << (b % 8 > 4 ? 0 : b % 8)) + c; }));
}

void add_products(OpcodeTable& table) {
    table.add("v_mul_lo_u32 v_mul_lo_i32", lanewise([](u32 a, u32 b) { return a * b; }, quarter_rate));
    table.add("v_mul_hi_u32", lanewise([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }, quarter_rate));
    table.add("v_mul_hi_i32", lanewise([](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; }, quarter_rate));
    table.add("v_mul_i32_i24", lanewise([](u32 a, u32 b) { return Clamped<i32>{signed24(a) * signed24(b)}; }));
    table.add("v_mul_u32_u24", lanewise([](u32 a, u32 b) { return Clamped<u32>{unsigned24(a) * unsigned24(b)}; }));
    table.add("v_mul_hi_i32_i24", lanewise([](u32 a, u32 b) -> u32 { return signed24(a) * signed24(b) >> 32; }));
    table.add("v_mul_hi_u32_u24", lanewise([](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b) >> 32; }));
    table.add("v_mad_i32_i24",
              lanewise([](u32 a, u32 b, i32 c) { return Clamped<i32>{signed24(a) * signed24(b) + c}; }));
    table.add("v_mad_u32_u24",
              lanewise([](u32 a, u32 b, u32 c) { return Clamped<u32>{unsigned24(a) * unsigned24(b) + c}; }));
    table.add("v_mad_i32_i16", lanewise([](i16 a, i16 b, i32 c) { return Clamped<i32>{i64{a} * b + c}; }));
    table.add("v_mad_u32_u16", lanewise([](u16 a, u16 b, u32 c) { return Clamped<u32>{i64{a} * b + c}; }));

    constexpr auto wide_mad = []<class Narrow, class Wide>() {
        const auto mad = [](Narrow a, Narrow b, Wide c, Lane lane) {
            const Wide product = Wide{a} * b;
            // With the erratum, the low half of the result is written before the high half of the addend is read.
            const Instruction& inst = lane.work.inst;
            const bool is_torn =
                inst.dst[0].first == inst.src[2].first + 1 && lane.work.chip.has(Feature::wide_mad_erratum);
            const u64 addend = is_torn ? join(c, static_cast<u64>(product) + c) : c;
            // In two words, since the host has no vectors of wider numbers.
            const u64 low = product + addend;
            const i64 high = i64{low < addend} - std::cmp_less(product, 0) - (std::cmp_less(c, 0) && !is_torn);
            return Flagged<Clamped<Wide>>{{i128{high} << 64 | low}, bit(high, 0)};
        };
        return lanewise(mad, quarter_rate | early_clobber);
    };
    table.add("v_mad_u64_u32 v_mad_co_u64_u32", wide_mad.operator()<u32, u64>());
    table.add("v_mad_i64_i32 v_mad_co_i64_i32", wide_mad.operator()<i32, i64>());
}

void add_bitwise(OpcodeTable& table) {
    constexpr Kernel move = kernel([](u32 a) { return a; });
    table.add("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", lanewise(move));
    table.add("v_movrels_b32", lanewise(move, reads_m0 | relative_source));
    table.add("v_movreld_b32", lanewise(move, reads_m0 | relative_dest));
    table.add("v_movrelsd_b32", lanewise(move, reads_m0 | relative_source | relative_dest));
    table.add("v_movrelsd_2_b32", lanewise(move, reads_m0 | relative_source | relative_dest | split_index));
    table.add("v_mov_b16", lanewise([](u16 a) { return a; }));
    table.add("v_mov_b64", lanewise([](u64 a) { return a; }));
    table.add("v_pk_mov_b32", lanewise(
                                  [](u64 a, u64 b, Lane lane) {
                                      const u8 halves = lane.work.inst.modifiers.op_sel;
                                      return join(a >> 32 * bit(halves, 0), b >> 32 * bit(halves, 1));
                                  },
                                  packed_encoding));
    table.add("v_xnor_b32", lanewise([](u32 a, u32 b) { return ~(a ^ b); }));
    table.add("v_or3_b32", lanewise([](u32 a, u32 b, u32 c) { return a | b | c; }));
    table.add("v_xor3_b32", lanewise([](u32 a, u32 b, u32 c) { return a ^ b ^ c; }));
    table.add("v_and_or_b32", lanewise([](u32 a, u32 b, u32 c) { return (a & b) | c; }));
    table.add("v_lshl_or_b32", lanewise([](u32 a, u32 b, u32 c) { return shift_left(a, b) | c; }));
    table.add("v_bfi_b32", lanewise([](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }));
    table.add("v_bfm_b32", lanewise([](u32 a, u32 b) { return bit_mask<u32>(a, b); }));
    table.add("v_bfe_u32", lanewise([](u32 a, u32 b, u32 c) { return extract_field(a, b, c % 32); }));
    table.add("v_bfe_i32", lanewise([](i32 a, u32 b, u32 c) { return extract_field(a, b, c % 32); }));
    table.add("v_bfrev_b32", lanewise([](u32 a) { return reverse_bits(a); }));
    table.add("v_alignbit_b32", lanewise([](u32 a, u32 b, u16 c) { return field(join(b, a), c % 32, 32); }));
    table.add("v_alignbyte_b32", lanewise([](u32 a, u32 b, u16 c) { return field(join(b, a), c % 4 * 8, 32); }));
    table.add("v_prng_b32", lanewise([](u32 a) { return next_random(a); }));
    table.add("v_perm_b32", lanewise([](u32 a, u32 b, u32 c) { return permute_bytes(b, a, c); }));
}

void add_counts(OpcodeTable& table) {
    table.add("v_bcnt_u32_b32", lanewise([](u32 a, u32 b) { return std::popcount(a) + b; }));
    table.add("v_ffbh_u32 v_clz_i32_u32", lanewise([](u32 a) { return leading_zeros(a); }));
    table.add("v_ffbl_b32 v_ctz_i32_b32", lanewise([](u32 a) { return trailing_zeros(a); }));
    table.add("v_ffbh_i32 v_cls_i32", lanewise([](i32 a) { return leading_sign_bits(a); }));
    table.add("v_mbcnt_lo_u32_b32",
              lanewise([](u32 a, u32 b, Lane lane) { return std::popcount(a & low_bits(lane.index)) + b; }));
    table.add("v_mbcnt_hi_u32_b32",
              lanewise([](u32 a, u32 b, Lane lane) { return std::popcount(join(0, a) & low_bits(lane.index)) + b; }));
}

void add_video(OpcodeTable& table) {
    using Sum = Clamped<u32>;
    table.add("v_ashr_pk_i8_i32", shift_and_pack<i8>());
    table.add("v_ashr_pk_u8_i32", shift_and_pack<u8>());
    table.add("v_lerp_u8", lanewise([](u32 a, u32 b, u32 c) { return average_bytes(a, b, c); }));
    table.add("v_sad_u8", lanewise([](u32 a, u32 b, u32 c) { return Sum{differences(a, b, 8) + c}; }));
    table.add("v_sad_hi_u8", lanewise([](u32 a, u32 b, u32 c) { return Sum{(differences(a, b, 8) << 16) + c}; }));
    table.add("v_sad_u16", lanewise([](u32 a, u32 b, u32 c) { return Sum{differences(a, b, 16) + c}; }));
    table.add("v_sad_u32", lanewise([](u32 a, u32 b, u32 c) { return Sum{differences(a, b, 32) + c}; }));
    table.add("v_msad_u8", lanewise([](u32 a, u32 b, u32 c) { return Sum{differences(a, b, 8, true) + c}; }));
    table.add("v_qsad_pk_u16_u8",
              lanewise([](u64 a, u32 b, u64 c) { return sliding_differences(a, b, c, false); }, quarter_rate));
    table.add("v_mqsad_pk_u16_u8",
              lanewise([](u64 a, u32 b, u64 c) { return sliding_differences(a, b, c, true); }, quarter_rate));
    table.add("v_mqsad_u32_u8", {.run = wide_sliding_differences, .traits = quarter_rate});
}

template <class T>
void add_logic(OpcodeTable& table, const char* suffix) {
    table.add("v_", "not", suffix, lanewise([](T a) -> T { return ~a; }));
    table.add("v_", "and", suffix, lanewise([](T a, T b) -> T { return a & b; }));
    table.add("v_", "or", suffix, lanewise([](T a, T b) -> T { return a | b; }));
    table.add("v_", "xor", suffix, lanewise([](T a, T b) -> T { return a ^ b; }));
    const auto any_function = [](T a, T b, T c, Lane lane) -> T {
        return look_up_bits(a, b, c, lane.work.inst.modifiers.truth_table);
    };
    table.add("v_", "bitop3", suffix, lanewise(any_function, keeps_high_half));
    table.add("v_", "cndmask", suffix, lanewise([](T a, T b, bool c) { return c ? b : a; }));
}

// Also adds the packed form, which the disassembler knows only for 16 bits.
void add_with_packed(OpcodeTable& table, const char* names, const std::string& suffix, const Kernel& kernel,
                     u32 traits = 0) {
    table.add("v_", names, suffix, lanewise(kernel, traits));
    if (kernel.result.bits == 16) table.add("v_pk_", names, suffix, packed(kernel));
}

template <class T>
void add_shifts(OpcodeTable& table) {
    using Count = std::conditional_t<sizeof(T) == 2, u16, u32>;
    using Signed = std::make_signed_t<T>;
    const std::string width = std::to_string(bits_of<T>);
    const u32 traits = sizeof(T) == 8 ? wide_shift : 0;
    add_with_packed(table, "lshlrev_b", width, kernel([](Count n, T a) { return shift_left(a, n); }), traits);
    add_with_packed(table, "lshrrev_b", width, kernel([](Count n, T a) { return shift_right(a, n); }), traits);
    add_with_packed(table, "ashrrev_i", width, kernel([](Count n, Signed a) { return shift_right(a, n); }), traits);
}

template <class T>
void add_integer_min_max(OpcodeTable& table, const char* suffix) {
    using std::max, std::min;
    add_with_packed(table, "min", suffix, kernel([](T a, T b) { return min(a, b); }));
    add_with_packed(table, "max", suffix, kernel([](T a, T b) { return max(a, b); }));
    const auto add = [&](const char* name, const Kernel& three_way) {
        table.add("v_", name, suffix, lanewise(three_way, keeps_high_half));
    };
    add("min3", kernel([](T a, T b, T c) { return min(min(a, b), c); }));
    add("max3", kernel([](T a, T b, T c) { return max(max(a, b), c); }));
    add("med3", kernel([](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }));
    add("minmax", kernel([](T a, T b, T c) { return max(min(a, b), c); }));
    add("maxmin", kernel([](T a, T b, T c) { return min(max(a, b), c); }));
}

template <class T>
void add_short_arithmetic(OpcodeTable& table, const char* suffix) {
    // The signed sums are newer than the rule that clears the upper half.
    const u32 traits = std::is_signed_v<T> ? keeps_high_half : 0;
    constexpr Kernel mad = kernel([](T a, T b, T c) { return Clamped<T>{i64{a} * b + c}; });
    add_with_packed(table, "add add_nc", suffix, kernel([](T a, T b) { return Clamped<T>{i64{a} + b}; }), traits);
    add_with_packed(table, "sub sub_nc", suffix, kernel([](T a, T b) { return Clamped<T>{i64{a} - b}; }), traits);
    add_with_packed(table, "subrev", suffix, kernel([](T a, T b) { return Clamped<T>{i64{b} - a}; }));
    add_with_packed(table, "mul_lo", suffix, kernel([](T a, T b) { return static_cast<T>(i64{a} * b); }));
    add_with_packed(table, "mad", suffix, mad, keeps_high_half);
    table.add("v_", "mad_legacy", suffix, lanewise(mad));
}

} // namespace

void add_integer_opcodes(OpcodeTable& table) {
    add_sums(table);
    add_products(table);
    add_bitwise(table);
    add_counts(table);
    add_video(table);
    add_logic<u16>(table, "_b16");
    add_logic<u32>(table, "_b32");
    add_shifts<u16>(table);
    add_shifts<u32>(table);
    add_shifts<u64>(table);
    add_integer_min_max<u16>(table, "_u16");
    add_integer_min_max<i16>(table, "_i16");
    add_integer_min_max<u32>(table, "_u32");
    add_integer_min_max<i32>(table, "_i32");
    add_short_arithmetic<u16>(table, "_u16");
    add_short_arithmetic<i16>(table, "_i16");
}

} // namespace emu
