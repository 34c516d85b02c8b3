// The many forms of hipMemset, and the values that a stream writes.
#include "hip/stream.h"

namespace emu::hip {
namespace {

template <class Element>
Error fill_rows(void* to, size_t pitch, Element value, size_t count, size_t height, Stream* stream) {
    return call([&] {
        require(count <= SIZE_MAX / sizeof value);
        const size_t width = count * sizeof value;
        submit(stream, make_fill({{to, pitch, width, height}, {width, height, 1}, value, sizeof value}));
    });
}

template <class Element>
Error fill(void* to, Element value, size_t count, Stream* stream = nullptr) {
    return fill_rows(to, 0, value, count, 1, stream);
}

template <class Word>
Error write_value(Stream* stream, Word* to, Word value) {
    return call([&] {
        require(deref(find_allocation(to)).holds(to, sizeof value));
        submit(stream, HostCall{.closure = [=] { *to = value; }});
    });
}

} // namespace

extern "C" {

Error hipMemset3DAsync(PitchedPointer to, int value, Size3 extent, Stream* stream) {
    return call([&] { submit(stream, make_fill({to, extent, static_cast<u8>(value), 1})); });
}

Error hipMemset3D(PitchedPointer to, int value, Size3 extent) {
    return hipMemset3DAsync(to, value, extent, nullptr);
}
Error hipMemset(void* to, int value, size_t size) {
    return fill<u8>(to, value, size);
}
Error hipMemsetAsync(void* to, int value, size_t size, Stream* stream) {
    return fill<u8>(to, value, size, stream);
}
Error hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
    return fill_rows<u8>(to, pitch, value, width, height, nullptr);
}
Error hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, Stream* stream) {
    return fill_rows<u8>(to, pitch, value, width, height, stream);
}
Error hipMemsetD8(void* to, u8 value, size_t count) {
    return fill(to, value, count);
}
Error hipMemsetD8Async(void* to, u8 value, size_t count, Stream* stream) {
    return fill(to, value, count, stream);
}
Error hipMemsetD2D8(void* to, size_t pitch, u8 value, size_t width, size_t height) {
    return fill_rows(to, pitch, value, width, height, nullptr);
}
Error hipMemsetD2D8Async(void* to, size_t pitch, u8 value, size_t width, size_t height, Stream* stream) {
    return fill_rows(to, pitch, value, width, height, stream);
}
Error hipMemsetD16(void* to, u16 value, size_t count) {
    return fill(to, value, count);
}
Error hipMemsetD16Async(void* to, u16 value, size_t count, Stream* stream) {
    return fill(to, value, count, stream);
}
Error hipMemsetD2D16(void* to, size_t pitch, u16 value, size_t width, size_t height) {
    return fill_rows(to, pitch, value, width, height, nullptr);
}
Error hipMemsetD2D16Async(void* to, size_t pitch, u16 value, size_t width, size_t height, Stream* stream) {
    return fill_rows(to, pitch, value, width, height, stream);
}
Error hipMemsetD32(void* to, u32 value, size_t count) {
    return fill(to, value, count);
}
Error hipMemsetD32Async(void* to, u32 value, size_t count, Stream* stream) {
    return fill(to, value, count, stream);
}
Error hipMemsetD2D32(void* to, size_t pitch, u32 value, size_t width, size_t height) {
    return fill_rows(to, pitch, value, width, height, nullptr);
}
Error hipMemsetD2D32Async(void* to, size_t pitch, u32 value, size_t width, size_t height, Stream* stream) {
    return fill_rows(to, pitch, value, width, height, stream);
}

Error hipMemset_spt(void* to, int value, size_t size) {
    return fill<u8>(to, value, size, per_thread());
}
Error hipMemsetAsync_spt(void* to, int value, size_t size, Stream* stream) {
    return fill<u8>(to, value, size, per_thread(stream));
}
Error hipMemset2D_spt(void* to, size_t pitch, int value, size_t width, size_t height) {
    return fill_rows<u8>(to, pitch, value, width, height, per_thread());
}
Error hipMemset2DAsync_spt(void* to, size_t pitch, int value, size_t width, size_t height, Stream* stream) {
    return fill_rows<u8>(to, pitch, value, width, height, per_thread(stream));
}
Error hipMemset3D_spt(PitchedPointer to, int value, Size3 extent) {
    return hipMemset3DAsync(to, value, extent, per_thread());
}
Error hipMemset3DAsync_spt(PitchedPointer to, int value, Size3 extent, Stream* stream) {
    return hipMemset3DAsync(to, value, extent, per_thread(stream));
}

Error hipStreamWriteValue32(Stream* stream, u32* to, u32 value, u32) {
    return write_value(stream, to, value);
}
Error hipStreamWriteValue64(Stream* stream, u64* to, u64 value, u32) {
    return write_value(stream, to, value);
}

} // extern "C"

} // namespace emu::hip
