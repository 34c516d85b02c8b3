#include "wave/helper_lanes.h"

#include "ir/builder.h"
#include "lower/flow/funnel.h"
#include "lower/flow/passes.h"
#include "wave/passes.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

bool needs_helpers(const Instr& instr) {
    bool takes_derivatives = instr.info().format == Format::mimg && instr.info().has(trait::convergent);
    return takes_derivatives || (instr.op == Op::whole_quad && !instr.get<payload::WholeQuad>().is_soft);
}

bool uses_helpers_if_present(const Instr& instr) {
    return instr.op == Op::whole_quad || instr.op == Op::set_inactive;
}

bool is_visible(const Instr& instr) {
    if (instr.op == Op::call) return false;
    return instr.op == Op::exp || (instr.info().has(trait::stores) && instr.memory.space != AddressSpace::scratch);
}

template <typename Test>
bool has_any(const Function& fn, Test test) {
    return std::ranges::any_of(fn.blocks, [&](const Block& block) {
        return std::ranges::any_of(block.instrs, [&](const Instr* instr) { return test(*instr); });
    });
}

// Lanes for which the boolean result of `stop` is false go straight to the exit. It is put before position `index`.
void stop_lanes(Function& fn, BlockId block, size_t index, Instr* stop) {
    const BlockId rest = add_continuation(fn, block), exit = fn.blocks.add();
    std::vector<Instr*>& instrs = fn.blocks[block].instrs;
    fn.blocks[rest].instrs.assign(instrs.begin() + static_cast<ptrdiff_t>(index), instrs.end());
    instrs.resize(index);
    Builder builder = Builder::at_end(fn, block);
    builder.emit(Op::branch, {}, {builder.append(stop)->def()});
    fn.add_edge(block, rest);
    fn.add_edge(block, exit);
    Builder::at_end(fn, exit).emit(Op::unreachable, {}, {});
}

// Helper lanes stop by an ordinary branch, so the wave plan skips whatever only they would reach.
class HelperRegion {
public:
    explicit HelperRegion(Function& fn) : fn(fn), blocks(fn.blocks.size()) {}

    // Adds the stops, and makes each discard a branch.
    void run() {
        if (fn.helper_lanes >= HelperLanes::enabled) {
            find_needs();
            place_stops();
        }
        for (BlockId id : blocks.ids()) rewrite(id);
    }

private:
    static constexpr size_t nowhere = SIZE_MAX;
    struct BlockFacts {
        size_t needed_until = 0; // the position after the last instruction that needs helpers
        bool needed_at_start = false, needed_at_end = false;
        bool run_at_start = false, run_at_end = false;
        size_t stop_at = nowhere;
        IncomingEdges stopping_edges;
    };

    void find_needs() {
        std::vector<BlockId> pending;
        for (BlockId id : blocks.ids()) {
            const std::vector<Instr*>& instrs = fn.blocks[id].instrs;
            for (size_t i = 0; i < instrs.size(); ++i)
                if (needs_helpers(*instrs[i]) || uses_helpers_if_present(*instrs[i])) blocks[id].needed_until = i + 1;
            blocks[id].needed_at_end = fn.helper_lanes == HelperLanes::returned;
            if (blocks[id].needed_until > 0 || blocks[id].needed_at_end) pending.push_back(id);
        }
        while (!pending.empty()) {
            BlockId id = pending.back();
            pending.pop_back();
            if (std::exchange(blocks[id].needed_at_start, true)) continue;
            for (BlockId pred : fn.blocks[id].thread.preds) {
                blocks[pred].needed_at_end = true;
                pending.push_back(pred);
            }
        }
    }

    // Inside a branch helpers go on while they are harmless, so that its sides can share one stop after the join.
    void place_stops() {
        BlockId furthest_target(0);
        for (BlockId id : blocks.ids()) {
            const Block& block = fn.blocks[id];
            BlockFacts& facts = blocks[id];
            const std::vector<BlockId>& preds = block.thread.preds;
            facts.run_at_start = facts.needed_at_start ||
                                 std::ranges::all_of(preds, [&](BlockId pred) { return blocks[pred].run_at_end; });
            facts.stopping_edges.target = id;
            for (uint32_t i = 0; !facts.run_at_start && i < preds.size(); ++i)
                if (blocks[preds[i]].run_at_end) facts.stopping_edges.positions.push_back(i);
            if (facts.run_at_start && !facts.needed_at_end) facts.stop_at = find_stop(id, furthest_target <= id);
            facts.run_at_end = facts.run_at_start && facts.stop_at == nowhere;
            for (BlockId succ : block.thread.successors()) furthest_target = std::max(furthest_target, succ);
        }
    }

    size_t find_stop(BlockId id, bool all_lanes_pass) const {
        const Block& block = fn.blocks[id];
        const size_t earliest =
            std::max({blocks[id].needed_until, block.phis().size(), size_t{block.instrs[0]->op == Op::entry}});
        const bool ends_wave = block.terminator().op == Op::ret && block.terminator().num_uses == 0;
        if (all_lanes_pass && !ends_wave) return earliest;
        for (size_t i = earliest; i < block.instrs.size(); ++i)
            if (is_visible(*block.instrs[i])) return all_lanes_pass ? earliest : i;
        return nowhere;
    }

