#pragma once

#include <cstdint>

namespace swell {

// What the hardware can place in registers at a kernel's entry, and callers pass on to functions.
namespace input {
enum : uint32_t {
    dispatch_pointer = 1U << 0,
    queue_pointer = 1U << 1,
    kernarg_pointer = 1U << 2,
    dispatch_id = 1U << 3,
    workgroup_id_x = 1U << 4,
    workgroup_id_y = 1U << 5,
    workgroup_id_z = 1U << 6,
    workitem_id_x = 1U << 7,
    workitem_id_y = 1U << 8,
    workitem_id_z = 1U << 9,
    implicit_arguments = 1U << 10,
    lds_kernel_id = 1U << 11,
};
} // namespace input

// What the kernel descriptor and the metadata say of an entry point, resource counts apart.
struct KernelInfo {
    uint32_t inputs = 0;
    uint32_t user_sgprs = 0;
    uint32_t preloaded_dwords = 0;
    uint32_t kernarg_bytes = 0;
};

struct ModuleMetadata {};

} // namespace swell
