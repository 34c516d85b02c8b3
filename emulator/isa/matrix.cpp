// Matrix instructions: D = A * B + C, with the lane layouts of CDNA3 (7.1.4, 7.4.1) and RDNA3 (7.9). They ignore EXEC.
#include "isa/float_rules.h"
#include "isa/opcode.h"

#include <algorithm>

namespace emu {
namespace {

// Every element is exact as a double.
struct Element {
    const char* name;
    u8 bits;
    double (*decode)(u64 bits);
    u64 (*encode)(double value) = nullptr;
    bool is_integer = false;
};

double float_value(u64 bits) {
    return std::bit_cast<float>(static_cast<u32>(bits));
}

template <const SmallFloat& Format>
constexpr Element small_float(const char* name) {
    return {name, static_cast<u8>(1 + Format.exponent_bits + Format.mantissa_bits),
            [](u64 bits) { return Format.decode(static_cast<u32>(bits)); },
            [](double value) -> u64 { return Format.encode(value); }};
}

template <u8 Bits>
constexpr Element integer(const char* name) {
    return {name, Bits, [](u64 bits) { return static_cast<double>(sign_extend(bits, Bits)); },
            [](double value) { return static_cast<u64>(static_cast<i64>(value)); }, true};
}

constexpr Element f64_element{"f64", 64, [](u64 bits) { return std::bit_cast<double>(bits); },
                              [](double value) { return std::bit_cast<u64>(value); }};
constexpr Element f32_element{"f32", 32, float_value,
                              [](double value) -> u64 { return std::bit_cast<u32>(static_cast<float>(value)); }};
constexpr Element xf32_element{"xf32", 32, [](u64 bits) { return float_value(bits & ~low_bits(13)); }};
constexpr Element f16_element = small_float<f16>("f16");
constexpr Element bf16_element = small_float<bf16>("bf16");
constexpr Element fp8_element = small_float<fp8>("fp8");
constexpr Element bf8_element = small_float<bf8>("bf8");
constexpr Element i32_element = integer<32>("i32");
constexpr Element i8_element = integer<8>("i8");
constexpr Element iu8_element = integer<8>("iu8");
constexpr Element iu4_element = integer<4>("iu4");

// The matrices are square: M equals N.
struct Product {
    const Element* result;
    u8 size;
    u8 depth; // K
    u8 blocks;
    const Element* a;
    u8 passes;
    const Element* b = a;
};

// A and B, each as rows of K values.
struct Factors {
    explicit Factors(const Product& product)
        : a(size_t{product.blocks} * product.size * product.depth), b(a.size()), depth(product.depth) {}

    double multiply_add(unsigned a_row, unsigned b_row, double sum, const Product& product) const {
        const double* x = &a[size_t{a_row} * depth];
        const double* y = &b[size_t{b_row} * depth];
        if (product.a == &f64_element)
            for (unsigned k = 0; k < depth; ++k) sum = std::fma(x[k], y[k], sum);
        else if (product.a == &f32_element)
            for (unsigned k = 0; k < depth; ++k) sum = static_cast<float>(x[k] * y[k] + sum);
        else
            for (unsigned k = 0; k < depth; ++k) sum += x[k] * y[k];
        return sum;
    }

