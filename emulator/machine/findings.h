// The races and stale reads of one launch.
#pragma once

#include "machine/instruction.h"
#include "machine/ordering.h"

#include <functional>
#include <map>
#include <mutex>
#include <set>

namespace emu {

// An address, in LDS or in global memory.
using Place = u64;

struct Finding {
    enum Kind : u8 { race, stale_read };

    struct Side {
        const Instruction* inst;
        WaveId wave;
        const char* verb;
    };

    bool may_lapse() const { return lapses_if_polling || lapses_if_updating || stores[0] || stores[1]; }

    Kind kind;
    Side earlier;
    Side later;
    int lane;             // of the later one
    std::string location; // in memory
    const char* reason;
    // Many atomic loads are plain ones in machine code. The finding lapses if this load turns out to be one.
    const Instruction* load = nullptr;
    bool lapses_if_polling = false;
    bool lapses_if_updating = false;
    Place place = 0; // polling by any load there does as well
    // So are many atomic stores. It lapses if each of these that is not null turns out to be one.
    std::array<const Instruction*, 2> stores{};
};

// Ends a launch with a race that cannot lapse.
struct RaceFound {};

class Findings {
public:
    Findings(std::function<bool(const Instruction&)> is_listed, bool allows_redundant_loads)
        : is_listed_(std::move(is_listed)), allows_redundant_loads_(allows_redundant_loads) {}

    // Whether waves of a workgroup that load the same global memory at one instruction count as the first of them.
    bool allows_redundant_loads() const { return allows_redundant_loads_; }
    // Whether the user allows races between the two.
    bool is_listed(const Instruction& first, const Instruction& second);
    bool has(Finding::Kind kind, const Instruction& earlier, const Instruction& later) const;
    void add(Finding finding);

    // The load has been seen to read one address again and again.
    void note_polling(const Instruction& load, Place place);
    bool is_polling(const Instruction& load) const;
    // It has been seen to fetch the first guess for an atomic update.
    void note_updating(const Instruction& load);
    // An atomic load has read what the store wrote.
    void note_atomic_store(const Instruction& store);

    // Those that have not lapsed, in the order in which they were found.
    std::vector<Finding> standing() const;

private:
    mutable std::mutex mutex_;
    std::function<bool(const Instruction&)> is_listed_;
    bool allows_redundant_loads_;
    std::map<const Instruction*, bool> listed_;
    std::set<std::tuple<Finding::Kind, const Instruction*, const Instruction*>> pairs_;
    std::vector<Finding> found_;
    std::set<const Instruction*> polling_;
    std::set<const Instruction*> updating_;
    std::set<const Instruction*> atomic_stores_;
    std::set<Place> polled_;
};

} // namespace emu
