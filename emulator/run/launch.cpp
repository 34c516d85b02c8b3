#include "run/launch.h"

#include "run/scheduler.h"

#include <algorithm>

namespace emu {
namespace {

void set_item_ids(Wave& wave, unsigned first_item, const Triple& size, unsigned axes) {
    const bool are_packed = wave.chip().has(Feature::packed_item_ids);
    Triple id = place_in(size, first_item);
    for (unsigned lane : LanesOf{wave.exec()}) {
        if (are_packed)
            wave.v(reg::v0)[lane] = field(id[0] | id[1] << 10 | id[2] << 20, 0, 10 * axes);
        else
            for (unsigned axis = 0; axis < std::min(axes, 3U); ++axis) wave.v(reg::v0 + axis)[lane] = id[axis];
        for (unsigned axis = 0; ++id[axis] == size[axis] && axis < 2; ++axis) id[axis] = 0;
    }
}

std::vector<u8> contents(const Region& region) {
    return {region.bytes, region.bytes + region.size};
}

} // namespace

void LaunchResult::collect_memory(const GlobalMemory& memory, std::span<const u64> addresses) {
    for (const u64 address : addresses)
        buffers.push_back(address != 0 ? contents(*memory.region_at(address)) : std::vector<u8>());
    buffer_addresses.assign(addresses.begin(), addresses.end());
    image = contents(*memory.region_at(GlobalMemory::image_base));
}

Statistics run_grid(Dispatch& dispatch, unsigned item_id_axes, const ScalarInputs& inputs) {
    const Triple counts = dispatch.grid.workgroup_counts();
    const unsigned lanes = dispatch.setup.lanes;
    return run_workgroups(dispatch, [&](Executor& executor, u32 number) {
        const Triple id = place_in(counts, number);
        const Triple size = dispatch.grid.size_of_workgroup(id);
        const auto items = static_cast<unsigned>(volume(size));
        const unsigned waves = (items - 1) / lanes + 1;
        executor.begin_workgroup(number, waves);
        for (unsigned index = 0; index < waves; ++index) {
            Wave& wave = executor.wave(index);
            wave.set_exec(low_bits(std::min(items - index * lanes, lanes)));
            inputs(wave, {id, index, waves});
            set_item_ids(wave, index * lanes, size, item_id_axes);
        }
    });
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
