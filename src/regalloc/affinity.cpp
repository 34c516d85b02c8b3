#include "regalloc/affinity.h"

#include <algorithm>

namespace swell {

const Operand* accumulator_of(const Instr& instr) {
    bool accumulates = instr.info().uses[2].where == OperandClass::accumulator || instr.op == Op::v_fma_f32;
    return accumulates && instr.use(2).value() ? &instr.use(2) : nullptr;
}

Affinity::Affinity(const Function& fn, const Lifetimes& lifetimes)
    : fn(fn), lifetimes(lifetimes), death(lifetimes.death_at_home) {
    nodes.reserve(fn.values.size() * 5 / 4);
    for (ValueId value : fn.values.ids())
        nodes.push_back(
            {value.index,
             0,
             {.crosses_call = lifetimes.pressure.crosses_call[value], .last_birth = lifetimes.birth[value]}});
    Position now = 0;
    for (BlockId id : fn.blocks.ids()) {
        for (auto [value, position] : lifetimes.guest_deaths[id]) death[value] = position;
        for (const Instr* instr : fn.blocks[id].instrs) relate(*instr, now++);
    }
    // Loops first, inner ones before outer ones: that is where a copy costs most.
    outlives_edge_to.resize(fn.blocks.size() > 1 ? fn.values.size() : 0);
    for (size_t i = fn.loops.size(); i-- > 0;) relate_phis(fn.loops[LoopId(i)].header);
    for (BlockId id : fn.blocks.ids())
        if (LoopId loop = fn.blocks[id].loop; !loop || fn.loops[loop].header != id) relate_phis(id);
}

std::pair<uint32_t, unsigned> Affinity::find(uint32_t node) {
    unsigned offset = 0;
    while (nodes[node].parent != node) {
        Node& current = nodes[node];
        const Node& parent = nodes[current.parent];
        current.offset += parent.offset;
        current.parent = parent.parent;
        offset += current.offset;
        node = current.parent;
    }
    return {node, offset};
}

// Puts b at an offset from a, provided that one's group then lies inside the other's.
void Affinity::unite(uint32_t a, unsigned offset_in_a, uint32_t b, Bank file) {
    auto [outer, a_offset] = find(a);
    auto [inner, b_offset] = find(b);
    if (outer == inner) return;
    int offset = static_cast<int>(a_offset + offset_in_a) - static_cast<int>(b_offset);
    if (nodes[inner].group.width > nodes[outer].group.width) {
        std::swap(inner, outer);
        offset = -offset;
    }
    Group& kept = nodes[outer].group;
    const Group& joined = nodes[inner].group;
    if (offset < 0 || offset + joined.width > kept.width || offset % run_alignment(fn.target, file, joined.width) != 0)
        return;
    nodes[inner].parent = outer;
    nodes[inner].offset = static_cast<uint8_t>(offset);
    kept.crosses_call |= joined.crosses_call;
    kept.last_birth = std::max(kept.last_birth, joined.last_birth);
    if (kept.base == reg::none && joined.base != reg::none && joined.base >= offset)
        kept.base = static_cast<Reg>(joined.base - offset);
}

void Affinity::gather(const Operand& operand, Position now) {
    uint32_t tuple = UINT32_MAX;
    for (unsigned i = 0; operand.size > 1 && i < operand.size; ++i) {
        ValueId value = operand.value(i);
        if (!value) continue;
        if (tuple == UINT32_MAX) {
            // Mostly the members are a group already, from the instruction that made them.
            auto [root, offset] = find(value.index);
            if (i == 0 && offset == 0 && nodes[root].group.width == operand.size) {
                tuple = root;
                continue;
            }
            tuple = static_cast<uint32_t>(nodes.size());
            nodes.push_back({tuple, 0, {.width = operand.size, .last_birth = now}});
        }
        unite(tuple, i, value.index, file_of(fn.values[value].bank));
    }
    if (ValueId first = operand.value(); first && operand.is_fixed() && lifetimes.birth[first] != now) {
        auto [group, offset] = place_of(first);
        if (group.base == reg::none && !group.crosses_call && operand.reg >= offset)
            group.base = static_cast<Reg>(operand.reg - offset);
    }
}

void Affinity::relate(const Instr& instr, Position now) {
    if (instr.is_phi()) return;
    auto overwrite = [&](const Operand& def, const Operand& source) {
        for (unsigned i = 0; def.is_value() && i < std::min(def.size, source.size); ++i) {
            ValueId from = source.value(i), to = def.value(i);
            if (!from || file_of(fn.values[from].bank) != file_of(fn.values[to].bank)) continue;
            if (death[from] == now) unite(from.index, 0, to.index, file_of(fn.values[to].bank));
        }
    };
    for (auto operands : {instr.defs(), instr.uses()})
        for (const Operand& operand : operands)
            if (operand.size > 1 || operand.is_fixed()) gather(operand, now);
    for (const Operand& use : instr.uses())
        if (use.has(constraint::tied)) overwrite(instr.def(use.tied_def), use);
    if (instr.op == Op::copy) overwrite(instr.def(), instr.use(0));
    if (const Operand* accumulator = accumulator_of(instr); accumulator && accumulator->size > 1)
        overwrite(instr.def(), *accumulator);
}

// A source joins a phi's web only if nothing else needs it after the edge.
void Affinity::relate_phis(BlockId id) {
    auto phis = fn.blocks[id].phis();
    if (phis.empty()) return;
    for (ValueId value : lifetimes.liveness.live_in(id)) outlives_edge_to[value] = id;
    for (const Instr* phi : phis) outlives_edge_to[phi->def().value()] = id;
    for (const Instr* phi : phis) {
        ValueId result = phi->def().value();
        for (size_t i = phi->num_uses; i-- > 0;) {
            ValueId source = phi->use(i).value();
            if (!source || outlives_edge_to[source] == id) continue;
            outlives_edge_to[source] = id;
            unite(source.index, 0, result.index, file_of(fn.values[result].bank));
        }
    }
}

} // namespace swell
