// Knows nothing of how registers were chosen: it only follows what each instruction does to them.
#include "ir/call_effects.h"
#include "ir/print.h"
#include "regalloc/lifetimes.h"
#include "regalloc/passes.h"
#include "regalloc/spill_slots.h"

#include <algorithm>
#include <map>
#include <optional>

namespace swell {
namespace {

// What a place holds: a value, a constant, or what a register held when the function was entered.
enum class Content : uint64_t { constant = uint64_t{1} << 32, incoming = uint64_t{2} << 32 };

Content tagged(Content tag, uint64_t bits) {
    return static_cast<Content>(static_cast<uint64_t>(tag) | (bits & UINT32_MAX));
}

// By location_key. A place that is absent holds nothing known.
using State = std::map<uint32_t, Content>;

// Checks the files that follow one of the two graphs. They are checked together so that any overlap shows.
class Checker {
public:
    Checker(const Function& fn, Bank graph)
        : fn(fn), graph(graph), entry_states(fn.blocks.size()), is_stale(fn.blocks.size()) {}

    void run() {
        State& start = entry_states[BlockId(0)].emplace();
        for (Reg r : callee_saved_registers(fn.target, fn.convention)) start[r] = tagged(Content::incoming, r);
        is_stale[BlockId(0)] = true;
        // States only lose facts, so this ends, and a fault seen on the way is a fault at the end.
        for (BlockId id(0); id.index < fn.blocks.size();) {
            if (is_stale[id])
                id = run_block(id);
            else
                ++id;
        }
    }

private:
    bool is_mine(Bank bank) const { return follows_threads(bank) == follows_threads(graph); }
    bool is_mine(ValueId value) const { return value && is_mine(fn.values[value].bank); }

    Content content_of(ValueId value) const {
        const Instr& def = *fn.values[value].def;
        if (def.op != Op::copy || !def.use(0).is_constant()) return static_cast<Content>(value.index);
        return tagged(Content::constant, def.use(0).bits >> (32 * (value.index - def.def().value().index)));
    }

    [[noreturn]] void fail(const Instr& instr, const std::string& what) const {
        fail_internal("register allocation lost " + what + " before " + print_instr(fn, instr));
    }

    void expect(const State& state, uint32_t place, Content content, const Instr& instr, const Operand& name) const {
        auto found = state.find(place);
        if (found != state.end() && found->second == content) return;
        fail(instr, name.is_value() ? "%" + std::to_string(name.bits)
                    : name.is_reg() ? "callee-saved register " + std::to_string(place)
                                    : "a constant");
    }

    // Returns the next block to look at.
    BlockId run_block(BlockId id) {
        is_stale[id] = false;
        State state = *entry_states[id];
        const Block& block = fn.blocks[id];
        for (const Instr* instr : block.instrs)
            if (!instr->is_phi() && instr->op != Op::edge_moves) run_instruction(state, *instr);
        BlockId next = id + 1;
        auto succs = block.edges(graph).successors();
        for (unsigned slot = 0; slot < succs.size(); ++slot) {
            State along = state;
            for (const Instr* instr : block.instrs)
                if (instr->op == Op::edge_moves && instr->get<payload::Moves>().successor == slot)
                    run_moves(along, *instr);
            run_phis(along, id, succs[slot]);
            if (!meet(succs[slot], std::move(along))) continue;
            is_stale[succs[slot]] = true;
            next = std::min(next, succs[slot]);
        }
        return next;
    }

    bool meet(BlockId id, State&& state) {
        if (!entry_states[id]) {
            entry_states[id] = std::move(state);
            return true;
        }
        return std::erase_if(*entry_states[id], [&](const auto& fact) {
                   auto other = state.find(fact.first);
                   return other == state.end() || other->second != fact.second;
               }) > 0;
    }

    void run_phis(State& state, BlockId pred, BlockId id) const {
        if (fn.blocks[id].phis().empty()) return;
        const std::vector<BlockId>& preds = fn.blocks[id].edges(graph).preds;
        const auto index = static_cast<unsigned>(std::ranges::find(preds, pred) - preds.begin());
        for (const Instr* phi : fn.blocks[id].phis()) {
            if (!is_mine(phi->def().value())) continue;
            const Operand& source = phi->use(index);
            if (!source.is_undef())
                expect(state, place_of(*phi),
                       source.is_constant() ? tagged(Content::constant, source.bits) : content_of(source.value()), *phi,
                       source);
        }
        for (const Instr* phi : fn.blocks[id].phis())
            if (is_mine(phi->def().value())) state[place_of(*phi)] = content_of(phi->def().value());
    }

