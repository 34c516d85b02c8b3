// How the assigner enters blocks, and makes the two ends of each edge agree.
#include "regalloc/assigner.h"

#include <algorithm>

namespace swell {

void Assigner::run() {
    std::vector<Instr*> rewritten;
    builder.out = &rewritten;
    for (BlockId id : fn.blocks.ids()) {
        // A head is not in the thread graph.
        if (id != BlockId(0) && fn.blocks[id].edges(file).preds.empty()) continue;
        rewritten.clear();
        rewritten.reserve(fn.blocks[id].instrs.size());
        assign_block(id);
        if (rewritten.size() != fn.blocks[id].instrs.size()) fn.blocks[id].instrs = rewritten;
    }
    resolve_edges();
    insert_stores_at_birth();
}

void Assigner::assign_block(BlockId id) {
    builder.block = id;
    now = lifetimes.start_of(id);
    if (id != BlockId(0)) enter_block(id);
    for (std::span<Instr* const> coming = fn.blocks[id].instrs; !coming.empty(); coming = coming.subspan(1)) {
        Instr* instr = coming[0];
        if (is_allocator_move(*instr)) {
            builder.append(instr);
            continue;
        }
        if (!instr->is_phi() && (lifetimes.files_at[now] & file_bit(file)) != 0) {
            if (spills) reload_ahead(coming);
            assign(*instr);
        } else {
            builder.append(instr);
        }
        ++now;
    }
    if (fn.blocks[id].edges(file).succs[0]) record_state(exit_states, id);
    previous_block = id;
}

void Assigner::record_state(IdLists<BlockId, Resident>& states, BlockId id) const {
    for (Reg r : occupied) states.append(id, {occupant[r], r, values[occupant[r]].stored != Stored::no});
}

// The edge that will need no moves: best one from a branch, where they would need a block or a switch of exec.
BlockId Assigner::primary_predecessor(BlockId id) const {
    BlockId best;
    auto rank = [&](BlockId pred) {
        return std::pair(fn.loop_depth(pred), bool(fn.blocks[pred].edges(file).succs[1]));
    };
    for (BlockId pred : fn.blocks[id].edges(file).preds)
        if (pred < id && (!best || rank(pred) > rank(best))) best = pred;
    return best;
}

void Assigner::enter_block(BlockId id) {
    const Block& block = fn.blocks[id];
    const std::vector<BlockId>& preds = block.edges(file).preds;
    const bool is_header = block.loop && fn.loops[block.loop].header == id;
    const BlockId primary = primary_predecessor(id);
    // Mostly the registers are already as that predecessor left them.
    const bool continues = primary == previous_block;
    if (!continues)
        for (Reg r : RegSet(occupied)) release(occupant[r]);

    auto set_stored = [&](ValueId value, bool is_stored) {
        Stored& stored = values[value].stored;
        if (stored != Stored::at_birth) stored = is_stored ? Stored::on_this_path : Stored::no;
    };
    for (ValueId value : lifetimes.liveness.live_in(id)) {
        values[value].live_in = id;
        values[value].death = never;
        set_stored(value, true);
    }
    for (auto [value, position] : lifetimes.guest_deaths[id]) values[value].death = position;
    for (const Resident& resident : exit_states[primary]) {
        if (values[resident.value].live_in != id) {
            release(resident.value);
            continue;
        }
        if (!continues) occupy(resident.reg, resident.value);
        set_stored(resident.value, resident.is_stored && (preds.size() == 1 || is_header));
    }
    if (preds.size() == 1 && block.phis().empty()) return;

    at_block_entry = true;
    if (is_header) prepare_loop(block.loop);
    place_phis(id, static_cast<unsigned>(std::ranges::find(preds, primary) - preds.begin()));
    if (is_header) load_for_loop(block.loop);
    at_block_entry = false;
    record_state(entry_states, id);
    for (const Instr* phi : block.phis()) {
        ValueId value = phi->def().value();
        if (!is_mine(value)) continue;
        if (lifetimes.liveness.is_untracked(value)) store_at_birth(value, id);
        if (values[value].death == lifetimes.birth[value]) release(value);
    }
}

// How many registers too few there are for a loop, once the values that it only passes through memory are left out.
int Assigner::shortfall(LoopId loop) {
    Pressure peak = lifetimes.loops[loop].peak;
    int shortfall = static_cast<int>(peak.of(file)) - static_cast<int>(allowed.size());
    if (shortfall <= 0) return shortfall;
    for (ValueId value : lifetimes.liveness.live_in(fn.loops[loop].header))
        if (is_mine(value) && values[value].reg == reg::none && !next_uses().is_used_in(value, loop)) --shortfall;
    return shortfall;
}

// Does before the loop what would otherwise be done, and undone, in every iteration.
void Assigner::prepare_loop(LoopId loop) {
    if (int excess = shortfall(loop); excess > 0) {
        std::vector<std::pair<uint32_t, ValueId>> idle;
        for (Reg r : occupied)
            if (!next_uses().is_used_in(occupant[r], loop))
                idle.emplace_back(next_uses().distance(occupant[r], now, loop), occupant[r]);
        std::ranges::sort(idle, std::greater());
        for (int i = 0; i < std::min<int>(excess, static_cast<int>(idle.size())); ++i) spill(idle[i].second);
    }
    claimed = RegSet::range(reg::vcc, 2);
    if (lifetimes.loops[loop].has_call) claimed |= (allowed | occupied) - survives_calls;
    for (Reg r : claimed& occupied) vacate(r);
    claimed = {};
}

void Assigner::load_for_loop(LoopId loop) {
    if (lifetimes.loops[loop].has_call || shortfall(loop) > 0) return;
    for (ValueId value : lifetimes.liveness.live_in(fn.loops[loop].header)) {
        if (!is_mine(value) || values[value].reg != reg::none || !next_uses().is_used_in(value, loop)) continue;
        Reg r = pick_free(value, 1, free_registers());
        if (r == reg::none) return;
        occupy(r, value);
        settle_group(value, r);
    }
}

void Assigner::place_phis(BlockId id, unsigned primary_index) {
    const Block& block = fn.blocks[id];
    const bool is_header = block.loop && fn.loops[block.loop].header == id;
    std::vector<Instr*>& waiting = unplaced_phis;
    waiting.clear();
    for (Instr* phi : block.phis())
        if (is_mine(phi->def().value())) waiting.push_back(phi);
    if (waiting.empty()) return;

    auto give = [&](Instr* phi, Reg r) {
        ValueId value = phi->def().value();
        phi->def().reg = values[value].born_in = r;
        values[value].death = lifetimes.death_at_home[value];
        if (r == reg::none) {
            values[value].stored = Stored::at_birth;
            spills = true;
            return;
        }
        occupy(r, value);
        locked.insert(r);
        ever_used.insert(r);
        // What the latch passes back must follow, wherever the group was before the loop.
        settle_group(value, r, is_header);
    };

    // First those that can stay where their source is.
    for (const Resident& resident : exit_states[block.edges(file).preds[primary_index]])
        values[resident.value].at_edge = {id, resident.reg};
    std::erase_if(waiting, [&](Instr* phi) {
        ValueId source = phi->use(primary_index).value();
        if (!source || values[source].at_edge.block != id) return false;
        Reg r = values[source].at_edge.reg;
        auto [group, offset] = affinity.place_of(phi->def().value());
        if (occupied.contains(r) || !allowed.contains(r) || (group.crosses_call && !survives_calls.contains(r)))
            return false;
        const bool group_has_place =
            group.base != reg::none && !occupied.contains(static_cast<Reg>(group.base + offset));
        if ((group.width > 1 || group_has_place) && r != group.base + offset) return false;
        if (group.base == reg::none && !suits_group(group, r, allowed)) return false;
        give(phi, r);
        return true;
    });

    // Registers run out for the phis needed last.
    if (waiting.size() > free_registers().size()) {
        auto distance = [&](const Instr* phi) {
            return std::pair(next_uses().distance(phi->def().value(), now, block.loop), phi->def().value());
        };
        std::ranges::sort(waiting, {}, distance);
    }
    for (Instr* phi : waiting) give(phi, pick_for_phi(*phi));
    locked = {};
}

Reg Assigner::pick_for_phi(const Instr& phi) {
    const ValueId value = phi.def().value();
    auto [group, offset] = affinity.place_of(value);
    if (group.base != reg::none && free_registers().contains(static_cast<Reg>(group.base + offset)))
        return static_cast<Reg>(group.base + offset);
    const RegSet pool = free_registers() - locked;
    Reg r = pick_free(value, 1, pool);
    // Little is lost by moving live values out of a tuple's way here, and much by assembling it in the loop.
    const LoopId loop = fn.blocks[phi.block].loop;
    const bool has_room = r != reg::none && r >= offset &&
                          (fits(pool, static_cast<Reg>(r - offset), group.width) ||
                           suits_group(group, static_cast<Reg>(r - offset), allowed));
    if (!has_room && group.width > 1 && !group.crosses_call && loop && fn.loops[loop].header == phi.block &&
        (allowed - locked).size() >= 2U * group.width) {
        if (Reg base = pick_crowded(phi.def(), group.width, allowed - locked, false); base != reg::none) {
            locked.insert(base, group.width);
            for (unsigned i = 0; i < group.width; ++i) vacate(static_cast<Reg>(base + i));
            return static_cast<Reg>(base + offset);
        }
    }
    if (r != reg::none) return r;
    if (pool.empty()) make_room(1, allowed - locked);
    return (free_registers() - locked).first();
}

void Assigner::resolve_edges() {
    if (fn.blocks.size() == 1) return;
    index_in_successor.resize(fn.blocks.size());
    for (BlockId id : fn.blocks.ids()) {
        const std::vector<BlockId>& preds = fn.blocks[id].edges(file).preds;
        for (uint32_t i = 0; i < preds.size(); ++i)
            for (unsigned slot = 0; slot < 2; ++slot)
                if (fn.blocks[preds[i]].edges(file).succs[slot] == id) index_in_successor[preds[i]][slot] = i;
    }

    for (ValueState& state : values) state.at_edge.block = state.live_in = {};
    std::vector<Move> moves;
    for (BlockId id : fn.blocks.ids()) {
        Block& block = fn.blocks[id];
        auto succs = block.edges(file).successors();
        bool has_hoisted = false;
        for (unsigned slot = 0; slot < succs.size(); ++slot) {
            collect_edge_moves(id, slot, moves);
            if (moves.empty()) continue;
            bool is_plain = block.terminator().op == Op::jump ||
                            (succs.size() == 2 && !has_hoisted && can_precede_branch(id, slot, moves));
            has_hoisted |= is_plain;
            Instr* instr = create_moves(is_plain ? Op::moves : Op::edge_moves, moves);
            instr->payload = payload::Moves{file, is_plain ? 0 : slot};
            instr->block = id;
            auto at = block.instrs.end() - 1;
            while (is_plain && at != block.instrs.begin() && at[-1]->op == Op::edge_moves) --at;
            block.instrs.insert(at, instr);
        }
    }
}

// Whether, at the end of the block, the value is already where the phi waits.
bool Assigner::is_in_slot_of(ValueId value, ValueId phi, BlockId id) const {
    const bool is_stored = values[value].at_edge.block != id || values[value].stored == Stored::at_birth;
    return is_stored && constant_of(value).is_none() && slot_names().of(value) == slot_names().of(phi);
}

void Assigner::collect_edge_moves(BlockId id, unsigned slot, std::vector<Move>& moves) {
    moves.clear();
    const BlockId succ = fn.blocks[id].edges(file).succs[slot];
    auto phis = fn.blocks[succ].phis();
    if (fn.blocks[succ].edges(file).preds.size() == 1 && phis.empty()) return;
    for (const Resident& resident : exit_states[id]) values[resident.value].at_edge = {id, resident.reg};
    auto source_of = [&](ValueId value) {
        return values[value].at_edge.block == id ? Operand::physical(values[value].at_edge.reg) : home_of(value);
    };
    auto add = [&](Operand to, Operand from) {
        if (!to.same_source(from)) moves.push_back({to, from});
    };

    for (ValueId value : lifetimes.liveness.live_in(succ)) values[value].live_in = succ;
    for (const Resident& resident : entry_states[succ]) {
        if (values[resident.value].live_in != succ) continue;
        add(Operand::physical(resident.reg), source_of(resident.value));
        if (resident.is_stored) continue;
        values[resident.value].live_in = {};
    }
    // What is still marked is expected in its slot. Round a loop, slots keep what they held at the header.
    for (const Resident& resident : exit_states[id]) {
        ValueId value = resident.value;
        if (succ <= id || resident.is_stored || values[value].live_in != succ || !constant_of(value).is_none())
            continue;
        if (!store_at_birth(value, id)) add(home_of(value), Operand::physical(resident.reg));
    }
    for (ValueId value : lifetimes.liveness.live_in(succ)) values[value].live_in = {};

    for (const Instr* phi : phis) {
        ValueId value = phi->def().value();
        if (!is_mine(value)) continue;
        const Operand& source = phi->use(index_in_successor[id][slot]);
        if (source.is_undef()) continue;
        if (!phi->def().is_fixed() && source.is_value() && is_in_slot_of(source.value(), value, id)) continue;
        add(phi->def().is_fixed() ? Operand::physical(phi->def().reg) : home_of(value),
            source.is_constant() ? source : source_of(source.value()));
    }
}

// Whether an edge's moves may run for both edges: they must harm nothing that the branch or the other edge needs.
bool Assigner::can_precede_branch(BlockId id, unsigned slot, std::span<const Move> moves) {
    const Instr& terminator = fn.blocks[id].terminator();
    const BlockId other = fn.blocks[id].edges(file).succs[1 - slot];
    // Moves for a way out would run in every iteration.
    if (fn.loop_depth(fn.blocks[id].edges(file).succs[slot]) < fn.loop_depth(id)) return false;
    RegSet needed, results;
    auto need = [&](ValueId value) {
        if (value && values[value].at_edge.block == id) needed.insert(values[value].at_edge.reg);
    };
    std::ranges::for_each(lifetimes.liveness.live_in(other), need);
    for (const Instr* phi : fn.blocks[other].phis())
        if (is_mine(phi->def().value())) need(phi->use(index_in_successor[id][1 - slot]).value());
    for (const Operand& use : terminator.uses())
        if (is_mine(use)) needed.insert(use.reg, use.size);
    for (const Operand& def : terminator.defs())
        if (is_mine(def)) results.insert(def.reg, def.size);
    needed |= results;
    return std::ranges::all_of(moves, [&](const Move& move) {
        if (!move.to.is_reg() || needed.contains(move.to.reg)) return false;
        return move.from.is_constant() || (move.from.is_reg() && !results.contains(move.from.reg));
    });
}

void Assigner::insert_stores_at_birth() {
    std::ranges::sort(stored_at_birth, {}, [&](ValueId value) { return std::pair(lifetimes.birth[value], value); });
    std::vector<Instr*> rewritten;
    builder.out = &rewritten;
    for (auto next = stored_at_birth.begin(); next != stored_at_birth.end();) {
        builder.block = fn.values[*next].def->block;
        std::vector<Instr*>& instrs = fn.blocks[builder.block].instrs;
        rewritten.clear();
        Position passed = lifetimes.start_of(builder.block);
        for (Instr* instr : instrs) {
            for (; !instr->is_phi() && next != stored_at_birth.end() && lifetimes.birth[*next] < passed; ++next)
                emit_move(home_of(*next), Operand::physical(values[*next].born_in));
            builder.append(instr);
            passed += is_allocator_move(*instr) ? 0 : 1;
        }
        instrs.swap(rewritten);
    }
}

} // namespace swell
