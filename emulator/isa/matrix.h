// What CDNA's and RDNA's matrix instructions share. They compute D = A * B + C, and ignore EXEC.
#pragma once

#include "isa/elements.h"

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

// A and B. Each has `size` rows of K values for every block, and the rows' values for one k lie side by side.
class Factors {
public:
    enum Side : u8 { a, b };

    explicit Factors(const Product& product) : product_(product), rows_(product.blocks * product.size) {}

    double& at(unsigned side, unsigned row, unsigned k) { return values_[side][k * rows_ + row]; }
    std::span<double> all(unsigned side) { return std::span(values_[side]).first(size_t{rows_} * product_.depth); }
    // To each of `size` sums, adds the products of one row of A with the next row of B, in the order of k.
    void multiply_add(unsigned a_row, unsigned first_b_row, double* sums) const;

private:
    const Product& product_;
    unsigned rows_;
    alignas(32) std::array<std::array<double, 2048>, 2> values_; // uninitialised
};

// A sparse A holds two of every four values. This is the place of a lane's item among all, from the lane's indices.
inline unsigned sparse_position(unsigned item, u32 indices) {
    return item / 2 * 4 + field(indices, 2 * item, 2);
}

} // namespace emu
