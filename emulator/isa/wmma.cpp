// RDNA's matrix instructions, which multiply matrices of 16 rows. RDNA3 (7.9) has a copy of each factor in every group
// of 16 lanes; RDNA4 (7.12.2) shares it out among the groups.
#include "isa/matrix.h"

#include <algorithm>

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
    for (unsigned id = operand.first; id < operand.end(); ++id)
        for (unsigned lane = rows; lane < wave.lanes; ++lane)
            if (wave.v(id)[lane] != wave.v(id)[lane % rows])
                lane_fault(lane,
                           format("%s must repeat lanes 0 to 15 in every group of 16", register_name(id).c_str()));
}

// For integers, the negations say which factors are signed.
double factor_value(Wave& wave, const Instruction& inst, unsigned source, const Element& element, unsigned lane,
                    unsigned item) {
    const Modifiers& modifiers = inst.modifiers;
    const u64 bits = read_item(wave, inst.src[source], lane, item, element);
    if (element.is_integer) return bit(modifiers.neg_lo, source) ? element.decode(bits) : static_cast<double>(bits);
    return element.decode(bits) * (bit(item % 2 == 0 ? modifiers.neg_lo : modifiers.neg_hi, source) ? -1 : 1);
}

// The order of K is not the manual's, but it is the same for both factors, which is all that shows.
void read_factor(Wave& wave, const Instruction& inst, const Product& product, unsigned source,
                 std::vector<double>& values) {
    const Element& element = source == 0 ? *product.a : *product.b;
    const Operand& operand = inst.src[source];
    if (!operand.is_vector()) fault("illegal instruction: a factor must be in vector registers");
    if (repeats_factors(wave.chip())) require_copies(wave, operand);
    const bool is_sparse = source == 0 && inst.has(accumulates);
    const unsigned items = operand.count * 32 / element.bits;
    const unsigned run = is_sparse ? 2 * items : items;
    const unsigned groups = product.depth / run;
    for (unsigned lane = 0; lane < rows * groups; ++lane) {
        const unsigned first = lane % rows * product.depth + part_of(lane, groups) * run;
        const u32 indices = is_sparse ? wave.v(inst.src[2].first)[lane] >> inst.modifiers.abid * run % 32 : 0;
        for (unsigned item = 0; item < items; ++item)
            values[first + (is_sparse ? sparse_position(item, indices) : item)] +=
                factor_value(wave, inst, source, element, lane, item);
    }
}

void run_wmma(const Product& product, Wave& wave, const Instruction& inst) {
    Factors factors(product);
    read_factor(wave, inst, product, 0, factors.a);
    read_factor(wave, inst, product, 1, factors.b);
    const Modifiers& modifiers = inst.modifiers;
    const Element& result = *product.result;
    const bool is_interleaved = repeats_factors(wave.chip());
    const unsigned groups = wave.lanes / rows;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        for (unsigned index = 0; index < rows / groups; ++index) {
            // On RDNA3, a 16-bit result takes one half of a register.
            const unsigned item = is_interleaved && result.bits == 16 ? 2 * index + bit(modifiers.op_sel, 2) : index;
            const unsigned row =
                is_interleaved ? index * groups + lane / rows : part_of(lane, groups) * (rows / groups) + index;
            double sum = read_value(wave, inst.src.back(), lane, item, result);
            if (bit(modifiers.neg_hi, 2)) sum = std::abs(sum);
            if (bit(modifiers.neg_lo, 2)) sum = -sum;
            sum = factors.multiply_add(row, lane % rows, sum, product);
            if (result.is_integer && modifiers.clamp) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
            write_item(wave, inst.dst[0], lane, item, result, result.encode(sum));
        }
    }
}

// `product.passes` is RDNA4's.
void add_product(OpcodeTable& table, const char* kind, const Product& product, u32 traits) {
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
    add_product(table, "wmma", product, 0);
    product.depth *= 2;
    add_product(table, "swmmac", product, accumulates);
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