    std::vector<double> a;
    std::vector<double> b;
    unsigned depth;
};

u64 read_item(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element) {
    if (!operand.is_vector())
        return wave.read(operand, {element.is_integer ? Type::signed_int : Type::float_bits, element.bits});
    const unsigned first = operand.first + item * element.bits / 32;
    if (element.bits == 64) return join(wave.v(first)[lane], wave.v(first + 1)[lane]);
    return field(wave.v(first)[lane], item * element.bits % 32, element.bits);
}

double read_value(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element) {
    return element.decode(read_item(wave, operand, lane, item, element));
}

void write_value(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element,
                 double value) {
    const u64 bits = element.encode(value);
    const unsigned first = operand.first + item * element.bits / 32;
    u32& target = wave.v(first)[lane];
    target = with_field(target, item * element.bits % 32, std::min<unsigned>(element.bits, 32), bits);
    if (element.bits == 64) wave.v(first + 1)[lane] = bits >> 32;
}

unsigned broadcast_a(unsigned lane, const Modifiers& modifiers) {
    const unsigned group = max_lanes >> modifiers.cbsz;
    return (lane % group + group * modifiers.abid) % max_lanes;
}

unsigned permute_b(unsigned lane, u8 blgp) {
    if (blgp == 0) return lane;
    if (blgp == 3) return (lane + 16) % 64;
    return blgp < 3 ? lane % 32 + 32 * (blgp - 1) : lane % 16 + 16 * (blgp - 4);
}

Factors read_dense_factors(Wave& wave, const Instruction& inst, const Product& product) {
    Factors factors(product);
    const Modifiers& modifiers = inst.modifiers;
    const unsigned rows = product.size * product.blocks;
    const unsigned per_lane = product.depth * rows / max_lanes;
    const bool flushes = product.a == &f32_element && !wave.mode.keeps_input_denormals(32);
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
        for (unsigned item = 0; item < per_lane; ++item) {
            const unsigned index = lane % rows * product.depth + lane / rows * per_lane + item;
            double& a = factors.a[index];
            double& b = factors.b[index];
            if (product.a == &f64_element) {
                // Here BLGP holds negations.
                a = read_value(wave, inst.src[0], lane, item, f64_element) * (bit(modifiers.blgp, 0) ? -1 : 1);
                b = read_value(wave, inst.src[1], lane, item, f64_element) * (bit(modifiers.blgp, 1) ? -1 : 1);
                continue;
            }
            a = read_value(wave, inst.src[0], broadcast_a(lane, modifiers), item, *product.a);
            b = read_value(wave, inst.src[1], permute_b(lane, modifiers.blgp), item, *product.b);
            if (flushes) std::tie(a, b) = std::pair(flushed(static_cast<float>(a)), flushed(static_cast<float>(b)));
        }
    }
    return factors;
}

// A holds two of every four values, and the third source says which.
Factors read_sparse_factors(Wave& wave, const Instruction& inst, const Product& product) {
    Factors factors(product);
    const unsigned per_lane = product.depth * product.size / max_lanes;
    const unsigned index_set = inst.modifiers.cbsz % 4 == 0 ? inst.modifiers.abid % (32 / per_lane) : 0;
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
        const unsigned first = lane % product.size * product.depth + lane / product.size * per_lane;
        const u32 indices = wave.v(inst.src[2].first)[lane] >> index_set * per_lane;
        for (unsigned item = 0; item < per_lane / 2; ++item)
            factors.a[first + item / 2 * 4 + field(indices, 2 * item, 2)] +=
                read_value(wave, inst.src[0], lane, item, *product.a);
        for (unsigned item = 0; item < per_lane; ++item)
            factors.b[first + item] = read_value(wave, inst.src[1], lane, item, *product.b);
    }
    return factors;
}

void run_mfma(const Product& product, Wave& wave, const Instruction& inst) {
    const Factors factors = (inst.has(accumulates) ? read_sparse_factors : read_dense_factors)(wave, inst, product);
    const unsigned size = product.size;
    const bool is_double = product.result == &f64_element;
    const unsigned group_height = is_double ? 1 : 4;
    const unsigned blocks_per_item = std::max(max_lanes * group_height / (size * size), 1U);
    const unsigned rows_per_item = max_lanes / blocks_per_item / size;
    const unsigned groups = size / (group_height * rows_per_item);
    const unsigned items = product.blocks * size * size / max_lanes;
    const double addend_sign = is_double && bit(inst.modifiers.blgp, 2) ? -1 : 1;

    std::array<double, 32> sums{};
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
        for (unsigned item = 0; item < items; ++item) {
            const unsigned group = item / group_height;
            unsigned block = group / groups * blocks_per_item + lane / size / rows_per_item;
            unsigned row =
                (group % groups * rows_per_item + lane / size % rows_per_item) * group_height + item % group_height;
            // The four-block double product is the exception that has its blocks inside the rows.
            if (is_double && product.blocks > 1) std::swap(block, row);
            const double addend = addend_sign * read_value(wave, inst.src.back(), lane, item, *product.result);
            sums[item] = factors.multiply_add(block * size + row, block * size + lane % size, addend, product);
        }
        for (unsigned item = 0; item < items; ++item)
            write_value(wave, inst.dst[0], lane, item, *product.result, sums[item]);
    }
}

// Every group of 16 lanes must hold the same matrix.
void read_wmma_factor(Wave& wave, const Instruction& inst, unsigned source, const Element& element,
                      std::vector<double>& values) {
    const Operand& operand = inst.src[source];
    for (unsigned id = operand.first; id < operand.end(); ++id)
        for (unsigned lane = 16; lane < wave.lanes; ++lane)
            if (wave.v(id)[lane] != wave.v(id)[lane % 16])
                lane_fault(lane,
                           format("%s must repeat lanes 0 to 15 in every group of 16", register_name(id).c_str()));
    for (unsigned index = 0; index < values.size(); ++index) {
        const u64 bits = read_item(wave, operand, index / 16, index % 16, element);
        if (element.is_integer)
            values[index] = bit(inst.modifiers.neg_lo, source) ? element.decode(bits) : static_cast<double>(bits);
        else
            values[index] = element.decode(bits) *
                            (bit(index % 2 == 0 ? inst.modifiers.neg_lo : inst.modifiers.neg_hi, source) ? -1 : 1);
    }
}

