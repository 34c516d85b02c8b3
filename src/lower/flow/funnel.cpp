#include "lower/flow/funnel.h"

#include "ir/builder.h"

#include <algorithm>
#include <array>

namespace swell {
namespace {

class Funnel {
public:
    Funnel(Function& fn, std::span<const IncomingEdges> groups) : fn(fn), groups(groups), block(fn.blocks.add()) {
        for (const IncomingEdges& group : groups) edge_count += group.positions.size();
    }

    BlockId build() {
        Instr* selector = groups.size() > 1 ? add_phi(Width::b32) : nullptr;
        for (uint32_t number = 0; number < groups.size(); ++number) {
            size_t first_edge = fn.blocks[block].thread.preds.size();
            carry_phis(groups[number], first_edge);
            redirect(groups[number]);
            for (size_t i = 0; selector && i < groups[number].positions.size(); ++i)
                selector->use(first_edge + i) = Operand::constant(number);
        }
        if (selector) {
            dispatch(block, selector->def(), 0, groups.size());
        } else {
            jump(block, groups[0].target);
        }
        return block;
    }

private:
    Instr* add_phi(Width width) {
        Instr* phi = fn.create(Op::phi, 1, edge_count);
        phi->def() = fn.new_value(width);
        fn.values[phi->def().value()].def = phi;
        std::ranges::fill(phi->uses(), Operand::undef(width));
        return Builder::at_end(fn, block).append(phi);
    }

    // Different targets share the carrying phis, since a lane is bound for only one.
    void carry_phis(const IncomingEdges& group, size_t first_edge) {
        std::array<size_t, 3> used = {};
        std::vector<Operand> sources;
        for (size_t i = 0; fn.blocks[group.target].instrs[i]->is_phi(); ++i) {
            Instr& phi = *fn.blocks[group.target].instrs[i];
            Operand carried = phi.use(group.positions[0]);
            auto differs = [&](uint32_t position) { return !phi.use(position).same_source(carried); };
            if (groups.size() > 1 || std::ranges::any_of(group.positions, differs)) {
                auto width = static_cast<size_t>(phi.def().width);
                if (used[width] == carriers[width].size()) carriers[width].push_back(add_phi(phi.def().width));
                Instr& carrier = *carriers[width][used[width]++];
                for (size_t k = 0; k < group.positions.size(); ++k)
                    carrier.use(first_edge + k) = phi.use(group.positions[k]);
                carried = carrier.def();
            }
            sources.assign(phi.uses().begin(), phi.uses().end());
            erase_positions(sources, group.positions);
            sources.push_back(carried);
            fn.blocks[group.target].instrs[i] = fn.recreate(phi, phi.defs(), sources);
        }
    }

    void redirect(const IncomingEdges& group) {
        for (uint32_t position : group.positions) {
            BlockId pred = fn.blocks[group.target].thread.preds[position];
            unsigned slot = fn.blocks[pred].thread.succs[0] == group.target ? 0 : 1;
            if (fn.blocks[pred].thread.succs[1 - slot] == block) {
                // A block's two edges must stay apart.
                BlockId between = fn.blocks.add();
                fn.blocks[pred].thread.succs[slot] = between;
                fn.blocks[between].thread.preds = {pred};
                jump(between, block);
            } else {
                fn.blocks[pred].thread.succs[slot] = block;
                fn.blocks[block].thread.preds.push_back(pred);
            }
        }
        erase_positions(fn.blocks[group.target].thread.preds, group.positions);
    }

    template <typename T>
    static void erase_positions(std::vector<T>& list, std::span<const uint32_t> positions) {
        size_t kept = 0, next = 0;
        for (size_t i = 0; i < list.size(); ++i) {
            if (next < positions.size() && positions[next] == i)
                ++next;
            else
                list[kept++] = list[i];
        }
        list.resize(kept);
    }

    void jump(BlockId from, BlockId to) {
        Builder::at_end(fn, from).emit(Op::jump, {}, {});
        fn.add_edge(from, to);
    }

    // A balanced tree of compares over the targets numbered from `first` up to but without `last`.
    void dispatch(BlockId from, Operand selector, size_t first, size_t last) {
        size_t middle = (first + last) / 2;
        Builder builder = Builder::at_end(fn, from);
        Operand is_low = builder.compute(Op::icmp, Type::i32, Width::b1, {selector, Operand::constant(middle)},
                                         payload::Compare{Predicate::ult});
        builder.emit(Op::branch, {}, {is_low});
        for (auto [begin, end] : {std::pair(first, middle), std::pair(middle, last)}) {
            BlockId next = end - begin == 1 ? groups[begin].target : fn.blocks.add();
            fn.add_edge(from, next);
            if (end - begin > 1) dispatch(next, selector, begin, end);
        }
    }

    Function& fn;
    std::span<const IncomingEdges> groups;
    BlockId block;
    size_t edge_count = 0;
    std::array<std::vector<Instr*>, 3> carriers; // by Width
};

} // namespace

BlockId add_continuation(Function& fn, BlockId block) {
    BlockId rest = fn.blocks.add();
    std::swap(fn.blocks[rest].thread.succs, fn.blocks[block].thread.succs);
    for (BlockId successor : fn.blocks[rest].thread.successors())
        std::ranges::replace(fn.blocks[successor].thread.preds, block, rest);
    return rest;
}

void drop_detached_predecessors(Function& fn, BlockId id) {
    Block& block = fn.blocks[id];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block.thread.preds.size(); ++i) {
        if (std::ranges::count(fn.blocks[block.thread.preds[i]].thread.succs, id) == 0) continue;
        for (Instr* phi : block.phis()) phi->use(kept) = phi->use(i);
        block.thread.preds[kept++] = block.thread.preds[i];
    }
    block.thread.preds.resize(kept);
    for (Instr* phi : block.phis()) phi->num_uses = kept;
}

void bypass_empty_blocks(Function& fn, BlockId target) {
    for (BlockId& pred : fn.blocks[target].thread.preds) {
        Block& empty = fn.blocks[pred];
        if (empty.instrs.size() != 1 || empty.terminator().op != Op::jump || empty.thread.preds.size() != 1) continue;
        const BlockId source = empty.thread.preds[0];
        BlockId* succs = fn.blocks[source].thread.succs;
        if (succs[0] == target || succs[1] == target) continue;
        succs[succs[0] == pred ? 0 : 1] = target;
        empty.thread = {};
        empty.terminator().op = Op::unreachable;
        pred = source;
    }
}

BlockId funnel(Function& fn, std::span<const IncomingEdges> groups) {
    return Funnel(fn, groups).build();
}

} // namespace swell
