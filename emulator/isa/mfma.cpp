// CDNA's matrix instructions, with the lane layouts of the CDNA4 manual (7.1.4, 7.2.1, 7.5.1). After decoding, the
// addend is the last source.
#include "isa/float_rules.h"
#include "isa/matrix.h"

#include <algorithm>

namespace emu {
namespace {

unsigned broadcast_a(unsigned lane, const Modifiers& modifiers) {
    const unsigned group = max_lanes >> modifiers.cbsz;
    return (lane % group + group * modifiers.abid) % max_lanes;
}

unsigned permute_b(unsigned lane, u8 blgp) {
    if (blgp == 0) return lane;
    if (blgp == 3) return (lane + 16) % 64;
    return blgp < 3 ? lane % 32 + 32 * (blgp - 1) : lane % 16 + 16 * (blgp - 4);
}

// The k of an item of the lanes in one group, which has a lane for each row. A lane has consecutive values of K, except
// that eight registers hold the first and the second half of K in four each.
unsigned depth_of(const Product& product, const Element& element, unsigned group, unsigned item) {
    const unsigned run = product.depth * product.size * product.blocks / max_lanes;
    if (run * element.bits < 256) return group * run + item;
    return item / (run / 2) * (product.depth / 2) + group * (run / 2) + item % (run / 2);
}

unsigned items_per_lane(const Product& product) {
    return product.depth * product.size * product.blocks / max_lanes;
}

bool flushes_halves(const Wave& wave, const Product& product) {
    return product.a->bits == 16 && wave.chip().has(Feature::flushing_matrix_halves);
}

void flush_factors(const Wave& wave, const Product& product, Factors& factors) {
    if (product.a == &f32_element ? wave.mode.keeps_input_denormals(32) : !flushes_halves(wave, product)) return;
    const double least_normal = product.a == &f16_element ? 0x1p-14 : 0x1p-126;
    for (const unsigned side : {Factors::a, Factors::b})
        for (double& value : factors.all(side))
            if (std::abs(value) < least_normal) value = std::copysign(0.0, value);
}

// For doubles, BLGP holds negations.
void apply_factor_modifiers(const Modifiers& modifiers, const Product& product, unsigned side, LaneDoubles& values) {
    if (product.a == &f64_element) {
        for (double& value : values) value *= bit(modifiers.blgp, side) ? -1 : 1;
    } else if ((side == Factors::a ? modifiers.cbsz : modifiers.blgp) != 0) {
        const LaneDoubles own = values;
        for (unsigned lane = 0; lane < max_lanes; ++lane)
            values[lane] = own[side == Factors::a ? broadcast_a(lane, modifiers) : permute_b(lane, modifiers.blgp)];
    }
}

void read_dense_factor(Wave& wave, const Instruction& inst, const Product& product, unsigned side, Factors& factors) {
    const Element& element = side == Factors::a ? *product.a : *product.b;
    const unsigned rows = product.size * product.blocks;
    for (unsigned item = 0; item < items_per_lane(product); ++item) {
        LaneDoubles values;
        read_values(wave, inst.src[side], item, element, max_lanes, values);
        if (!inst.has(accumulates)) apply_factor_modifiers(inst.modifiers, product, side, values);
        for (unsigned group = 0, lane = 0; lane < max_lanes; ++group, lane += rows)
            std::copy_n(&values[lane], rows, &factors.at(side, 0, depth_of(product, element, group, item)));
    }
}

void read_dense_factors(Wave& wave, const Instruction& inst, const Product& product, Factors& factors) {
    for (const unsigned side : {Factors::a, Factors::b}) read_dense_factor(wave, inst, product, side, factors);
    flush_factors(wave, product, factors);
}

void read_sparse_factors(Wave& wave, const Instruction& inst, const Product& product, Factors& factors) {
    const unsigned per_lane = items_per_lane(product);
    const unsigned index_set = inst.modifiers.cbsz % 4 == 0 ? inst.modifiers.abid % (32 / per_lane) : 0;
    std::ranges::fill(factors.all(Factors::a), 0);
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
        const unsigned first = lane / product.size * per_lane;
        const u32 indices = wave.v(inst.src[2].first)[lane] >> index_set * per_lane;
        for (unsigned item = 0; item < per_lane / 2; ++item)
            factors.at(Factors::a, lane % product.size, first + sparse_position(item, indices)) +=
                read_value(wave, inst.src[0], lane, item, *product.a);
    }
    read_dense_factor(wave, inst, product, Factors::b, factors);
}

// Each lane has the scale of 32 values of its row, in the byte that op_sel and op_sel_hi number.
void scale_factor(Wave& wave, const Instruction& inst, const Product& product, unsigned side, Factors& factors) {
    constexpr unsigned block = 32;
    const Operand& scales = inst.src[2 + side];
    const unsigned byte = bit(inst.modifiers.op_sel, side) + 2 * bit(inst.modifiers.op_sel_hi, side);
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
        const double scale = block_scale(field(read_item(wave, scales, lane, 0, i32_element), 8 * byte, 8));
        const unsigned row = lane % product.size, first = lane / product.size * block;
        for (unsigned k = first; k < first + block; ++k) factors.at(side, row, k) *= scale;
    }
}

