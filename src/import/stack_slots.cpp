// Finds allocas that can share memory, because their lifetime markers keep them apart.

#include "import/importer.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

// Sets of candidates are masks, which keeps the analysis linear in the blocks.
using SlotSet = uint64_t;
constexpr size_t max_candidates = 64;

struct Candidate {
    const llvm::AllocaInst* alloca;
    uint64_t size_bytes;
    SlotSet conflicts = 0;
};

struct Marker {
    const llvm::Instruction* instruction;
    unsigned candidate;
    bool starts;
};

bool starts_lifetime(const llvm::User* user) {
    const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user);
    return marker && marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start;
}

// The largest first.
std::vector<Candidate> find_candidates(const llvm::Function& function) {
    std::vector<Candidate> candidates;
    for (const llvm::Instruction& instruction : function.getEntryBlock()) {
        const auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        if (!alloca || !alloca->isStaticAlloca() || llvm::none_of(alloca->users(), starts_lifetime)) continue;
        candidates.push_back({alloca, alloca->getAllocationSize(function.getDataLayout())->getKnownMinValue()});
    }
    llvm::sort(candidates, [](const Candidate& a, const Candidate& b) {
        return a.size_bytes != b.size_bytes ? a.size_bytes > b.size_bytes : a.alloca->comesBefore(b.alloca);
    });
    candidates.resize(std::min(candidates.size(), max_candidates));
    return candidates;
}

// By block number, each list in the block's order.
std::vector<std::vector<Marker>> find_markers(const llvm::Function& function,
                                              const std::vector<Candidate>& candidates) {
    std::vector<std::vector<Marker>> markers(function.getMaxBlockNumber());
    for (unsigned i = 0; i < candidates.size(); ++i)
        for (const llvm::User* user : candidates[i].alloca->users())
            if (const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user))
                markers[marker->getParent()->getNumber()].push_back({marker, i, starts_lifetime(marker)});
    for (std::vector<Marker>& list : markers)
        llvm::sort(list, [](const Marker& a, const Marker& b) { return a.instruction->comesBefore(b.instruction); });
    return markers;
}

// A block is visited again only when more may be alive at its start, so at most once for each candidate.
void find_conflicts(const llvm::Function& function, std::vector<Candidate>& candidates) {
    std::vector<std::vector<Marker>> markers = find_markers(function, candidates);
    std::vector<std::optional<SlotSet>> alive_at_start(markers.size());
    std::vector<const llvm::BasicBlock*> pending = {&function.getEntryBlock()};
    while (!pending.empty()) {
        const llvm::BasicBlock* block = pending.back();
        pending.pop_back();
        SlotSet alive = alive_at_start[block->getNumber()].value_or(0);
        for (const Marker& marker : markers[block->getNumber()]) {
            SlotSet own = SlotSet{1} << marker.candidate;
            if (marker.starts) candidates[marker.candidate].conflicts |= alive;
            alive = marker.starts ? alive | own : alive & ~own;
        }
        for (const llvm::BasicBlock* next : llvm::successors(block)) {
            std::optional<SlotSet>& known = alive_at_start[next->getNumber()];
            if (known && (alive & ~*known) == 0) continue;
            known = known.value_or(0) | alive;
            pending.push_back(next);
        }
    }
}

} // namespace

void share_stack_slots(Importer& im) {
    std::vector<Candidate> candidates = find_candidates(im.source);
    if (candidates.size() < 2) return;
    find_conflicts(im.source, candidates);
    struct Slot {
        SlotSet members = 0, conflicts = 0;
        Origin origin;
    };
    std::vector<Slot> slots;
    for (unsigned i = 0; i < candidates.size(); ++i) {
        SlotSet own = SlotSet{1} << i, conflicts = candidates[i].conflicts;
        auto slot = llvm::find_if(
            slots, [&](const Slot& s) { return (s.members & conflicts) == 0 && (s.conflicts & own) == 0; });
        if (slot == slots.end()) slot = slots.insert(slot, {.origin = im.new_origin()});
        slot->members |= own;
        slot->conflicts |= conflicts;
        im.set_origin(candidates[i].alloca, slot->origin);
    }
}

} // namespace swell