    static uint32_t place_of(const Instr& phi) {
        return phi.def().is_fixed() ? phi.def().reg : phi.get<payload::SpilledPhi>().place;
    }

    void run_moves(State& state, const Instr& instr) const {
        if (!is_mine(instr.get<payload::Moves>().file)) return;
        std::vector<std::optional<Content>> moved;
        for (const Operand& from : instr.uses()) {
            auto found = state.find(location_key(from));
            moved.push_back(from.is_constant()     ? tagged(Content::constant, from.bits)
                            : found != state.end() ? std::optional(found->second)
                                                   : std::nullopt);
        }
        for (unsigned i = 0; i < instr.num_defs; ++i) {
            if (const std::optional<Content>& content = moved[i])
                state[location_key(instr.def(i))] = *content;
            else
                state.erase(location_key(instr.def(i)));
        }
    }

    void run_instruction(State& state, const Instr& instr) const {
        if (instr.op == Op::moves) return run_moves(state, instr);
        for (const Operand& use : instr.uses()) {
            for (unsigned i = 0; i < use.size; ++i)
                if (is_mine(use.value(i))) expect(state, use.reg + i, content_of(use.value(i)), instr, use.part(i));
            if (use.has_values()) check_overlap(instr, use);
        }
        if (instr.op == Op::ret || instr.op == Op::tail_call) check_callee_saved(state, instr);
        if (instr.op == Op::inline_asm)
            for (Reg r : fn.assembly_of(instr).clobbers) state.erase(r);
        if (instr.op == Op::call) run_call(state, instr);
        for (const Operand& def : instr.defs()) {
            for (unsigned i = 0; i < def.size; ++i)
                if (is_mine(def.value(i))) state[def.reg + i] = content_of(def.value(i));
        }
    }

    void run_call(State& state, const Instr& call) const {
        const RegSet kept = allocatable_registers - clobbers_of(fn, call);
        std::erase_if(state, [&](const auto& fact) {
            constexpr uint32_t lanes_per_key = 64;
            if (fact.first < reg::count) return !kept.contains(static_cast<Reg>(fact.first));
            uint32_t holder = (fact.first - reg::count) / lanes_per_key;
            return holder < all_vgprs.size() && !kept.contains(vgpr(holder));
        });
    }

    void check_overlap(const Instr& instr, const Operand& use) const {
        if (use.has(constraint::tied) && instr.def(use.tied_def).reg != use.reg) fail(instr, "a tie");
        for (const Operand& def : instr.defs()) {
            bool is_early = def.has(constraint::early_clobber) || instr.info().has(trait::early_clobber);
            bool is_exact =
                def.reg == use.reg && def.size == use.size &&
                (use.has(constraint::tied) || (&use == &instr.uses().back() && instr.info().has(trait::matrix)));
            if (is_early && !is_exact && def.reg < use.reg + use.size && use.reg < def.reg + def.size)
                fail(instr, "a source to an early result");
        }
    }

    void check_callee_saved(const State& state, const Instr& instr) const {
        // The frame's registers and the Wave registers are finalize's to restore.
        RegSet expected = callee_saved_registers(fn.target, fn.convention) - RegSet::range(reg::return_address, 4) -
                          fn.wave_registers;
        for (const Operand& use : instr.uses())
            if (use.is_fixed() && instr.op == Op::ret) expected -= RegSet::range(use.reg, use.size);
        std::map<Reg, ValueId> arguments;
        const Instr& first = *fn.blocks[BlockId(0)].instrs[0];
        for (const Operand& def : first.op == Op::entry ? first.defs() : std::span<const Operand>())
            for (unsigned i = 0; i < def.size; ++i) arguments[static_cast<Reg>(def.reg + i)] = def.value(i);
        for (Reg r : expected) {
            if (is_scalar_reg(r) == follows_threads(graph)) continue;
            expect(state, r, arguments.contains(r) ? content_of(arguments[r]) : tagged(Content::incoming, r), instr,
                   Operand::physical(r));
        }
    }

    const Function& fn;
    const Bank graph;
    IdVector<BlockId, std::optional<State>> entry_states;
    IdVector<BlockId, bool> is_stale;
};

} // namespace

void check_allocation(const Function& fn) {
    Checker(fn, Bank::scalar).run();
    Checker(fn, Bank::vector).run();
}

} // namespace swell
