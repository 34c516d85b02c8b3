#include "ir/verify.h"

#include "ir/liveness.h"
#include "ir/print.h"

#include <algorithm>

namespace swell {
namespace {

class Verifier {
public:
    explicit Verifier(const Function& fn) : fn(fn), definitions(fn.values.size()) {}

    void run() {
        for (BlockId id : fn.blocks.ids()) {
            block = id;
            current = nullptr;
            if (fn.stage < Stage::physical) check_shape();
            if (fn.stage < Stage::physical) check_edges(&Block::thread);
            if (fn.stage >= Stage::lowered) check_edges(&Block::wave);
            if (fn.stage >= Stage::ordered && fn.stage < Stage::physical) check_order();
            for_each_instr([&](uint32_t index) { record_results(index); });
        }
        for (BlockId id : fn.blocks.ids()) {
            block = id;
            for_each_instr([&](uint32_t index) { check_instruction(index); });
        }
        // It fails if some path of a value's own graph reaches a use without passing the definition.
        if (fn.stage == Stage::lowered) Liveness{fn};
    }

private:
    struct Definition {
        BlockId block;
        uint32_t index = 0;
        const Instr* instr = nullptr;
    };

    void require(bool condition, const char* rule) const {
        if (condition) return;
        std::string where = " in block " + std::to_string(block.index);
        fail_internal(rule + where + (current ? ": " + print_instr(fn, *current) : ""));
    }

    template <typename Visit>
    void for_each_instr(Visit visit) {
        for (uint32_t index = 0; index < fn.blocks[block].instrs.size(); ++index) {
            current = fn.blocks[block].instrs[index];
            if (fn.stage >= Stage::ordered && fn.stage <= Stage::selected) {
                require(current->block == block, "an instruction that names another block");
                current->for_each_defined_value([&](ValueId value) {
                    require(fn.values[value].def == current, "a value that names another definition");
                });
            }
            visit(index);
        }
    }

    void check_shape() {
        const Block& own = fn.blocks[block];
        require(!own.instrs.empty() && own.terminator().info().has(trait::terminator), "no terminator");
        const size_t phi_count = own.phis().size();
        for_each_instr([&](uint32_t index) {
            require(index + 1 == own.instrs.size() || !current->info().has(trait::terminator),
                    "a terminator before the end");
            require(current->op != Op::entry || (index == 0 && block == BlockId(0)), "an entry that is not first");
            if (!current->is_phi()) return;
            require(index < phi_count, "a phi after another instruction");
            require(current->num_uses == (current->op == Op::phi ? own.thread : own.wave).preds.size(),
                    "a phi without one source per edge");
        });
        const Op end = own.terminator().op;
        size_t expected = end == Op::jump                                                     ? 1
                          : end == Op::branch || end == Op::scalar_branch || end == Op::split ? 2
                                                                                              : 0;
        require(own.thread.successors().size() == expected, "a terminator that does not match the successors");
        require(expected < 2 || own.thread.succs[0] != own.thread.succs[1], "two edges to one block");
        current = nullptr;
    }

    void check_edges(Edges Block::* graph) {
        for (BlockId pred : (fn.blocks[block].*graph).preds) {
            const BlockId* succs = (fn.blocks[pred].*graph).succs;
            require(succs[0] == block || succs[1] == block, "a predecessor that does not lead here");
        }
        for (BlockId succ : (fn.blocks[block].*graph).successors())
            require(std::ranges::count((fn.blocks[succ].*graph).preds, block) == 1,
                    "a successor that does not list this block once");
    }

    void check_order() {
        const Block& own = fn.blocks[block];
        for (BlockId succ : own.thread.successors())
            require(succ > block ||
                        (own.loop && fn.loops[own.loop].latch == block && fn.loops[own.loop].header == succ),
                    "a backward edge that is not a latch's");
        bool is_exit = !own.thread.succs[0] && own.terminator().op != Op::resume;
        require(is_exit == (block.index + 1 == fn.blocks.size()), "an exit that is not the last block");
    }

    void record_results(uint32_t index) {
        current->for_each_defined_value([&](ValueId value) {
            require(value.index < fn.values.size() && !definitions[value].instr, "a value defined twice");
            definitions[value] = {block, index, current};
        });
    }

    void check_instruction(uint32_t index) {
        const Instr& instr = *current;
        const Block& own = fn.blocks[block];
        for (unsigned i = 0; i < instr.num_uses; ++i) {
            BlockId user = instr.op == Op::phi        ? own.thread.preds[i]
                           : instr.op == Op::wave_phi ? own.wave.preds[i]
                                                      : block;
            instr.use(i).for_each_value(
                [&](ValueId value) { check_use(value, user, instr.is_phi() ? UINT32_MAX : index); });
        }
        if (fn.stage < Stage::selected) return;
        const char* fault = find_operand_fault(fn, instr);
        require(!fault, fault);
        if (fn.stage == Stage::physical) return;
        bool writes_exec =
            instr.info().has(trait::writes_exec) || (instr.num_defs > 0 && instr.def().reg == reg::exec &&
                                                     fn.stage < Stage::allocated && instr.op != Op::inline_asm);
        require(!writes_exec || instr.info().has(trait::terminator), "a change of exec inside a block");
        require(!instr.info().has(trait::reads_scc), "SCC live between instructions");
        if (instr.op == Op::phi && own.is_waited_at) {
            Bank bank = fn.values[instr.def().value()].bank;
            require(bank != Bank::scalar && bank != Bank::cond, "a scalar phi where lanes meet");
        }
    }

    void check_use(ValueId value, BlockId user, uint32_t index) {
        require(value.index < fn.values.size() && definitions[value].instr, "a value that nothing defines");
        const Definition& def = definitions[value];
        if (def.block == user) return require(def.index < index, "a use before its definition");
        const Value& info = fn.values[value];
        if (fn.stage < Stage::ordered || (fn.stage >= Stage::lowered && !follows_threads(info.bank))) return;
        require(fn.dominates(def.block, user), "a use that its definition does not dominate");
        if (fn.stage < Stage::planned || !fn.leaves_divergent_loop(def.block, user)) return;
        bool is_per_lane =
            fn.stage == Stage::planned ? info.divergent && info.width != Width::b1 : follows_threads(info.bank);
        require(is_per_lane || def.instr->op == Op::leave_loop || def.instr->op == Op::leave_loop_mask,
                "a value shared by the wave that leaves a divergent loop");
    }

    const Function& fn;
    IdVector<ValueId, Definition> definitions;
    BlockId block;
    const Instr* current = nullptr;
};

} // namespace

void verify(const Function& fn) {
    Verifier(fn).run();
}

} // namespace swell
