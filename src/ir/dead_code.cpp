#include "ir/dead_code.h"

namespace swell {
namespace {

// A result that is a physical register is read by means that SSA does not show.
bool is_root(const Instr& instr) {
    for (const Operand& def : instr.defs())
        if (def.is_reg()) return true;
    return instr.has_effects() || instr.num_defs == 0;
}

// One sweep backwards meets most users before their sources. Only a source that it has passed already, as those of
// a loop's phis, must be followed at once.
class DeadCodeRemover {
public:
    explicit DeadCodeRemover(Function& fn) : fn(fn), states(fn.values.size()) {}

    void run() {
        std::vector<Block*> doubtful;
        for (auto block = fn.blocks.rbegin(); block != fn.blocks.rend(); ++block)
            if (!sweep(*block)) doubtful.push_back(&*block);
        for (Block* block : doubtful) std::erase_if(block->instrs, [&](Instr* instr) { return drop_if_dead(*instr); });
    }

private:
    enum class State : uint8_t { unseen, live, passed };

    // Returns whether all of the block is live.
    bool sweep(const Block& block) {
        bool is_all_live = true;
        for (size_t index = block.instrs.size(); index-- > 0;) {
            const Instr& instr = *block.instrs[index];
            if (is_needed(instr)) {
                keep(instr);
            } else {
                set_results(instr, State::passed);
                is_all_live = false;
            }
        }
        return is_all_live;
    }

    bool is_needed(const Instr& instr) const {
        bool is_used = false;
        instr.for_each_defined_value([&](ValueId value) { is_used |= states[value] == State::live; });
        return is_used || is_root(instr);
    }

    void set_results(const Instr& instr, State state) {
        instr.for_each_defined_value([&](ValueId value) { states[value] = state; });
    }

    void mark_sources(const Instr& instr) {
        instr.for_each_used_value([&](ValueId value) {
            if (states[value] == State::passed) {
                set_results(*fn.values[value].def, State::live);
                revived.push_back(fn.values[value].def);
            }
            states[value] = State::live;
        });
    }

    void keep(const Instr& root) {
        mark_sources(root);
        while (!revived.empty()) {
            const Instr* instr = revived.back();
            revived.pop_back();
            mark_sources(*instr);
        }
    }

    bool drop_if_dead(const Instr& instr) {
        if (is_needed(instr)) return false;
        instr.for_each_defined_value([&](ValueId value) {
            if (fn.values[value].def == &instr) fn.values[value].def = nullptr;
        });
        return true;
    }

    Function& fn;
    IdVector<ValueId, State> states;
    std::vector<const Instr*> revived;
};

} // namespace

void remove_dead_code(Function& fn) {
    DeadCodeRemover(fn).run();
}

} // namespace swell
