// Adding each kind of node to a graph, and reading and changing its parameters.
#include "hip/graph.h"
#include "hip/module.h"
#include "hip/registration.h"
#include "hip/stream.h"

namespace emu::hip {
namespace {

struct KernelParameters {
    Dim3 workgroup;
    void** extra;
    const void* function;
    Dim3 workgroups;
    void** arguments;
    u32 lds_bytes;
};

struct FillParameters {
    void* destination;
    u32 element_bytes;
    size_t height;
    size_t pitch;
    u32 value;
    size_t width; // in elements
};

struct HostParameters {
    HostFunction function;
    void* data;
};

struct AllocationParameters {
    u8 pool_properties[88];
    const void* access;
    size_t access_count;
    size_t size;
    void* base;
};

// hipGraphNodeParams
struct AnyParameters {
    struct CopyParameters {
        int flags[4];
        Copy copy;
    };

    u32 type;
    u32 reserved[3];
    union {
        KernelParameters kernel;
        CopyParameters copy;
        FillParameters fill;
        HostParameters host;
        Graph* child;
        Event* event;
        AllocationParameters allocation;
        void* freed;
    };
};

// hipGraphNodeType, from which the two kinds for semaphores are missing here.
constexpr u32 allocation_type = 10;

Work to_work(const KernelParameters& kernel) {
    return make_kernel_call(function_named_by(kernel.function),
                            shape_in_workgroups(kernel.workgroups, kernel.workgroup, kernel.lds_bytes),
                            kernel.arguments, kernel.extra);
}

Work to_work(const FillParameters& fill) {
    const size_t width = fill.width * fill.element_bytes;
    require(fill.width <= SIZE_MAX / 4 && fill.height != 0);
    return make_fill({{fill.destination, fill.height == 1 ? width : fill.pitch, width, fill.height},
                      {width, fill.height, 1},
                      fill.value,
                      fill.element_bytes});
}

Work to_work(const HostParameters& host) {
    require(host.function != nullptr);
    return HostCall{host.function, host.data};
}

Work to_work(AllocationParameters& parameters) {
    require(parameters.size != 0);
    const auto allocation = allocate(MemoryKind::device, parameters.size, "hipGraphAddMemAllocNode");
    parameters.base = allocation->base;
    return Allocate{allocation};
}

Work to_work(AnyParameters& any) {
    switch (any.type) {
    case 0: return to_work(any.kernel);
    case 1: return make_copy(any.copy.copy);
    case 2: return to_work(any.fill);
    case 3: return to_work(any.host);
    case 4: return ChildGraph(Graph::checked(any.child));
    case 5: return Nothing{};
    case 6: return WaitForEvent{&Event::checked(any.event)};
    case 7: return RecordEvent{&Event::checked(any.event)};
    case allocation_type: return to_work(any.allocation);
    case allocation_type + 1: return make_free(any.freed);
    default: fail(Error::not_supported, format("the emulator has no graph node of type %u", any.type));
    }
}

using MakeWork = llvm::function_ref<Work()>;

Error add(Node** node, Graph* graph, Node* const* dependencies, size_t count, MakeWork make) {
    return call([&] {
        require(node != nullptr);
        *node = &Graph::checked(graph).add(make(), graph->members(dependencies, count));
    });
}

void replace_work(Node& node, Work work) {
    require(work.index() == node.work.index());
    if (auto* kernel = std::get_if<KernelCall>(&work)) kernel->is_cooperative = node.as<KernelCall>().is_cooperative;
    node.work = std::move(work);
}

Error change(Node* node, MakeWork make) {
    return call([&] { replace_work(Node::checked(node), make()); });
}

Error change(ExecutableGraph* executable, Node* node, MakeWork make) {
    return call([&] { replace_work(ExecutableGraph::checked(executable).graph->copy_of(node), make()); });
}

template <class Kind>
Kind& work_of(Node* node) {
    return Node::checked(node).as<Kind>();
}

} // namespace

#define UNPACK(...) __VA_ARGS__
// Defines the call that adds a node, and those that change it in a graph and in an executable graph.
#define NODE_CALLS(adder, setter, parameters, work)                                                                    \
    Error hipGraph##adder(Node** node, Graph* graph, Node* const* dependencies, size_t count, UNPACK parameters) {     \
        return add(node, graph, dependencies, count, [&] { return work; });                                            \
    }                                                                                                                  \
    Error hipGraph##setter(Node* node, UNPACK parameters) {                                                            \
        return change(node, [&] { return work; });                                                                     \
    }                                                                                                                  \
    Error hipGraphExec##setter(ExecutableGraph* executable, Node* node, UNPACK parameters) {                           \
        return change(executable, node, [&] { return work; });                                                         \
    }

