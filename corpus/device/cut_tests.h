// Included before each test of the HIP libraries, with the helpers that corpuslib/hip_libraries/cuts.py calls.

#include <algorithm>
#include <cstddef>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

namespace cut {

// At most five of the sizes, from the smallest to the largest that still takes only some tens of workgroups.
template <class Size>
std::vector<Size> sizes(std::vector<Size> all) {
    constexpr std::size_t limit = 40000, count = 5;
    std::sort(all.begin(), all.end());
    all.erase(std::upper_bound(all.begin(), all.end(), limit), all.end());
    if (all.size() <= count) return all;
    std::vector<Size> kept;
    for (std::size_t i = 0; i < count; ++i) kept.push_back(all[i * (all.size() - 1) / (count - 1)]);
    return kept;
}

// Replaces std::random_device, so that both compilers' code sees the same data and a failure repeats.
using repeatable_device = std::minstd_rand;

template <class List, unsigned line>
struct one_type;

template <class... Types, unsigned line>
struct one_type<testing::internal::Types<Types...>, line> {
    static constexpr unsigned index = (line * 2654435761u >> 16) % sizeof...(Types);
    using type = testing::internal::Types<std::tuple_element_t<index, std::tuple<Types...>>>;
};

// Tests whose fixtures differ in type must be in suites of different names.
template <unsigned line>
struct name_of_line {
    template <class>
    static std::string GetName(int) {
        return std::to_string(line);
    }
};

} // namespace cut

// A typed test gets one type of its list. Its line picks which, so that the tests of a file share out the list.
#undef TYPED_TEST_SUITE
#define TYPED_TEST_SUITE(suite, list, ...) using cut_types_##suite = testing::internal::GenerateTypeList<list>::type
#undef GTEST_TYPE_PARAMS_
#define GTEST_TYPE_PARAMS_(suite) cut::one_type<cut_types_##suite, __LINE__>::type
#undef GTEST_NAME_GENERATOR_
#define GTEST_NAME_GENERATOR_(suite) cut::name_of_line<__LINE__>
