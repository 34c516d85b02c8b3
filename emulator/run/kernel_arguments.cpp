#include "run/kernel_arguments.h"

#include "base/error.h"

#include <algorithm>
#include <cinttypes>

namespace emu {
namespace {

constexpr u64 max_segment_bytes = 1 << 20;
constexpr u64 segment_granule = 16;

// The services that the emulator has no host for, such as printing, get a null pointer.
u64 hidden_value(std::string_view kind, const Case& launch, u64 dynamic_lds_bytes, u64 queue_address) {
    if (const size_t axis = kind.back() - 'x'; axis < 3) {
        if (kind.starts_with("hidden_block_count_")) return launch.grid[axis] / launch.workgroup[axis];
        if (kind.starts_with("hidden_group_size_")) return launch.workgroup[axis];
        if (kind.starts_with("hidden_remainder_")) return launch.grid[axis] % launch.workgroup[axis];
        if (kind.starts_with("hidden_global_offset_")) return launch.global_offset[axis];
    }
    if (kind == "hidden_grid_dims") return launch.dimensions;
    if (kind == "hidden_dynamic_lds_size") return dynamic_lds_bytes;
    if (kind == "hidden_private_base") return private_aperture;
    if (kind == "hidden_shared_base") return shared_aperture;
    if (kind == "hidden_queue_ptr") return queue_address;
    return 0;
}

void put_number(KernelArguments& arguments, const ArgumentInfo& info, u64 value) {
    store_bytes(arguments.segment.data() + info.offset, std::min<u64>(info.size, 8), value);
}

void put_explicit(KernelArguments& arguments, const ArgumentInfo& info, const Argument& given, Device& device) {
    const size_t index = arguments.buffer_addresses.size();
    if (given.descriptor && given.has_memory())
        bad_input(format("argument %zu is a descriptor, which only shaders take", index));
    u64& address = arguments.buffer_addresses.emplace_back();
    const std::vector<u8> value = given.passed_bytes(*device.target.chip);
    const u64 size = given.kind == Argument::buffer ? 8 : given.kind == Argument::local ? 4 : value.size();
    // A three-element vector may come with or without its padding.
    if (size != info.size && size * 4 != info.size * 3)
        bad_input(format("argument %zu has %" PRIu64 " bytes in the case and %" PRIu64 " in the kernel", index, size,
                         info.size));
    if (given.kind == Argument::value) {
        std::ranges::copy(value, arguments.segment.data() + info.offset);
    } else if (given.kind == Argument::buffer) {
        address = device.memory.add(format("buffer %zu", index), given.bytes, true);
        put_number(arguments, info, address);
    } else {
        arguments.lds_bytes = align_up(arguments.lds_bytes, std::max<u64>(info.pointee_alignment, 16));
        put_number(arguments, info, arguments.lds_bytes);
        arguments.lds_bytes += given.local_bytes;
    }
}

} // namespace

KernelArguments build_arguments(const KernelInfo& kernel, const Case& launch, u64 queue_address, Device& device) {
    if (kernel.kernarg_bytes > max_segment_bytes) bad_input("the kernel has more than 1 MiB of arguments");
    const size_t expected = kernel.arguments.size() - std::ranges::count_if(kernel.arguments, &ArgumentInfo::is_hidden);
    if (expected != launch.arguments.size())
        bad_input(format("the case has %zu arguments and the kernel %zu", launch.arguments.size(), expected));

    KernelArguments arguments{.lds_bytes = kernel.lds_bytes + launch.dynamic_lds_bytes};
    arguments.segment.resize(align_up(kernel.kernarg_bytes, segment_granule));
    device.garbage.fill(arguments.segment.data(), arguments.segment.size());
    for (const ArgumentInfo& info : kernel.arguments) {
        if (info.offset + info.size > kernel.kernarg_bytes)
            bad_input("the metadata puts an argument outside the segment");
        if (!info.is_hidden())
            put_explicit(arguments, info, launch.arguments[arguments.buffer_addresses.size()], device);
    }
    for (const ArgumentInfo& info : kernel.arguments)
        if (info.is_hidden())
            put_number(arguments, info,
                       hidden_value(info.kind, launch, arguments.lds_bytes - kernel.lds_bytes, queue_address));
    return arguments;
}

} // namespace emu
