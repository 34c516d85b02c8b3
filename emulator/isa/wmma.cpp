// RDNA's matrix instructions, which multiply matrices of 16 rows. RDNA3 (7.9) has a copy of each factor in every group
// of 16 lanes; RDNA4 (7.12.2) shares it out among the groups.
#include "isa/matrix.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

constexpr unsigned rows = 16;

bool repeats_factors(const Chip& chip) {
    return chip.isa <= Isa::rdna3;
}

// Which part of K, or of the result's rows, a group of lanes has when there are `groups` parts.
unsigned part_of(unsigned lane, unsigned groups) {
    const unsigned group = lane / rows;
    return groups == 4 ? group % 2 * 2 + group / 2 : group;
}

void require_copies(Wave& wave, const Operand& operand) {
    for (unsigned id = operand.first; id < operand.end(); ++id) {
        const VectorRegister& words = wave.v(id);
        if (std::equal(words.begin() + rows, words.begin() + wave.lanes, words.begin())) continue;
        for (unsigned lane = rows; lane < wave.lanes; ++lane)
            if (words[lane] != words[lane % rows])
                lane_fault(lane,
                           format("%s must repeat lanes 0 to 15 in every group of 16", register_name(id).c_str()));
    }
}

// For integers, the negations say which factors are signed.
void read_factor_item(Wave& wave, const Instruction& inst, unsigned side, const Element& element, unsigned item,
                      unsigned lanes, LaneDoubles& values) {
    const Modifiers& modifiers = inst.modifiers;
    const std::span used = read_values(wave, inst.src[side], item, element, lanes, values);
    if (element.is_integer && !bit(modifiers.neg_lo, side))
        for (double& value : used) value += value < 0 ? 1 << element.bits : 0;
    if (!element.is_integer && bit(item % 2 == 0 ? modifiers.neg_lo : modifiers.neg_hi, side))
        for (double& value : used) value *= -1;
}

// The order of K is not the manual's, but it is the same for both factors, which is all that shows.
void read_factor(Wave& wave, const Instruction& inst, const Product& product, unsigned side, Factors& factors) {
    const Element& element = side == Factors::a ? *product.a : *product.b;
    const Operand& operand = inst.src[side];
    if (!operand.is_vector()) fault("illegal instruction: a factor must be in vector registers");
    if (repeats_factors(wave.chip())) require_copies(wave, operand);
    const bool is_sparse = side == Factors::a && inst.has(accumulates);
    const unsigned items = operand.count * 32 / element.bits;
    const unsigned run = is_sparse ? 2 * items : items;
    const unsigned groups = product.depth / run;
    if (is_sparse) std::ranges::fill(factors.all(side), 0);
    for (unsigned item = 0; item < items; ++item) {
        LaneDoubles values;
        read_factor_item(wave, inst, side, element, item, rows * groups, values);
        for (unsigned lane = 0; lane < rows * groups; lane += rows) {
            const unsigned first = part_of(lane, groups) * run;
            if (!is_sparse) {
                // As in a sparse factor, a zero loses its sign.
                std::transform(&values[lane], &values[lane] + rows, &factors.at(side, 0, first + item),
                               [](double value) { return value + 0.0; });
                continue;
            }
            for (unsigned row = 0; row < rows; ++row) {
                const u32 indices = wave.v(inst.src[2].first)[lane + row] >> inst.modifiers.abid * run % 32;
                factors.at(side, row, first + sparse_position(item, indices)) += values[lane + row];
            }
        }
    }
}

void run_wmma(const Product& product, Wave& wave, const Instruction& inst) {
    Factors factors(product);
    for (const unsigned side : {Factors::a, Factors::b}) read_factor(wave, inst, product, side, factors);
    const Modifiers& modifiers = inst.modifiers;
    const Element& result = *product.result;
    const bool is_interleaved = repeats_factors(wave.chip());
    const unsigned groups = wave.lanes / rows;
    for (unsigned index = 0; index < rows / groups; ++index) {
        // On RDNA3, a 16-bit result takes one half of a register.
        const unsigned item = is_interleaved && result.bits == 16 ? 2 * index + bit(modifiers.op_sel, 2) : index;
        LaneDoubles sums;
        const std::span used = read_values(wave, inst.src.back(), item, result, wave.lanes, sums);
        if (bit(modifiers.neg_hi, 2))
            for (double& sum : used) sum = std::abs(sum);
        if (bit(modifiers.neg_lo, 2))
            for (double& sum : used) sum = -sum;
        for (unsigned lane = 0; lane < wave.lanes; lane += rows) {
            const unsigned row =
                is_interleaved ? index * groups + lane / rows : part_of(lane, groups) * (rows / groups) + index;
            factors.multiply_add(row, 0, &sums[lane]);
        }
        if (result.is_integer && modifiers.clamp)
            for (double& sum : used) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
        write_values(wave, inst.dst[0], item, result, sums);
    }
}

// `product.passes` is RDNA4's.
void add_wmma_product(OpcodeTable& table, const char* kind, const Product& product, u32 traits) {
    const auto run = [product](Wave& wave, const Instruction& inst) {
        run_wmma(product.as_on(wave.chip()), wave, inst);
    };
    const auto prepare = [product](Instruction& inst, const Syntax& syntax, const Chip& chip) {
        inst.pipe = MatrixPipe::wmma;
        inst.passes = !repeats_factors(chip) ? product.passes : product.a->bits == 4 ? 4 : 8;
        inst.modifiers.abid = static_cast<u8>(syntax.number("index_key"));
    };
    table.add(format("v_%s_%s_16x16x%u_%s", kind, product.result->name, product.depth, product.factor_types().c_str()),
              {.run = run, .unit = Unit::matrix, .traits = traits | packed_encoding, .prepare = prepare});
}

void add_dense_and_sparse(OpcodeTable& table, const Element& result, u8 depth, const Element& a, const Element& b) {
    Product product{&result, rows, depth, 1, &a, static_cast<u8>(a.bits == 16 ? 4 : 2), &b};
    add_wmma_product(table, "wmma", product, 0);
    product.depth *= 2;
    add_wmma_product(table, "swmmac", product, accumulates);
}

} // namespace

void add_wmma_opcodes(OpcodeTable& table) {
    for (const Element* half : {&f16_element, &bf16_element}) {
        add_dense_and_sparse(table, f32_element, 16, *half, *half);
        add_dense_and_sparse(table, *half, 16, *half, *half);
    }
    for (const Element* a : {&fp8_element, &bf8_element})
        for (const Element* b : {&fp8_element, &bf8_element}) add_dense_and_sparse(table, f32_element, 16, *a, *b);
    add_dense_and_sparse(table, i32_element, 16, iu8_element, iu8_element);
    add_dense_and_sparse(table, i32_element, 16, iu4_element, iu4_element);
    add_dense_and_sparse(table, i32_element, 32, iu4_element, iu4_element);
}

} // namespace emu
