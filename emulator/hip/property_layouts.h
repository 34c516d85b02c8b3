// hipDeviceProp_t, before HIP 6 and since. Fields that stay zero here, such as those of textures, are lumped together.
#pragma once

#include "hip/abi.h"

#include <array>

namespace emu::hip {

struct PropertiesR0000 {
    char name[256];
    size_t memory_bytes, workgroup_lds_bytes;
    int workgroup_registers, lanes, max_workgroup_size;
    std::array<int, 3> max_workgroup, max_grid;
    int clock_khz, memory_clock_khz, memory_bus_bits;
    size_t constant_bytes;
    int major, minor, compute_units, l2_bytes, unit_threads, compute_mode, counter_khz;
    u32 architecture_flags;
    int concurrent_kernels, pci_address[3];
    size_t unit_lds_bytes;
    int multi_gpu_board, maps_host_memory, architecture_number;
    char target_id[256];
    int integrated, cooperative_launch, multi_device_launch, texture_limits[7];
    void* flush_registers[2];
    size_t max_pitch, texture_alignment, pitch_alignment;
    int timeout_ecc_and_tcc[3], unmatched_multi_device_launches[4];
    int large_bar, revision, managed_memory, direct_managed_access, concurrent_managed_access, pageable_access[2];
};
static_assert(sizeof(PropertiesR0000) == 792);

struct PropertiesR0600 {
    char name[256];
    std::array<char, 16> uuid;
    u32 luid_and_mask[3];
    size_t memory_bytes, workgroup_lds_bytes;
    int workgroup_registers, lanes;
    size_t max_pitch;
    int max_workgroup_size;
    std::array<int, 3> max_workgroup, max_grid;
    int clock_khz;
    size_t constant_bytes;
    int major, minor;
    size_t texture_alignment, pitch_alignment;
    int overlaps_copies, compute_units, timeout, integrated, maps_host_memory, compute_mode;
    int texture_limits[26], surface_limits[14];
    size_t surface_alignment;
    int concurrent_kernels, ecc, pci_address[3], tcc, copy_engines, unified_addressing;
    int memory_clock_khz, memory_bus_bits, l2_bytes, persisting_l2_bytes, unit_threads;
    int stream_priorities, caches_global_memory, caches_local_memory;
    size_t unit_lds_bytes;
    int unit_registers, managed_memory, multi_gpu_board, board_group, host_atomics, double_ratio, pageable_access;
    int concurrent_managed_access, preemption, uses_host_pointers, cooperative_launch, multi_device_launch;
    size_t opt_in_lds_bytes;
    int uses_host_page_tables, direct_managed_access, unit_workgroups, access_window_bytes;
    size_t reserved_lds_bytes;
    int host_register, sparse_arrays, read_only_register, semaphores, memory_pools, other_features[8], reserved[95];
    char target_id[256];
    size_t amd_unit_lds_bytes;
    int counter_khz;
    u32 architecture_flags;
    void* flush_registers[2];
    int unmatched_multi_device_launches[4], large_bar, revision;
};
static_assert(sizeof(PropertiesR0600) == 1472);

} // namespace emu::hip
