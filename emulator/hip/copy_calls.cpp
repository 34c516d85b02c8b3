// The many forms of hipMemcpy. A synchronous one is the same as one in the null stream.
#include "hip/stream.h"

namespace emu::hip {
namespace {

using enum Direction;

// hip_Memcpy2D
struct DriverCopy2D {
    struct Side {
        size_t x, y;
        u32 memory_type;
        void *host, *device, *array;
        size_t pitch;
    } source, destination;
    size_t width, height;
};

// HIP_MEMCPY3D, whose numbers HIP 6 widened.
template <class Number>
struct DriverCopy3D {
    struct Side {
        Number x, y, z, level;
        u32 memory_type;
        void *host, *device, *array;
        Number pitch, height;
    } source, destination;
    Number width, height, depth;
};

template <class Side>
Copy::Side convert_side(const Side& side, size_t width, size_t z, size_t height) {
    const u32 host_type = abi_version() < 6 ? 0 : 1;
    const u32 array_type = abi_version() < 6 ? 2 : 10;
    return {.array = side.memory_type == array_type ? side.array : nullptr,
            .position = {side.x, side.y, z},
            .memory = {side.memory_type == host_type ? side.host : side.device, side.pitch != 0 ? side.pitch : width,
                       width, height}};
}

Copy convert(const DriverCopy2D& copy) {
    return make_copy({convert_side(copy.source, copy.width, 0, 0),
                      convert_side(copy.destination, copy.width, 0, 0),
                      {copy.width, copy.height, 1},
                      inferred});
}

template <class Number>
Copy convert_3d(const void* parameters) {
    const auto& copy = deref(static_cast<const DriverCopy3D<Number>*>(parameters));
    const auto convert = [&](const auto& side) {
        return convert_side(side, copy.width, side.z, side.height != 0 ? side.height : copy.height);
    };
    return make_copy(
        {convert(copy.source), convert(copy.destination), {copy.width, copy.height, copy.depth}, inferred});
}

} // namespace

extern "C" {

Error hipMemcpyAsync(void* to, const void* from, size_t size, Direction direction, Stream* stream) {
    return call([&] { submit(stream, make_copy(to, from, size, direction)); });
}

Error hipMemcpyWithStream(void* to, const void* from, size_t size, Direction direction, Stream* stream) {
    return call([&] {
        synchronise(stream);
        submit(stream, make_copy(to, from, size, direction));
    });
}

Error hipMemcpyPeerAsync(void* to, int to_ordinal, const void* from, int from_ordinal, size_t size, Stream* stream) {
    return call([&] {
        require(to_ordinal == 0 && from_ordinal == 0, Error::invalid_device);
        submit(stream, make_copy(to, from, size, device_to_device));
    });
}

Error hipMemcpy3DAsync(const Copy* copy, Stream* stream) {
    return call([&] { submit(stream, make_copy(deref(copy))); });
}

Error hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       Direction direction, Stream* stream) {
    const Copy copy{.source = {.memory = {const_cast<void*>(from), from_pitch, width, height}},
                    .destination = {.memory = {to, to_pitch, width, height}},
                    .extent = {width, height, 1},
                    .direction = direction};
    return hipMemcpy3DAsync(&copy, stream);
}

Error hipMemcpyParam2DAsync(const DriverCopy2D* copy, Stream* stream) {
    return call([&] { submit(stream, convert(deref(copy))); });
}

Error hipDrvMemcpy3DAsync(const void* copy, Stream* stream) {
    return call([&] { submit(stream, abi_version() < 6 ? convert_3d<u32>(copy) : convert_3d<size_t>(copy)); });
}

Error hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset, Direction direction,
                             Stream* stream) {
    return call([&] { submit(stream, make_copy_to_symbol(symbol, from, size, offset, direction)); });
}

Error hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, Direction direction,
                               Stream* stream) {
    return call([&] { submit(stream, make_copy_from_symbol(to, symbol, size, offset, direction)); });
}