extern "C" {

// clang-format off
NODE_CALLS(AddNode, NodeSetParams, (AnyParameters* any), to_work(deref(any)))
NODE_CALLS(AddKernelNode, KernelNodeSetParams, (const KernelParameters* kernel), to_work(deref(kernel)))
NODE_CALLS(AddMemsetNode, MemsetNodeSetParams, (const FillParameters* fill), to_work(deref(fill)))
NODE_CALLS(AddHostNode, HostNodeSetParams, (const HostParameters* host), to_work(deref(host)))
NODE_CALLS(AddChildGraphNode, ChildGraphNodeSetParams, (Graph* child), ChildGraph(Graph::checked(child)))
NODE_CALLS(AddEventRecordNode, EventRecordNodeSetEvent, (Event* event), RecordEvent{&Event::checked(event)})
NODE_CALLS(AddEventWaitNode, EventWaitNodeSetEvent, (Event* event), WaitForEvent{&Event::checked(event)})
NODE_CALLS(AddMemcpyNode, MemcpyNodeSetParams, (const Copy* copy), make_copy(deref(copy)))
NODE_CALLS(AddMemcpyNode1D, MemcpyNodeSetParams1D,
           (void* to, const void* from, size_t size, Direction direction),
           make_copy(to, from, size, direction))
NODE_CALLS(AddMemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
           (const void* symbol, const void* from, size_t size, size_t offset, Direction direction),
           make_copy_to_symbol(symbol, from, size, offset, direction))
NODE_CALLS(AddMemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
           (void* to, const void* symbol, size_t size, size_t offset, Direction direction),
           make_copy_from_symbol(to, symbol, size, offset, direction))
// clang-format on

Error hipGraphAddEmptyNode(Node** node, Graph* graph, Node* const* dependencies, size_t count) {
    return add(node, graph, dependencies, count, [] { return Nothing{}; });
}

Error hipGraphAddMemAllocNode(Node** node, Graph* graph, Node* const* dependencies, size_t count,
                              AllocationParameters* parameters) {
    return add(node, graph, dependencies, count, [&] { return to_work(deref(parameters)); });
}

Error hipGraphAddMemFreeNode(Node** node, Graph* graph, Node* const* dependencies, size_t count, void* base) {
    return add(node, graph, dependencies, count, [&] { return make_free(base); });
}

Error hipGraphNodeGetType(Node* node, u32* type) {
    return call([&] {
        const Work& work = Node::checked(node).work;
        deref(type) = std::holds_alternative<Allocate>(work) ? allocation_type
                      : std::holds_alternative<Free>(work)   ? allocation_type + 1
                                                             : static_cast<u32>(work.index());
    });
}

Error hipGraphKernelNodeGetParams(Node* node, KernelParameters* parameters) {
    return call([&] {
        KernelCall& kernel = work_of<KernelCall>(node);
        const Function& function = Function::checked(kernel.function);
        node->argument_pointers = argument_pointers(kernel);
        deref(parameters) = {.workgroup = kernel.shape.workgroup,
                             .function = function.host_address ? function.host_address : &function,
                             .workgroups = kernel.shape.workgroups(),
                             .arguments = node->argument_pointers.data(),
                             .lds_bytes = static_cast<u32>(kernel.shape.lds_bytes)};
    });
}

Error hipGraphMemcpyNodeGetParams(Node* node, Copy* copy) {
    return call([&] { deref(copy) = work_of<Copy>(node); });
}

Error hipGraphMemsetNodeGetParams(Node* node, FillParameters* parameters) {
    return call([&] {
        const Fill& fill = work_of<Fill>(node);
        deref(parameters) = {fill.destination.pointer, fill.element_bytes, fill.extent.y,
                             fill.destination.pitch,   fill.value,         fill.extent.x / fill.element_bytes};
    });
}

Error hipGraphHostNodeGetParams(Node* node, HostParameters* parameters) {
    return call([&] { deref(parameters) = {work_of<HostCall>(node).function, work_of<HostCall>(node).data}; });
}

Error hipGraphChildGraphNodeGetGraph(Node* node, Graph** child) {
    return call([&] { deref(child) = work_of<ChildGraph>(node).graph.get(); });
}

Error hipGraphEventRecordNodeGetEvent(Node* node, Event** event) {
    return call([&] { deref(event) = work_of<RecordEvent>(node).event; });
}

Error hipGraphEventWaitNodeGetEvent(Node* node, Event** event) {
    return call([&] { deref(event) = work_of<WaitForEvent>(node).event; });
}

Error hipGraphMemAllocNodeGetParams(Node* node, AllocationParameters* parameters) {
    return call([&] {
        const Allocation& allocation = *work_of<Allocate>(node).allocation;
        constexpr u8 pinned = 1, on_device = 1;
        deref(parameters) = {.size = allocation.size, .base = allocation.base};
        parameters->pool_properties[0] = pinned;
        parameters->pool_properties[8] = on_device;
    });
}

Error hipGraphMemFreeNodeGetParams(Node* node, void** base) {
    return call([&] { deref(base) = work_of<Free>(node).base; });
}

} // extern "C"

} // namespace emu::hip
