#include "run/launch.h"

#include <algorithm>

namespace emu {
namespace {

void set_item_ids(Wave& wave, unsigned first_item, const Triple& size, unsigned axes) {
    for (unsigned lane : LanesOf{wave.exec()}) {
        const unsigned item = first_item + lane;
        const Triple id{item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
        if (wave.chip().has(Feature::packed_item_ids))
            wave.v(reg::v0)[lane] = field(id[0] | id[1] << 10 | id[2] << 20, 0, 10 * axes);
        else
            for (unsigned axis = 0; axis < std::min(axes, 3U); ++axis) wave.v(reg::v0 + axis)[lane] = id[axis];
    }
}

void run_workgroup(Executor& executor, const Case& launch, const Triple& id, unsigned axes,
                   const ScalarInputs& inputs) {
    Triple size{};
    for (unsigned axis = 0; axis < 3; ++axis)
        size[axis] = std::min(launch.workgroup[axis], launch.grid[axis] - id[axis] * launch.workgroup[axis]);
    executor.begin_workgroup(id);
    const unsigned items = size[0] * size[1] * size[2];
    for (unsigned first = 0; first < items;) {
        Wave& wave = executor.add_wave();
        wave.set_exec(low_bits(std::min(items - first, wave.lanes)));
        inputs(wave, {id, first / wave.lanes, (items - 1) / wave.lanes + 1});
        set_item_ids(wave, first, size, axes);
        first += wave.lanes;
    }
    executor.run_workgroup();
}

} // namespace

Device LoadedObject::new_device(u64 seed) const {
    Device device{.target = object_.target, .garbage = Garbage(seed)};
    device.memory.add_image(object_.image, object_.writable.begin, object_.writable.end);
    return device;
}

void LaunchResult::collect_memory(const GlobalMemory& memory, std::span<const u64> addresses) {
    for (const u64 address : addresses)
        buffers.push_back(address != 0 ? memory.region_at(address).bytes : std::vector<u8>());
    buffer_addresses.assign(addresses.begin(), addresses.end());
    image = memory.region_at(GlobalMemory::image_base).bytes;
}

void run_grid(Executor& executor, const Case& launch, unsigned item_id_axes, const ScalarInputs& inputs) {
    const auto groups = [&](unsigned axis) { return (launch.grid[axis] - 1) / launch.workgroup[axis] + 1; };
    Triple id{};
    for (id[2] = 0; id[2] < groups(2); ++id[2])
        for (id[1] = 0; id[1] < groups(1); ++id[1])
            for (id[0] = 0; id[0] < groups(0); ++id[0]) run_workgroup(executor, launch, id, item_id_axes, inputs);
}

void set_system_sgprs(Wave& wave, const WavePlace& place, unsigned first, u32 rsrc2) {
    enum Enable : u8 { scratch_offset = 0, id_x = 7, id_y, id_z, workgroup_info };
    const Triple& id = place.workgroup_id;
    unsigned next = first;
    if (wave.chip().has(Feature::ids_in_trap_registers)) {
        const bool has_y_and_z = bit(rsrc2, id_y) || bit(rsrc2, id_z);
        if (has_y_and_z) wave.s[reg::ttmp + 7] = pack16(id[1], bit(rsrc2, id_z) ? id[2] : 0);
        wave.s[reg::ttmp + 8] = place.index << 25 | u32{has_y_and_z} << 30;
        wave.s[reg::ttmp + 9] = id[0];
    } else {
        for (unsigned axis : LanesOf{field(rsrc2, id_x, 3)}) wave.s[next++] = id[axis];
    }
    if (bit(rsrc2, workgroup_info))
        wave.s[next++] = place.workgroup_waves | place.index << 6 | u32{place.index == 0} << 31;
    if (bit(rsrc2, scratch_offset) && !wave.chip().has(Feature::architected_scratch))
        wave.s[next] = wave.scratch.wave_offset();
}

LaunchResult run_case(LoadedObject& loaded, const Case& launch, const RunOptions& options) {
    return (launch.is_shader() ? launch_shader : launch_kernel)(loaded, launch, options);
}

} // namespace emu
