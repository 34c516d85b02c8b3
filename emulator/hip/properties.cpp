// What the device says of itself. Clocks, the bus and the L2 cache are only plausible: the emulator has none of them.
#include "hip/device.h"
#include "hip/memory.h"
#include "hip/property_layouts.h"

#include <algorithm>
#include <climits>
#include <cstdio>

namespace emu::hip {
namespace {

constexpr char pci_address[] = "0000:00:00.0";
// Atomics of all kinds, doubles, votes, ballots, shuffles, system fences and 3D grids.
constexpr u32 architecture_flags = 0x97ff;

template <class Properties>
Properties common_properties(int ordinal) {
    check_ordinal(ordinal);
    const Chip& row = chip();
    const std::string_view digits = row.name + 3; // the last two are the minor version and the stepping
    Properties p{};
    std::snprintf(p.name, sizeof p.name, "swell emulator (%s)", row.name);
    std::snprintf(p.target_id, sizeof p.target_id, "%s", target_id(device().target).c_str());
    p.major = std::stoi(std::string(digits.substr(0, digits.size() - 2)));
    p.minor = digits[digits.size() - 2] - '0';
    p.lanes = static_cast<int>(native_lanes());
    p.compute_units = static_cast<int>(device().compute_units);
    p.memory_bytes = device().memory_bytes;
    p.workgroup_lds_bytes = p.unit_lds_bytes = row.lds_bytes;
    p.workgroup_registers = static_cast<int>(4 * row.vgprs_per_simd) * p.lanes;
    p.unit_threads = static_cast<int>(4 * row.max_waves_per_simd) * p.lanes;
    p.max_workgroup_size = 1024;
    p.max_workgroup = {1024, 1024, 1024};
    p.max_grid = {INT_MAX, 65535, 65535};
    p.constant_bytes = p.max_pitch = INT_MAX;
    p.texture_alignment = p.pitch_alignment = allocation_alignment;
    p.clock_khz = p.memory_clock_khz = p.counter_khz = 1'000'000;
    p.memory_bus_bits = 256;
    p.l2_bytes = 4 << 20;
    p.architecture_flags = architecture_flags;
    p.maps_host_memory = p.cooperative_launch = p.large_bar = 1;
    p.managed_memory = p.direct_managed_access = p.concurrent_managed_access = 1;
    return p;
}

PropertiesR0600 properties(int ordinal) {
    auto p = common_properties<PropertiesR0600>(ordinal);
    std::snprintf(p.uuid.data(), p.uuid.size(), "swell-%s", chip().name);
    p.surface_alignment = allocation_alignment;
    p.opt_in_lds_bytes = p.amd_unit_lds_bytes = p.unit_lds_bytes;
    p.unit_registers = p.workgroup_registers;
    p.unit_workgroups = p.unit_threads / p.max_workgroup_size;
    p.unified_addressing = p.stream_priorities = p.caches_global_memory = p.caches_local_memory = 1;
    p.host_atomics = p.uses_host_pointers = p.host_register = p.memory_pools = 1;
    return p;
}

// By hipDeviceAttribute_t, whose numbers have not changed since HIP 5.
u64 attribute(const PropertiesR0600& p, u32 which) {
    switch (which) {
    case 3: return p.maps_host_memory;                                     // CanMapHostMemory
    case 4: return p.uses_host_pointers;                                   // CanUseHostPointerForRegisteredMem
    case 5: return p.clock_khz;                                            // ClockRate
    case 9: return p.concurrent_managed_access;                            // ConcurrentManagedAccess
    case 10: return p.cooperative_launch;                                  // CooperativeLaunch
    case 13: return p.direct_managed_access;                               // DirectManagedMemAccessFromHost
    case 14: return p.caches_global_memory;                                // GlobalL1CacheSupported
    case 15: return p.host_atomics;                                        // HostNativeAtomicSupported
    case 19: return p.l2_bytes;                                            // L2CacheSize
    case 20: return p.caches_local_memory;                                 // LocalL1CacheSupported
    case 23: return p.major;                                               // ComputeCapabilityMajor
    case 24: return p.managed_memory;                                      // ManagedMemory
    case 25: return p.unit_workgroups;                                     // MaxBlocksPerMultiProcessor
    case 26: return p.max_workgroup[0];                                    // MaxBlockDimX
    case 27: return p.max_workgroup[1];                                    // MaxBlockDimY
    case 28: return p.max_workgroup[2];                                    // MaxBlockDimZ
    case 29: return p.max_grid[0];                                         // MaxGridDimX
    case 30: return p.max_grid[1];                                         // MaxGridDimY
    case 31: return p.max_grid[2];                                         // MaxGridDimZ
    case 55: return p.max_workgroup[0];                                    // MaxThreadsDim
    case 56: return p.max_workgroup_size;                                  // MaxThreadsPerBlock
    case 57: return p.unit_threads;                                        // MaxThreadsPerMultiProcessor
    case 58: return p.max_pitch;                                           // MaxPitch
    case 59: return p.memory_bus_bits;                                     // MemoryBusWidth
    case 60: return p.memory_clock_khz;                                    // MemoryClockRate
    case 61: return p.minor;                                               // ComputeCapabilityMinor
    case 63: return p.compute_units;                                       // MultiprocessorCount
    case 71: return p.workgroup_registers;                                 // MaxRegistersPerBlock
    case 72: return p.unit_registers;                                      // MaxRegistersPerMultiprocessor
    case 74: return p.workgroup_lds_bytes;                                 // MaxSharedMemoryPerBlock
    case 75: return p.opt_in_lds_bytes;                                    // SharedMemPerBlockOptin
    case 76: return p.unit_lds_bytes;                                      // SharedMemPerMultiprocessor
    case 78: return p.stream_priorities;                                   // StreamPrioritiesSupported
    case 79: return p.surface_alignment;                                   // SurfaceAlignment
    case 81: return p.texture_alignment;                                   // TextureAlignment
    case 82: return p.pitch_alignment;                                     // TexturePitchAlignment
    case 83: return p.constant_bytes;                                      // TotalConstantMemory
    case 84: return p.memory_bytes;                                        // TotalGlobalMem
    case 85: return p.unified_addressing;                                  // UnifiedAddressing
    case 87: return p.lanes;                                               // WarpSize
    case 88: return p.memory_pools;                                        // MemoryPoolsSupported
    case 90: return p.host_register;                                       // HostRegisterSupported
    case 10000: return p.counter_khz;                                      // ClockInstructionRate
    case 10002: return p.unit_lds_bytes;                                   // MaxSharedMemoryPerMultiprocessor
    case 10011: return p.large_bar;                                        // IsLargeBar
    case 10015: return p.compute_units;                                    // PhysicalMultiProcessorCount
    case 10016: return 1;                                                  // FineGrainSupport
    case 10017: return p.counter_khz;                                      // WallClockRate
    case 10018: return 1;                                                  // NumberOfXccs
    case 10019: return chip().has(Feature::unified_registers) ? 512 : 256; // MaxAvailableVgprsPerThread
    default:
        // The others tell of what the device lacks.
        require(which <= 91 || (which >= 10000 && which <= 10020));
        return 0;
    }
}

void give_text(char* destination, int capacity, const char* text) {
    require(destination && capacity > 0);
    std::snprintf(destination, capacity, "%s", text);
}

} // namespace

extern "C" {

Error hipGetDevicePropertiesR0600(PropertiesR0600* result, int ordinal) {
    return call([&] { deref(result) = properties(ordinal); });
}

Error hipGetDevicePropertiesR0000(PropertiesR0000* result, int ordinal) {
    return call([&] {
        deref(result) = common_properties<PropertiesR0000>(ordinal);
        const auto stepping = static_cast<int>(std::strtol(&std::string_view(chip().name).back(), nullptr, 16));
        result->architecture_number = 100 * result->major + 10 * result->minor + stepping;
    });
}

// Newer headers rename their calls of it.
Error hipGetDeviceProperties(PropertiesR0000* result, int ordinal) {
    return hipGetDevicePropertiesR0000(result, ordinal);
}

Error hipDeviceGetAttribute(int* value, u32 which, int ordinal) {
    return call(
        [&] { deref(value) = static_cast<int>(std::min<u64>(attribute(properties(ordinal), which), INT_MAX)); });
}

Error hipDeviceGetName(char* name, int capacity, int ordinal) {
    return call([&] { give_text(name, capacity, properties(ordinal).name); });
}

Error hipDeviceGetUuid(std::array<char, 16>* uuid, int ordinal) {
    return call([&] { deref(uuid) = properties(ordinal).uuid; });
}

Error hipDeviceTotalMem(size_t* bytes, int ordinal) {
    return call([&] { deref(bytes) = properties(ordinal).memory_bytes; });
}

Error hipDeviceComputeCapability(int* major, int* minor, int ordinal) {
    return call([&] {
        deref(major) = properties(ordinal).major;
        deref(minor) = properties(ordinal).minor;
    });
}

Error hipDeviceGetPCIBusId(char* address, int capacity, int ordinal) {
    return call([&] {
        check_ordinal(ordinal);
        give_text(address, capacity, pci_address);
    });
}

Error hipDeviceGetByPCIBusId(int* ordinal, const char* address) {
    return call([&] {
        require(std::string_view(&deref(address)) == pci_address);
        deref(ordinal) = 0;
    });
}

} // extern "C"

} // namespace emu::hip