// Each run of `size` lanes holds a row of the result in each item.
void accumulate(const Product& product, const Factors& factors, Wave& wave, const Instruction& inst) {
    const unsigned size = product.size;
    const bool is_double = product.result == &f64_element;
    const unsigned group_height = is_double ? 1 : 4;
    const unsigned blocks_per_item = std::max(max_lanes * group_height / (size * size), 1U);
    const unsigned rows_per_item = max_lanes / blocks_per_item / size;
    const unsigned groups = size / (group_height * rows_per_item);
    const unsigned items = product.blocks * size * size / max_lanes;

    alignas(32) std::array<LaneDoubles, 32> sums;
    for (unsigned item = 0; item < items; ++item) {
        read_values(wave, inst.src.back(), item, *product.result, max_lanes, sums[item]);
        if (is_double && bit(inst.modifiers.blgp, 2))
            for (double& sum : sums[item]) sum *= -1;
        const unsigned group = item / group_height;
        for (unsigned run = 0, lane = 0; lane < max_lanes; ++run, lane += size) {
            unsigned block = group / groups * blocks_per_item + run / rows_per_item;
            unsigned row = (group % groups * rows_per_item + run % rows_per_item) * group_height + item % group_height;
            // The four-block double product is the exception that has its blocks inside the rows.
            if (is_double && product.blocks > 1) std::swap(block, row);
            factors.multiply_add(block * size + row, block * size, &sums[item][lane]);
        }
        if (flushes_halves(wave, product))
            for (double& sum : sums[item]) sum = flushed(static_cast<float>(sum));
    }
    for (unsigned item = 0; item < items; ++item) write_values(wave, inst.dst[0], item, *product.result, sums[item]);
}

Opcode matrix_opcode(const Product& product, MatrixPipe pipe, u32 traits = 0) {
    const auto run = [product](Wave& wave, const Instruction& inst) {
        const Product actual = product.as_on(wave.chip());
        Factors factors(actual);
        (inst.has(accumulates) ? read_sparse_factors : read_dense_factors)(wave, inst, actual, factors);
        accumulate(actual, factors, wave, inst);
    };
    const auto prepare = [pipe, product](Instruction& inst, const Syntax& syntax, const Chip& chip) {
        const bool is_slow_double = pipe == MatrixPipe::dgemm && product.size == 16 && chip.isa >= Isa::cdna4;
        inst.pipe = pipe == MatrixPipe::sgemm && chip.isa <= Isa::cdna2 ? MatrixPipe::xdl : pipe;
        inst.passes = is_slow_double ? 2 * product.passes : product.passes;
        inst.modifiers.cbsz = static_cast<u8>(syntax.number("cbsz"));
        inst.modifiers.abid = static_cast<u8>(syntax.number("abid"));
        inst.modifiers.blgp =
            syntax.mask("neg", pipe == MatrixPipe::dgemm ? 0 : static_cast<u8>(syntax.number("blgp")));
        if (inst.modifiers.cbsz > 4 && !inst.has(accumulates)) fault("illegal instruction: cbsz is above 4");
    };
    return {.run = run, .unit = Unit::matrix, .traits = traits | packed_encoding, .prepare = prepare};
}

std::string shape_name(const char* kind, const Product& product) {
    return format("v_%s_%s_%ux%ux%u", kind, product.result->name, product.size, product.size, product.depth);
}

void add_product(OpcodeTable& table, const char* kind, const Product& product, MatrixPipe pipe, u32 traits = 0) {
    const std::string blocks = product.blocks > 1 ? format("_%ub_", product.blocks) : "_";
    table.add(shape_name(kind, product) + blocks + product.factor_types(), matrix_opcode(product, pipe, traits));
}

// Up to CDNA2, the number of blocks is left out, and four bfloats to a lane are the special case.
void add_old_product(OpcodeTable& table, const Product& product, MatrixPipe pipe) {
    const char* variant = product.a == &bf16_element && items_per_lane(product) == 4 ? "_1k" : "";
    table.add(shape_name("mfma", product) + product.a->name + variant, matrix_opcode(product, pipe));
}

