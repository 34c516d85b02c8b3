// Graphs of work.
#pragma once

#include "hip/work.h"

#include <list>
#include <span>

namespace emu::hip {

struct Node : Handle<Node> {
    Node(Graph& graph, Work work) : graph(graph), work(std::move(work)) {}

    // The work, which must be of this kind.
    template <class Kind>
    Kind& as() {
        return deref(std::get_if<Kind>(&work));
    }

    Graph& graph;
    Work work;
    std::vector<Node*> dependencies;
    const Node* original = nullptr; // if the graph is a copy
    bool is_enabled = true;
    std::vector<void*> argument_pointers; // lent to the program with a kernel's parameters
};

struct Graph : Handle<Graph> {
    Graph() = default;
    Graph(const Graph& original);

    Node& add(const Work& work, std::span<Node* const> dependencies);
    // Fails unless they are all nodes of this graph.
    std::vector<Node*> members(Node* const* handles, size_t count) const;
    Node& copy_of(const Node* original);
    // Each node after its dependencies. Fails if there is a cycle.
    std::vector<const Node*> order() const;
    void run() const;

    std::list<Node> nodes;
    bool is_child = false;
};

// A copy of a graph as it was when it was instantiated.
struct ExecutableGraph : Handle<ExecutableGraph> {
    ExecutableGraph(const Graph& original, u64 flags) : graph(std::make_shared<Graph>(original)), flags(flags) {}

    std::shared_ptr<Graph> graph; // a launch shares it, since another thread may destroy this during a host node
    u64 flags;
};

} // namespace emu::hip
