#include "hir/ref.h"

#include <cstring>

namespace swell::hir {

bool Ref::is_zero() const {
    if (!is(Op::integer) && !is(Op::floating)) return is(Op::null);
    const Bytes* wide = std::get_if<Bytes>(&node().payload);
    return wide ? wide->find_first_not_of('\0') == Bytes::npos : get<Bits>().value == 0;
}

uint64_t Ref::word(size_t position) const {
    if (const Bits* bits = std::get_if<Bits>(&node().payload)) return bits->value;
    uint64_t result = 0;
    std::memcpy(&result, &get<Bytes>()[position * sizeof result], sizeof result);
    return result;
}

uint64_t Ref::element_bits(uint64_t position) const {
    const uint64_t size_bytes = type()->members[0]->size_bytes;
    uint64_t result = 0;
    std::memcpy(&result, &get<Bytes>()[position * size_bytes], size_bytes);
    return result;
}

const Attribute* Ref::find_argument_attribute(size_t position, Attr kind) const {
    const Attribute* own = argument_attributes(position).find(kind);
    const Global* function = own ? nullptr : called_function();
    return function ? module().parameter_attributes(function->attributes, position).find(kind) : own;
}

bool Ref::has_result_attribute(Attr kind) const {
    const Global* function = called_function();
    return module().result_attributes(get<Call>().attributes).has(kind) ||
           (function && module().result_attributes(function->attributes).has(kind));
}

bool Ref::has_function_attribute(std::string_view key) const {
    const Global* function = callee().global();
    return call_attributes().has(key) ||
           (function && function->is_function() && module().function_attributes(function->attributes).has(key));
}

Ref constant_in(const Module& module, MetadataId id) {
    const auto* value = module.metadata_as<Value>(id);
    return value ? Ref(module.constants, *value) : Ref();
}

std::vector<BlockId> reverse_post_order(const Body& body) {
    std::vector<BlockId> order;
    IdVector<BlockId, bool> is_seen(body.blocks.size());
    std::vector<std::pair<BlockId, std::span<const Value>>> path; // with its terminator's operands that are left
    auto enter = [&](BlockId block) {
        is_seen[block] = true;
        path.emplace_back(block, body.operands_of(body.nodes[body.blocks[block].last - 1]));
    };
    for (enter(BlockId(0)); !path.empty();) {
        auto& [block, rest] = path.back();
        if (rest.empty()) {
            order.push_back(block);
            path.pop_back();
            continue;
        }
        const Value next = rest[0];
        rest = rest.subspan(1);
        if (next.kind() == Value::Kind::block && !is_seen[next.block()]) enter(next.block());
    }
    std::ranges::reverse(order);
    return order;
}

} // namespace swell::hir
