#include "opt/motion.h"
#include "opt/passes.h"

#include <algorithm>

namespace swell {
namespace {

// Bounds the walk up the dominator tree.
constexpr unsigned max_steps = 32;

// The blocks that use a value. A phi uses its source at the end of the predecessor.
struct UseSpan {
    BlockId leftmost, rightmost; // in the dominator tree: what dominates these two dominates all
    BlockId last{0};

    void add(const Function& fn, BlockId block) {
        if (!block) return;
        uint32_t position = fn.blocks[block].tree_first;
        if (!leftmost || position < fn.blocks[leftmost].tree_first) leftmost = block;
        if (!rightmost || position > fn.blocks[rightmost].tree_first) rightmost = block;
        last = std::max(last, block);
    }
};

unsigned dwords_of(const Value& value) {
    return value.width == Width::b64 ? 2 : value.width == Width::b32 ? 1 : 0;
}

class Sinker {
public:
    explicit Sinker(Function& fn) : fn(fn), mobility(fn), spans(fn.values.size()), arrivals(fn.blocks.size()) {}

    // Users come first, so a whole expression follows its root.
    void run() {
        for (BlockId block : fn.blocks.ids())
            for (const Instr* phi : fn.blocks[block].phis()) note_phi(*phi, fn.blocks[block]);
        for (size_t index = fn.blocks.size(); index-- > 0;) sink_from(BlockId(index));
        for (BlockId block : fn.blocks.ids()) {
            std::vector<Instr*>& instrs = fn.blocks[block].instrs;
            auto after_phis = instrs.begin() + static_cast<ptrdiff_t>(fn.blocks[block].phis().size());
            instrs.insert(after_phis, arrivals[block].rbegin(), arrivals[block].rend());
        }
    }

private:
    void note_phi(const Instr& phi, const Block& block) {
        for (unsigned i = 0; i < phi.num_uses; ++i)
            phi.use(i).for_each_value([&](ValueId value) { spans[value].add(fn, block.thread.preds[i]); });
    }

    void sink_from(BlockId block) {
        std::vector<Instr*>& instrs = fn.blocks[block].instrs;
        for (size_t index = instrs.size(); index-- > 0 && !instrs[index]->is_phi();) {
            Instr& instr = *instrs[index];
            BlockId home = find_home(instr);
            instr.for_each_used_value([&](ValueId value) { spans[value].add(fn, home); });
            if (home == block) continue;
            instr.block = home;
            arrivals[home].push_back(&instr);
            instrs[index] = nullptr;
        }
        std::erase(instrs, nullptr);
    }

    // The latest block in the same loop that dominates every use.
    BlockId find_home(const Instr& instr) const {
        UseSpan uses;
        instr.for_each_defined_value([&](ValueId value) {
            uses.add(fn, spans[value].leftmost);
            uses.add(fn, spans[value].rightmost);
        });
        if (!uses.leftmost || uses.leftmost == instr.block) return instr.block;
        if (!mobility.can_move(instr) || instr.info().has(trait::loads)) return instr.block;
        BlockId home = uses.leftmost;
        LoopId loop = fn.blocks[instr.block].loop;
        for (unsigned step = 0; !fn.dominates(home, uses.rightmost) || fn.blocks[home].loop != loop; ++step) {
            if (step == max_steps) return instr.block;
            home = fn.blocks[home].dominator;
        }
        return frees_registers(instr, home) ? home : instr.block;
    }

    // Whether the sources that would live longer are no larger than the results.
    bool frees_registers(const Instr& instr, BlockId home) const {
        unsigned freed = 0;
        unsigned taken = 0;
        instr.for_each_defined_value([&](ValueId value) { freed += dwords_of(fn.values[value]); });
        instr.for_each_used_value([&](ValueId value) {
            if (spans[value].last < home) taken += dwords_of(fn.values[value]);
        });
        return taken <= freed;
    }

    Function& fn;
    Mobility mobility;
    IdVector<ValueId, UseSpan> spans;
    IdVector<BlockId, std::vector<Instr*>> arrivals; // last first
};

} // namespace

void sink_instructions(Function& fn) {
    if (fn.blocks.size() > 1) Sinker(fn).run();
}

} // namespace swell
