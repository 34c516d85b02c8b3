#pragma once

#include "hir/ref.h"

namespace swell::hir {

// Nodes that lie side by side, for range loops.
class Refs {
public:
    struct Iterator {
        const Graph* graph;
        NodeId id;
        Ref operator*() const { return {*graph, id}; }
        void operator++() { ++id; }
        bool operator==(const Iterator&) const = default;
    };

    Refs(const Graph& graph, IdRange<NodeId> ids) : graph(&graph), ids(ids) {}
    Iterator begin() const { return {graph, ids.first}; }
    Iterator end() const { return {graph, ids.last}; }
    size_t size() const { return ids.last.index - ids.first.index; }

private:
    const Graph* graph;
    IdRange<NodeId> ids;
};

// A function with the module that holds it. The default is no function.
class FunctionRef {
public:
    FunctionRef() = default;
    FunctionRef(const Module& module, const Global* function) : owner(&module), function(function) {}

    explicit operator bool() const { return function != nullptr; }
    const Global* operator->() const { return function; }
    const Global& operator*() const { return *function; }
    const Module& module() const { return *owner; }

    const AttributeSet& attributes() const { return owner->function_attributes(function->attributes); }
    const AttributeSet& result_attributes() const { return owner->result_attributes(function->attributes); }
    const AttributeSet& parameter_attributes(size_t index) const {
        return owner->parameter_attributes(function->attributes, index);
    }
    MetadataId attachment(std::string_view kind) const { return find_attachment(function->attachments, kind); }
    unsigned argument_count() const { return static_cast<unsigned>(function->type->count); }

    // For a definition.
    const Body& body() const { return *function->body; }
    Refs arguments() const { return {body(), {NodeId(0), NodeId(argument_count())}}; }
    Refs instructions() const { return {body(), {NodeId(argument_count()), NodeId(body().nodes.size())}}; }
    Refs instructions(BlockId block) const { return {body(), body().blocks[block]}; }

private:
    const Module* owner = nullptr;
    const Global* function = nullptr;
};

} // namespace swell::hir
