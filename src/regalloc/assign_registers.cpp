// The assigner's register file: finding free registers, and making some when there are none.
#include "regalloc/assigner.h"

#include <algorithm>

namespace swell {

Assigner::Assigner(Function& fn, const Lifetimes& lifetimes, Affinity& affinity, const RegisterClass& registers)
    : fn(fn), lifetimes(lifetimes), affinity(affinity), file(registers.file), allowed(registers.allowed),
      preferred(registers.preferred & registers.allowed), costs_a_save(callee_saved_registers(fn.convention)),
      values(fn.values.size()), builder{fn} {
    survives_calls = callee_saved_registers(Convention::c) - RegSet::range(reg::return_address, 2);
    builder.mode = file == Bank::wave ? Mode::whole_wave : Mode::any;
}

bool Assigner::is_mine(const Operand& operand) const {
    for (unsigned i = 0; operand.has_values() && i < operand.size; ++i)
        if (ValueId value = operand.value(i)) return is_mine(value);
    return false;
}

void Assigner::occupy(Reg r, ValueId value) {
    values[value].reg = r;
    occupant[r] = value;
    occupied.insert(r);
}

void Assigner::release(ValueId value) {
    Reg& r = values[value].reg;
    if (r == reg::none) return;
    occupant[r] = {};
    occupied.erase(r);
    r = reg::none;
}

bool Assigner::fits(const RegSet& pool, Reg base, unsigned size) const {
    if (base + size > reg::count || (base & (run_alignment(fn.target, file, size) - 1)) != 0) return false;
    for (unsigned i = 0; i < size; ++i)
        if (!pool.contains(static_cast<Reg>(base + i))) return false;
    return true;
}

Reg Assigner::first_run(const RegSet& pool, unsigned size, bool avoid_reserved) const {
    const unsigned alignment = run_alignment(fn.target, file, size);
    for (unsigned base = pool.first(); base != reg::none;) {
        base = (base + alignment - 1) & ~(alignment - 1);
        unsigned end = base;
        auto is_usable = [&](Reg r) {
            return pool.contains(r) && !(avoid_reserved && (reserved_until[r] > now || clause_sources.contains(r)));
        };
        while (end < base + size && end < reg::count && is_usable(static_cast<Reg>(end))) ++end;
        if (end == base + size) return static_cast<Reg>(base);
        base = pool.first(end + 1);
    }
    return reg::none;
}

// A run for `value` and those after it, within a pool of free registers; none if that would cost a wave.
Reg Assigner::pick_free(ValueId value, unsigned size, const RegSet& pool) {
    auto [group, offset] = affinity.place_of(value);
    Reg wanted = group.base == reg::none ? reg::none : static_cast<Reg>(group.base + offset);
    bool has_wanted = wanted != reg::none && fits(pool, wanted, size);
    if (group.crosses_call) {
        if (has_wanted && survives_calls.contains(wanted)) return wanted;
        if (Reg r = pick_in(value, size, pool & survives_calls); r != reg::none) return r;
    }
    if (has_wanted) return wanted;
    RegSet cheap = pool & preferred;
    if (!is_entry_point(fn.convention))
        if (Reg r = pick_in(value, size, cheap - (costs_a_save - changed)); r != reg::none) return r;
    return pick_in(value, size, cheap);
}

// Leaves room for the rest of the value's group if it can.
Reg Assigner::pick_in(ValueId value, unsigned size, const RegSet& pool) {
    auto [group, offset] = affinity.place_of(value);
    if (group.width > size && group.pinned_until <= now && offset % run_alignment(fn.target, file, size) == 0 &&
        offset + size <= group.width) {
        for (bool avoid_reserved : {true, false})
            if (Reg base = first_run(pool, group.width, avoid_reserved); base != reg::none)
                return static_cast<Reg>(base + offset);
    }
    Reg r = first_run(pool, size, true);
    return r != reg::none ? r : first_run(pool, size, false);
}

// Makes the rest of the value's group follow it to `r`.
void Assigner::settle_group(ValueId value, Reg r) {
    auto [group, offset] = affinity.place_of(value);
    if (group.pinned_until > now || r < offset) return;
    auto base = static_cast<Reg>(r - offset);
    if (base + group.width > reg::count || base % run_alignment(fn.target, file, group.width) != 0) return;
    group.base = base;
    if (group.last_birth <= now) return;
    for (unsigned i = 0; i < group.width; ++i) reserved_until[base + i] = group.last_birth;
}

// The run in `pool` that takes the fewest moves to clear and, for a source, to fill.
Reg Assigner::pick_crowded(const Operand& operand, unsigned size, const RegSet& pool, bool is_source) {
    unsigned missing = size;
    for (unsigned i = 0; is_source && i < size; ++i) {
        ValueId value = operand.value(i);
        bool can_stay = !value || (values[value].reg != reg::none && pool.contains(values[value].reg) &&
                                   (dies_here(value) || !operand.has(constraint::tied)));
        missing -= can_stay ? 1 : 0;
    }
    make_room(missing, pool);

    // Beyond the preferred registers only if no shuffling can keep within them.
    const unsigned beyond_cost = ((pool & preferred) - occupied).size() >= missing ? 4 * size : 0;
    Reg best = reg::none;
    unsigned best_cost = UINT32_MAX;
    for (Reg base : pool) {
        if (!fits(pool, base, size)) continue;
        unsigned cost = preferred.contains(static_cast<Reg>(base + size - 1)) ? 0 : beyond_cost + 1;
        for (unsigned i = 0; i < size && cost < best_cost; ++i) {
            ValueId wanted = is_source ? operand.value(i) : ValueId(), there = occupant[base + i];
            if (is_source && !wanted) continue;
            if (there && there == wanted && (dies_here(there) || !operand.has(constraint::tied))) continue;
            cost += (is_source ? 2 : 0) + (there ? 3 : 0);
        }
        if (cost < best_cost) {
            best = base;
            best_cost = cost;
        }
    }
    if (best != reg::none) preferred.insert(best, size);
    return best;
}

// Spills the values needed last, until `pool` has this many free registers or nothing more can go.
void Assigner::make_room(unsigned size, const RegSet& pool) {
    const unsigned available = (pool - occupied).size();
    if (available >= size) return;
    std::vector<std::pair<uint64_t, Reg>> candidates;
    LoopId loop = fn.blocks[builder.block].loop;
    for (Reg r : (pool & occupied) - locked) {
        ValueId value = occupant[r];
        if (at_block_entry && lifetimes.birth[value] >= lifetimes.start_of(builder.block)) continue;
        uint64_t weight = !constant_of(value).is_none() ? 8 : values[value].stored != Stored::no ? 3 : 2;
        uint64_t distance = next_uses().distance(value, now, loop);
        if (distance > 0) candidates.emplace_back(UINT64_MAX - distance * weight, r);
    }
    auto end = candidates.begin() + std::min<ptrdiff_t>(size - available, std::ssize(candidates));
    std::partial_sort(candidates.begin(), end, candidates.end());
    for (auto candidate = candidates.begin(); candidate != end; ++candidate) spill(occupant[candidate->second]);
}

// Moves whatever is in `r` to a register that the current instruction leaves alone, or else to memory.
void Assigner::vacate(Reg r) {
    ValueId value = occupant[r];
    if (!value) return;
    RegSet pool = free_registers() - locked;
    if (!dies_here(value) || !forbidden.empty()) pool -= claimed;
    // A constant that a call would destroy is cheaper to make again than to keep.
    bool is_cheap = claimed.contains(r) && !constant_of(value).is_none();
    Reg to = is_cheap ? reg::none : pick_free(value, 1, pool);
    if (to == reg::none && !is_cheap) to = pool.first();
    if (to == reg::none) return spill(value);
    emit_move(Operand::physical(to), Operand::physical(r));
    release(value);
    occupy(to, value);
    if (claimed.contains(r) && affinity.place_of(value).group.crosses_call) settle_group(value, to);
}

void Assigner::spill(ValueId value) {
    ValueState& state = values[value];
    if (state.stored == Stored::no && constant_of(value).is_none() &&
        (at_block_entry || !store_at_birth(value, builder.block))) {
        emit_move(home_of(value), Operand::physical(state.reg));
        state.stored = Stored::on_this_path;
    }
    release(value);
}

// One store after the definition serves every path, and is chosen unless it would run more often.
bool Assigner::store_at_birth(ValueId value, BlockId needed_in) {
    if (values[value].stored == Stored::at_birth) return true;
    const Instr& def = *fn.values[value].def;
    if (def.info().has(trait::terminator)) return false;
    bool is_forced = lifetimes.liveness.is_untracked(value);
    if (!is_forced && fn.loop_depth(def.block) > fn.loop_depth(needed_in)) return false;
    if (!is_forced && def.block == needed_in && lifetimes.death_at_home[value] != never) return false;
    values[value].stored = Stored::at_birth;
    stored_at_birth.push_back(value);
    return true;
}

// The constant that a value was made from, or none.
Operand Assigner::constant_of(ValueId value) const {
    const Instr& def = *fn.values[value].def;
    if (def.op != Op::copy || !def.use(0).is_constant()) return {};
    return Operand::immediate(def.use(0).bits >> (32 * (value.index - def.def().value().index)));
}

// Where a value that is in no register comes from.
Operand Assigner::home_of(ValueId value) {
    if (Operand constant = constant_of(value); !constant.is_none()) return constant;
    spills = true;
    return Operand::slot(value.index);
}

void Assigner::emit_move(Operand to, Operand from) {
    if (at_block_entry) return;
    Move move{to, from};
    builder.append(create_moves(Op::moves, {&move, 1}));
}

Instr* Assigner::create_moves(Op op, std::span<const Move> moves) {
    Instr* instr = fn.create(op, moves.size(), moves.size());
    instr->mode = builder.mode;
    instr->offset = static_cast<int32_t>(file);
    for (unsigned i = 0; i < moves.size(); ++i) {
        instr->def(i) = moves[i].to;
        instr->use(i) = moves[i].from;
        if (!moves[i].to.is_reg()) continue;
        changed.insert(moves[i].to.reg);
        ever_used.insert(moves[i].to.reg);
    }
    return instr;
}

const NextUses& Assigner::next_uses() {
    if (!lazy_next_uses) lazy_next_uses.emplace(fn, lifetimes, file);
    return *lazy_next_uses;
}

} // namespace swell
