// Stream capture: makes a graph of the work that is submitted to some streams.
#include "hip/graph.h"
#include "hip/stream.h"

#include <algorithm>
#include <thread>

namespace emu::hip {

enum class CaptureMode : u32 { global, thread, relaxed };

struct Capture {
    Graph* graph;
    bool owns_graph;
    CaptureMode mode;
    u64 id;
    std::vector<Stream*> streams; // the first is where it began
    std::thread::id thread = std::this_thread::get_id();
    bool is_spoilt = false;
};

namespace {

enum Status : u32 { not_capturing, active, spoilt };

std::vector<Capture*> captures;
thread_local CaptureMode thread_mode = CaptureMode::global;

void begin(Stream& stream, CaptureMode mode, Graph* graph) {
    static u64 count = 0;
    require(mode <= CaptureMode::relaxed);
    require(!is_null_stream(stream), Error::capture_unsupported);
    require(!stream.capture, Error::illegal_state);
    stream.capture = std::make_shared<Capture>(Capture{graph ? graph : new Graph, !graph, mode, ++count, {&stream}});
    captures.push_back(stream.capture.get());
}

// Whether the first stream has waited for all the work of the others.
bool is_joined(const Capture& capture) {
    std::unordered_set<const Node*> awaited;
    for (std::vector<Node*> pending = capture.streams[0]->frontier; !pending.empty();) {
        const Node* node = pending.back();
        pending.pop_back();
        if (Node::exists(node) && awaited.insert(node).second)
            pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
    }
    for (const Stream* stream : capture.streams)
        for (const Node* node : stream->frontier)
            if (!awaited.contains(node)) return false;
    return true;
}

// Returns why there is no graph, if there is none.
Error finish(const Stream& origin) {
    const std::shared_ptr<Capture> capture = origin.capture;
    const Error result = capture->is_spoilt     ? Error::capture_invalidated
                         : !is_joined(*capture) ? Error::capture_unjoined
                                                : Error::success;
    for (Stream* stream : capture->streams) {
        stream->capture.reset();
        stream->frontier.clear();
    }
    std::erase(captures, capture.get());
    if (result != Error::success && capture->owns_graph && Graph::exists(capture->graph)) delete capture->graph;
    return result;
}

void extend_frontier(Stream& stream, std::span<Node* const> nodes) {
    for (Node* node : nodes)
        if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
}

} // namespace

void capture_work(Stream& stream, const Work& work) {
    require(!stream.capture->is_spoilt, Error::capture_invalidated);
    stream.frontier = {&Graph::checked(stream.capture->graph).add(work, stream.frontier)};
}

void join_capture(Stream& stream, const Event& event) {
    const std::shared_ptr<Capture> capture = event.capture.lock();
    // An event from outside has already happened.
    if (!capture) return;
    if (is_null_stream(stream)) spoil_capture(*capture, Error::capture_implicit);
    if (stream.capture && stream.capture != capture) spoil_capture(*stream.capture, Error::capture_merge);
    if (!stream.capture) capture->streams.push_back(&stream);
    stream.capture = capture;
    extend_frontier(stream, event.frontier);
}

void leave_capture(Stream& stream) {
    if (!stream.capture) return;
    if (stream.capture->streams[0] != &stream) return void(std::erase(stream.capture->streams, &stream));
    stream.capture->is_spoilt = true;
    finish(stream);
}

void spoil_capture(Capture& capture, Error code) {
    capture.is_spoilt = true;
    fail(code);
}

void check_implicit_wait(const Stream& stream) {
    if (!is_null_stream(stream)) return;
    for (Capture* capture : captures)
        for (const Stream* captured : capture->streams)
            if (captured->flags != Stream::non_blocking) spoil_capture(*capture, Error::capture_implicit);
}

void forbid_during_capture() {
    if (thread_mode == CaptureMode::relaxed) return;
    for (Capture* capture : captures)
        if (capture->thread == std::this_thread::get_id()
                ? capture->mode != CaptureMode::relaxed
                : capture->mode == CaptureMode::global && thread_mode == CaptureMode::global)
            spoil_capture(*capture, Error::capture_unsupported);
}

extern "C" {

Error hipStreamBeginCapture(Stream* stream, CaptureMode mode) {
    return call([&] { begin(resolve(stream), mode, nullptr); });
}

Error hipStreamBeginCaptureToGraph(Stream* handle, Graph* graph, Node* const* dependencies, const void* edge_data,
                                   size_t count, CaptureMode mode) {
    return call([&] {
        require(!edge_data, Error::not_supported);
        const auto frontier = Graph::checked(graph).members(dependencies, count);
        begin(resolve(handle), mode, graph);
        extend_frontier(resolve(handle), frontier);
    });
}

Error hipStreamEndCapture(Stream* handle, Graph** result) {
    return call([&] {
        const Stream& stream = resolve(handle);
        deref(result) = nullptr;
        require(stream.capture != nullptr, Error::illegal_state);
        Capture& capture = *stream.capture;
        if (capture.streams[0] != &stream) spoil_capture(capture, Error::capture_unmatched);
        require(capture.mode == CaptureMode::relaxed || capture.thread == std::this_thread::get_id(),
                Error::capture_wrong_thread);
        Graph* graph = capture.graph;
        if (const Error error = finish(stream); error != Error::success) fail(error);
        *result = graph;
    });
}

Error hipStreamGetCaptureInfo_v2(Stream* handle, Status* status, u64* id, Graph** graph, Node* const** frontier,
                                 size_t* count) {
    return call([&] {
        const Stream& stream = resolve(handle);
        deref(status) = !stream.capture ? not_capturing : stream.capture->is_spoilt ? spoilt : active;
        if (*status != active) return;
        store_if_wanted(id, stream.capture->id);
        store_if_wanted(graph, stream.capture->graph);
        store_if_wanted(frontier, stream.frontier.data());
        store_if_wanted(count, stream.frontier.size());
    });
}

Error hipStreamGetCaptureInfo(Stream* stream, Status* status, u64* id) {
    return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}
Error hipStreamIsCapturing(Stream* stream, Status* status) {
    return hipStreamGetCaptureInfo(stream, status, nullptr);
}

Error hipStreamUpdateCaptureDependencies(Stream* handle, Node* const* dependencies, size_t count, u32 replace) {
    return call([&] {
        Stream& stream = resolve(handle);
        require(stream.capture != nullptr, Error::illegal_state);
        require(replace <= 1);
        const auto nodes = Graph::checked(stream.capture->graph).members(dependencies, count);
        if (replace) stream.frontier.clear();
        extend_frontier(stream, nodes);
    });
}

Error hipThreadExchangeStreamCaptureMode(CaptureMode* mode) {
    return call([&] {
        require(deref(mode) <= CaptureMode::relaxed);
        std::swap(*mode, thread_mode);
    });
}

Error hipStreamBeginCapture_spt(Stream* stream, CaptureMode mode) {
    return hipStreamBeginCapture(per_thread(stream), mode);
}
Error hipStreamEndCapture_spt(Stream* stream, Graph** result) {
    return hipStreamEndCapture(per_thread(stream), result);
}
Error hipStreamIsCapturing_spt(Stream* stream, Status* status) {
    return hipStreamIsCapturing(per_thread(stream), status);
}
Error hipStreamGetCaptureInfo_spt(Stream* stream, Status* status, u64* id) {
    return hipStreamGetCaptureInfo(per_thread(stream), status, id);
}
Error hipStreamGetCaptureInfo_v2_spt(Stream* stream, Status* status, u64* id, Graph** graph, Node* const** frontier,
                                     size_t* count) {
    return hipStreamGetCaptureInfo_v2(per_thread(stream), status, id, graph, frontier, count);
}

} // extern "C"

} // namespace emu::hip
