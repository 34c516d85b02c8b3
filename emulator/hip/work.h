// What a stream does at once, and a graph keeps for later. The `make_` functions fail if it could not be done.
#pragma once

#include "hip/kernel_call.h"
#include "hip/memory.h"

#include <functional>
#include <variant>

namespace emu::hip {

struct Event;
struct Graph;

// hipMemcpy3DParms
struct Copy {
    struct Side {
        void* array;
        Size3 position;
        PitchedPointer memory;
    };

    Side source;
    Side destination;
    Size3 extent;
    Direction direction;
};

struct Fill {
    PitchedPointer destination;
    Size3 extent;
    u32 value;
    u32 element_bytes;
};

struct HostCall {
    HostFunction function;
    void* data;
    std::function<void()> closure; // if there is no function
};

// Copying it copies the graph.
struct ChildGraph {
    explicit ChildGraph(const Graph& original);
    ChildGraph(const ChildGraph& other);
    ChildGraph& operator=(const ChildGraph& other);
    ~ChildGraph();

    std::unique_ptr<Graph> graph;
};

struct Nothing {};

struct WaitForEvent {
    Event* event;
};

struct RecordEvent {
    Event* event;
};

struct Allocate {
    std::shared_ptr<Allocation> allocation;
};

struct Free {
    void* base;
};

// In the order of hipGraphNodeType.
using Work =
    std::variant<KernelCall, Copy, Fill, HostCall, ChildGraph, Nothing, WaitForEvent, RecordEvent, Allocate, Free>;

Copy make_copy(const Copy& copy);
Copy make_copy(void* destination, const void* source, size_t size, Direction direction);
Copy make_copy_to_symbol(const void* symbol, const void* source, size_t size, size_t offset, Direction direction);
Copy make_copy_from_symbol(void* destination, const void* symbol, size_t size, size_t offset, Direction direction);
Fill make_fill(const Fill& fill);
Free make_free(void* base);

void perform(const Work& work);

} // namespace emu::hip
