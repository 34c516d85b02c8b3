#include "machine/memory.h"

#include "base/error.h"

#include <algorithm>
#include <cinttypes>

namespace emu {
namespace {

constexpr u64 buffer_alignment = 256;
constexpr size_t max_regions = 4000; // keeps every address below the apertures
constexpr u8 padding_byte = 0xa5;

[[noreturn]] void out_of_bounds(const Region& region, u64 address, unsigned size_bytes, const char* access, int lane) {
    throw Fault{format("out-of-bounds %s of %u bytes at offset %" PRId64 " of %s, which has %zu bytes", access,
                       size_bytes, static_cast<i64>(address - region.base), region.name.c_str(), region.bytes.size()),
                lane};
}

void load_from(const Region& region, const std::vector<u8>& bytes, u64 address, void* destination, unsigned size_bytes,
               unsigned alignment, int lane) {
    if (!load_with_padding(bytes, address - region.base, destination, size_bytes, alignment))
        out_of_bounds(region, address, size_bytes, "load", lane);
}

} // namespace

unsigned natural_alignment(u64 address, unsigned size_bytes) {
    return std::has_single_bit(size_bytes) && address % size_bytes == 0 ? size_bytes : 1;
}

bool load_with_padding(std::span<const u8> bytes, u64 offset, void* destination, unsigned size_bytes,
                       unsigned alignment) {
    if (offset < bytes.size() && size_bytes <= bytes.size() - offset) {
        std::memcpy(destination, &bytes[offset], size_bytes);
        return true;
    }
    const u64 whole_dwords = align_up(bytes.size(), 4);
    if (offset >= whole_dwords || offset + size_bytes > align_up(whole_dwords, alignment)) return false;
    std::memset(destination, padding_byte, size_bytes);
    if (offset < bytes.size()) std::memcpy(destination, &bytes[offset], bytes.size() - offset);
    return true;
}

void GlobalMemory::add_image(std::vector<u8> bytes, u64 writable_begin, u64 writable_end) {
    regions_.push_back({"the code object", image_base, std::move(bytes), writable_begin, writable_end});
}

u64 GlobalMemory::add(std::string name, std::vector<u8> bytes, bool writable) {
    if (regions_.size() == max_regions) bad_input(format("a case may have at most %zu buffers", max_regions));
    const u64 size = bytes.size();
    const u64 base = (regions_.size() + 1) * image_base + image_base / 2 - align_up(size / 2, buffer_alignment);
    regions_.push_back({std::move(name), base, std::move(bytes), 0, writable ? size : 0});
    return base;
}

Region& GlobalMemory::find(u64 address, unsigned size_bytes, const char* access, int lane) {
    const u64 index = address / image_base - 1;
    if (index >= regions_.size())
        throw Fault{format("out-of-bounds %s of %u bytes at 0x%" PRIx64 ", where nothing is mapped", access, size_bytes,
                           address),
                    lane};
    return regions_[index];
}

void GlobalMemory::load(u64 address, void* destination, unsigned size_bytes, int lane) {
    const Region& region = find(address, size_bytes, "load", lane);
    if (log) log->push_back({address, size_bytes, lane});
    load_from(region, region.bytes, address, destination, size_bytes, natural_alignment(address, size_bytes), lane);
}

void GlobalMemory::load_scalar(u64 address, void* destination, unsigned size_bytes) {
    const Region& region = find(address, size_bytes, "load", Fault::whole_wave);
    if (log) log->push_back({address, size_bytes, Fault::whole_wave});
    load_from(region, region.cached.empty() ? region.bytes : region.cached, address, destination, size_bytes,
              std::has_single_bit(size_bytes) ? size_bytes : 4, Fault::whole_wave);
}

u8* GlobalMemory::writable(u64 address, unsigned size_bytes, int lane) {
    Region& region = find(address, size_bytes, "store", lane);
    const u64 offset = address - region.base;
    if (offset >= region.bytes.size() || offset + size_bytes > region.bytes.size())
        out_of_bounds(region, address, size_bytes, "store", lane);
    if (offset < region.writable_begin || offset + size_bytes > region.writable_end)
        throw Fault{format("store to read-only offset %" PRIu64 " of %s", offset, region.name.c_str()), lane};
    if (region.cached.empty()) region.cached = region.bytes;
    if (log) log->push_back({address, size_bytes, lane, &region.bytes[offset]});
    return &region.bytes[offset];
}

void GlobalMemory::invalidate_scalar_cache() {
    for (Region& region : regions_) region.cached.clear();
}

void Scratch::reset(u32 limit_bytes) {
    constexpr u32 first_offset = 0x2000;
    limit_bytes_ = limit_bytes;
    wave_offset_ = first_offset + wave_index_ * align_up(u64{limit_bytes} * lane_count_, 1024);
    for (unsigned lane : LanesOf{used_lanes_}) lanes_[lane].clear();
    used_lanes_ = 0;
}

u8* Scratch::at_address(unsigned lane, u64 address, unsigned size_bytes, Garbage& garbage) {
    if (address < base()) lane_fault(lane, "out-of-bounds access below this wave's scratch");
    const u64 dword = (address - base()) / 4;
    if (dword % lane_count_ != lane)
        lane_fault(lane, format("access to the scratch of lane %u", static_cast<unsigned>(dword % lane_count_)));
    return at(lane, dword / lane_count_ * 4 + address % 4, size_bytes, garbage);
}

u8* Scratch::at(unsigned lane, u64 offset, unsigned size_bytes, Garbage& garbage) {
    if (offset > limit_bytes_ || offset + size_bytes > limit_bytes_)
        lane_fault(lane, format("out-of-bounds access of %u bytes at offset %" PRId64 " of scratch, which has %u bytes",
                                size_bytes, static_cast<i64>(offset), limit_bytes_));
    std::vector<u8>& bytes = lanes_[lane];
    if (const size_t old_size = bytes.size(); offset + size_bytes > old_size) {
        bytes.resize(align_up(offset + size_bytes, 256));
        garbage.fill(&bytes[old_size], bytes.size() - old_size);
        used_lanes_ |= u64{1} << lane;
    }
    if (log) log->push_back({offset, size_bytes, static_cast<int>(lane), &bytes[offset]});
    return &bytes[offset];
}

} // namespace emu