const Element* result_of(const Element& factor) {
    return factor.is_integer ? &i32_element : &f32_element;
}

// The products of single blocks, whose depth follows from the width of the elements. CDNA4 doubles it.
void add_single_block(OpcodeTable& table, const Element& a, const Element& b) {
    for (const u8 size : {16, 32}) {
        for (const unsigned factor_bits : {4096, 8192}) {
            Product product{
                result_of(a), size, static_cast<u8>(factor_bits / size / a.bits), 1, &a, static_cast<u8>(size / 4), &b};
            add_product(table, "mfma", product, MatrixPipe::xdl);
            product.depth *= 2;
            add_product(table, "smfmac", product, MatrixPipe::xdl, accumulates);
        }
    }
}

// The products with a given number of values to a lane: those of several blocks, and the older ones of one.
void add_family(OpcodeTable& table, const Element& element, u8 per_lane, MatrixPipe pipe) {
    for (const u8 size : {4, 16, 32}) {
        const auto lane_groups = static_cast<u8>(max_lanes / size);
        const Product several{result_of(element), size, per_lane, lane_groups, &element, static_cast<u8>(size / 2)};
        const Product single{several.result, size,          static_cast<u8>(per_lane * lane_groups), 1,
                             &element,       several.passes};
        add_product(table, "mfma", several, pipe);
        add_old_product(table, several, pipe);
        add_old_product(table, single, pipe);
        if (pipe == MatrixPipe::sgemm) add_product(table, "mfma", single, pipe);
    }
}

// The formats of the factors are in the fields that otherwise broadcast them.
void add_mixed_formats(OpcodeTable& table, u8 size, bool is_scaled) {
    static constexpr const Element* formats[] = {&fp8_element, &bf8_element, &fp6_element, &bf6_element, &fp4_element};
    const Product shape{&f32_element, size, static_cast<u8>(2048 / size), 1, formats[0], static_cast<u8>(size / 4)};
    const auto run = [shape, is_scaled](Wave& wave, const Instruction& inst) {
        Product product = shape;
        product.a = &as_on(wave.chip(), *formats[inst.modifiers.matrix_formats[0]]);
        product.b = &as_on(wave.chip(), *formats[inst.modifiers.matrix_formats[1]]);
        Factors factors(product);
        read_dense_factors(wave, inst, product, factors);
        if (is_scaled)
            for (const unsigned side : {Factors::a, Factors::b}) scale_factor(wave, inst, product, side, factors);
        accumulate(product, factors, wave, inst);
    };
    const auto prepare = [shape](Instruction& inst, const Syntax& syntax, const Chip&) {
        inst.pipe = MatrixPipe::xdl;
        inst.passes = shape.passes;
        inst.modifiers.op_sel_hi = syntax.mask("op_sel_hi");
        for (const unsigned factor : {0, 1}) {
            const auto code = static_cast<u8>(syntax.number(factor == 0 ? "cbsz" : "blgp"));
            if (code >= std::size(formats) || inst.src[factor].count != formats[code]->bits)
                fault("illegal instruction: a factor has an unknown format");
            inst.modifiers.matrix_formats[factor] = code;
            if (formats[code]->bits == 8) inst.passes = 2 * shape.passes;
        }
        std::rotate(inst.src.begin() + 2, inst.src.begin() + 3, inst.src.end());
    };
    table.add(shape_name(is_scaled ? "mfma_scale" : "mfma", shape) + "_f8f6f4",
              {.run = run, .unit = Unit::matrix, .traits = packed_encoding, .prepare = prepare});
}

} // namespace

void add_mfma_opcodes(OpcodeTable& table) {
    for (const Element* element : {&f16_element, &bf16_element, &i8_element}) {
        add_single_block(table, *element, *element);
        add_family(table, *element, 4, MatrixPipe::xdl);
    }
    add_family(table, bf16_element, 2, MatrixPipe::xdl);
    add_family(table, f32_element, 1, MatrixPipe::sgemm);
    add_single_block(table, xf32_element, xf32_element);
    for (const Element* a : {&fp8_element, &bf8_element})
        for (const Element* b : {&fp8_element, &bf8_element}) add_single_block(table, *a, *b);
    for (const Product& product :
         {Product{&f64_element, 16, 4, 1, &f64_element, 8}, Product{&f64_element, 4, 4, 4, &f64_element, 4}}) {
        add_product(table, "mfma", product, MatrixPipe::dgemm);
        add_old_product(table, product, MatrixPipe::dgemm);
    }
    for (const u8 size : {16, 32})
        for (const bool is_scaled : {false, true}) add_mixed_formats(table, size, is_scaled);
}

} // namespace emu
