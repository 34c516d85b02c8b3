// Finds allocas that can share memory, because their lifetime markers keep them apart.

#include "lower/lowerer.h"

namespace swell {
namespace {

// Sets of candidates are masks, which keeps the analysis linear in the blocks.
using SlotSet = uint64_t;
constexpr size_t max_candidates = 64;

struct Candidate {
    Ref alloca;
    uint64_t size_bytes;
    SlotSet conflicts = 0;
};

struct Marker {
    unsigned candidate;
    bool starts;
};

// The largest first.
std::vector<Candidate> find_candidates(FunctionRef function) {
    std::vector<Candidate> candidates;
    for (Ref instruction : function.instructions()) {
        if (instruction.intrinsic() != Intrinsic::lifetime_start || !is_static_alloca(instruction.operand(0))) continue;
        const Ref alloca = instruction.operand(0);
        candidates.push_back({alloca, alloca.get<hir::Pointee>().type->size_bytes * alloca.operand(0).word(0)});
    }
    std::ranges::sort(candidates, {},
                      [](const Candidate& each) { return std::pair(~each.size_bytes, each.alloca.id()); });
    candidates.erase(std::ranges::unique(candidates, {}, &Candidate::alloca).begin(), candidates.end());
    candidates.resize(std::min(candidates.size(), max_candidates));
    return candidates;
}

IdVector<hir::BlockId, std::vector<Marker>> find_markers(FunctionRef function,
                                                         const std::vector<Candidate>& candidates) {
    IdVector<hir::BlockId, std::vector<Marker>> markers(function.body().blocks.size());
    for (Ref instruction : function.instructions()) {
        const Intrinsic intrinsic = instruction.intrinsic();
        if (intrinsic != Intrinsic::lifetime_start && intrinsic != Intrinsic::lifetime_end) continue;
        const auto found = std::ranges::find(candidates, instruction.operand(0), &Candidate::alloca);
        if (found != candidates.end())
            markers[instruction.node().block].push_back(
                {static_cast<unsigned>(found - candidates.begin()), intrinsic == Intrinsic::lifetime_start});
    }
    return markers;
}

// A block is visited again only when more may be alive at its start, so at most once for each candidate.
void find_conflicts(FunctionRef function, std::vector<Candidate>& candidates) {
    const auto markers = find_markers(function, candidates);
    IdVector<hir::BlockId, std::optional<SlotSet>> alive_at_start(markers.size());
    std::vector<hir::BlockId> pending = {hir::BlockId(0)};
    while (!pending.empty()) {
        const hir::BlockId block = pending.back();
        pending.pop_back();
        SlotSet alive = alive_at_start[block].value_or(0);
        for (const Marker& marker : markers[block]) {
            SlotSet own = SlotSet{1} << marker.candidate;
            if (marker.starts) candidates[marker.candidate].conflicts |= alive;
            alive = marker.starts ? alive | own : alive & ~own;
        }
        hir::for_each_successor(function.body(), block, [&](hir::BlockId next) {
            std::optional<SlotSet>& known = alive_at_start[next];
            if (known && (alive & ~*known) == 0) return;
            known = known.value_or(0) | alive;
            pending.push_back(next);
        });
    }
}

} // namespace

void share_stack_slots(Lowerer& lw) {
    std::vector<Candidate> candidates = find_candidates(lw.source);
    if (candidates.size() < 2) return;
    find_conflicts(lw.source, candidates);
    struct Slot {
        SlotSet members = 0, conflicts = 0;
        Origin origin;
    };
    std::vector<Slot> slots;
    for (unsigned i = 0; i < candidates.size(); ++i) {
        SlotSet own = SlotSet{1} << i, conflicts = candidates[i].conflicts;
        auto slot = llvm::find_if(
            slots, [&](const Slot& s) { return (s.members & conflicts) == 0 && (s.conflicts & own) == 0; });
        if (slot == slots.end()) slot = slots.insert(slot, {.origin = lw.new_origin()});
        slot->members |= own;
        slot->conflicts |= conflicts;
        lw.set_origin(candidates[i].alloca, slot->origin);
    }
}

} // namespace swell
