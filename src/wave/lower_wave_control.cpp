#include "ir/dead_code.h"
#include "ir/register_budget.h"
#include "wave/lane_masks.h"
#include "wave/passes.h"
#include "wave/wave_graph.h"

#include <algorithm>

namespace swell {
namespace {

// A lane mask, or a Wave value, that is updated at the ends of some blocks, and read later along the wave graph.
struct WaveVariable {
    BlockId first, last; // `first` dominates every block up to `last`
    Operand initial;
    std::vector<BlockId> updated_in; // in rising order
    Bank bank = Bank::mask;
};

class WaveLowering {
public:
    explicit WaveLowering(Function& fn) : fn(fn), rejoins(build_wave_graph(fn)), states(fn.blocks.size()) {}

    void run() {
        lower_masks_leaving_loops();
        for (BlockId id : fn.blocks.ids()) detach_terminator(id);
        for (BlockId id : fn.blocks.ids()) {
            lower_phis(id);
            if (rejoins[id].head && !rejoins[id].by_number) resume_lanes(id);
        }
        resume_lanes_by_number();
        for (BlockId id : fn.blocks.ids()) assemble(id);
        if (may_leave_dead_code) remove_dead_code(fn);
    }

private:
    struct BlockState {
        std::vector<Instr*> phis, top, bottom; // additions: after the phis, and before the terminator
        Instr* terminator = nullptr;
        Operand at_start, at_end; // of the variable being traced
    };

    Builder at_bottom(BlockId id) { return {fn, &states[id].bottom, id}; }

    void detach_terminator(BlockId id) {
        Block& block = fn.blocks[id];
        if (block.instrs.empty()) return;
        Instr* terminator = block.instrs.back();
        block.instrs.pop_back();
        if (terminator->op == Op::branch) {
            Operand old_exec = fn.new_mask().with(constraint::early_clobber);
            terminator = fn.recreate(*terminator, {&old_exec, 1}, terminator->uses());
            terminator->op = Op::split;
            terminator->payload = payload::Split{staying_side(block)};
        }
        states[id].terminator = terminator;
    }

    void assemble(BlockId id) {
        BlockState& state = states[id];
        std::vector<Instr*>& instrs = fn.blocks[id].instrs;
        if (!state.phis.empty() || !state.top.empty()) {
            state.phis.insert(state.phis.end(), state.top.begin(), state.top.end());
            instrs.insert(instrs.begin() + std::ssize(fn.blocks[id].phis()), state.phis.begin(), state.phis.end());
        }
        instrs.insert(instrs.end(), state.bottom.begin(), state.bottom.end());
        Builder::at_end(fn, id).append(state.terminator);
    }

    // Builds SSA for the variable. Afterwards BlockState::at_start is its value at the start of each block in range.
    template <typename Update>
    void trace(const WaveVariable& variable, Update update) {
        auto next_update = variable.updated_in.begin();
        std::vector<Instr*> header_phis;
        for (BlockId id : IdRange{variable.first, variable.last + 1}) {
            const Block& block = fn.blocks[id];
            BlockState& state = states[id];
            if (id == variable.first) {
                state.at_start = variable.initial;
            } else if (!block.loop || fn.loops[block.loop].header != id) {
                state.at_start = meet_at(id, variable.bank);
            } else if (next_update != variable.updated_in.end() && fn.loops[block.loop].contains(*next_update)) {
                state.at_start = header_phis.emplace_back(add_phi(id, variable.bank))->def();
            } else {
                state.at_start = states[id - 1].at_end;
            }
            state.at_end = state.at_start;
            if (next_update != variable.updated_in.end() && *next_update == id) {
                state.at_end = update(at_bottom(id), state.at_start);
                ++next_update;
            }
        }
        for (Instr* phi : header_phis) fill_phi(*phi);
    }

    Operand meet_at(BlockId id, Bank bank) {
        const std::vector<BlockId>& preds = fn.blocks[id].wave.preds;
        Operand first = states[preds[0]].at_end;
        if (std::ranges::all_of(preds, [&](BlockId pred) { return states[pred].at_end.same_source(first); }))
            return first;
        Instr* phi = add_phi(id, bank);
        fill_phi(*phi);
        return phi->def();
    }

