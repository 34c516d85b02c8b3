#include "run/kernel_arguments.h"

#include "base/error.h"

#include <algorithm>
#include <cinttypes>

namespace emu {
namespace {

constexpr u64 max_segment_bytes = 1 << 20;
constexpr u64 segment_granule = 16;

// A service that no host gives, such as printing in a case, gets a null pointer.
u64 hidden_value(std::string_view kind, const KernelLaunch& launch, u64 queue_address) {
    const Grid& grid = launch.grid;
    if (const size_t axis = kind.back() - 'x'; axis < 3) {
        if (kind.starts_with("hidden_block_count_")) return grid.size[axis] / grid.workgroup[axis];
        if (kind.starts_with("hidden_group_size_")) return grid.workgroup[axis];
        if (kind.starts_with("hidden_remainder_")) return grid.size[axis] % grid.workgroup[axis];
        if (kind.starts_with("hidden_global_offset_")) return grid.offset[axis];
    }
    if (kind == "hidden_grid_dims") return grid.dimensions;
    if (kind == "hidden_dynamic_lds_size") return launch.dynamic_lds_bytes;
    if (kind == "hidden_private_base") return private_aperture;
    if (kind == "hidden_shared_base") return shared_aperture;
    if (kind == "hidden_queue_ptr") return queue_address;
    const auto service = launch.services.find(kind);
    return service == launch.services.end() ? 0 : service->second;
}

void put_number(std::vector<u8>& segment, const ArgumentInfo& info, u64 value) {
    store_bytes(segment.data() + info.offset, std::min<u64>(info.size, 8), value);
}

void put_explicit(CaseArguments& arguments, const ArgumentInfo& info, const Argument& given, const Chip& chip,
                  GlobalMemory& memory) {
    const size_t index = arguments.buffer_addresses.size();
    if (given.descriptor && given.has_memory())
        bad_input(format("argument %zu is a descriptor, which only shaders take", index));
    u64& address = arguments.buffer_addresses.emplace_back();
    const std::vector<u8> value = given.passed_bytes(chip);
    const u64 size = given.kind == Argument::buffer ? 8 : given.kind == Argument::local ? 4 : value.size();
    // A three-element vector may come with or without its padding.
    if (size != info.size && size * 4 != info.size * 3)
        bad_input(format("argument %zu has %" PRIu64 " bytes in the case and %" PRIu64 " in the kernel", index, size,
                         info.size));
    if (given.kind == Argument::value) {
        std::ranges::copy(value, arguments.bytes.data() + info.offset);
    } else if (given.kind == Argument::buffer) {
        address = memory.add(format("buffer %zu", index), given.bytes, true);
        put_number(arguments.bytes, info, address);
    } else {
        arguments.lds_bytes = align_up(arguments.lds_bytes, std::max<u64>(info.pointee_alignment, 16));
        put_number(arguments.bytes, info, arguments.lds_bytes);
        arguments.lds_bytes += given.local_bytes;
    }
}

std::vector<u8> empty_segment(const KernelInfo& kernel, Garbage& garbage) {
    if (kernel.kernarg_bytes > max_segment_bytes) bad_input("the kernel has more than 1 MiB of arguments");
    for (const ArgumentInfo& info : kernel.arguments)
        if (info.offset + info.size > kernel.kernarg_bytes)
            bad_input("the metadata puts an argument outside the segment");
    std::vector<u8> segment(align_up(kernel.kernarg_bytes, segment_granule));
    garbage.fill(segment.data(), segment.size());
    return segment;
}

} // namespace

CaseArguments place_arguments(const KernelInfo& kernel, const Case& launch, const Chip& chip, GlobalMemory& memory,
                              Garbage& garbage) {
    CaseArguments arguments{.bytes = empty_segment(kernel, garbage),
                            .lds_bytes = kernel.lds_bytes + launch.dynamic_lds_bytes};
    const size_t expected = kernel.arguments.size() - std::ranges::count_if(kernel.arguments, &ArgumentInfo::is_hidden);
    if (expected != launch.arguments.size())
        bad_input(format("the case has %zu arguments and the kernel %zu", launch.arguments.size(), expected));
    for (const ArgumentInfo& info : kernel.arguments)
        if (!info.is_hidden())
            put_explicit(arguments, info, launch.arguments[arguments.buffer_addresses.size()], chip, memory);
    return arguments;
}

std::vector<u8> argument_segment(const KernelInfo& kernel, const KernelLaunch& launch, u64 queue_address,
                                 Garbage& garbage) {
    std::vector<u8> segment = empty_segment(kernel, garbage);
    std::ranges::copy(launch.arguments.first(std::min(launch.arguments.size(), segment.size())), segment.begin());
    for (const ArgumentInfo& info : kernel.arguments)
        if (info.is_hidden()) put_number(segment, info, hidden_value(info.kind, launch, queue_address));
    return segment;
}

} // namespace emu
