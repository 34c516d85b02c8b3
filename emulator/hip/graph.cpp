// Graphs and their edges, whatever the nodes do.
#include "hip/graph.h"

#include <algorithm>
#include <unordered_map>

namespace emu::hip {

ChildGraph::ChildGraph(const Graph& original) : graph(std::make_unique<Graph>(original)) {
    graph->is_child = true;
}

ChildGraph::ChildGraph(const ChildGraph& other) : ChildGraph(*other.graph) {}
ChildGraph::~ChildGraph() = default;

ChildGraph& ChildGraph::operator=(const ChildGraph& other) {
    graph = std::move(ChildGraph(other).graph);
    return *this;
}

Graph::Graph(const Graph& original) : Handle(original) {
    std::unordered_map<const Node*, Node*> copies;
    for (const Node& node : original.nodes) {
        copies[&node] = &nodes.emplace_back(*this, node.work);
        nodes.back().original = &node;
    }
    for (Node& node : nodes)
        for (const Node* dependency : node.original->dependencies) node.dependencies.push_back(copies[dependency]);
}

Node& Graph::add(const Work& work, std::span<Node* const> dependencies) {
    std::vector<Node*> checked = members(dependencies.data(), dependencies.size());
    require(std::unordered_set(checked.begin(), checked.end()).size() == checked.size());
    Node& node = nodes.emplace_back(*this, work);
    node.dependencies = std::move(checked);
    return node;
}

std::vector<Node*> Graph::members(Node* const* handles, size_t count) const {
    require(handles || count == 0);
    for (Node* node : std::span(handles, count)) require(&Node::checked(node).graph == this);
    return {handles, handles + count};
}

Node& Graph::copy_of(const Node* original) {
    const auto found = std::ranges::find(nodes, original, &Node::original);
    require(original && found != nodes.end());
    return *found;
}

std::vector<const Node*> Graph::order() const {
    std::unordered_map<const Node*, std::vector<const Node*>> dependants;
    std::unordered_map<const Node*, size_t> awaited;
    std::vector<const Node*> ordered;
    for (const Node& node : nodes) {
        for (const Node* dependency : node.dependencies) dependants[dependency].push_back(&node);
        if ((awaited[&node] = node.dependencies.size()) == 0) ordered.push_back(&node);
    }
    for (size_t done = 0; done < ordered.size(); ++done)
        for (const Node* dependant : dependants[ordered[done]])
            if (--awaited[dependant] == 0) ordered.push_back(dependant);
    require(ordered.size() == nodes.size());
    return ordered;
}

void Graph::run() const {
    for (const Node* node : order())
        if (node->is_enabled) perform(node->work);
}

namespace {

// HIP's way with lists: without an array, only count; otherwise fill as much of it as there is.
void give_list(const std::vector<Node*>& nodes, Node** array, size_t* count) {
    const size_t capacity = array ? deref(count) : 0;
    for (size_t index = 0; index < capacity; ++index) array[index] = index < nodes.size() ? nodes[index] : nullptr;
    deref(count) = array ? std::min(capacity, nodes.size()) : nodes.size();
}

void give_nodes(Graph& graph, llvm::function_ref<bool(const Node&)> is_wanted, Node** array, size_t* count) {
    std::vector<Node*> wanted;
    for (Node& node : graph.nodes)
        if (is_wanted(node)) wanted.push_back(&node);
    give_list(wanted, array, count);
}

void check_edges(Graph* graph, Node* const* from, Node* const* to, size_t count) {
    Graph::checked(graph).members(from, count);
    graph->members(to, count);
}

} // namespace

extern "C" {

Error hipGraphCreate(Graph** graph, u32 flags) {
    return call([&] {
        require(graph && flags == 0);
        *graph = new Graph;
    });
}

Error hipGraphClone(Graph** clone, Graph* original) {
    return call([&] {
        require(clone != nullptr);
        *clone = new Graph(Graph::checked(original));
    });
}

Error hipGraphDestroy(Graph* graph) {
    return call([&] {
        require(!Graph::checked(graph).is_child);
        delete graph;
    });
}

Error hipGraphNodeFindInClone(Node** copy, Node* original, Graph* clone) {
    return call([&] { deref(copy) = &Graph::checked(clone).copy_of(original); });
}

Error hipGraphDestroyNode(Node* node) {
    return call([&] {
        std::list<Node>& nodes = Node::checked(node).graph.nodes;
        for (Node& other : nodes) std::erase(other.dependencies, node);
        nodes.remove_if([&](const Node& other) { return &other == node; });
    });
}

Error hipGraphAddDependencies(Graph* graph, Node* const* from, Node* const* to, size_t count) {
    return call([&] {
        check_edges(graph, from, to, count);
        for (size_t edge = 0; edge < count; ++edge) {
            require(from[edge] != to[edge] && std::ranges::count(to[edge]->dependencies, from[edge]) == 0);
            to[edge]->dependencies.push_back(from[edge]);
        }
    });
}

Error hipGraphRemoveDependencies(Graph* graph, Node* const* from, Node* const* to, size_t count) {
    return call([&] {
        check_edges(graph, from, to, count);
        for (size_t edge = 0; edge < count; ++edge) require(std::erase(to[edge]->dependencies, from[edge]) != 0);
    });
}

Error hipGraphGetEdges(Graph* graph, Node** from, Node** to, size_t* count) {
    return call([&] {
        require(!from == !to);
        std::vector<Node*> sources;
        std::vector<Node*> targets;
        for (Node& node : Graph::checked(graph).nodes)
            for (Node* dependency : node.dependencies) {
                sources.push_back(dependency);
                targets.push_back(&node);
            }
        size_t capacity = deref(count);
        give_list(sources, from, &capacity);
        give_list(targets, to, count);
    });
}

Error hipGraphGetNodes(Graph* graph, Node** nodes, size_t* count) {
    return call([&] { give_nodes(Graph::checked(graph), [](const Node&) { return true; }, nodes, count); });
}

Error hipGraphGetRootNodes(Graph* graph, Node** nodes, size_t* count) {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    return call([&] { give_nodes(Graph::checked(graph), is_root, nodes, count); });
}

Error hipGraphNodeGetDependencies(Node* node, Node** nodes, size_t* count) {
    return call([&] { give_list(Node::checked(node).dependencies, nodes, count); });
}

Error hipGraphNodeGetDependentNodes(Node* node, Node** nodes, size_t* count) {
    const auto depends = [&](const Node& other) { return std::ranges::count(other.dependencies, node) != 0; };
    return call([&] { give_nodes(Node::checked(node).graph, depends, nodes, count); });
}

} // extern "C"

} // namespace emu::hip
