// The three places where data lives: global memory, a workgroup's LDS and a wave's scratch.
#pragma once

#include "base/garbage.h"

#include <span>
#include <string>
#include <vector>

namespace emu {

// Flat addresses with these upper halves reach LDS and scratch.
constexpr u32 shared_aperture = 0x10000;
constexpr u32 private_aperture = 0x20000;

// Where a kernel sets scratch up itself, it is told of memory from here to the first region. Each wave's part lies
// beyond the next 4 GiB boundary, to catch a lost carry.
constexpr u64 scratch_backing = 0x1'ffff'f000;

// Compilers widen aligned loads, and the scalar unit reads whole dwords. So a load may start anywhere in the last dword
// and run on to its own alignment, getting garbage from past the end. Returns false if it goes further.
bool load_with_padding(std::span<const u8> bytes, u64 offset, void* destination, unsigned size_bytes,
                       unsigned alignment);
// The size if the address is a multiple of it, and otherwise 1.
unsigned natural_alignment(u64 address, unsigned size_bytes);

struct Access {
    u64 address;
    unsigned size_bytes;
    int lane;
    const u8* written = nullptr; // set if the access may have changed memory
};

// Each kind of memory lists its accesses in one of these, if it is given one.
using AccessLog = std::vector<Access>;

struct Region {
    std::string name;
    u64 base = 0;
    std::vector<u8> bytes;
    // Writes are allowed only in this range of offsets.
    u64 writable_begin = 0;
    u64 writable_end = 0;
    // The contents at the last invalidation of the scalar cache; empty while they are the same as `bytes`.
    std::vector<u8> cached;
};

// Regions lie far apart, so that an address names its region even when it is well out of bounds.
class GlobalMemory {
public:
    // The first region that is added starts here.
    static constexpr u64 image_base = u64{1} << 36;

    void add_image(std::vector<u8> bytes, u64 writable_begin, u64 writable_end);
    // Returns the address. A region that is large enough straddles a 4 GiB boundary, to catch a lost carry.
    u64 add(std::string name, std::vector<u8> bytes, bool writable);

    const Region& region_at(u64 address) const { return regions_[address / image_base - 1]; }
    const std::vector<Region>& regions() const { return regions_; }

    // These fault when the access is out of bounds.
    void load(u64 address, void* destination, unsigned size_bytes, int lane);
    u8* writable(u64 address, unsigned size_bytes, int lane);
    // Sees no store made since the launch or the last invalidation: the scalar cache is not kept coherent.
    void load_scalar(u64 address, void* destination, unsigned size_bytes);
    void invalidate_scalar_cache();

    AccessLog* log = nullptr;

private:
    Region& find(u64 address, unsigned size_bytes, const char* access, int lane);

    std::vector<Region> regions_;
};

// One wave's private memory. It grows, full of garbage, as far as it is touched.
class Scratch {
public:
    Scratch(unsigned lane_count, unsigned wave_index) : lane_count_(lane_count), wave_index_(wave_index) {}

    static bool backs(u64 address) { return address >= scratch_backing && address < GlobalMemory::image_base; }

    void reset(u32 limit_bytes);
    // From `scratch_backing` to this wave's part, in which the lanes' dwords are interleaved.
    u32 wave_offset() const { return wave_offset_; }
    u64 base() const { return scratch_backing + wave_offset(); }
    u8* at(unsigned lane, u64 offset, unsigned size_bytes, Garbage& garbage);
    // Faults unless the address is one of the lane's own.
    u8* at_address(unsigned lane, u64 address, unsigned size_bytes, Garbage& garbage);

    AccessLog* log = nullptr;

private:
    unsigned lane_count_;
    unsigned wave_index_;
    u32 limit_bytes_ = 0;
    u32 wave_offset_ = 0;
    u64 used_lanes_ = 0;
    std::vector<u8> lanes_[max_lanes];
};

} // namespace emu
