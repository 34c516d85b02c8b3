// How the assigner meets one instruction's constraints.
#include "ir/call_effects.h"
#include "regalloc/assigner.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace swell {
namespace {

[[noreturn]] void fail_budget(const Instr& instr) {
    fail_unsupported(std::string("a register budget that is too small for the operands of ") + instr.info().name);
}

bool is_early_clobber(const Instr& instr, const Operand& def) {
    return def.has(constraint::early_clobber) || instr.info().has(trait::early_clobber);
}

} // namespace

void Assigner::assign(Instr& instr) {
    const bool is_call = instr.op == Op::call;
    if (is_call || instr.op == Op::inline_asm) {
        claimed = clobbers_of(fn, instr);
        changed |= claimed;
        if (!is_call) forbidden = claimed;
    }
    // The epilogue restores these before the jump.
    if (instr.op == Op::tail_call) forbidden = callee_saved_registers(fn.target, fn.convention);

    const bool is_plain =
        (instr.info().is_machine() || instr.op == Op::copy || instr.op == Op::scalar_branch) && read_in_place(instr);
    if (!is_plain) place_sources(instr);
    note_clause(instr);
    for (const Operand& use : instr.uses()) {
        for (unsigned i = 0; use.is_fixed() && i < use.size; ++i)
            if (ValueId value = use.value(i); is_mine(value) && dies_here(value)) release(value);
    }
    if (!is_plain || !place_plain_result(instr)) {
        for (const Operand& use : instr.uses())
            if (is_mine(use)) locked.insert(use.reg, use.size);
        place_results(instr);
        locked = claimed = forbidden = {};
    }
    builder.append(&instr);

    instr.for_each_defined_value([&](ValueId value) {
        if (!is_mine(value)) return;
        if (lifetimes.liveness.is_untracked(value) && constant_of(value).is_none())
            store_at_birth(value, builder.block);
        if (dies_here(value)) release(value);
    });
    if (instr.op != Op::entry && !is_call) return;
    instr.for_each_defined_value([&](ValueId value) {
        if (is_mine(value)) rejoin_group(value);
    });
}

void Assigner::note_clause(const Instr& instr) {
    const bool may_replay = fn.target.xnack == TargetSetting::any || fn.target.xnack == TargetSetting::on;
    const bool was_in_clause =
        std::exchange(is_in_clause, may_replay && instr.info().has(trait::loads) && instr.info().format != Format::ds);
    if (was_in_clause && !is_in_clause) clause_sources = {};
    for (const Operand& use : instr.uses())
        if (is_in_clause && is_mine(use)) clause_sources.insert(use.reg, use.size);
}

// The common case: every source is already where it may be read.
bool Assigner::read_in_place(Instr& instr) {
    if (instr.num_defs > 0 && is_early_clobber(instr, instr.def()) && is_crowded(instr)) return false;
    std::array<Reg, 8> found;
    if (instr.num_uses > found.size()) return false;
    for (unsigned i = 0; i < instr.num_uses; ++i) {
        const Operand& use = instr.use(i);
        found[i] = use.reg;
        if (!is_mine(use)) continue;
        if (use.is_fixed() || use.has(constraint::tied)) return false;
        found[i] = use.size == 1 ? values[use.value()].reg : current_run(use);
        if (found[i] == reg::none) return false;
    }
    for (unsigned i = 0; i < instr.num_uses; ++i) instr.use(i).reg = found[i];
    return true;
}

// The common cases, with no sets of registers to work out: no result in this file, a result whose group's place is
// free, or a lone dword that dies in this block.
bool Assigner::place_plain_result(Instr& instr) {
    Operand* result = nullptr;
    for (Operand& def : instr.defs()) {
        if (!is_mine(def)) continue;
        if (result || def.is_fixed() || is_early_clobber(instr, def)) return false;
        result = &def;
    }
    if (!result) return true;
    const ValueId value = result->value();
    auto [group, offset] = affinity.place_of(value);
    Reg chosen = reg::none;
    if (group.base != reg::none) {
        chosen = static_cast<Reg>(group.base + offset);
        if (!fits(allowed, chosen, result->size)) return false;
        for (unsigned i = 0; i < result->size; ++i)
            if (occupant[chosen + i]) return false;
    } else if (affinity.is_alone(value) && !group.crosses_call && group.wish == reg::none &&
               fn.values[value].bank != Bank::mask && !is_in_clause) {
        const Position death = lifetimes.death_at_home[value];
        auto lasts = [&](Reg r) {
            return !occupant[r] && bookings.next_start(r, moment()) >= Segment::write_moment(death);
        };
        if (death == never) return false;
        const Operand* accumulator = accumulator_of(instr);
        if (accumulator && is_mine(*accumulator) && allowed.contains(accumulator->reg) && lasts(accumulator->reg))
            chosen = accumulator->reg;
        for (size_t i = 0; chosen == reg::none && i < cheapest.size(); ++i)
            if (lasts(cheapest[i])) chosen = cheapest[i];
    }
    if (chosen == reg::none) return false;
    result->reg = chosen;
    define(*result, true);
    return true;
}

