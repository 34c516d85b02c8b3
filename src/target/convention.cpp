#include "target/convention.h"

namespace swell {
namespace {

// Eight registers in every sixteen, so that a function with few registers has some of each kind.
constexpr RegSet stripes(Reg first, Reg end) {
    RegSet result;
    for (Reg stripe = first; stripe < end; stripe += 16) result.insert(stripe, 8);
    return result;
}

constexpr RegSet saved_vectors = stripes(vgpr(40), vgpr(256)) | RegSet::range(agpr(32), 224);
constexpr RegSet saved_by_c =
    saved_vectors | RegSet::range(sgpr(30), 10) | stripes(sgpr(48), sgpr(96)) | RegSet::range(sgpr(96), 10);
constexpr RegSet saved_by_gfx = saved_vectors | RegSet::range(sgpr(4), 30) | RegSet::range(sgpr(64), 42);

} // namespace

RegSet callee_saved_registers(const Target& target, Convention convention) {
    if (is_entry_point(convention)) return {};
    const RegSet& saved = convention == Convention::gfx ? saved_by_gfx : saved_by_c;
    return target.has_separate_agprs ? saved - all_agprs : saved;
}

} // namespace swell
