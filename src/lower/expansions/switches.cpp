#include "lower/expansions/switches.h"

#include <algorithm>

namespace swell {
namespace {

constexpr size_t max_chain_length = 3;

Operand matches(GenericBuilder& e, Operand value, const SwitchCase& range) {
    if (range.first == range.last) return e.icmp(Predicate::eq, value, imm_like(value, range.first));
    return e.icmp(Predicate::ule, e.sub(value, imm_like(value, range.first)),
                  imm_like(value, range.last - range.first));
}

// Neighbours with the same target share one branch.
void emit_chain(GenericBuilder& e, Operand value, std::span<const SwitchCase> cases, BlockId otherwise) {
    Operand condition = imm_bool(false);
    for (size_t i = 0; i < cases.size(); ++i) {
        condition = e.bit_or(condition, matches(e, value, cases[i]));
        bool is_last = i + 1 == cases.size();
        if (!is_last && cases[i + 1].target == cases[i].target) continue;
        BlockId next = is_last ? otherwise : e.new_block();
        e.branch(condition, cases[i].target, next);
        if (!is_last) e.continue_in(next);
        condition = imm_bool(false);
    }
}

void emit_tree(GenericBuilder& e, Operand value, std::span<const SwitchCase> cases, BlockId otherwise) {
    if (cases.size() <= max_chain_length) return emit_chain(e, value, cases, otherwise);
    size_t middle = cases.size() / 2;
    BlockId below = e.new_block(), above = e.new_block();
    e.branch(e.icmp(Predicate::ult, value, imm_like(value, cases[middle].first)), below, above);
    e.continue_in(below);
    emit_tree(e, value, cases.first(middle), otherwise);
    e.continue_in(above);
    emit_tree(e, value, cases.subspan(middle), otherwise);
}

} // namespace

void emit_switch(GenericBuilder& e, Operand value, std::vector<SwitchCase> cases, BlockId otherwise) {
    std::ranges::sort(cases, {}, &SwitchCase::first);
    std::vector<SwitchCase> ranges;
    for (const SwitchCase& next : cases) {
        if (next.target == otherwise) continue;
        if (!ranges.empty() && ranges.back().target == next.target && ranges.back().last + 1 == next.first)
            ranges.back().last = next.last;
        else
            ranges.push_back(next);
    }
    if (ranges.empty()) return e.jump(otherwise);
    emit_tree(e, value, ranges, otherwise);
}

} // namespace swell