void Assigner::define(const Operand& def, bool is_written) {
    for (unsigned i = 0; i < def.size; ++i) {
        const auto r = static_cast<Reg>(def.reg + i);
        const ValueId value = def.value(i);
        occupy(r, value);
        values[value].born_in = r;
        values[value].death = lifetimes.death_at_home[value];
        if (!is_written) continue;
        changed.insert(r);
        ever_used.insert(r);
    }
}

// Whether operands left where they are could cut the file into pieces too small for another.
bool Assigner::is_crowded(const Instr& instr) const {
    unsigned total = 0, count = 0, widest = 0;
    auto add = [&](const Operand& operand) {
        if (!is_mine(operand) || operand.is_fixed()) return;
        total += operand.size;
        widest = std::max<unsigned>(widest, operand.size);
        ++count;
    };
    std::ranges::for_each(instr.uses(), add);
    const Operand* accumulator = accumulator_of(instr);
    bool takes_its_place = accumulator != nullptr;
    if (accumulator) accumulator->for_each_value([&](ValueId value) { takes_its_place &= dies_here(value); });
    for (const Operand& def : instr.defs())
        if (is_early_clobber(instr, def) && !takes_its_place) add(def);
    return widest > 1 && count > 1 && total + (count - 1) * widest > allowed.size();
}

// Fixed sources first, then from the widest down, since each has fewer places to go than the next.
void Assigner::place_sources(Instr& instr) {
    std::vector<Operand*>& sources = sources_by_rank;
    sources.clear();
    for (Operand& use : instr.uses())
        if (is_mine(use)) sources.push_back(&use);
    auto rank = [&](const Operand* source) {
        bool is_ready = source->is_fixed() && (current_run(*source) == source->reg || !occupied.contains(source->reg));
        return std::tuple(!source->is_fixed(), !is_ready, -source->size, source);
    };
    std::ranges::sort(sources, {}, rank);
    const bool pack = is_crowded(instr);
    for (Operand* source : sources) {
        // One value in two places would count twice against the constant bus.
        auto twin = std::ranges::find_if(sources, [&](const Operand* other) {
            return other == source || (!other->has(constraint::tied) && other->same_source(*source));
        });
        if (*twin != source && !source->is_fixed() && !source->has(constraint::tied) &&
            !forbidden.contains((*twin)->reg))
            source->reg = (*twin)->reg;
        else
            place_source(*source, pack, shares_with_early_result(instr, *source));
        if (source->reg == reg::none) fail_budget(instr);
    }
}

// The first register of a source whose members are side by side as it needs them, or none.
Reg Assigner::current_run(const Operand& source) const {
    int base = -1;
    bool has_gaps = false;
    for (int i = 0; i < source.size; ++i) {
        ValueId value = source.value(i);
        has_gaps |= !value;
        if (!value) continue;
        Reg r = values[value].reg;
        if (r == reg::none || r < i || (base >= 0 && r != base + i) || forbidden.contains(r)) return reg::none;
        base = r - i;
    }
    if (base % run_alignment(fn.target, file, source.size) != 0) return reg::none;
    // VCC follows the last SGPR only in the numbering.
    if (source.size > 2 && file == Bank::scalar && base + source.size > reg::vcc) return reg::none;
    return has_gaps && !fits(allowed, static_cast<Reg>(base), source.size) ? reg::none : static_cast<Reg>(base);
}

// An early result overwrites its tied source before the others are read, so they cannot be read from that register,
// though they hold the same value.
bool Assigner::shares_with_early_result(const Instr& instr, const Operand& source) const {
    auto is_overwritten_early = [&](const Operand& use) {
        return use.has(constraint::tied) && is_early_clobber(instr, instr.def(use.tied_def));
    };
    if (std::ranges::none_of(instr.uses(), is_overwritten_early)) return false;
    const Reg base = current_run(source);
    if (base == reg::none) return false;
    return !(RegSet::range(base, source.size) & (is_overwritten_early(source) ? locked : claimed)).empty();
}

void Assigner::place_source(Operand& source, bool pack, bool anew) {
    const bool is_tied = source.has(constraint::tied);
    Reg base = source.reg;
    if (base == reg::none && !pack && !anew) {
        base = current_run(source);
        // The result will overwrite a tied source, so one that lives on must be a copy.
        for (unsigned i = 0; is_tied && base != reg::none && i < source.size; ++i) {
            ValueId value = source.value(i);
            if (!value || !dies_here(value) || claimed.contains(static_cast<Reg>(base + i)) ||
                !allowed.contains(static_cast<Reg>(base + i)))
                base = reg::none;
        }
    }
    if (base == reg::none) {
        RegSet pool = allowed - locked - forbidden;
        if (is_tied) pool -= claimed;
        bool is_absent = true;
        source.for_each_value([&](ValueId value) { is_absent &= values[value].reg == reg::none; });
        if (pack)
            base = first_run(pool, source.size);
        else if (source.value() && (is_absent || source.size == 1))
            base = pick_free(source.value(), source.size, pool - occupied);
        if (base == reg::none) base = pick_crowded(source, source.size, pool, true);
        if (base == reg::none) return;
    }

    source.reg = base;
    if (is_tied) claimed.insert(base, source.size);
    uint64_t pending = 0;
    for (unsigned i = 0; i < source.size; ++i) {
        auto r = static_cast<Reg>(base + i);
        ValueId value = source.value(i);
        if (!value) continue;
        if (locked.contains(r) && carried[r] != value)
            fail_invalid("two different operands are constrained to one register");
        if (!locked.contains(r) && occupant[r] != value) pending |= uint64_t{1} << i;
        locked.insert(r);
        carried[r] = value;
    }
    // Members whose places are free go first: that may free the others' places.
    while (pending != 0) {
        uint64_t before = pending;
        for (unsigned i = 0; i < source.size; ++i) {
            if ((pending >> i & 1) == 0 || occupant[base + i]) continue;
            bring(source.value(i), static_cast<Reg>(base + i), source);
            pending &= ~(uint64_t{1} << i);
        }
        if (pending == before) vacate(static_cast<Reg>(base + __builtin_ctzll(pending)));
    }
}