    Instr* add_phi(BlockId id, Bank bank) {
        Instr* phi = fn.create(Op::wave_phi, 1, fn.blocks[id].wave.preds.size());
        phi->def() = bank == Bank::mask ? fn.new_mask() : fn.new_value(bank);
        phi->for_each_defined_value([&](ValueId value) { fn.values[value].def = phi; });
        return Builder{fn, &states[id].phis, id}.append(phi);
    }

    void fill_phi(Instr& phi) {
        for (unsigned i = 0; i < phi.num_uses; ++i) phi.use(i) = states[fn.blocks[phi.block].wave.preds[i]].at_end;
    }

    Operand undefined_mask() const { return Operand::undef(Width::b32, fn.target.mask_dwords()); }

    void resume_lanes(BlockId id) {
        const Rejoin& rejoin = rejoins[id];
        Operand lanes;
        if (fn.helper_lanes != HelperLanes::unused && !fn.blocks[id].thread.succs[0]) {
            lanes = surviving_lanes(rejoin.head);
        } else if (!rejoin.restores) {
            WaveVariable parked{rejoin.origin, rejoin.head, no_lanes(fn.target), fn.blocks[id].thread.preds};
            std::ranges::sort(parked.updated_in);
            // Cleared once, rather than on every edge that skips the blocks which park lanes.
            if (parked.updated_in[0] != rejoin.origin)
                parked.initial = copy_of(at_bottom(rejoin.origin), Bank::mask, parked.initial);
            trace(parked, [&](const Builder& builder, Operand old) {
                return park(builder, id, old.same_source(parked.initial) ? no_lanes(fn.target) : old);
            });
            lanes = states[rejoin.head].at_start;
        } else if (states[rejoin.origin].terminator->op == Op::split) {
            lanes = Operand::of(states[rejoin.origin].terminator->def().value(), Width::b32, fn.target.mask_dwords());
        } else {
            lanes = copy_of(at_bottom(rejoin.origin), Bank::mask, fn.exec());
        }
        states[rejoin.head].terminator = fn.create(Op::resume, {}, {&lanes, 1});
    }

    // Discarded lanes and finished helpers go to a shader's exit too, but do not return.
    Operand surviving_lanes(BlockId head) {
        choose_scratch_sgprs(fn);
        Operand live = Operand::physical(scratch_sgprs(fn).live_lanes, fn.target.mask_dwords());
        if (fn.helper_lanes != HelperLanes::returned) return live;
        Operand quads = fn.new_mask();
        at_bottom(head).emit(mask_op::whole_quads.on(fn.target), {quads}, {live});
        return quads;
    }

    // The lanes that go from the builder's block to `target`.
    Operand lanes_bound_for(const Builder& builder, BlockId target) {
        const Instr& terminator = *states[builder.block].terminator;
        const bool if_true = fn.blocks[builder.block].thread.succs[0] == target;
        if (terminator.op == Op::jump) return fn.exec();
        if (terminator.op == Op::split)
            return if_true ? active_part(builder, terminator.use(0))
                           : compute_mask(builder, mask_op::first_only, fn.exec(), terminator.use(0));
        Operand lanes = fn.new_mask(), none = no_lanes(fn.target);
        builder
            .emit(Op::scalar_select, {lanes},
                  {terminator.use(0), terminator.use(1), if_true ? fn.exec() : none, if_true ? none : fn.exec()})
            ->payload = terminator.payload;
        return lanes;
    }

    Operand park(const Builder& builder, BlockId target, Operand parked) {
        Operand lanes = lanes_bound_for(builder, target);
        if (!parked.is_constant(0)) return compute_mask(builder, mask_op::either, parked, lanes);
        return lanes.is_reg() ? copy_of(builder, Bank::mask, lanes) : lanes;
    }

