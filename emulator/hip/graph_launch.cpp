// Instantiating, updating and launching graphs.
#include "hip/graph.h"
#include "hip/stream.h"

#include <algorithm>
#include <unordered_map>

namespace emu::hip {
namespace {

// hipGraphInstantiateParams
struct InstantiateParameters {
    Node* error_node;
    u64 flags;
    u32 has_failed;
    Stream* upload_stream;
};

// hipGraphExecUpdateResult
enum class Update : u32 { done = 0, topology_changed = 2, node_type_changed = 3 };

// Nodes correspond by the order in which they were added.
std::vector<std::vector<size_t>> shape_of(const Graph& graph) {
    std::unordered_map<const Node*, size_t> positions;
    for (const Node& node : graph.nodes) positions.emplace(&node, positions.size());
    std::vector<std::vector<size_t>> shape;
    for (const Node& node : graph.nodes) {
        shape.emplace_back();
        for (const Node* dependency : node.dependencies) shape.back().push_back(positions[dependency]);
        std::ranges::sort(shape.back());
    }
    return shape;
}

Update update(Graph& graph, Graph& model, Node*& culprit) {
    if (shape_of(graph) != shape_of(model)) return Update::topology_changed;
    const auto same_kind = [](const Node& a, const Node& b) { return a.work.index() == b.work.index(); };
    if (const auto other = std::ranges::mismatch(model.nodes, graph.nodes, same_kind).in1; other != model.nodes.end()) {
        culprit = &*other;
        return Update::node_type_changed;
    }
    auto source = model.nodes.begin();
    for (Node& node : graph.nodes) node.work = source++->work;
    return Update::done;
}

Node& switchable_node(ExecutableGraph* executable, const Node* original) {
    Node& node = ExecutableGraph::checked(executable).graph->copy_of(original);
    require(std::holds_alternative<KernelCall>(node.work) || std::holds_alternative<Copy>(node.work) ||
            std::holds_alternative<Fill>(node.work));
    return node;
}

} // namespace

extern "C" {

Error hipGraphInstantiateWithFlags(ExecutableGraph** executable, Graph* graph, u64 flags) {
    return call([&] {
        require(executable && flags < 16);
        Graph::checked(graph).order();
        *executable = new ExecutableGraph(*graph, flags);
    });
}

Error hipGraphInstantiate(ExecutableGraph** executable, Graph* graph, Node**, char*, size_t) {
    return hipGraphInstantiateWithFlags(executable, graph, 0);
}

Error hipGraphInstantiateWithParams(ExecutableGraph** executable, Graph* graph, InstantiateParameters* parameters) {
    if (!parameters) return call([] { fail(Error::invalid_value); });
    const Error error = hipGraphInstantiateWithFlags(executable, graph, parameters->flags);
    parameters->error_node = nullptr;
    parameters->has_failed = error != Error::success;
    return error;
}

Error hipGraphExecDestroy(ExecutableGraph* executable) {
    return call([&] { delete &ExecutableGraph::checked(executable); });
}

Error hipGraphExecGetFlags(ExecutableGraph* executable, u64* flags) {
    return call([&] { deref(flags) = ExecutableGraph::checked(executable).flags; });
}

Error hipGraphUpload(ExecutableGraph* executable, Stream* stream) {
    return call([&] {
        ExecutableGraph::checked(executable);
        resolve(stream);
    });
}

Error hipGraphLaunch(ExecutableGraph* executable, Stream* handle) {
    return call([&] {
        const std::shared_ptr<Graph> graph = ExecutableGraph::checked(executable).graph;
        if (resolve(handle).capture) return submit(handle, ChildGraph(*graph));
        synchronise(handle);
        graph->run();
    });
}

Error hipGraphLaunch_spt(ExecutableGraph* executable, Stream* stream) {
    return hipGraphLaunch(executable, per_thread(stream));
}

Error hipGraphExecUpdate(ExecutableGraph* executable, Graph* model, Node** culprit, Update* result) {
    return call([&] {
        require(culprit && result);
        *culprit = nullptr;
        *result = update(*ExecutableGraph::checked(executable).graph, Graph::checked(model), *culprit);
        require(*result == Update::done, Error::graph_update_failure);
    });
}

Error hipGraphNodeSetEnabled(ExecutableGraph* executable, Node* node, u32 is_enabled) {
    return call([&] { switchable_node(executable, node).is_enabled = is_enabled != 0; });
}

Error hipGraphNodeGetEnabled(ExecutableGraph* executable, Node* node, u32* is_enabled) {
    return call([&] { deref(is_enabled) = switchable_node(executable, node).is_enabled; });
}

} // extern "C"

} // namespace emu::hip
