#include "select/bit_tables.h"

#include "select/operand_rules.h"

#include <algorithm>

namespace swell {
namespace {

// The tables of the functions that return one source.
constexpr uint8_t first = 0xf0, second = 0xcc, third = 0xaa;
constexpr uint8_t source_tables[] = {first, second, third};

std::optional<uint8_t> truth_of(const Instr& instr) {
    if (instr.has(vector_flags)) return std::nullopt;
    switch (instr.op) {
    case Op::v_and_b32: return first & second;
    case Op::v_or_b32: return first | second;
    case Op::v_xor_b32: return first ^ second;
    case Op::v_xnor_b32: return ~(first ^ second);
    case Op::v_not_b32: return ~first;
    case Op::v_or3_b32: return first | second | third;
    case Op::v_and_or_b32: return (first & second) | third;
    case Op::v_bfi_b32: return (first & second) | (~first & third);
    case Op::v_bitop3_b32: return instr.get<payload::TruthTable>().bits;
    default: return std::nullopt;
    }
}

// Evaluates instructions on tables in place of bits, and numbers their sources as it meets them.
class Composer {
public:
    // With source `inlined`, if there is one, replaced by the table `inner`.
    uint8_t evaluate(const Instr& instr, uint8_t truth, unsigned inlined = UINT32_MAX, uint8_t inner = 0) {
        uint8_t inputs[3] = {};
        for (unsigned i = 0; i < instr.num_uses; ++i) inputs[i] = i == inlined ? inner : table_of(instr.use(i));
        uint8_t result = 0;
        for (unsigned row = 0; row < 8; ++row) {
            unsigned index = (inputs[0] >> row & 1) << 2 | (inputs[1] >> row & 1) << 1 | (inputs[2] >> row & 1);
            result |= (truth >> index & 1) << row;
        }
        return result;
    }

    std::optional<BitTable> finish(uint8_t truth) {
        if (has_too_many) return std::nullopt;
        std::fill(sources.begin() + count, sources.end(), Operand::immediate(0));
        return BitTable{sources, truth};
    }

private:
    uint8_t table_of(const Operand& source) {
        if (source.is_constant(0) || source.is_constant(UINT32_MAX)) return source.bits & UINT8_MAX;
        for (unsigned i = 0; i < count; ++i)
            if (sources[i].same_source(source)) return source_tables[i];
        has_too_many |= count == sources.size();
        if (has_too_many) return 0;
        sources[count] = source;
        return source_tables[count++];
    }

    std::array<Operand, 3> sources;
    unsigned count = 0;
    bool has_too_many = false;
};

} // namespace

std::optional<BitTable> match_bit_table(const UseCounts& uses, const Instr& instr) {
    std::optional<uint8_t> outer = truth_of(instr);
    for (unsigned i = 0; outer && i < instr.num_uses; ++i) {
        const Instr* feeder = uses.sole_feeder(instr, i);
        std::optional<uint8_t> inner = feeder ? truth_of(*feeder) : std::nullopt;
        if (!inner) continue;
        Composer composer;
        uint8_t inner_table = composer.evaluate(*feeder, *inner);
        if (auto table = composer.finish(composer.evaluate(instr, *outer, i, inner_table))) return table;
    }
    return std::nullopt;
}

} // namespace swell