    Operand copy_of(const Builder& builder, Bank bank, Operand source) {
        Operand result = fn.new_value(bank, source.size);
        builder.emit(Op::copy, {result}, {source});
        return result;
    }

    // One Wave value holds, for each parked lane, the number of the block that it waits for; 0 for the others.
    void resume_lanes_by_number() {
        WaveVariable numbers{BlockId(0), {}, Operand::immediate(0), {}, Bank::wave};
        auto parks_by_number = [&](BlockId succ) { return rejoins[succ].by_number; };
        for (BlockId id : fn.blocks.ids()) {
            if (rejoins[id].by_number) numbers.last = id;
            if (rejoins[id].by_number || std::ranges::any_of(fn.blocks[id].thread.successors(), parks_by_number))
                numbers.updated_in.push_back(id);
        }
        if (!numbers.last) return;
        for (LoopId loop = fn.blocks[numbers.last].loop; loop; loop = fn.loops[loop].parent)
            numbers.last = fn.loops[loop].latch;
        auto whole_wave_at = [&](BlockId id) { return Builder{fn, &states[id].bottom, id, 0, Mode::whole_wave}; };
        numbers.initial = copy_of(whole_wave_at(BlockId(0)), Bank::wave, numbers.initial);

        trace(numbers, [&](const Builder& builder, Operand current) {
            auto assign = [&](Op op, Operands sources) {
                current = fn.new_value(Bank::wave);
                builder.emit(op, {current}, sources);
            };
            if (rejoins[builder.block].by_number)
                assign(Op::v_mov_b32, {Operand::immediate(0), current.with(constraint::tied)});
            for (BlockId succ : fn.blocks[builder.block].thread.successors()) {
                if (!parks_by_number(succ)) continue;
                Operand number = copy_of(builder, Bank::vector, Operand::immediate(succ.index));
                Operand lanes = lanes_bound_for(builder, succ);
                if (!lanes.has_values()) lanes = compute_mask(builder, mask_op::both, lanes, fn.exec());
                assign(Op::v_cndmask_b32, {current, number, lanes, current.with(constraint::tied)});
            }
            return current;
        });
        for (BlockId id : numbers.updated_in) {
            if (!rejoins[id].by_number) continue;
            const Builder builder = whole_wave_at(rejoins[id].head);
            Operand lanes = fn.new_mask();
            builder.emit(
                Op::v_cmp_eq_u32, {lanes},
                {copy_of(builder, Bank::scalar, Operand::immediate(id.index)), states[builder.block].at_start});
            states[builder.block].terminator = fn.create(Op::resume, {}, {&lanes, 1});
        }
    }

    void lower_phis(BlockId id) {
        Block& block = fn.blocks[id];
        auto phi_count = std::ssize(block.phis());
        auto merged_end = std::remove_if(block.instrs.begin(), block.instrs.begin() + phi_count, [&](Instr* phi) {
            Bank bank = fn.values[phi->def().value()].bank;
            if (follows_threads(bank)) return false;
            phi->op = Op::wave_phi;
            if (!block.is_waited_at) return false;
            SWELL_CHECK(bank == Bank::mask);
            if (rejoins[id].by_number)
                carry_in_vgpr(id, *phi);
            else
                merge_phi(id, *phi);
            return true;
        });
        block.instrs.erase(merged_end, block.instrs.begin() + phi_count);
    }

    // Each predecessor writes the bits of its own lanes.
    void merge_phi(BlockId id, const Instr& phi) {
        const std::vector<BlockId>& preds = fn.blocks[id].thread.preds;
        std::vector<std::pair<BlockId, Operand>> sources;
        for (unsigned i = 0; i < preds.size(); ++i) sources.emplace_back(preds[i], phi.use(i));
        std::ranges::sort(sources, {}, &std::pair<BlockId, Operand>::first);
        WaveVariable variable{rejoins[id].origin, rejoins[id].head, undefined_mask()};
        for (const auto& source : sources) variable.updated_in.push_back(source.first);
        auto source = sources.begin();
        trace(variable,
              [&](const Builder& builder, Operand old) { return merge_masks(builder, old, (source++)->second); });
        Builder{fn, &states[id].top, id}.emit(Op::copy, {phi.def()}, {states[rejoins[id].head].at_start});
        may_leave_dead_code = true;
    }

