#include "sched/rematerializer.h"

#include "ir/builder.h"
#include "opt/motion.h"
#include "opt/replacements.h"

#include <algorithm>

namespace swell {
namespace {

// A source that is dead otherwise is worth keeping for this many values.
constexpr unsigned least_dependants = 3;

bool is_cheap(const Instr& instr) {
    const OpInfo& info = instr.info();
    bool is_quick = instr.op == Op::copy || (info.is_valu() && info.cycles == 1);
    if (!is_quick || instr.num_defs != 1 || instr.def().size != 1 || instr.mode != Mode::any) return false;
    if (!is_pure(instr) || is_convergent(instr) || reads_float_mode(instr)) return false;
    return std::ranges::none_of(instr.uses(), [](const Operand& source) {
        return source.size != 1 || source.is_fixed() || source.has(constraint::tied);
    });
}

} // namespace

Rematerializer::Rematerializer(Function& fn, const LiveSpans& spans, BlockId crowded)
    : fn(fn), facts(fn.values.size()) {
    std::vector<ValueId> candidates = find_candidates(spans, crowded);
    if (candidates.empty()) return;
    study_uses();
    // Later values first: they may be computed from earlier ones, which must then stay.
    std::ranges::sort(candidates, {}, [&](ValueId value) { return std::pair(facts[value].cost, ~value.index); });
    for (ValueId value : candidates) consider(value);
}

std::vector<ValueId> Rematerializer::find_candidates(const LiveSpans& spans, BlockId crowded) {
    std::vector<ValueId> candidates;
    for (ValueId value : fn.values.ids()) {
        if (!spans.outlives(value, crowded) || fn.values[value].def->block >= crowded) continue;
        const Instr& def = *fn.values[value].def;
        facts[value].is_live_through = true;
        if (fn.values[value].bank != Bank::vector || !is_cheap(def)) continue;
        candidates.push_back(value);
        def.for_each_used_value([&](ValueId source) { ++facts[source].dependants; });
    }
    return candidates;
}

void Rematerializer::study_uses() {
    for (BlockId block : fn.blocks.ids()) {
        for (const Instr* instr : fn.blocks[block].instrs) {
            for (const Operand& source : instr->uses()) {
                source.for_each_value([&](ValueId value) {
                    Facts& fact = facts[value];
                    if (!fact.is_live_through) return;
                    BlockId home = fn.values[value].def->block;
                    fact.must_stay |=
                        instr->is_phi() || instr->mode != Mode::any || fn.leaves_divergent_loop(home, block);
                    if (fact.last_user != block && block != home && fn.blocks[block].loop) ++fact.cost;
                    fact.last_user = block;
                });
            }
        }
    }
}

void Rematerializer::consider(ValueId value) {
    const Instr& def = *fn.values[value].def;
    bool is_possible = !facts[value].must_stay;
    def.for_each_used_value([&](ValueId source) {
        const Facts& fact = facts[source];
        is_possible &= !fact.is_chosen && (fact.is_live_through || fact.dependants >= least_dependants);
    });
    if (!is_possible) return;
    int freed = 1;
    def.for_each_used_value([&](ValueId source) {
        if (!facts[source].is_live_through && !is_scalar_bank(fn.values[source].bank)) --freed;
        facts[source].is_live_through = facts[source].must_stay = true;
    });
    facts[value].is_chosen = true;
    choices.push_back({value, most_freed() + freed, (choices.empty() ? 0 : choices.back().cost) + facts[value].cost});
}

std::span<const Rematerializer::Choice> Rematerializer::prefix_for(int registers) const {
    auto last = std::ranges::find_if(choices, [&](const Choice& choice) { return choice.freed >= registers; });
    return {choices.begin(), last == choices.end() ? last : last + 1};
}

void Rematerializer::free(int registers) {
    struct Copy {
        bool is_wanted = false;
        BlockId block;
    };
    IdVector<ValueId, Copy> copies(fn.values.size());
    for (const Choice& choice : prefix_for(registers)) copies[choice.value].is_wanted = true;
    auto is_wanted = [&](ValueId value) { return value && value.index < copies.size() && copies[value].is_wanted; };

    Replacements replacements(fn);
    std::vector<Instr*> old;
    for (BlockId block : fn.blocks.ids()) {
        old.swap(fn.blocks[block].instrs);
        fn.blocks[block].instrs.clear();
        Builder builder = Builder::at_end(fn, block);
        for (Instr* instr : old) {
            if (instr->num_defs == 1 && is_wanted(instr->def().value())) continue;
            instr->for_each_used_value([&](ValueId value) {
                if (!is_wanted(value) || copies[value].block == block) return;
                const Instr& def = *fn.values[value].def;
                Operand result = def.def();
                redirect(result, fn.new_value(Bank::vector));
                builder.append(fn.recreate(def, {&result, 1}, def.uses()));
                copies[value].block = block;
                replacements.set(value, result);
            });
            replacements.apply(*instr);
            builder.append(instr);
        }
    }
}

} // namespace swell
