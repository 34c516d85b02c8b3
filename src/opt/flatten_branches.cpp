// Runs both sides of a small divergent branch and chooses between their results, which is less work than changing
// exec twice. The input's optimiser has done this for the very smallest; switches are still whole.
#include "ir/builder.h"
#include "lower/flow/passes.h"
#include "opt/motion.h"
#include "opt/passes.h"
#include "wave/passes.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

// In dwords of results.
constexpr unsigned max_speculated = 10;
constexpr unsigned max_choices = 2;
constexpr size_t max_join_predecessors = 16;
constexpr unsigned never = 1000;

unsigned dwords_of(const Operand& result) {
    return result.width == Width::b64 ? 2 : 1;
}

unsigned speculation_cost(const Instr& instr) {
    const OpInfo& info = instr.info();
    if (instr.op == Op::jump || instr.op == Op::pair || instr.op == Op::low || instr.op == Op::high ||
        instr.op == Op::freeze)
        return 0;
    bool computes = info.format == Format::generic || (info.is_valu() && !instr.has(flag::dpp | flag::dpp8));
    constexpr uint32_t special = trait::loads | trait::convergent | trait::divergent;
    if (!computes || instr.has_effects() || info.has(special) || instr.num_defs != 1 || instr.def().size != 1)
        return never;
    if (instr.op == Op::extract_dynamic) return never;
    bool multiplies = instr.op == Op::mul || instr.op == Op::umul_high || instr.op == Op::smul_high;
    return dwords_of(instr.def()) * (multiplies ? 4U : info.cycles);
}

class Flattener {
public:
    explicit Flattener(Function& function) : fn(function) {}

    // Inner branches first, so that a flattened one can be a side of the next.
    bool run() {
        bool changed = false;
        for (size_t i = fn.blocks.size(); i-- > 0;)
            if (fn.blocks[BlockId(i)].diverges) changed |= flatten(BlockId(i));
        for (BlockId block : fn.blocks.ids())
            while (changed && absorb_successor(block)) {
            }
        return changed;
    }

private:
    // Where the block jumps to, if it could be one side of a branch.
    BlockId join_after(BlockId side, BlockId head) const {
        const Block& block = fn.blocks[side];
        bool is_side = block.thread.preds.size() == 1 && !block.thread.succs[1] && block.loop == fn.blocks[head].loop;
        return is_side ? block.thread.succs[0] : BlockId();
    }

    size_t position_of(BlockId pred, BlockId join) const {
        const std::vector<BlockId>& preds = fn.blocks[join].thread.preds;
        return std::ranges::find(preds, pred) - preds.begin();
    }

    bool is_cheap(BlockId head, BlockId join, const BlockId (&sides)[2]) const {
        unsigned speculated = 0;
        for (BlockId side : sides) {
            if (side == head) continue;
            for (const Instr* instr : fn.blocks[side].instrs)
                if ((speculated += speculation_cost(*instr)) > max_speculated) return false;
        }
        size_t taken = position_of(sides[0], join), other = position_of(sides[1], join);
        unsigned choices = 0;
        for (const Instr* phi : fn.blocks[join].phis())
            if (!phi->use(taken).same_source(phi->use(other)) && (choices += dwords_of(phi->def())) > max_choices)
                return false;
        return true;
    }

    bool flatten(BlockId head) {
        const BlockId* succs = fn.blocks[head].thread.succs;
        if (!succs[1]) return false;
        BlockId after[] = {join_after(succs[0], head), join_after(succs[1], head)};
        // The block from which each way enters the join.
        BlockId sides[] = {after[1] == succs[0] ? head : succs[0], after[0] == succs[1] ? head : succs[1]};
        BlockId join = sides[0] == head ? succs[0] : after[0];
        if (!join || join <= head || (sides[1] != head && after[1] != join)) return false;
        const Block& joined = fn.blocks[join];
        if (joined.loop != fn.blocks[head].loop || joined.thread.preds.size() > max_join_predecessors) return false;
        if (!is_cheap(head, join, sides)) return false;
        merge(head, join, sides);
        return true;
    }

    Operand choose(const Builder& builder, const Operand& condition, const Operand& a, const Operand& b) const {
        if (a.same_source(b) || b.is_undef()) return a;
        if (a.is_undef()) return b;
        Type type = a.width == Width::b1 ? Type::i1 : a.width == Width::b32 ? Type::i32 : Type::i64;
        return builder.compute(Op::select, type, a.width, {condition, a, b});
    }

    void merge(BlockId head, BlockId join, const BlockId (&sides)[2]) {
        Builder builder = Builder::at_end(fn, head);
        Operand condition = builder.out->back()->use(0);
        builder.location = builder.out->back()->location;
        builder.out->pop_back();
        for (BlockId side : sides) {
            if (side == head) continue;
            fn.blocks[side].instrs.pop_back();
            for (Instr* instr : fn.blocks[side].instrs) builder.append(instr);
            fn.blocks[side] = {};
        }

        size_t taken = position_of(sides[0], join), other = position_of(sides[1], join);
        for (Instr* phi : fn.blocks[join].phis()) {
            phi->use(taken) = choose(builder, condition, phi->use(taken), phi->use(other));
            phi->use(other) = phi->uses().back();
            --phi->num_uses;
        }
        std::vector<BlockId>& preds = fn.blocks[join].thread.preds;
        preds[taken] = head;
        preds[other] = preds.back();
        preds.pop_back();
        builder.emit(Op::jump, {}, {});
        fn.blocks[head].thread.succs[0] = join;
        fn.blocks[head].thread.succs[1] = {};
    }

    // Appends the next block if nothing else leads to it.
    bool absorb_successor(BlockId id) {
        Block& block = fn.blocks[id];
        BlockId next = block.thread.succs[1] ? BlockId() : block.thread.succs[0];
        if (!next || fn.blocks[next].thread.preds.size() != 1 || fn.blocks[next].loop != block.loop) return false;
        for (BlockId succ : fn.blocks[next].thread.successors())
            if (fn.blocks[succ].thread.preds.size() > max_join_predecessors) return false;
        Block absorbed = std::exchange(fn.blocks[next], {});
        for (Instr* phi : absorbed.phis()) phi->op = Op::copy;
        block.instrs.pop_back();
        block.instrs.insert(block.instrs.end(), absorbed.instrs.begin(), absorbed.instrs.end());
        std::ranges::copy(absorbed.thread.succs, block.thread.succs);
        for (BlockId succ : block.thread.successors()) fn.blocks[succ].thread.preds[position_of(next, succ)] = id;
        return true;
    }

    Function& fn;
};

} // namespace

void flatten_branches(Function& fn) {
    if (std::ranges::none_of(fn.blocks, &Block::diverges) || has_strict_modes(fn) || !Flattener(fn).run()) return;
    order_blocks(fn);
    plan_wave(fn);
}

} // namespace swell
