#include "lower/passes.h"

#include "support/bits.h"

#include <algorithm>

namespace swell {

void lay_out_frame(Function& fn) {
    std::vector<FrameObject>& objects = fn.frame.objects;
    if (objects.empty()) return;
    std::vector<bool> is_used(objects.size());
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs)
            if (instr->op == Op::frame_address) is_used[instr->aux] = true;

    uint64_t end = 0;
    std::vector<FrameObject*> placed;
    for (size_t i = 0; i < objects.size(); ++i) {
        if (objects[i].is_incoming)
            end = std::max<uint64_t>(end, objects[i].offset_bytes + objects[i].size_bytes);
        else if (is_used[i])
            placed.push_back(&objects[i]);
    }
    // Small objects first, so that most offsets fit in an instruction.
    std::ranges::sort(placed, {}, [](const FrameObject* object) { return std::pair(object->size_bytes, object); });
    for (FrameObject* object : placed) {
        end = align_up(end, object->align_bytes);
        object->offset_bytes = static_cast<uint32_t>(end);
        end += object->size_bytes;
    }
    if (end > INT32_MAX) fail_invalid("the stack frame is too large");
    fn.frame.size_bytes = align_up(static_cast<uint32_t>(end), 4);
}

} // namespace swell
