// Reading verified IR.
#pragma once

#include "hir/module.h"

#include <optional>

namespace swell::hir {

// A node with the graph that holds it, so that its operands can be followed. The default is no node.
class Ref {
public:
    Ref() = default;
    Ref(const Graph& graph, NodeId id) : graph(&graph), index(id) {}
    // `value` is a constant, or a node of `graph`.
    Ref(const Graph& graph, Value value)
        : graph(value.is_constant() ? &graph.module->constants : &graph), index(value.node()) {}

    explicit operator bool() const { return graph != nullptr; }
    bool operator==(const Ref&) const = default;

    const Module& module() const { return *graph->module; }
    // Null for a constant.
    const Body* body() const { return is_constant() ? nullptr : static_cast<const Body*>(graph); }
    NodeId id() const { return index; }
    const Node& node() const { return graph->nodes[index]; }
    bool is_constant() const { return graph == &module().constants; }
    Value value() const { return is_constant() ? Value::constant(index) : Value::local(index); }
    Op op() const { return node().op; }
    bool is(Op wanted) const { return op() == wanted; }
    const Type* type() const { return node().type; }
    bool has(uint16_t any_flag) const { return (node().flags & any_flag) != 0; }
    template <typename Kind>
    const Kind& get() const {
        return std::get<Kind>(node().payload);
    }

    std::span<const Value> operands() const { return graph->operands_of(node()); }
    unsigned operand_count() const { return node().operand_count; }
    // For one that is a node, not a block or metadata.
    Ref operand(size_t position) const { return {*graph, operands()[position]}; }
    std::span<const Attachment> attachments() const {
        return {graph->attachments.data() + node().first_attachment, node().attachment_count};
    }
    MetadataId attachment(std::string_view kind) const { return find_attachment(attachments(), kind); }

    bool has_attachment(std::string_view kind) const { return bool(attachment(kind)); }

    // ---- Constants.
    bool is_undefined() const { return is(Op::undef) || is(Op::poison); }
    bool is_expression() const { return is_constant() && is_operator(op()); }
    // Whether it is written as all zero bits: a number, or Op::null.
    bool is_zero() const;
    // The value of an integer of up to 64 bits, zero-extended.
    std::optional<uint64_t> integer() const {
        const Bits* bits = is(Op::integer) ? std::get_if<Bits>(&node().payload) : nullptr;
        return bits ? std::optional(bits->value) : std::nullopt;
    }
    // Word `position` of an integer's or a float's bits.
    uint64_t word(size_t position) const;
    // The bits of an element of Op::data.
    uint64_t element_bits(uint64_t position) const;
    // Null unless it is Op::global.
    const Global* global() const { return is(Op::global) ? &module().globals[get<GlobalId>()] : nullptr; }

    // ---- Calls.
    unsigned argument_count() const { return operand_count() - 1 - get<Call>().bundle_count; }
    Ref callee() const { return operand(operand_count() - 1); }
    // The function that the call names directly and with its own signature, or null.
    const Global* called_function() const {
        const Global* named = callee().global();
        return named && named->is_function() && named->type == get<Call>().signature ? named : nullptr;
    }
    const AttributeSet& call_attributes() const { return module().function_attributes(get<Call>().attributes); }
    const AttributeSet& argument_attributes(size_t position) const {
        return module().parameter_attributes(get<Call>().attributes, position);
    }
    // These look at the call, and then at the function that it names.
    const Attribute* find_argument_attribute(size_t position, Attr kind) const;
    bool has_result_attribute(Attr kind) const;
    bool has_function_attribute(std::string_view key) const;
    // Intrinsic::none for any other node.
    Intrinsic intrinsic() const {
        const Global* function = is(Op::call) ? called_function() : nullptr;
        return function ? function->intrinsic : Intrinsic::none;
    }

private:
    const Graph* graph = nullptr;
    NodeId index;
};

// The constant that the metadata holds, or no node.
Ref constant_in(const Module& module, MetadataId id);

// Visits the blocks that a terminator names, in order, some perhaps twice.
template <typename Visit>
void for_each_successor(const Body& body, BlockId block, Visit visit) {
    for (Value operand : body.operands_of(body.nodes[body.blocks[block].last - 1]))
        if (operand.kind() == Value::Kind::block) visit(operand.block());
}

// The blocks that the entry leads to, in reverse post-order.
std::vector<BlockId> reverse_post_order(const Body& body);

} // namespace swell::hir