    // With that many waiting blocks, masks for their phis would take quadratic time and space.
    void carry_in_vgpr(BlockId id, const Instr& phi) {
        const Operand zero = Operand::immediate(0), one = Operand::immediate(1), carrier = fn.new_value(Bank::vector);
        std::vector<Operand> sources;
        for (unsigned i = 0; i < phi.num_uses; ++i) {
            const Operand& mask = phi.use(i);
            sources.push_back(mask.has_values() ? fn.new_value(Bank::vector) : mask.is_constant(0) ? zero : one);
            if (mask.has_values())
                at_bottom(fn.blocks[id].thread.preds[i]).emit(Op::v_cndmask_b32, {sources[i]}, {zero, one, mask});
        }
        Builder{fn, &states[id].phis, id}.emit(Op::phi, {&carrier, 1}, sources);
        Builder{fn, &states[id].top, id}.emit(Op::v_cmp_ne_u32, {phi.def()}, {zero, carrier});
    }

    struct RecordUse {
        Instr* record;
        BlockId block;
        Operand* source;
    };

    std::vector<RecordUse> find_record_uses() {
        std::vector<RecordUse> uses;
        auto record_of = [&](ValueId value) {
            Instr* def = value ? fn.values[value].def : nullptr;
            return def && def->op == Op::leave_loop_mask ? def : nullptr;
        };
        for (BlockId id : fn.blocks.ids()) {
            for (Instr* instr : fn.blocks[id].instrs) {
                for (unsigned i = 0; i < instr->num_uses; ++i) {
                    Operand& use = instr->use(i);
                    BlockId block = instr->is_phi() ? fn.blocks[id].thread.preds[i] : id;
                    for (unsigned part = 0; part < (use.is_tuple() ? use.size : 1U); ++part)
                        if (Instr* record = record_of(use.value(part))) uses.push_back({record, block, &use});
                }
            }
        }
        std::ranges::sort(uses, {}, [](const RecordUse& use) { return use.record->def().value(); });
        return uses;
    }

    // Each iteration writes the bits of the lanes still in the loop.
    void lower_masks_leaving_loops() {
        if (!fn.may_have({Op::leave_loop_mask})) return;
        std::vector<RecordUse> uses = find_record_uses();
        for (auto first = uses.begin(); first != uses.end();) {
            const Instr& record = *first->record;
            std::span group(
                first, std::find_if(first, uses.end(), [&](const RecordUse& use) { return use.record != &record; }));
            first += std::ssize(group);
            BlockId last = std::ranges::max(group, {}, &RecordUse::block).block;
            LoopId loop = fn.blocks[record.block].loop;
            while (fn.loops[loop].parent && !fn.loops[fn.loops[loop].parent].contains(last))
                loop = fn.loops[loop].parent;
            trace({fn.loops[loop].header - 1, std::max(last, fn.loops[loop].latch), undefined_mask(), {record.block}},
                  [&](const Builder& builder, Operand old) { return merge_masks(builder, old, record.use(0)); });
            for (const RecordUse& use : group) {
                const Operand version = states[use.block].at_end;
                if (use.source->is_value() && use.source->size == version.size) {
                    use.source->kind = version.kind;
                    use.source->bits = version.bits;
                    continue;
                }
                fn.replace_values(*use.source, [&](const Operand& old) {
                    const uint64_t part = old.bits - record.def().bits;
                    return part < record.def().size ? version.part(part) : Operand();
                });
            }
            may_leave_dead_code = true;
        }
    }

    Function& fn;
    IdVector<BlockId, Rejoin> rejoins;
    IdVector<BlockId, BlockState> states;
    bool may_leave_dead_code = false;
};

} // namespace

void lower_wave_control(Function& fn) {
    WaveLowering(fn).run();
    fn.stage = Stage::lowered;
}

} // namespace swell
