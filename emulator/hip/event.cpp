// Events. Their times are the host's, so they measure the emulator.
#include "hip/stream.h"

namespace emu::hip {
namespace {

constexpr u32 without_timing = 2;
constexpr u32 between_processes = 4;
constexpr u32 known_flags = 0xe000'0007;
// A flag of recording and waiting: in a capture, make a node for it.
constexpr u32 external = 1;

Event& checked(Event* event) {
    return Event::checked(event, Error::invalid_handle);
}

Event& outside_capture(Event* event) {
    if (const auto capture = checked(event).capture.lock()) spoil_capture(*capture, Error::captured_event);
    return *event;
}

} // namespace

void Event::mark_time() {
    time = std::chrono::steady_clock::now();
    capture.reset();
}

void record_event(Event* event, Stream* handle) {
    const Stream& stream = resolve(handle);
    checked(event);
    if (!stream.capture) return submit(handle, RecordEvent{event});
    event->capture = stream.capture;
    event->frontier = stream.frontier;
}

extern "C" {

Error hipEventCreateWithFlags(Event** event, u32 flags) {
    return call([&] {
        require(event && (flags & ~known_flags) == 0 && (!(flags & between_processes) || flags & without_timing));
        *event = new Event;
        (*event)->flags = flags;
    });
}

Error hipEventCreate(Event** event) {
    return hipEventCreateWithFlags(event, 0);
}

Error hipEventDestroy(Event* event) {
    return call([&] { delete &checked(event); });
}

Error hipEventRecordWithFlags(Event* event, Stream* stream, u32 flags) {
    return call([&] {
        require(flags <= external);
        if (flags == external)
            submit(stream, RecordEvent{&checked(event)});
        else
            record_event(event, stream);
    });
}

Error hipEventRecord(Event* event, Stream* stream) {
    return hipEventRecordWithFlags(event, stream, 0);
}
Error hipEventRecord_spt(Event* event, Stream* stream) {
    return hipEventRecord(event, per_thread(stream));
}

Error hipEventSynchronize(Event* event) {
    return call([&] {
        outside_capture(event);
        fail_for_unseen_fault();
    });
}

Error hipEventQuery(Event* event) {
    return hipEventSynchronize(event);
}

Error hipEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
    return call([&] {
        for (Event* event : {start, stop})
            require(outside_capture(event).time && !(event->flags & without_timing), Error::invalid_handle);
        deref(milliseconds) = std::chrono::duration<float, std::milli>(*stop->time - *start->time).count();
    });
}

Error hipStreamWaitEvent(Stream* stream, Event* event, u32 flags) {
    return call([&] {
        require(flags <= external);
        if (flags == external)
            submit(stream, WaitForEvent{&checked(event)});
        else
            join_capture(resolve(stream), checked(event));
    });
}

Error hipStreamWaitEvent_spt(Stream* stream, Event* event, u32 flags) {
    return hipStreamWaitEvent(per_thread(stream), event, flags);
}

} // extern "C"

} // namespace emu::hip