void run_wmma(const Product& product, Wave& wave, const Instruction& inst) {
    Factors factors(product);
    read_wmma_factor(wave, inst, 0, *product.a, factors.a);
    read_wmma_factor(wave, inst, 1, *product.b, factors.b);
    const Modifiers& modifiers = inst.modifiers;
    const Element& result = *product.result;
    const unsigned rows_per_register = wave.lanes / 16;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        for (unsigned index = 0; index < 16 / rows_per_register; ++index) {
            // A 16-bit result takes one half of a register.
            const unsigned item = result.bits == 16 ? 2 * index + bit(modifiers.op_sel, 2) : index;
            double sum = read_value(wave, inst.src[2], lane, item, result);
            if (bit(modifiers.neg_hi, 2)) sum = std::abs(sum);
            if (bit(modifiers.neg_lo, 2)) sum = -sum;
            sum = factors.multiply_add(index * rows_per_register + lane / 16, lane % 16, sum, product);
            if (result.is_integer && modifiers.clamp) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
            write_value(wave, inst.dst[0], lane, item, result, sum);
        }
    }
}

void add_product(OpcodeTable& table, const char* kind, const Product& product, MatrixPipe pipe, u32 traits = 0) {
    std::string name =
        format("v_%s_%s_%ux%ux%u_", kind, product.result->name, product.size, product.size, product.depth);
    if (product.blocks > 1) name += format("%ub_", product.blocks);
    name += product.a->name;
    if (product.a->bits == 8 && !product.a->is_integer) name += format("_%s", product.b->name);

    const auto run = [product, multiply = pipe == MatrixPipe::wmma ? run_wmma : run_mfma](
                         Wave& wave, const Instruction& inst) { multiply(product, wave, inst); };
    const auto prepare = [pipe, passes = product.passes](Instruction& inst, const Syntax& syntax, const Chip&) {
        inst.pipe = pipe;
        inst.passes = passes;
        inst.modifiers.cbsz = static_cast<u8>(syntax.number("cbsz"));
        inst.modifiers.abid = static_cast<u8>(syntax.number("abid"));
        inst.modifiers.blgp = syntax.mask("neg", static_cast<u8>(syntax.number("blgp")));
        if (pipe == MatrixPipe::wmma || inst.has(accumulates)) return;
        if (inst.modifiers.cbsz > 4) fault("illegal instruction: cbsz is above 4");
    };
    table.add(name, {.run = run, .unit = Unit::matrix, .traits = traits | packed_encoding, .prepare = prepare});
}

// The products of single blocks, whose depth and speed follow from the width of the elements.
void add_single_block(OpcodeTable& table, const Element& a, const Element& b) {
    const Element* result = a.is_integer ? &i32_element : &f32_element;
    for (const u8 size : {16, 32}) {
        Product product{result, size, static_cast<u8>(4096 / size / a.bits), 1, &a, static_cast<u8>(size / 4), &b};
        add_product(table, "mfma", product, MatrixPipe::xdl);
        product.depth *= 2;
        add_product(table, "smfmac", product, MatrixPipe::xdl, accumulates);
    }
}

void add_multiple_blocks(OpcodeTable& table, const Element& element, u8 depth, MatrixPipe pipe) {
    const Element* result = element.is_integer ? &i32_element : &f32_element;
    for (const u8 size : {4, 16, 32})
        add_product(table, "mfma",
                    {result, size, depth, static_cast<u8>(64 / size), &element, static_cast<u8>(size / 2)}, pipe);
}

} // namespace

void add_matrix_opcodes(OpcodeTable& table) {
    for (const Element* element : {&f16_element, &bf16_element, &i8_element}) {
        add_single_block(table, *element, *element);
        add_multiple_blocks(table, *element, 4, MatrixPipe::xdl);
    }
    add_single_block(table, xf32_element, xf32_element);
    for (const Element* a : {&fp8_element, &bf8_element})
        for (const Element* b : {&fp8_element, &bf8_element}) add_single_block(table, *a, *b);
    add_multiple_blocks(table, f32_element, 1, MatrixPipe::sgemm);
    add_product(table, "mfma", {&f32_element, 32, 2, 1, &f32_element, 16}, MatrixPipe::sgemm);
    add_product(table, "mfma", {&f32_element, 16, 4, 1, &f32_element, 8}, MatrixPipe::sgemm);
    add_product(table, "mfma", {&f64_element, 16, 4, 1, &f64_element, 8}, MatrixPipe::dgemm);
    add_product(table, "mfma", {&f64_element, 4, 4, 4, &f64_element, 4}, MatrixPipe::dgemm);

    for (const Element* element : {&f16_element, &bf16_element}) {
        add_product(table, "wmma", {&f32_element, 16, 16, 1, element, 8}, MatrixPipe::wmma);
        add_product(table, "wmma", {element, 16, 16, 1, element, 8}, MatrixPipe::wmma);
    }
    add_product(table, "wmma", {&i32_element, 16, 16, 1, &iu8_element, 8}, MatrixPipe::wmma);
    add_product(table, "wmma", {&i32_element, 16, 16, 1, &iu4_element, 4}, MatrixPipe::wmma);
}

} // namespace emu
