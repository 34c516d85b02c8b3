// Streams and events. Work is done as it is submitted, which is one of the orders that HIP allows, unless the stream
// is being captured.
#pragma once

#include "hip/work.h"

#include <chrono>
#include <optional>

namespace emu::hip {

struct Capture;
struct Node;

struct Stream : Handle<Stream> {
    static constexpr u32 non_blocking = 1;

    u32 flags = 0;
    int priority = 0;
    u64 id = 0;
    std::shared_ptr<Capture> capture;
    std::vector<Node*> frontier; // what the next captured node will depend on
};

struct Event : Handle<Event> {
    void mark_time();

    u32 flags = 0;
    std::optional<std::chrono::steady_clock::time_point> time;
    std::weak_ptr<Capture> capture;
    std::vector<Node*> frontier;
};

// Also understands the special handles.
Stream& resolve(Stream* handle);
bool is_null_stream(const Stream& stream);
// What a handle means in the `_spt` form of a call.
Stream* per_thread(Stream* handle = nullptr);

void submit(Stream* handle, const Work& work);
void synchronise(Stream* handle);
void record_event(Event* event, Stream* handle);

// These are in capture.cpp. What a capture forbids also spoils it.
void capture_work(Stream& stream, const Work& work);
void join_capture(Stream& stream, const Event& event);
void leave_capture(Stream& stream);
[[noreturn]] void spoil_capture(Capture& capture, Error code);
// The null stream waits for all blocking streams, so none of them may be capturing.
void check_implicit_wait(const Stream& stream);
// For calls that are not in any stream, and so cannot be captured.
void forbid_during_capture();

} // namespace emu::hip
