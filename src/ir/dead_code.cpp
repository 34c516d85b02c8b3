#include "ir/dead_code.h"

namespace swell {
namespace {

// A result that is a physical register is read by means that SSA does not show.
bool is_root(const Instr& instr) {
    for (const Operand& def : instr.defs())
        if (def.is_reg()) return true;
    return instr.has_effects() || instr.num_defs == 0;
}

class DeadCodeRemover {
public:
    explicit DeadCodeRemover(Function& fn) : fn(fn), live(fn.values.size()) {}

    void run() {
        for (const Block& block : fn.blocks)
            for (const Instr* instr : block.instrs)
                if (is_root(*instr)) keep(*instr);
        for (Block& block : fn.blocks) std::erase_if(block.instrs, [&](Instr* instr) { return drop_if_dead(*instr); });
    }

private:
    void mark_results(const Instr& instr) {
        instr.for_each_defined_value([&](ValueId value) { live[value] = true; });
    }

    void keep(const Instr& root) {
        mark_results(root);
        pending.push_back(&root);
        while (!pending.empty()) {
            const Instr* instr = pending.back();
            pending.pop_back();
            instr->for_each_used_value([&](ValueId value) {
                const Instr* def = live[value] ? nullptr : fn.values[value].def;
                if (def == nullptr) return;
                mark_results(*def);
                pending.push_back(def);
            });
        }
    }

    bool drop_if_dead(const Instr& instr) {
        bool is_live = false;
        instr.for_each_defined_value([&](ValueId value) { is_live |= live[value] != 0; });
        if (is_live || is_root(instr)) return false;
        instr.for_each_defined_value([&](ValueId value) {
            if (fn.values[value].def == &instr) fn.values[value].def = nullptr;
        });
        return true;
    }

    Function& fn;
    IdVector<ValueId, uint8_t> live;
    std::vector<const Instr*> pending;
};

} // namespace

void remove_dead_code(Function& fn) {
    DeadCodeRemover(fn).run();
}

} // namespace swell