    void rewrite(BlockId id) {
        const BlockFacts& facts = blocks[id];
        for (size_t i = fn.blocks[id].instrs.size(); i-- > 0;) {
            Instr* instr = fn.blocks[id].instrs[i];
            if (instr->op == Op::discard) {
                Operand survives = fn.new_value(Width::b1);
                fn.blocks[id].instrs.erase(fn.blocks[id].instrs.begin() + static_cast<ptrdiff_t>(i));
                stop_lanes(fn, id, i, fn.recreate(*instr, {&survives, 1}, instr->uses()));
                // With no helpers about, there is nobody to help.
                if (!facts.run_at_start || i >= facts.stop_at)
                    fn.def_of(survives)->payload = payload::Discard{.leaves_helpers = false};
            }
            if (i == facts.stop_at) stop_helpers(id, i);
        }
        if (!facts.stopping_edges.positions.empty()) stop_helpers(funnel(fn, {&facts.stopping_edges, 1}), nowhere);
    }

    void stop_helpers(BlockId id, size_t index) {
        Operand is_live = fn.new_value(Width::b1);
        stop_lanes(fn, id, std::min(index, fn.blocks[id].instrs.size() - 1),
                   fn.create(Op::leave_quads, {&is_live, 1}, {}));
    }

    Function& fn;
    IdVector<BlockId, BlockFacts> blocks;
};

class ExactMarker {
public:
    explicit ExactMarker(Function& fn) : fn(fn), helper_uses(fn.values.size()), is_exact(fn.values.size()) {}

    void run() {
        for (const Block& block : fn.blocks)
            for (const Instr* instr : block.instrs)
                instr->for_each_used_value([&](ValueId value) { ++helper_uses[value]; });
        IdVector<BlockId, bool> has_helpers(fn.blocks.size());
        has_helpers[BlockId(0)] = true;
        for (BlockId id : fn.blocks.ids()) {
            if (!has_helpers[id]) continue;
            const Block& block = fn.blocks[id];
            mark_visible(block);
            fill_gaps(block);
            if (std::ranges::any_of(block.instrs, [](const Instr* instr) { return instr->op == Op::leave_quads; }))
                continue;
            for (BlockId succ : block.thread.successors()) has_helpers[succ] = true;
        }
    }

private:
    // Helpers get no result from an atomic, so they must not load from an address that depends on one.
    void mark_visible(const Block& block) {
        for (Instr* instr : block.instrs) {
            bool depends_on_exact = is_visible(*instr);
            instr->for_each_used_value([&](ValueId value) { depends_on_exact |= is_exact[value]; });
            instr->for_each_defined_value([&](ValueId value) { is_exact[value] = depends_on_exact; });
            bool may_fault = instr->info().format == Format::flat || instr->info().format == Format::global;
            if (is_visible(*instr) || (depends_on_exact && may_fault)) instr->mode = Mode::exact;
        }
    }

    void fill_gaps(const Block& block) {
        auto first = std::ranges::find(block.instrs, Mode::exact, &Instr::mode);
        for (auto at = block.instrs.end(); at != first;) {
            Instr& instr = **--at;
            bool serves_helpers = !instr.info().is_valu() && instr.op != Op::copy;
            serves_helpers |=
                instr.info().has(trait::convergent | trait::side_effects) || instr.has(flag::dpp | flag::dpp8);
            instr.for_each_defined_value([&](ValueId value) { serves_helpers |= helper_uses[value] > 0; });
            if (!serves_helpers) instr.mode = Mode::exact;
            if (instr.mode == Mode::exact) instr.for_each_used_value([&](ValueId value) { --helper_uses[value]; });
        }
    }

    Function& fn;
    IdVector<ValueId, uint32_t> helper_uses;
    IdVector<ValueId, bool> is_exact;
};

} // namespace

void lower_helper_lanes(Function& fn) {
    if (!is_entry_point(fn.convention) || fn.convention == Convention::kernel) return;
    const bool is_pixel_shader = fn.convention == Convention::pixel_shader;
    auto tracks = [](const Instr& instr) { return instr.op == Op::discard || instr.op == Op::live_lanes; };
    auto needs = [&](const Instr& instr) {
        return needs_helpers(instr) && (is_pixel_shader || instr.op == Op::whole_quad);
    };
    if (has_any(fn, tracks)) fn.helper_lanes = std::max(fn.helper_lanes, HelperLanes::tracked);
    if (has_any(fn, needs)) fn.helper_lanes = std::max(fn.helper_lanes, HelperLanes::enabled);
    if (fn.helper_lanes == HelperLanes::unused) return;
    HelperRegion(fn).run();
    order_blocks(fn);
}

IdVector<BlockId, bool> find_whole_quads(const Function& fn) {
    IdVector<BlockId, bool> is_whole(fn.blocks.size());
    if (fn.helper_lanes < HelperLanes::enabled) return is_whole;
    for (BlockId id : fn.blocks.ids()) {
        auto sends_whole_quads = [&](BlockId pred) {
            const Block& block = fn.blocks[pred];
            if (pred >= id) return fn.loops[block.loop].divergent != block.loop;
            const Instr* condition = block.diverges ? fn.def_of(block.terminator().use(0)) : nullptr;
            const bool demotes =
                condition && condition->op == Op::discard && condition->get<payload::Discard>().leaves_helpers;
            return is_whole[pred] && (!block.diverges || demotes);
        };
        is_whole[id] = std::ranges::all_of(fn.blocks[id].thread.preds, sends_whole_quads);
    }
    return is_whole;
}

void mark_exact_instructions(Function& fn) {
    ExactMarker(fn).run();
}

} // namespace swell
