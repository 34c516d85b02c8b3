// The memory instructions that waves have run, to which the shadow's stamps refer.
#pragma once

#include "machine/instruction.h"
#include "machine/ordering.h"
#include "machine/shadow.h"

#include <atomic>
#include <mutex>
#include <new>

namespace emu {

struct Event {
    enum Kind : u8 { read, write, update };
    static constexpr unsigned kind_count = 3;

    Moment at;
    const Instruction* inst;
    // For a write. Both are zero until they happen, and other threads read them.
    std::atomic<u64> published; // the wave and time at which it had reached the whole device
    std::atomic<u32> finished;  // its wave's time when it had reached the rest of the workgroup
    Kind kind;
    bool repeats_value; // it wrote what another wave, unordered, had just written
};

// Events never move, so they are read without a lock.
class EventTable {
public:
    // Faults if there are too many.
    u32 add();
    Event& operator[](u32 number) {
        const u32 index = number - first_ + first_chunk_size;
        const unsigned chunk = std::bit_width(index / first_chunk_size) - 1;
        return chunks_[chunk][index - (first_chunk_size << chunk)];
    }
    // These are numbered and kept as events are.
    u32 add(const Mixture& mixture);
    const Mixture& mixture(u32 number) { return *std::launder(reinterpret_cast<Mixture*>(&(*this)[number])); }

    // Numbers below this are forgotten.
    u32 first() const { return first_; }
    // Returns true if the numbers start again, so that the old stamps must be cleared.
    bool forget_all();

private:
    static constexpr u32 first_chunk_size = 64; // each of the others doubles
    static constexpr u32 capacity = 1 << 26;

    struct Release {
        void operator()(Event* events) const { ::operator delete(events); }
    };

    u32 first_ = 1;
    std::atomic<u32> count_ = 0;
    std::atomic<u32> allocated_ = 0;
    std::mutex growth_;
    std::array<std::unique_ptr<Event[], Release>, 21> chunks_;
};

} // namespace emu
