#include "machine/memory_port.h"

#include "base/error.h"

#include <cinttypes>
#include <thread>

namespace emu {
namespace {

constexpr unsigned polls_before_yielding = 8;

[[noreturn]] void out_of_bounds(const Region& region, u64 address, unsigned size_bytes, const char* access, int lane) {
    throw Fault{format("out-of-bounds %s of %u bytes at offset %" PRId64 " of %s, which has %" PRIu64 " bytes", access,
                       size_bytes, static_cast<i64>(address - region.base), region.name.c_str(), region.size),
                lane};
}

// Calls `visit(done, size)` for the part of an access that lies in each dword.
template <class Visit>
void for_each_dword(u64 address, unsigned size_bytes, Visit visit) {
    for (unsigned done = 0, size = 0; done < size_bytes; done += size) {
        size = std::min<unsigned>(size_bytes - done, 4 - (address + done) % 4);
        visit(done, size);
    }
}

u32 in_dword(const u8* data, u64 address, unsigned size_bytes) {
    if (size_bytes == 4) return load_bytes(data, 4);
    u32 value = 0;
    for (unsigned index = 0; index < size_bytes; ++index) value |= u32{data[index]} << 8 * (address % 4 + index);
    return value;
}

} // namespace

MemoryPort::MemoryPort(Device& device, Workgroup& workgroup, const WaitCounters& counters)
    : timeline(workgroup.timeline, counters), device_(device), workgroup_(workgroup), counters_(counters),
      observer_(*device.target.chip, device.findings, workgroup.timeline, timeline,
                {&device.events, &workgroup.lds.events}) {
    for (const Space space : {Space::global, Space::lds}) window_on(space).space = space;
}

void MemoryPort::reset(WaveId id) {
    timeline.reset(id);
    forget_reads();
}

void MemoryPort::begin(const Instruction& inst) {
    inst_ = &inst;
    first_read_.reset();
    digest_ = 0;
    observer_.begin(inst);
}

void MemoryPort::end() {
    unlock();
    if (first_read_) note_repeats();
    for (Window& window : windows_) {
        if (!window.bytes) continue;
        if (window.has_changed) {
            workgroup_.has_changed[static_cast<unsigned>(window.space)] = true;
            forget_reads();
            // Without the shadow's locks, the host could let later loads overtake the store.
            if (device_.is_threaded && !window.cells) std::atomic_thread_fence(std::memory_order_seq_cst);
        }
        window.size = 0;
        window.bytes = nullptr;
        window.has_changed = false;
        for (auto* precedents : {&window.loads, &window.stores})
            for (Precedent& precedent : *precedents) precedent.before.write = ~0U;
    }
}

bool MemoryPort::take_polling() {
    if (polls_ < polls_before_yielding) return false;
    polls_ = 0;
    return true;
}

void MemoryPort::note_waiting() {
    polls_ = polls_before_yielding;
    workgroup_.has_polled_device = true;
}

void MemoryPort::forget_reads() {
    read_count_ = 0;
    polls_ = 0;
}

void MemoryPort::note_repeats() {
    const Place place = *first_read_;
    const std::span recent(recent_reads_.data(), std::min<u64>(read_count_, recent_reads_.size()));
    const auto same = std::ranges::find(recent, place, &RecentRead::place);
    if (same == recent.end()) {
        polls_ = 0;
        recent_reads_[read_count_++ % recent_reads_.size()] = {place, digest_, inst_, inst_};
        return;
    }
    const bool is_update = inst_->has(atomic_update);
    if (!is_update && same->digest != digest_) {
        polls_ = 0;
        *same = {place, digest_, same->first, inst_};
        return;
    }
    // Two loads may share their addresses by chance. A loop's first load may have been peeled off.
    constexpr unsigned repeats_beyond_chance = 3;
    constexpr unsigned repeats_worth_noting = 16;
    const bool is_in_lds = field(place, 32, 32) == shared_aperture;
    const Scope scope = inst_->modifiers.scope;
    ++same->repeats;
    if (is_update) {
        if (same->last != inst_) device_.findings.note_updating(*same->last);
    } else if (same->repeats <= repeats_worth_noting &&
               (same->last == inst_ || same->repeats >= repeats_beyond_chance)) {
        for (const Instruction* load : {same->first, inst_}) device_.findings.note_polling(*load, place);
    }
    same->last = inst_;
    // A plain load from global memory is more often part of a computation than of a wait.
    polls_ += is_in_lds || is_update || scope != Scope::compute_unit;
    workgroup_.has_polled_device |= !is_in_lds && scope == Scope::device;
}

void MemoryPort::unlock() {
    if (locked_) locked_->lock.clear(std::memory_order_release);
    locked_ = nullptr;
}

// The widest window that holds the address. LDS has no region.
MemoryPort::Window& MemoryPort::open(Region* region, u64 address) {
    Window& window = window_on(region ? Space::global : Space::lds);
    window.first_stamp = observer_.first_stamp(window.space);
    if (!region) {
        Lds& lds = workgroup_.lds;
        window.size = lds.bytes.size();
        window.bytes = lds.bytes.data();
        window.cells = lds.cells.empty() ? nullptr : lds.cells.data();
        window.is_writable = true;
        window.atomics = &lds.atomics;
        return window;
    }

    const u64 offset = address - region->base;
    Range range = region->writable;
    window.is_writable = range.contains(offset);
    if (!window.is_writable) range = offset < range.begin ? Range{0, range.begin} : Range{range.end, region->size};
    window.cells = nullptr;
    if (window.is_writable && region->sharing == Sharing::checked && !device_.has_ideal_memory) {
        const u64 place = address % ShadowPage::size_bytes;
        range = {std::max(range.begin, offset - std::min(offset, place)),
                 std::min(range.end, offset + (ShadowPage::size_bytes - place))};
        ShadowPage& page = device_.memory.shadow_page(*region, address);
        if (device_.is_threaded && locked_ != &page) {
            unlock();
            while (page.lock.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
            locked_ = &page;
        }
        window.cells = &page.cells[(region->base + range.begin) % ShadowPage::size_bytes / 4];
        window.atomics = &page.atomics;
    }
    window.begin = region->base + range.begin;
    window.size = range.end - range.begin;
    window.bytes = region->bytes + range.begin;
    window.region = region;
    return window;
}

// Some checks must see every lane.
void MemoryPort::close_unless_plain(Window& window) {
    if (window.space == Space::lds ? !workgroup_.lds.is_plain() : device_.memory.log != nullptr) window.size = 0;
}

Region& MemoryPort::region_for(u64 address, unsigned size_bytes, const char* access, int lane) {
    for (Region* region : regions_)
        if (region && address - region->base < region->size) return *region;
    Region* region = device_.memory.nearest(address);
    if (!region)
        throw Fault{format("out-of-bounds %s of %u bytes at 0x%" PRIx64 ", where nothing is mapped", access, size_bytes,
                           address),
                    lane};
    std::shift_right(regions_.begin(), regions_.end(), 1);
    return *(regions_[0] = region);
}

void MemoryPort::load_elsewhere(Space space, u64 address, void* destination, unsigned size_bytes, int lane) {
    Region* region = nullptr;
    u64 end = workgroup_.lds.bytes.size();
    unsigned done = 0;
    if (space == Space::lds) {
        workgroup_.lds.check_load(address, size_bytes, lane);
    } else {
        region = &region_for(address, size_bytes, "load", lane);
        end = region->base + region->size;
        const unsigned alignment = lane != Fault::whole_wave         ? natural_alignment(address, size_bytes)
                                   : std::has_single_bit(size_bytes) ? size_bytes
                                                                     : 4;
        // A host's array may start within a dword, all of which an atomic operation's first guess loads.
        const u64 first_dword = region->base - region->base % 4;
        if (address == first_dword && size_bytes == 4) done = region->base % 4;
        if (address + done < region->base ||
            (address + size_bytes > end && !may_load(end - first_dword, address - first_dword, size_bytes, alignment)))
            out_of_bounds(*region, address, size_bytes, "load", lane);
        if (AccessLog* log = device_.memory.log) log->push_back({address, size_bytes, lane});
    }

    u8* data = static_cast<u8*>(destination);
    std::memset(data, padding_byte, done);
    while (done < size_bytes && address + done < end) {
        Window& window = open(region, address + done);
        if (window.is_writable && !first_read_) first_read_ = place_of(space, address);
        if (region && window.cells && inst_->is_vector_memory() && inst_->modifiers.scope != Scope::device)
            timeline.note_cached_load(address + done);
        const unsigned size = std::min<u64>(size_bytes - done, window.begin + window.size - (address + done));
        if (size == size_bytes) {
            load_inside(window, address, data, size, lane);
        } else {
            std::memcpy(data + done, window.bytes + (address + done - window.begin), size);
            if (window.cells) observe_load(window, address + done, data + done, size, lane, nullptr);
        }
        close_unless_plain(window);
        done += size;
    }
    if (done < size_bytes) std::memset(data + done, padding_byte, size_bytes - done);
}

// Returns the region, if the space has them.
Region* MemoryPort::check_store(Space space, u64 address, unsigned size_bytes, int lane) {
    if (space == Space::lds) {
        workgroup_.lds.check_store(address, size_bytes, lane);
        return nullptr;
    }
    Region& region = region_for(address, size_bytes, "store", lane);
    const u64 offset = address - region.base;
    if (offset >= region.size || offset + size_bytes > region.size)
        out_of_bounds(region, address, size_bytes, "store", lane);
    if (offset < region.writable.begin || offset + size_bytes > region.writable.end)
        throw Fault{format("store to read-only offset %" PRIu64 " of %s", offset, region.name.c_str()), lane};
    if (AccessLog* log = device_.memory.log) log->push_back({address, size_bytes, lane, region.bytes + offset});
    return &region;
}

void MemoryPort::store_in_pieces(Region* region, u64 address, const u8* data, unsigned size_bytes, int lane) {
    for (unsigned done = 0, size = 0; done < size_bytes; done += size) {
        Window& window = open(region, address + done);
        size = std::min<u64>(size_bytes - done, window.begin + window.size - (address + done));
        if (size == size_bytes) {
            store_inside(window, address, data, size, lane);
        } else {
            if (window.cells) observe_store(window, address + done, data + done, size, lane, nullptr);
            std::memcpy(window.bytes + (address + done - window.begin), data + done, size);
            window.has_changed = true;
        }
        close_unless_plain(window);
    }
}

void MemoryPort::store_elsewhere(Space space, u64 address, const void* source, unsigned size_bytes, int lane) {
    store_in_pieces(check_store(space, address, size_bytes, lane), address, static_cast<const u8*>(source), size_bytes,
                    lane);
}

void MemoryPort::transfer(u64 address, const void* source, unsigned size_bytes, unsigned lane) {
    workgroup_.lds.begin_transfer(address, size_bytes, lane, counters_);
    store_in_pieces(nullptr, address, static_cast<const u8*>(source), size_bytes, static_cast<int>(lane));
}

Range MemoryPort::part_of_dword(Space space, u64 address, int lane) {
    Range whole{0, workgroup_.lds.bytes.size()};
    if (space == Space::global) {
        const Region& region = region_for(address, 4, "store", lane);
        whole = {region.base, region.base + region.size};
    }
    const Range part{std::max(whole.begin, address), std::min(whole.end, address + 4)};
    return address % 4 == 0 && part.begin < part.end && part.end - part.begin < 4 ? part : Range{0, 0};
}

// Compilers make an atomic operation on one or two bytes of one on their dword, which leaves the rest as it was.
u32 MemoryPort::update_part(Space space, Range part, int lane, bool exchanges,
                            const std::function<u64(u64)>& operation) {
    const u64 address = part.begin - part.begin % 4;
    const unsigned size_bytes = part.end - part.begin;
    Window& window = open(check_store(space, part.begin, size_bytes, lane), part.begin);
    if (!first_read_) first_read_ = place_of(space, address);
    u8* bytes = window.bytes + (part.begin - window.begin);
    const u32 inside = field(~0U, 0, 8 * size_bytes) << 8 * (part.begin % 4);

    static std::mutex mutex; // unwatched memory has no lock of its own
    const std::scoped_lock lock(mutex);
    const u32 old_value = in_dword(bytes, part.begin, size_bytes) | (padding_byte * 0x01010101U & ~inside);
    const u32 value = operation(old_value);
    if (((value ^ old_value) & ~inside) != 0) check_store(space, address, 4, lane);
    store_bytes(bytes, size_bytes, value >> 8 * (part.begin % 4));
    window.has_changed |= value != old_value;
    if (window.cells)
        observer_.update(touch(window, part.begin, size_bytes, lane), old_value, value != old_value, exchanges);
    close_unless_plain(window);
    return old_value;
}

u8* MemoryPort::begin_update(Space space, u64 address, unsigned size_bytes, int lane) {
    Window& window = window_on(space);
    if (!window.is_writable || !window.holds(address, size_bytes))
        open(check_store(space, address, size_bytes, lane), address);
    if (address % size_bytes != 0) throw Fault{"the address of an atomic operation is not aligned", lane};
    if (!first_read_) first_read_ = place_of(space, address);
    return window.bytes + (address - window.begin);
}

void MemoryPort::end_update(Space space, u64 address, unsigned size_bytes, int lane, u64 old_value, bool changes,
                            bool exchanges) {
    Window& window = window_on(space);
    window.has_changed |= changes;
    for (unsigned done = 0; window.cells && done < size_bytes; done += 4)
        observer_.update(touch(window, address + done, 4, lane), field(old_value, 8 * done, 32), changes, exchanges);
    close_unless_plain(window);
}

Touch MemoryPort::touch(const Window& window, u64 address, unsigned size_bytes, int lane) {
    const u32 bytes = field(~0U, 0, size_bytes) << address % 4;
    return {window.space, *window.cell(address), bytes, *window.atomics, window.region, address, lane};
}

void MemoryPort::observe_load(Window& window, u64 address, u8* data, unsigned size_bytes, int lane,
                              Precedent* precedent) {
    for_each_dword(address, size_bytes, [&](unsigned done, unsigned size) {
        const Touch dword = touch(window, address + done, size, lane);
        const Cell before = window.recent(dword.cell);
        u32 value = in_dword(data + done, dword.address, size);
        if (!observer_.read(dword, value))
            store_bytes(data + done, size, value >> 8 * (dword.address % 4));
        else if (precedent)
            *precedent = {before, dword.cell};
    });
}

void MemoryPort::observe_store(Window& window, u64 address, const u8* data, unsigned size_bytes, int lane,
                               Precedent* precedent) {
    for_each_dword(address, size_bytes, [&](unsigned done, unsigned size) {
        const Touch dword = touch(window, address + done, size, lane);
        const Cell before = window.recent(dword.cell);
        const u32 old_value = in_dword(window.bytes + (dword.address - window.begin), dword.address, size);
        if (observer_.write(dword, old_value, in_dword(data + done, dword.address, size)) && precedent)
            *precedent = {before, dword.cell};
    });
}

} // namespace emu
