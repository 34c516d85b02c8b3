#include "hip/work.h"

#include "hip/graph.h"
#include "hip/registration.h"
#include "hip/stream.h"

namespace emu::hip {
namespace {

bool is_empty(Size3 extent) {
    return extent.x == 0 || extent.y == 0 || extent.z == 0;
}

u8* row_start(const Copy::Side& side, size_t y, size_t z) {
    const PitchedPointer& memory = side.memory;
    return static_cast<u8*>(memory.pointer) + side.position.x +
           ((side.position.z + z) * memory.height + side.position.y + y) * memory.pitch;
}

// Returns whether it is memory of the runtime's, whose bounds are known.
bool check_box(const Copy::Side& side, Size3 extent) {
    if (side.array) fail(Error::not_supported, "the emulator has no hipArray");
    const PitchedPointer& memory = side.memory;
    require(memory.pointer != nullptr);
    require(extent.x <= memory.pitch || (extent.y == 1 && extent.z == 1 && memory.pitch == 0), Error::invalid_pitch);
    require(extent.z == 1 || side.position.y + extent.y <= memory.height);
    // In floating point, which cannot wrap round and is exact for any size that could fit.
    const auto last = [](size_t first, size_t count) {
        return static_cast<double>(first) + static_cast<double>(count - 1);
    };
    const double last_row =
        last(side.position.z, extent.z) * static_cast<double>(memory.height) + last(side.position.y, extent.y);
    const double size = last_row * static_cast<double>(memory.pitch) + last(side.position.x, extent.x) + 1;
    require(size < 0x1p48);
    const Allocation* allocation = find_allocation(memory.pointer);
    require(allocation ? allocation->holds(memory.pointer, static_cast<size_t>(size))
                       : may_be_host_memory(memory.pointer));
    return allocation != nullptr;
}

void check(const Copy& copy) {
    using enum Direction;
    require(copy.direction <= inferred || copy.direction == device_to_device_without_kernel,
            Error::invalid_copy_direction);
    if (is_empty(copy.extent)) return;
    // As in HIP, the addresses decide the direction, unless neither is the device's.
    const bool knows_source = check_box(copy.source, copy.extent);
    const bool knows_destination = check_box(copy.destination, copy.extent);
    require(knows_source || knows_destination || copy.direction == host_to_host || copy.direction == inferred);
}

void check(const Fill& fill) {
    require(fill.element_bytes == 1 || fill.element_bytes == 2 || fill.element_bytes == 4);
    require(is_empty(fill.extent) || check_box({.memory = fill.destination}, fill.extent));
}

void* part_of_symbol(const void* symbol, size_t size, size_t offset) {
    const std::span<u8> variable = registered_variable(symbol);
    require(offset <= variable.size() && size <= variable.size() - offset);
    return variable.data() + offset;
}

// A graph's memory may have been freed since its node was made, so these check again.
void run(const Copy& copy) {
    check(copy);
    if (is_empty(copy.extent)) return;
    for (size_t z = 0; z < copy.extent.z; ++z)
        for (size_t y = 0; y < copy.extent.y; ++y)
            std::memmove(row_start(copy.destination, y, z), row_start(copy.source, y, z), copy.extent.x);
}

void run(const Fill& fill) {
    check(fill);
    if (is_empty(fill.extent)) return;
    for (size_t z = 0; z < fill.extent.z; ++z)
        for (size_t y = 0; y < fill.extent.y; ++y) {
            u8* row = row_start({.memory = fill.destination}, y, z);
            if (fill.element_bytes == 1)
                std::memset(row, static_cast<u8>(fill.value), fill.extent.x);
            else
                for (size_t x = 0; x < fill.extent.x; x += fill.element_bytes)
                    store_bytes(row + x, fill.element_bytes, fill.value);
        }
}

void run(const HostCall& host) {
    call_back([&] { host.function ? host.function(host.data) : host.closure(); });
}

void run(const KernelCall& kernel) {
    run_kernel(kernel);
}
void run(const ChildGraph& child) {
    child.graph->run();
}
void run(Nothing) {}
void run(WaitForEvent wait) {
    Event::checked(wait.event);
}
void run(RecordEvent record) {
    Event::checked(record.event).mark_time();
}
void run(const Allocate& allocate) {
    hand_over(allocate.allocation);
}
void run(Free free) {
    free_allocation(free.base);
}

} // namespace

Copy make_copy(const Copy& copy) {
    check(copy);
    return copy;
}

Copy make_copy(void* destination, const void* source, size_t size, Direction direction) {
    return make_copy({.source = {.memory = {const_cast<void*>(source), size, size, 1}},
                      .destination = {.memory = {destination, size, size, 1}},
                      .extent = {size, 1, 1},
                      .direction = direction});
}

Copy make_copy_to_symbol(const void* symbol, const void* source, size_t size, size_t offset, Direction direction) {
    require(direction != Direction::host_to_host && direction != Direction::device_to_host,
            Error::invalid_copy_direction);
    return make_copy(part_of_symbol(symbol, size, offset), source, size, direction);
}

Copy make_copy_from_symbol(void* destination, const void* symbol, size_t size, size_t offset, Direction direction) {
    require(direction != Direction::host_to_host && direction != Direction::host_to_device,
            Error::invalid_copy_direction);
    return make_copy(destination, part_of_symbol(symbol, size, offset), size, direction);
}

Fill make_fill(const Fill& fill) {
    check(fill);
    return fill;
}

Free make_free(void* base) {
    const Allocation& allocation = deref(find_allocation(base));
    require(allocation.base == base && allocation.kind == MemoryKind::device);
    return {base};
}

void perform(const Work& work) {
    std::visit([](const auto& what) { run(what); }, work);
}

} // namespace emu::hip
