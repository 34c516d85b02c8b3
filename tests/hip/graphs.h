// Graphs, captured and made by hand.
#include "common.h"

hipGraphExec_t instantiate(hipGraph_t graph) {
    hipGraphExec_t executable;
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    return executable;
}

// A second stream multiplies the value, by way of memory that is allocated in the graph.
hipGraph_t capture_fork(int* value, int factor, int* calls) {
    hipStream_t main = new_stream(), side = new_stream();
    hipEvent_t event = new_event();
    int* temporary;
    OK(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync(reinterpret_cast<void**>(&temporary), 4, main));
    OK(hipMemcpyAsync(temporary, value, 4, hipMemcpyDefault, main));
    OK(hipEventRecord(event, main));
    OK(hipStreamWaitEvent(side, event, 0));
    multiply_add<<<1, 1, 0, side>>>(temporary, factor, 1);
    OK(hipLaunchHostFunc(main, count_call, calls));
    OK(hipEventRecord(event, side));
    OK(hipStreamWaitEvent(main, event, 0));
    OK(hipMemcpyAsync(value, temporary, 4, hipMemcpyDefault, main));
    OK(hipFreeAsync(temporary, main));
    hipGraph_t graph;
    OK(hipStreamEndCapture(main, &graph));
    return graph;
}

void capture() {
    int* value = zeros(1);
    int calls = 0;
    hipGraph_t graph = capture_fork(value, 10, &calls);
    size_t nodes, edges;
    OK(hipGraphGetNodes(graph, nullptr, &nodes));
    OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
    CHECK(nodes == 6 && edges == 6 && fetch(value) == 0 && calls == 0);
    hipGraphExec_t executable = instantiate(graph);
    OK(hipGraphDestroy(graph));
    for (int i = 0; i < 3; ++i) OK(hipGraphLaunch(executable, nullptr));
    CHECK(fetch(value) == 111 && calls == 3);

    hipGraphNode_t culprit;
    hipGraphExecUpdateResult result;
    OK(hipGraphExecUpdate(executable, capture_fork(value, 2, &calls), &culprit, &result));
    OK(hipGraphLaunch(executable, nullptr));
    CHECK(fetch(value) == 223);
    OK(hipGraphCreate(&graph, 0));
    CHECK(hipGraphExecUpdate(executable, graph, &culprit, &result) == hipErrorGraphExecUpdateFailure);
    CHECK(result == hipGraphExecUpdateErrorTopologyChanged);
}

void bad_capture() {
    hipStream_t stream = new_stream(), side = new_stream();
    hipEvent_t event = new_event();
    int* value = zeros(1);
    const auto end = [&] {
        hipGraph_t graph;
        const hipError_t error = hipStreamEndCapture(stream, &graph);
        CHECK(!graph);
        OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
        return error;
    };
    CHECK(end() == hipErrorIllegalState);
    CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported);
    CHECK(hipMemsetAsync(value, 0, 4, stream) == hipErrorStreamCaptureInvalidated);
    CHECK(end() == hipErrorStreamCaptureInvalidated);
    CHECK(hipFree(value) == hipErrorStreamCaptureUnsupported && end() == hipErrorStreamCaptureInvalidated);
    CHECK(hipMemset(value, 0, 4) == hipErrorStreamCaptureImplicit && end() == hipErrorStreamCaptureInvalidated);
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(side, event, 0));
    OK(hipMemsetAsync(value, 0, 4, side));
    CHECK(end() == hipErrorStreamCaptureUnjoined);
}

// These are what the calls become with -fgpu-default-stream=per-thread.
void per_thread() {
    int* value = zeros(1);
    hipGraph_t graph;
    OK(hipStreamBeginCapture_spt(nullptr, hipStreamCaptureModeThreadLocal));
    OK(hipMemsetAsync_spt(value, 1, 4, nullptr));
    multiply_add<<<1, 1, 0, hipStreamPerThread>>>(value, 2, 1);
    OK(hipStreamEndCapture(hipStreamPerThread, &graph));
    CHECK(fetch(value) == 0);
    OK(hipGraphLaunch_spt(instantiate(graph), nullptr));
    CHECK(fetch(value) == 0x02020203);
}

void nodes() {
    int* value = zeros(1);
    int factor = 3, term = 1, result = 0;
    hipGraph_t graph, child;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphCreate(&child, 0));
    // Added in the opposite order to that in which they must run.
    hipGraphNode_t copy, kernel, nested, fill;
    OK(hipGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, &result, value, 4, hipMemcpyDeviceToHost));
    void* arguments[] = {&value, &factor, &term};
    hipKernelNodeParams launch{.func = reinterpret_cast<void*>(multiply_add), .kernelParams = arguments};
    OK(hipGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    const hipMemsetParams five{.dst = value, .elementSize = 4, .height = 1, .value = 5, .width = 1};
    OK(hipGraphAddMemsetNode(&fill, child, nullptr, 0, &five));
    OK(hipGraphAddChildGraphNode(&nested, graph, nullptr, 0, child));
    OK(hipGraphDestroy(child));
    const hipGraphNode_t chain[] = {nested, kernel, copy};
    OK(hipGraphAddDependencies(graph, chain, chain + 1, 2));

    hipGraphExec_t executable = instantiate(graph);
    const auto run = [&] {
        OK(hipGraphLaunch(executable, nullptr));
        OK(hipDeviceSynchronize());
        return result;
    };
    factor = 100;
    CHECK(run() == 16);
    OK(hipGraphKernelNodeGetParams(kernel, &launch));
    CHECK(launch.func == reinterpret_cast<void*>(multiply_add) && *static_cast<int*>(launch.kernelParams[1]) == 3);
    launch.kernelParams[1] = &factor;
    OK(hipGraphKernelNodeSetParams(kernel, &launch));
    CHECK(run() == 16);
    OK(hipGraphKernelNodeGetParams(kernel, &launch));
    OK(hipGraphExecKernelNodeSetParams(executable, kernel, &launch));
    CHECK(run() == 501);
    OK(hipGraphNodeSetEnabled(executable, kernel, 0));
    CHECK(run() == 5);

    OK(hipGraphAddDependencies(graph, &copy, &nested, 1));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0) == hipErrorInvalidValue);
}
