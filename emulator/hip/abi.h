// The constants and structures of HIP's interface that more than one file needs, under names of our own.
#pragma once

#include "base/bits.h"

#include <cstddef>

namespace emu::hip {

// The codes that this runtime returns. errors.cpp names them all.
enum class Error : u32 {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_configuration = 9,
    invalid_pitch = 12,
    invalid_symbol = 13,
    invalid_copy_direction = 21,
    missing_configuration = 52,
    invalid_device_function = 98,
    no_device = 100,
    invalid_device = 101,
    invalid_image = 200,
    invalid_context = 201,
    no_binary_for_gpu = 209,
    unsupported_limit = 215,
    file_not_found = 301,
    invalid_handle = 400,
    illegal_state = 401,
    not_found = 500,
    already_registered = 712,
    not_registered = 713,
    launch_failure = 719,
    cooperative_launch_too_large = 720,
    not_supported = 801,
    capture_unsupported = 900,
    capture_invalidated = 901,
    capture_merge = 902,
    capture_unmatched = 903,
    capture_unjoined = 904,
    capture_isolation = 905,
    capture_implicit = 906,
    captured_event = 907,
    capture_wrong_thread = 908,
    graph_update_failure = 910,
};

struct Dim3 {
    u32 x, y, z;
};

// Saturates, for sizes that no limit allows.
constexpr u64 volume(Dim3 size) {
    u64 product = 0;
    return __builtin_mul_overflow(u64{size.x} * size.y, size.z, &product) ? UINT64_MAX : product;
}

// Of memory: `x` is in bytes.
struct Size3 {
    size_t x, y, z;
};

struct PitchedPointer {
    void* pointer;
    size_t pitch;
    size_t width;
    size_t height;
};

enum class Direction : u32 {
    host_to_host = 0,
    host_to_device = 1,
    device_to_host = 2,
    device_to_device = 3,
    inferred = 4,
    device_to_device_without_kernel = 1024,
};

using HostFunction = void (*)(void*);

} // namespace emu::hip
