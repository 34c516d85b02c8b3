#include "regalloc/lifetimes.h"

#include "ir/call_effects.h"

#include <algorithm>

namespace swell {

Lifetimes::Lifetimes(const Function& fn)
    : liveness(fn), pressure(measure_pressure(fn, liveness)), survives_calls(registers_surviving_calls(fn)),
      birth(fn.values.size()), death_at_home(fn.values.size()), guest_deaths(fn.blocks.size()), loops(fn.loops.size()) {
    IdVector<ValueId, uint32_t> guest_index(fn.blocks.size() > 1 ? fn.values.size() : 0);
    block_start.reserve(fn.blocks.size() + 1);
    Position now = 0;
    for (BlockId id : fn.blocks.ids()) {
        const Position start = now;
        block_start.add(start);
        auto extend = [&](ValueId value, Position to) {
            if (birth[value] >= start) {
                death_at_home[value] = to;
                return;
            }
            std::span<Death> guests = guest_deaths[id];
            uint32_t& index = guest_index[value];
            if (index < guests.size() && guests[index].value == value) {
                guests[index].position = to;
            } else if (to != never) {
                index = static_cast<uint32_t>(guests.size());
                guest_deaths.append(id, {value, to});
            }
        };
        bool has_call = false;
        for (const Instr* instr : fn.blocks[id].instrs) {
            uint8_t files = 0;
            if (!instr->is_phi()) {
                instr->for_each_used_value([&](ValueId value) {
                    extend(value, now);
                    files |= file_bit(fn.values[value].bank);
                });
            }
            instr->for_each_defined_value([&](ValueId value) {
                birth[value] = death_at_home[value] = now;
                files |= file_bit(fn.values[value].bank);
            });
            has_call |= instr->op == Op::call;
            files_at.push_back(instr->op == Op::call || instr->op == Op::inline_asm ? UINT8_MAX : files);
            ++now;
        }
        for (ValueId value : liveness.live_out(id)) extend(value, never);
        if (LoopId loop = fn.blocks[id].loop) {
            loops[loop].peak.raise_to(pressure.block_peak[id]);
            loops[loop].has_call |= has_call;
        }
    }
    block_start.add(now);
    for (size_t i = loops.size(); i-- > 0;) {
        LoopId parent = fn.loops[LoopId(i)].parent;
        if (!parent) continue;
        loops[parent].peak.raise_to(loops[LoopId(i)].peak);
        loops[parent].has_call |= loops[LoopId(i)].has_call;
    }
}

NextUses::NextUses(const Function& fn, const Lifetimes& lifetimes, Bank file)
    : fn(fn), lifetimes(lifetimes), first_entry(fn.values.size() + 1) {
    auto for_each_use = [&](auto visit) {
        Position now = 0;
        for (const Block& block : fn.blocks) {
            for (const Instr* instr : block.instrs) {
                if (is_allocator_move(*instr)) continue;
                for (unsigned i = 0; (lifetimes.files_at[now] & file_bit(file)) != 0 && i < instr->num_uses; ++i) {
                    Position at = instr->is_phi() ? lifetimes.end_of(block.edges(file).preds[i]) : now;
                    instr->use(i).for_each_value([&](ValueId value) { visit(value, at); });
                }
                ++now;
            }
        }
    };
    for_each_use([&](ValueId value, Position) { ++first_entry[value]; });
    uint32_t total = 0;
    for (uint32_t& entry : first_entry) entry = total += entry;
    positions.resize(total);
    for_each_use([&](ValueId value, Position at) { positions[--first_entry[value]] = at; });
    for (ValueId value : fn.values.ids())
        std::sort(positions.begin() + first_entry[value], positions.begin() + first_entry[value + 1]);
}

Position NextUses::first_from(ValueId value, Position from) const {
    auto end = positions.begin() + first_entry[value + 1];
    auto found = std::lower_bound(positions.begin() + first_entry[value], end, from);
    return found == end ? never : *found;
}

bool NextUses::is_used_in(ValueId value, LoopId loop) const {
    return first_from(value, lifetimes.start_of(fn.loops[loop].header)) <= lifetimes.end_of(fn.loops[loop].latch);
}

uint32_t NextUses::distance(ValueId value, Position now, LoopId loop) const {
    constexpr uint32_t far = 1U << 24;
    Position next = first_from(value, now);
    if (!loop) return next - now;
    Position start = lifetimes.start_of(fn.loops[loop].header), end = lifetimes.end_of(fn.loops[loop].latch);
    if (next <= end) return next - now;
    if (Position again = first_from(value, start); lifetimes.birth[value] < start && again <= end)
        return end - now + again - start + 1;
    return next == never ? 2 * far : far + next - now;
}

} // namespace swell
