#include "hir/module.h"

#include "support/error.h"

#include <string>

namespace swell::hir {
namespace {

uint64_t hash_of(const Node& node, std::span<const Value> sources) {
    uint64_t hash = mix_hash(reinterpret_cast<uintptr_t>(node.type), static_cast<uint64_t>(node.op));
    for (Value source : sources) hash = mix_hash(hash, source.bits());
    const Payload& payload = node.payload;
    if (const Bits* bits = std::get_if<Bits>(&payload)) return mix_hash(hash, bits->value);
    if (const Bytes* bytes = std::get_if<Bytes>(&payload)) return mix_hash(hash, std::hash<Bytes>()(*bytes));
    if (const GlobalId* global = std::get_if<GlobalId>(&payload)) return mix_hash(hash, global->index);
    if (const Pointee* pointee = std::get_if<Pointee>(&payload))
        return mix_hash(hash, reinterpret_cast<uintptr_t>(pointee->type));
    if (const auto* assembly = std::get_if<const InlineAssembly*>(&payload))
        return mix_hash(hash, reinterpret_cast<uintptr_t>(*assembly));
    if (const Indices* indices = std::get_if<Indices>(&payload))
        for (int32_t index : indices->list) hash = mix_hash(hash, index);
    return hash;
}

} // namespace

NodeId Graph::add(const Node& node, std::span<const Value> sources) {
    if (nodes.size() > Value::max_index || operands.size() + sources.size() > Value::max_index)
        fail_invalid("the input has too many values");
    Node& added = nodes.emplace_back(node);
    added.first_operand = static_cast<uint32_t>(operands.size());
    added.operand_count = static_cast<uint32_t>(sources.size());
    added.first_attachment = static_cast<uint32_t>(attachments.size());
    added.attachment_count = 0;
    for (Value source : sources) operands.push_back(source);
    return NodeId(nodes.size() - 1);
}

void Graph::attach(Attachment attachment) {
    Node& node = nodes.back();
    for (Attachment& known : std::span(attachments).subspan(node.first_attachment)) {
        if (known.kind != attachment.kind) continue;
        known = attachment;
        return;
    }
    if (node.attachment_count == UINT8_MAX) fail_invalid("an instruction may have at most 255 kinds of metadata");
    ++node.attachment_count;
    attachments.push_back(attachment);
}

NodeId Body::append(Node node, std::span<const Value> sources) {
    if (blocks.empty() || is_terminator(nodes.back().op)) blocks.push_back({NodeId(nodes.size())});
    node.block = BlockId(blocks.size() - 1);
    const NodeId id = add(node, sources);
    blocks.back().last = id + 1;
    return id;
}

Module::Module() : attribute_sets(1), attribute_lists(1), scopes(1) {
    constants.module = this;
}

GlobalId Module::add_global(std::string_view name, uint32_t space) {
    const GlobalId id(globals.size());
    const Value address = constant({.type = types.pointer(space), .op = Op::global, .payload = id});
    return globals.add({.name = name, .space = space, .address = address});
}

ScopeId Module::scope_named(std::string_view name) {
    constexpr size_t max_scopes = 256;
    const auto found = std::ranges::find(scopes, name);
    if (found != scopes.end()) return ScopeId(found - scopes.begin());
    if (scopes.size() == max_scopes) fail_invalid("a module may name at most 255 synchronisation scopes");
    return scopes.add(storage.keep(name));
}

Value Module::constant(const Node& node, std::span<const Value> sources) {
    unsigned depth = 0;
    for (Value source : sources) depth = std::max(depth, constant_depths[source.node().index] + 1U);
    if (depth > max_nesting) fail_invalid("constants may be nested at most " + std::to_string(max_nesting) + " deep");
    Value& known = constant_table.entry(hash_of(node, sources), [&](Value other) {
        const Node& old = constants.nodes[other.node()];
        return old.type == node.type && old.op == node.op && old.flags == node.flags && old.payload == node.payload &&
               std::ranges::equal(constants.operands_of(old), sources);
    });
    if (known) return known;
    constant_depths.push_back(static_cast<uint16_t>(depth));
    return known = Value::constant(constants.add(node, sources));
}

Value Module::integer(const Type* type, int64_t value) {
    const auto low = static_cast<uint64_t>(value);
    if (type->bits <= 64) return number(type, {&low, 1});
    std::vector<uint64_t> words(divide_up(type->bits, 64), value < 0 ? UINT64_MAX : 0);
    words[0] = low;
    return number(type, words);
}

Value Module::number(const Type* type, std::span<const uint64_t> words) {
    const Op op = type->is_integer() ? Op::integer : Op::floating;
    if (type->bits <= 64)
        return constant({.type = type, .op = op, .payload = Bits{words.empty() ? 0 : words[0] & low_bits(type->bits)}});
    if (type->bits > max_constant_bits)
        fail_unsupported("constants of more than " + std::to_string(max_constant_bits) + " bits");
    const std::span<uint64_t> kept = storage.allocate<uint64_t>(divide_up(type->bits, 64));
    for (size_t i = 0; i < kept.size(); ++i) kept[i] = i < words.size() ? words[i] & low_bits(type->bits - 64 * i) : 0;
    return constant(
        {.type = type, .op = op, .payload = Bytes(reinterpret_cast<const char*>(kept.data()), kept.size_bytes())});
}

Value Module::zero(const Type* type) {
    return type->is_integer() || type->is_float() ? number(type, {}) : constant({.type = type, .op = Op::null});
}

std::string_view Module::string_of(MetadataId id) const {
    const auto* text = metadata_as<std::string_view>(id);
    return text ? *text : "";
}

std::span<const MetadataId> Module::operands_of(MetadataId id) const {
    const auto* tuple = metadata_as<Tuple>(id);
    return tuple ? tuple->operands : std::span<const MetadataId>();
}

const NamedMetadata* Module::find_named_metadata(std::string_view name) const {
    const auto found = std::ranges::find(named_metadata, name, &NamedMetadata::name);
    return found != named_metadata.end() ? &*found : nullptr;
}

// A flag is its behaviour when linking, its name and its value.
MetadataId Module::find_flag(std::string_view name) const {
    const NamedMetadata* flags = find_named_metadata("llvm.module.flags");
    for (MetadataId flag : flags ? flags->operands : std::span<const MetadataId>())
        if (const auto parts = operands_of(flag); parts.size() == 3 && string_of(parts[1]) == name) return parts[2];
    return {};
}

MetadataId find_attachment(std::span<const Attachment> attachments, std::string_view kind) {
    const auto found = std::ranges::find(attachments, kind, &Attachment::kind);
    return found != attachments.end() ? found->node : MetadataId();
}

} // namespace swell::hir
