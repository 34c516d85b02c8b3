#include "target/opcodes.h"

#include <algorithm>

namespace swell {
namespace {

using namespace arch;

struct Name {
    Op op;
    Architectures architectures;
    char text[36];
};

constexpr Name names[] = {
#define NAME(op, architectures, text) {Op::op, architectures, #text},
#include "target/mnemonics.def"
#undef NAME
};
static_assert(std::ranges::is_sorted(names, {}, &Name::op));

} // namespace

const char* mnemonic(const Target& target, Op op) {
    for (const Name& name : std::ranges::equal_range(names, op, {}, &Name::op))
        if (target.is_in(name.architectures)) return name.text;
    return op_info(op).name;
}

} // namespace swell
