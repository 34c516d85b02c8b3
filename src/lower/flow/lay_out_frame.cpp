#include "lower/flow/passes.h"

#include "support/bits.h"

#include <algorithm>

namespace swell {
namespace {

struct Slot {
    std::span<FrameObject*> members;
    uint32_t size_bytes = 0, align_bytes = 1;
};

std::vector<Slot> group_into_slots(std::span<FrameObject*> objects) {
    std::ranges::sort(objects, {}, [](const FrameObject* object) { return std::pair(object->offset_bytes, object); });
    std::vector<Slot> slots;
    for (FrameObject*& object : objects) {
        if (slots.empty() || object->offset_bytes == 0 || object->offset_bytes != slots.back().members[0]->offset_bytes)
            slots.push_back({{&object, size_t{0}}});
        Slot& slot = slots.back();
        slot = {{slot.members.data(), slot.members.size() + 1},
                std::max(slot.size_bytes, object->size_bytes),
                std::max(slot.align_bytes, object->align_bytes)};
    }
    return slots;
}

} // namespace

void lay_out_frame(Function& fn) {
    std::vector<FrameObject>& objects = fn.frame.objects;
    if (objects.empty()) return;
    std::vector<bool> is_used(objects.size());
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs)
            if (instr->op == Op::frame_address) is_used[instr->frame_object()] = true;

    uint64_t end = 0;
    std::vector<FrameObject*> placed;
    for (size_t i = 0; i < objects.size(); ++i) {
        if (objects[i].is_incoming)
            end = std::max<uint64_t>(end, objects[i].offset_bytes + objects[i].size_bytes);
        else if (is_used[i])
            placed.push_back(&objects[i]);
    }
    // Small slots first, so that most offsets fit in an instruction.
    std::vector<Slot> slots = group_into_slots(placed);
    std::ranges::sort(slots, {}, [](const Slot& slot) { return std::pair(slot.size_bytes, slot.members[0]); });
    for (const Slot& slot : slots) {
        end = align_up(end, slot.align_bytes);
        for (FrameObject* object : slot.members) object->offset_bytes = static_cast<uint32_t>(end);
        end += slot.size_bytes;
    }
    if (end > INT32_MAX) fail_invalid("the stack frame is too large");
    fn.frame.size_bytes = align_up(static_cast<uint32_t>(end), 4);
}

} // namespace swell
