#include "isa/matrix.h"

#include "base/host_vectors.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

double add_double_product(double sum, double x, double y) {
    return std::fma(x, y, sum);
}

double add_float_product(double sum, double x, double y) {
    return static_cast<float>(x * y + sum);
}

double add_small_product(double sum, double x, double y) {
    return sum + x * y;
}

// With the size fixed, the sums stay in the host's registers.
template <auto Add, unsigned Size>
[[gnu::always_inline]] inline void add_products(const double* a, const double* b, size_t rows, size_t depth,
                                                double* sums) {
    std::array<double, Size> held;
    std::copy_n(sums, Size, held.begin());
#pragma nounroll
    for (size_t k = 0; k < depth; ++k)
#pragma unroll
        for (size_t column = 0; column < Size; ++column)
            held[column] = Add(held[column], a[k * rows], b[k * rows + column]);
    std::ranges::copy(held, sums);
}

template <auto Add>
void add_products_of_size(unsigned size, const double* a, const double* b, size_t rows, size_t depth, double* sums) {
    if (size == 4) return call_vectorised<add_products<Add, 4>>(a, b, rows, depth, sums);
    if (size == 16) return call_vectorised<add_products<Add, 16>>(a, b, rows, depth, sums);
    call_vectorised<add_products<Add, 32>>(a, b, rows, depth, sums);
}

} // namespace

void Factors::multiply_add(unsigned a_row, unsigned first_b_row, double* sums) const {
    const auto add = product_.a == &f64_element   ? add_products_of_size<add_double_product>
                     : product_.a == &f32_element ? add_products_of_size<add_float_product>
                                                  : add_products_of_size<add_small_product>;
    add(product_.size, &values_[a][a_row], &values_[b][first_b_row], rows_, product_.depth, sums);
}

} // namespace emu
