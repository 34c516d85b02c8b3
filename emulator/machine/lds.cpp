#include "machine/lds.h"

#include "base/error.h"

#include <cinttypes>

namespace emu {

void Lds::reset(u32 size_bytes, bool needs_alignment, bool is_watched, Garbage& garbage) {
    needs_alignment_ = needs_alignment;
    bytes.resize(size_bytes);
    garbage.fill(bytes.data(), size_bytes);
    cells.resize(is_watched ? align_up(size_bytes, 4) / 4 : 0);
    transfers_.clear();
    forget_accesses();
}

void Lds::forget_accesses() {
    atomics = nullptr;
    if (events.forget_all()) std::ranges::fill(cells, Cell());
}

void Lds::check_bounds(bool is_inside, u64 address, unsigned size_bytes, unsigned lane) const {
    if (!is_inside)
        lane_fault(lane, format("out-of-bounds access of %u bytes at offset %" PRId64 " of LDS, which has %zu bytes",
                                size_bytes, static_cast<i64>(address), bytes.size()));
}

void Lds::check_writable(u64 address, unsigned size_bytes, unsigned lane) const {
    check_bounds(address <= bytes.size() && address + size_bytes <= bytes.size(), address, size_bytes, lane);
    if (log) log->push_back({address, size_bytes, static_cast<int>(lane), &bytes[address]});
}

void Lds::check_readiness(u64 address, unsigned size_bytes, unsigned lane) const {
    for (u64 dword = address / 4; dword < transfers_.size() && dword * 4 < address + size_bytes; ++dword)
        if (const Transfer& transfer = transfers_[dword];
            transfer.owner && !transfer.owner->is_finished(transfer.ticket))
            lane_fault(lane, format("missing wait: a load into offset %" PRIu64 " of LDS may be in flight", dword * 4));
    if (needs_alignment_ && size_bytes > 4 && address % std::bit_ceil(size_bytes) != 0)
        lane_fault(lane, format("hazard: in WGP mode, this chip cannot access %u bytes at offset %" PRIu64
                                " of LDS, which is not aligned",
                                size_bytes, address));
}

void Lds::check_load(u64 address, unsigned size_bytes, unsigned lane) const {
    check_readiness(address, size_bytes, lane);
    check_bounds(may_load(bytes.size(), address, size_bytes, natural_alignment(address, size_bytes)), address,
                 size_bytes, lane);
    if (log) log->push_back({address, size_bytes, static_cast<int>(lane)});
}

void Lds::check_store(u64 address, unsigned size_bytes, unsigned lane) const {
    check_readiness(address, size_bytes, lane);
    check_writable(address, size_bytes, lane);
}

void Lds::begin_transfer(u64 address, unsigned size_bytes, unsigned lane, const WaitCounters& owner) {
    check_writable(address, size_bytes, lane);
    transfers_.resize(align_up(bytes.size(), 4) / 4);
    for (u64 dword = address / 4; dword * 4 < address + size_bytes; ++dword)
        transfers_[dword] = {&owner, owner.latest(Stream::vmem)};
}

} // namespace emu
