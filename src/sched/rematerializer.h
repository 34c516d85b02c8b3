#pragma once

#include "sched/live_spans.h"

namespace swell {

// Frees vector registers across one block, by computing cheap values again in each block that uses them. Loops are
// often given dozens of invariants that differ from one another only by a constant.
class Rematerializer {
public:
    // Finds the values that live through `crowded`.
    Rematerializer(Function& fn, const LiveSpans& spans, BlockId crowded);

    // How many registers it can free.
    int most_freed() const { return choices.empty() ? 0 : choices.back().freed; }
    // How many instructions freeing that many adds to loops.
    unsigned cost_of(int registers) const { return prefix_for(registers).back().cost; }
    // Leaves the spans out of date.
    void free(int registers);

private:
    struct Facts {
        BlockId last_user;
        uint16_t cost = 0;       // the blocks in loops that use it
        uint16_t dependants = 0; // among the candidates
        bool is_live_through = false;
        bool must_stay = false;
        bool is_chosen = false;
    };
    // With the totals for it and those before.
    struct Choice {
        ValueId value;
        int freed;
        unsigned cost;
    };

    std::vector<ValueId> find_candidates(const LiveSpans& spans, BlockId crowded);
    void study_uses();
    void consider(ValueId value);
    std::span<const Choice> prefix_for(int registers) const;

    Function& fn;
    IdVector<ValueId, Facts> facts;
    std::vector<Choice> choices;
};

} // namespace swell
