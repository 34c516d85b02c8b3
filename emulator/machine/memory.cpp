#include "machine/memory.h"

#include "base/error.h"

#include <algorithm>
#include <cinttypes>

namespace emu {
namespace {

constexpr u64 buffer_alignment = 256;
constexpr size_t max_regions = 4000; // keeps every address below the apertures

u64 distance(const Region& region, u64 address) {
    if (address < region.base) return region.base - address;
    return address - region.base < region.size ? 0 : address - region.base - region.size + 1;
}

} // namespace

unsigned natural_alignment(u64 address, unsigned size_bytes) {
    return std::has_single_bit(size_bytes) && address % size_bytes == 0 ? size_bytes : 1;
}

bool may_load(u64 memory_bytes, u64 offset, unsigned size_bytes, unsigned alignment) {
    const u64 whole_dwords = align_up(memory_bytes, 4);
    return offset < whole_dwords && offset + size_bytes <= align_up(whole_dwords, alignment);
}

bool GlobalMemory::insert(Region region) {
    const std::scoped_lock lock(mutex_);
    const auto next = regions_.lower_bound(region.base);
    if (next != regions_.end() && next->first < region.base + std::max<u64>(region.size, 1)) return false;
    if (next != regions_.begin() && distance(*std::prev(next)->second, region.base) == 0) return false;
    if (region.writable.end != 0) region.shadow = decltype(region.shadow)(region.size / ShadowPage::size_bytes + 2);
    const u64 base = region.base;
    regions_.emplace_hint(next, base, std::make_unique<Region>(std::move(region)));
    return true;
}

void GlobalMemory::add_image(std::vector<u8> bytes, Range writable) {
    insert({"the code object", image_base, bytes.size(), bytes.data(), writable, Sharing::checked, std::move(bytes)});
}

u64 GlobalMemory::add(std::string name, std::vector<u8> bytes, bool writable) {
    const u64 size = bytes.size();
    Region region{std::move(name), 0, size, bytes.data(), {0, writable ? size : 0}, Sharing::checked, std::move(bytes)};
    size_t slot = 2;
    while (slot <= max_regions && nearest(slot * image_base + image_base / 2)) ++slot;
    if (slot > max_regions) bad_input(format("a case may have at most %zu buffers", max_regions));
    const u64 base = region.base = slot * image_base + image_base / 2 - align_up(size / 2, buffer_alignment);
    insert(std::move(region));
    return base;
}

bool GlobalMemory::map(std::string name, std::span<u8> bytes, Range writable, Sharing sharing) {
    return insert({std::move(name), std::bit_cast<u64>(bytes.data()), bytes.size(), bytes.data(), writable, sharing});
}

void GlobalMemory::remove(u64 base) {
    const std::scoped_lock lock(mutex_);
    auto node = regions_.extract(base);
    if (!node) return;
    node.mapped()->size = 0;
    if (is_in_launch_) removed_.push_back(std::move(node.mapped()));
}

Region* GlobalMemory::nearest(u64 address) const {
    const std::scoped_lock lock(mutex_);
    const auto above = regions_.upper_bound(address);
    Region* best = above == regions_.begin() ? nullptr : std::prev(above)->second.get();
    if (above != regions_.end() && (!best || distance(*above->second, address) < distance(*best, address)))
        best = above->second.get();
    return best && distance(*best, address) < image_base / 2 ? best : nullptr;
}

const Region* GlobalMemory::region_at(u64 address) const {
    const Region* region = nearest(address);
    return region && (distance(*region, address) == 0 || address == region->base) ? region : nullptr;
}

ShadowPage& GlobalMemory::add_shadow_page(std::atomic<ShadowPage*>& slot) {
    const std::scoped_lock lock(mutex_);
    if (ShadowPage* page = slot.load(std::memory_order_relaxed)) return *page;
    ShadowPage& page = slots_.size() < pages_.size() ? *new (&pages_[slots_.size()]) ShadowPage : pages_.emplace_back();
    slots_.push_back(&slot);
    slot.store(&page, std::memory_order_release);
    return page;
}

void GlobalMemory::end_launch() {
    for (std::atomic<ShadowPage*>* slot : slots_) slot->store(nullptr, std::memory_order_relaxed);
    slots_.clear();
    removed_.clear();
    is_in_launch_ = false;
}

void Scratch::reset(u32 limit_bytes) {
    constexpr u32 first_offset = 0x2000;
    limit_bytes_ = limit_bytes;
    wave_offset_ = first_offset + wave_index_ * align_up(u64{limit_bytes} * lane_count_, 1024);
    for (unsigned lane : LanesOf{used_lanes_}) lanes_[lane].clear();
    used_lanes_ = 0;
}

u64 Scratch::offset_of(unsigned lane, u64 address) const {
    if (address < base()) lane_fault(lane, "out-of-bounds access below this wave's scratch");
    const u64 dword = (address - base()) / 4;
    const auto owner = static_cast<unsigned>(dword & (lane_count_ - 1));
    if (owner != lane) lane_fault(lane, format("access to the scratch of lane %u", owner));
    return (dword >> std::countr_zero(lane_count_)) * 4 + address % 4;
}

void Scratch::grow(unsigned lane, u64 offset, unsigned size_bytes, Garbage& garbage) {
    if (offset > limit_bytes_ || offset + size_bytes > limit_bytes_)
        lane_fault(lane, format("out-of-bounds access of %u bytes at offset %" PRId64 " of scratch, which has %u bytes",
                                size_bytes, static_cast<i64>(offset), limit_bytes_));
    std::vector<u8>& bytes = lanes_[lane];
    const size_t old_size = bytes.size();
    bytes.resize(std::min<u64>(align_up(offset + size_bytes, 256), limit_bytes_));
    garbage.fill(&bytes[old_size], bytes.size() - old_size);
    used_lanes_ |= u64{1} << lane;
}

} // namespace emu