Error hipMemcpy(void* to, const void* from, size_t size, Direction direction) {
    return hipMemcpyAsync(to, from, size, direction, nullptr);
}
Error hipMemcpyHtoD(void* to, const void* from, size_t size) {
    return hipMemcpy(to, from, size, host_to_device);
}
Error hipMemcpyDtoH(void* to, const void* from, size_t size) {
    return hipMemcpy(to, from, size, device_to_host);
}
Error hipMemcpyDtoD(void* to, const void* from, size_t size) {
    return hipMemcpy(to, from, size, device_to_device);
}
Error hipMemcpyHtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
    return hipMemcpyAsync(to, from, size, host_to_device, stream);
}
Error hipMemcpyDtoHAsync(void* to, const void* from, size_t size, Stream* stream) {
    return hipMemcpyAsync(to, from, size, device_to_host, stream);
}
Error hipMemcpyDtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
    return hipMemcpyAsync(to, from, size, device_to_device, stream);
}
Error hipMemcpyPeer(void* to, int to_ordinal, const void* from, int from_ordinal, size_t size) {
    return hipMemcpyPeerAsync(to, to_ordinal, from, from_ordinal, size, nullptr);
}
Error hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                  Direction direction) {
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, nullptr);
}
Error hipMemcpy3D(const Copy* copy) {
    return hipMemcpy3DAsync(copy, nullptr);
}
Error hipMemcpyParam2D(const DriverCopy2D* copy) {
    return hipMemcpyParam2DAsync(copy, nullptr);
}
Error hipDrvMemcpy2DUnaligned(const DriverCopy2D* copy) {
    return hipMemcpyParam2D(copy);
}
Error hipDrvMemcpy3D(const void* copy) {
    return hipDrvMemcpy3DAsync(copy, nullptr);
}
Error hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, Direction direction) {
    return hipMemcpyToSymbolAsync(symbol, from, size, offset, direction, nullptr);
}
Error hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, Direction direction) {
    return hipMemcpyFromSymbolAsync(to, symbol, size, offset, direction, nullptr);
}

Error hipMemcpyAsync_spt(void* to, const void* from, size_t size, Direction direction, Stream* stream) {
    return hipMemcpyAsync(to, from, size, direction, per_thread(stream));
}
Error hipMemcpy_spt(void* to, const void* from, size_t size, Direction direction) {
    return hipMemcpyWithStream(to, from, size, direction, per_thread());
}
Error hipMemcpy2DAsync_spt(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                           Direction direction, Stream* stream) {
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, per_thread(stream));
}
Error hipMemcpy2D_spt(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                      Direction direction) {
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, per_thread());
}
Error hipMemcpy3DAsync_spt(const Copy* copy, Stream* stream) {
    return hipMemcpy3DAsync(copy, per_thread(stream));
}
Error hipMemcpy3D_spt(const Copy* copy) {
    return hipMemcpy3DAsync(copy, per_thread());
}
Error hipMemcpyToSymbolAsync_spt(const void* symbol, const void* from, size_t size, size_t offset, Direction direction,
                                 Stream* stream) {
    return hipMemcpyToSymbolAsync(symbol, from, size, offset, direction, per_thread(stream));
}
Error hipMemcpyToSymbol_spt(const void* symbol, const void* from, size_t size, size_t offset, Direction direction) {
    return hipMemcpyToSymbolAsync(symbol, from, size, offset, direction, per_thread());
}
Error hipMemcpyFromSymbolAsync_spt(void* to, const void* symbol, size_t size, size_t offset, Direction direction,
                                   Stream* stream) {
    return hipMemcpyFromSymbolAsync(to, symbol, size, offset, direction, per_thread(stream));
}
Error hipMemcpyFromSymbol_spt(void* to, const void* symbol, size_t size, size_t offset, Direction direction) {
    return hipMemcpyFromSymbolAsync(to, symbol, size, offset, direction, per_thread());
}

} // extern "C"

} // namespace emu::hip
