#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
    all = (1U << 12) - 1,
    flat_scratch_init = 1U << 12, // for the kernel's own prologue, where the target has buffer scratch
};
} // namespace input

// One entry of the metadata's .args, explicit or hidden. Each field is the key of the same name, in the metadata's
// own spelling; a key whose field is empty, false or a zero pointee_align is left out.
struct KernelArgument {
    uint32_t offset = 0;
    uint32_t size = 0;
    std::string value_kind;
    std::string name, type_name, address_space, access, actual_access;
    uint32_t pointee_align = 0;
    bool is_const = false, is_restrict = false, is_volatile = false, is_pipe = false;
};

// What the kernel descriptor and the metadata say of an entry point, resource counts apart. The static LDS size,
// the float mode and the largest workgroup are in its Function.
struct KernelInfo {
    uint32_t inputs = 0;
    // The pointers, then the preloaded arguments, then the LDS kernel id, then any padding. Workgroup ids follow.
    uint32_t user_sgprs = 0;
    // Kernel arguments from offset 0 that arrive in the SGPRs from `first_preloaded_sgpr`. If there are any, the
    // code starts with a 256-byte prologue that loads them, for firmware that does not.
    uint32_t preloaded_dwords = 0;
    uint32_t first_preloaded_sgpr = 0;
    uint32_t kernarg_pointer_sgpr = 0;
    uint32_t kernarg_bytes = 0; // hidden arguments included
    uint32_t kernarg_align_bytes = 4;
    std::vector<KernelArgument> arguments;

    // Metadata keys, left out if empty or false.
    std::vector<uint32_t> reqd_workgroup_size, workgroup_size_hint;
    std::string vec_type_hint, device_enqueue_symbol, kind;
    uint32_t max_num_workgroups[3] = {}; // .max_num_workgroups_x and so on, each left out if 0
    bool uniform_work_group_size = false;

    // Pixel shaders: SPI_PS_INPUT_ADDR and SPI_PS_INPUT_ENA.
    uint32_t pixel_inputs_allocated = 0;
    uint32_t pixel_inputs_enabled = 0;
};

struct ModuleMetadata {
    std::string language; // of every kernel; empty if unknown
    std::vector<uint32_t> language_version;
    std::vector<std::string> printf_formats;
    std::string assembly; // module-level inline assembly
};

} // namespace swell
