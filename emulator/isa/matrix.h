// What CDNA's and RDNA's matrix instructions share. They compute D = A * B + C, and ignore EXEC.
#pragma once

#include "isa/elements.h"

#include <cmath>

namespace emu {

// The matrices are square: M equals N.
struct Product {
    const Element* result;
    u8 size;
    u8 depth; // K
    u8 blocks;
    const Element* a;
    u8 passes;
    const Element* b = a;

    // The end of the mnemonic.
    std::string factor_types() const {
        return a->bits == 8 && !a->is_integer ? format("%s_%s", a->name, b->name) : a->name;
    }
    Product as_on(const Chip& chip) const {
        return {result, size, depth, blocks, &emu::as_on(chip, *a), passes, &emu::as_on(chip, *b)};
    }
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

// A sparse A holds two of every four values. This is the place of a lane's item among all, from the lane's indices.
inline unsigned sparse_position(unsigned item, u32 indices) {
    return item / 2 * 4 + field(indices, 2 * item, 2);
}

} // namespace emu
