#include "hip/stream.h"

#include "hip/device.h"

#include <algorithm>

namespace emu::hip {
namespace {

constexpr uintptr_t legacy_handle = 1;
constexpr uintptr_t per_thread_handle = 2;
constexpr int least_priority = 1;
constexpr int greatest_priority = -1;

Stream* new_stream(u32 flags = 0, int priority = 0) {
    static u64 count = 0;
    auto* stream = new Stream;
    stream->flags = flags;
    stream->priority = priority;
    stream->id = ++count;
    return stream;
}

Stream& null_stream() {
    static Stream* stream = new_stream();
    return *stream;
}

} // namespace

Stream& resolve(Stream* handle) {
    device();
    const auto number = reinterpret_cast<uintptr_t>(handle);
    if (number <= legacy_handle) return null_stream();
    if (number != per_thread_handle) return Stream::checked(handle, Error::invalid_handle);
    thread_local Stream* own = new_stream();
    return *own;
}

bool is_null_stream(const Stream& stream) {
    return &stream == &null_stream();
}

Stream* per_thread(Stream* handle) {
    return handle ? handle : reinterpret_cast<Stream*>(per_thread_handle);
}

void submit(Stream* handle, const Work& work) {
    Stream& stream = resolve(handle);
    if (stream.capture) return capture_work(stream, work);
    check_implicit_wait(stream);
    perform(work);
}

void synchronise(Stream* handle) {
    const Stream& stream = resolve(handle);
    if (stream.capture) spoil_capture(*stream.capture, Error::capture_unsupported);
    check_implicit_wait(stream);
}

extern "C" {

Error hipStreamCreateWithPriority(Stream** stream, u32 flags, int priority) {
    return call([&] {
        device();
        require(stream && flags <= Stream::non_blocking);
        *stream = new_stream(flags, std::clamp(priority, greatest_priority, least_priority));
    });
}

Error hipStreamCreateWithFlags(Stream** stream, u32 flags) {
    return hipStreamCreateWithPriority(stream, flags, 0);
}
Error hipStreamCreate(Stream** stream) {
    return hipStreamCreateWithPriority(stream, 0, 0);
}

Error hipStreamDestroy(Stream* stream) {
    return call([&] {
        leave_capture(Stream::checked(stream, Error::invalid_handle));
        delete stream;
    });
}

Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return call([&] {
        store_if_wanted(least, least_priority);
        store_if_wanted(greatest, greatest_priority);
    });
}

Error hipStreamGetFlags(Stream* stream, u32* flags) {
    return call([&] { deref(flags) = resolve(stream).flags; });
}

Error hipStreamGetPriority(Stream* stream, int* priority) {
    return call([&] { deref(priority) = resolve(stream).priority; });
}

Error hipStreamGetId(Stream* stream, u64* id) {
    return call([&] { deref(id) = resolve(stream).id; });
}

Error hipStreamGetDevice(Stream* stream, int* ordinal) {
    return call([&] {
        resolve(stream);
        deref(ordinal) = 0;
    });
}

int hipGetStreamDeviceId(Stream* stream) {
    int ordinal = -1;
    hipStreamGetDevice(stream, &ordinal);
    return ordinal;
}

Error hipStreamSynchronize(Stream* stream) {
    return call([&] {
        synchronise(stream);
        fail_for_unseen_fault();
    });
}

Error hipStreamQuery(Stream* stream) {
    return hipStreamSynchronize(stream);
}

Error hipLaunchHostFunc(Stream* stream, HostFunction function, void* data) {
    return call([&] {
        require(function != nullptr);
        submit(stream, HostCall{function, data});
    });
}

using Callback = void (*)(Stream*, Error, void*);

Error hipStreamAddCallback(Stream* stream, Callback callback, void* data, u32 flags) {
    return call([&] {
        require(callback && flags == 0);
        synchronise(stream);
        call_back([&] { callback(stream, Error::success, data); });
    });
}

Error hipStreamGetFlags_spt(Stream* stream, u32* flags) {
    return hipStreamGetFlags(per_thread(stream), flags);
}
Error hipStreamGetPriority_spt(Stream* stream, int* priority) {
    return hipStreamGetPriority(per_thread(stream), priority);
}
Error hipStreamSynchronize_spt(Stream* stream) {
    return hipStreamSynchronize(per_thread(stream));
}
Error hipStreamQuery_spt(Stream* stream) {
    return hipStreamQuery(per_thread(stream));
}
Error hipLaunchHostFunc_spt(Stream* stream, HostFunction function, void* data) {
    return hipLaunchHostFunc(per_thread(stream), function, data);
}
Error hipStreamAddCallback_spt(Stream* stream, Callback callback, void* data, u32 flags) {
    return hipStreamAddCallback(per_thread(stream), callback, data, flags);
}

} // extern "C"

} // namespace emu::hip
