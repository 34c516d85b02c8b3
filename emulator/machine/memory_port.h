// A wave's way to global memory and LDS. The lanes of an instruction mostly touch neighbouring dwords with one history,
// so it keeps a window open on them, and asks the observer only about a cell that is unlike the last.
#pragma once

#include "machine/device.h"
#include "machine/observer.h"

#include <optional>

namespace emu {

class MemoryPort {
public:
    MemoryPort(Device& device, Workgroup& workgroup, const WaitCounters& counters);

    void reset(WaveId id);
    // Lasts for one instruction that accesses memory.
    class Use {
    public:
        Use(MemoryPort& port, const Instruction& inst) : port_(port) { port.begin(inst); }
        ~Use() { port_.end(); }
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

    private:
        MemoryPort& port_;
    };

    // These fault when the access is out of bounds.
    [[gnu::always_inline]] void load(Space space, u64 address, void* destination, unsigned size_bytes, int lane) {
        digest_ = 5 * digest_ + address;
        Window& window = window_on(space);
        if (!window.holds(address, size_bytes)) return load_elsewhere(space, address, destination, size_bytes, lane);
        load_inside(window, address, static_cast<u8*>(destination), size_bytes, lane);
    }
    [[gnu::always_inline]] void store(Space space, u64 address, const void* source, unsigned size_bytes, int lane) {
        Window& window = window_on(space);
        if (!window.is_writable || !window.holds(address, size_bytes))
            return store_elsewhere(space, address, source, size_bytes, lane);
        store_inside(window, address, static_cast<const u8*>(source), size_bytes, lane);
    }
    // The second half of a load into LDS.
    void transfer(u64 address, const void* source, unsigned size_bytes, unsigned lane);
    // Returns the old value. `exchanges` is for Observer::update.
    template <class Operation>
    u64 update(Space space, u64 address, unsigned size_bytes, int lane, bool exchanges, Operation operation) {
        if (size_bytes == 4 && !window_on(space).holds(address, 4))
            if (const Range part = part_of_dword(space, address, lane); part.begin != part.end)
                return update_part(space, part, lane, exchanges, operation);
        u8* bytes = begin_update(space, address, size_bytes, lane);
        const auto [old_value, value] = size_bytes == 4 ? apply<u32>(bytes, operation) : apply<u64>(bytes, operation);
        end_update(space, address, size_bytes, lane, old_value, value != old_value, exchanges);
        return old_value;
    }

    // Whether the wave has done nothing but read the same addresses for a while. Asking starts the count again.
    bool take_polling();
    void note_waiting();
    void forget_reads();

    Timeline timeline;

private:
    // A cell that the current instruction has met, and what became of it.
    struct Precedent {
        Cell before{.write = ~0U};
        Cell after;
    };

    struct Window {
        bool holds(u64 address, unsigned size_bytes) const {
            return address - begin < size && size_bytes <= size - (address - begin);
        }
        Cell* cell(u64 address) const { return cells + (address / 4 - begin / 4); }
        // Forgotten stamps are all alike.
        bool matches(const Cell& cell, const Precedent& precedent) const {
            return recent(cell.write) == precedent.before.write && recent(cell.reads[0]) == precedent.before.reads[0] &&
                   recent(cell.reads[1]) == precedent.before.reads[1];
        }
        Stamp recent(Stamp stamp) const { return stamp < first_stamp ? 0 : stamp; }
        Cell recent(const Cell& cell) const {
            return {.write = recent(cell.write), .reads = {recent(cell.reads[0]), recent(cell.reads[1])}};
        }

        u64 begin = 0;
        u64 size = 0;
        u8* bytes = nullptr;
        Cell* cells = nullptr; // null if they are not watched
        Stamp first_stamp = 0;
        bool is_writable = false;
        bool has_changed = false;
        Space space;
        const Moment** atomics = nullptr;
        const Region* region = nullptr;
        // By the address's place in its dword.
        std::array<Precedent, 4> loads, stores;
    };

    struct RecentRead {
        Place place = 0; // of the first lane
        u64 digest = 0;
        const Instruction* first = nullptr;
        const Instruction* last = nullptr;
        unsigned repeats = 0;
    };

    static bool is_regular(u64 address, unsigned size_bytes) {
        return size_bytes < 4 ? address % 4 + size_bytes <= 4 : (address | size_bytes) % 4 == 0;
    }