// Puts a value in the free register `r`: for good, or just for this instruction.
void Assigner::bring(ValueId value, Reg r, const Operand& source) {
    Reg from = values[value].reg;
    emit_move(Operand::physical(r), from == reg::none ? home_of(value) : Operand::physical(from));
    bool is_overwritten = source.has(constraint::tied) || claimed.contains(r);
    if (!dies_here(value) && (is_overwritten || !allowed.contains(r))) return;
    if (from != reg::none) {
        if (locked.contains(from) && carried[from] == value) return;
        // A value from outside the loop would have to be moved back for the next iteration.
        LoopId loop = fn.blocks[builder.block].loop;
        bool is_invariant = loop && lifetimes.birth[value] < lifetimes.start_of(fn.loops[loop].header);
        if (!locked.contains(from) && !dies_here(value) &&
            (is_invariant || affinity.place_of(value).group.crosses_call))
            return;
        release(value);
    }
    occupy(r, value);
}

void Assigner::place_results(Instr& instr) {
    for (const Operand& use : instr.uses())
        if (use.has(constraint::tied) && is_mine(use)) instr.def(use.tied_def).reg = use.reg;
    for (const Operand& def : instr.defs())
        if (def.is_fixed() && is_mine(def)) claimed.insert(def.reg, def.size);
    if (!claimed.empty())
        for (Reg r : claimed& occupied) vacate(r);

    for (Operand& def : instr.defs()) {
        if (def.is_fixed() || !is_mine(def)) continue;
        def.reg = pick_result(instr, def);
        if (def.reg == reg::none) fail_budget(instr);
        claimed.insert(def.reg, def.size);
        for (unsigned i = 0; i < def.size; ++i) vacate(static_cast<Reg>(def.reg + i));
    }
    for (const Operand& def : instr.defs()) {
        if (!is_mine(def)) continue;
        define(def, instr.op != Op::entry);
        settle_group(def.value(), def.reg);
    }
}

Reg Assigner::pick_result(const Instr& instr, const Operand& def) {
    const ValueId value = def.value();
    RegSet pool = allowed - claimed;
    const bool is_early = is_early_clobber(instr, def);
    const Affinity::Group& group = affinity.place_of(value).group;
    const bool is_unrelated =
        group.base == reg::none && !group.crosses_call && group.width == def.size && group.wish == reg::none;
    auto suits = [&](Reg r) { return suits_group(group, r, RegSet::range(r, def.size)); };

    const Operand* accumulator = accumulator_of(instr);
    if (accumulator && is_mine(*accumulator) && accumulator->size == def.size &&
        (def.size > 1 || (is_unrelated && suits(accumulator->reg)))) {
        RegSet others;
        for (const Operand& use : instr.uses())
            if (is_early && &use != accumulator && is_mine(use)) others.insert(use.reg, use.size);
        if (fits(pool - occupied - others, accumulator->reg, def.size)) return accumulator->reg;
    }
    if (is_early) pool -= locked;
    // The undefined members of a tuple lock nothing, but a matrix result may not partly overlap even those.
    for (const Operand& use : instr.uses())
        if (is_early && is_mine(use)) pool -= RegSet::range(use.reg, use.size);

    // The short encodings of compares and carries write VCC.
    if (file == Bank::scalar && instr.info().is_valu() && fn.values[value].bank == Bank::mask && !group.crosses_call) {
        constexpr Position short_life = 24;
        bool is_brief = lifetimes.death_at_home[value] - now <= short_life;
        RegSet vcc = RegSet::range(reg::vcc, def.size);
        if ((group.base == reg::vcc || (is_brief && is_unrelated && suits(reg::vcc))) &&
            (vcc & (occupied | claimed)).empty() && (!is_early || (vcc & locked).empty()))
            return reg::vcc;
    }
    if (group.base == reg::vcc && !is_early) pool |= RegSet::range(reg::vcc, def.size) - claimed - occupied;
    Reg r = pick_free(value, def.size, pool - occupied);
    return r != reg::none ? r : pick_crowded(def, def.size, pool, false);
}

} // namespace swell
