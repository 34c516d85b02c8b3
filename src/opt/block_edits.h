#pragma once

#include "ir/builder.h"

#include <algorithm>

namespace swell {

// Changes to one block, made in any order and applied together, so that positions stay valid meanwhile.
class BlockEdits {
public:
    BlockEdits(Function& fn, BlockId block) : fn(fn), block(block) {}

    // What is emitted until the next call takes the place of the instruction at `position`.
    Builder replace(uint32_t position) {
        const Instr& old = *fn.blocks[block].instrs[position];
        edits.push_back({position, emitted.size()});
        return {fn, &emitted, block, old.location, old.mode};
    }
    void remove(uint32_t position) { replace(position); }

    void apply() {
        if (edits.empty()) return;
        for (size_t i = 0; i < edits.size(); ++i)
            edits[i].last = i + 1 < edits.size() ? edits[i + 1].first : emitted.size();
        std::ranges::sort(edits, {}, [](const Edit& each) { return std::pair(each.position, each.first); });
        std::vector<Instr*>& instrs = fn.blocks[block].instrs;
        std::vector<Instr*> result;
        result.reserve(instrs.size());
        auto edit = edits.begin();
        for (uint32_t position = 0; position < instrs.size(); ++position) {
            if (edit == edits.end() || edit->position != position) result.push_back(instrs[position]);
            for (; edit != edits.end() && edit->position == position; ++edit)
                for (size_t i = edit->first; i < edit->last; ++i) result.push_back(emitted[i]);
        }
        instrs.swap(result);
    }

private:
    struct Edit {
        uint32_t position;
        size_t first, last = 0; // in `emitted`
    };

    Function& fn;
    BlockId block;
    std::vector<Edit> edits;
    std::vector<Instr*> emitted;
};

} // namespace swell