    [[gnu::always_inline]] void load_inside(Window& window, u64 address, u8* data, unsigned size_bytes, int lane) {
        std::memcpy(data, window.bytes + (address - window.begin), size_bytes);
        if (!window.cells) return;
        if (!is_regular(address, size_bytes)) return observe_load(window, address, data, size_bytes, lane, nullptr);
        Precedent& precedent = window.loads[address % 4];
        Cell* cell = window.cell(address);
        for (unsigned done = 0; done < size_bytes; done += 4, ++cell) {
            if (window.matches(*cell, precedent))
                cell->reads = precedent.after.reads;
            else
                observe_load(window, address + done, data + done, std::min(size_bytes, 4U), lane, &precedent);
        }
    }

    [[gnu::always_inline]] void store_inside(Window& window, u64 address, const u8* data, unsigned size_bytes,
                                             int lane) {
        u8* bytes = window.bytes + (address - window.begin);
        if (window.cells && is_regular(address, size_bytes)) {
            const unsigned step = std::min(size_bytes, 4U);
            Precedent& precedent = window.stores[address % 4];
            Cell* cell = window.cell(address);
            for (unsigned done = 0; done < size_bytes; done += 4, ++cell) {
                if (window.matches(*cell, precedent)) {
                    cell->write = precedent.after.write;
                    cell->reads = precedent.after.reads;
                    std::memcpy(reinterpret_cast<u8*>(&cell->old) + address % 4, bytes + done, step);
                } else {
                    observe_store(window, address + done, data + done, step, lane, &precedent);
                }
            }
        } else if (window.cells) {
            observe_store(window, address, data, size_bytes, lane, nullptr);
        }
        if (!window.has_changed) window.has_changed = std::memcmp(bytes, data, size_bytes) != 0;
        std::memcpy(bytes, data, size_bytes);
    }

    // Unwatched memory has no lock.
    template <class T, class Operation>
    static std::pair<u64, u64> apply(u8* bytes, Operation operation) {
        const std::atomic_ref<T> target(*reinterpret_cast<T*>(bytes));
        T old_value = target.load();
        T value = static_cast<T>(operation(old_value));
        while (!target.compare_exchange_weak(old_value, value)) value = static_cast<T>(operation(old_value));
        return {old_value, value};
    }

    void begin(const Instruction& inst);
    void end();
    Window& window_on(Space space) { return windows_[static_cast<unsigned>(space)]; }
    Region& region_for(u64 address, unsigned size_bytes, const char* access, int lane);
    Region* check_store(Space space, u64 address, unsigned size_bytes, int lane);
    Window& open(Region* region, u64 address);
    void unlock();
    void close_unless_plain(Window& window);
    void load_elsewhere(Space space, u64 address, void* destination, unsigned size_bytes, int lane);
    void store_elsewhere(Space space, u64 address, const void* source, unsigned size_bytes, int lane);
    void store_in_pieces(Region* region, u64 address, const u8* data, unsigned size_bytes, int lane);
    // The addresses that exist, if memory starts or ends within this aligned dword. Otherwise it is empty.
    Range part_of_dword(Space space, u64 address, int lane);
    u32 update_part(Space space, Range part, int lane, bool exchanges, const std::function<u64(u64)>& operation);
    u8* begin_update(Space space, u64 address, unsigned size_bytes, int lane);
    void end_update(Space space, u64 address, unsigned size_bytes, int lane, u64 old_value, bool changes,
                    bool exchanges);
    static Touch touch(const Window& window, u64 address, unsigned size_bytes, int lane);
    void observe_load(Window& window, u64 address, u8* data, unsigned size_bytes, int lane, Precedent* precedent);
    void observe_store(Window& window, u64 address, const u8* data, unsigned size_bytes, int lane,
                       Precedent* precedent);
    void note_repeats();

    Device& device_;
    Workgroup& workgroup_;
    const WaitCounters& counters_;
    Observer observer_;
    const Instruction* inst_ = nullptr;
    std::array<Window, space_count> windows_;
    ShadowPage* locked_ = nullptr;
    std::array<Region*, 4> regions_{}; // the last that were used
    // Of the current instruction: where it first reads writable memory, and a digest of all its loads' addresses.
    std::optional<Place> first_read_;
    u64 digest_ = 0;
    // A ring of the last places that the wave has read since it changed anything.
    std::array<RecentRead, 16> recent_reads_;
    u64 read_count_ = 0;
    unsigned polls_ = 0;
};

} // namespace emu
