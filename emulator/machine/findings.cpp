#include "machine/findings.h"

namespace emu {

bool Findings::is_listed(const Instruction& first, const Instruction& second) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(std::array{&first, &second}, [&](const Instruction* inst) {
        const auto [entry, is_new] = listed_.try_emplace(inst);
        if (is_new) entry->second = is_listed_(*inst);
        return entry->second;
    });
}

bool Findings::has(Finding::Kind kind, const Instruction& earlier, const Instruction& later) const {
    const std::scoped_lock lock(mutex_);
    return pairs_.contains({kind, &earlier, &later});
}

void Findings::add(Finding finding) {
    const std::scoped_lock lock(mutex_);
    pairs_.emplace(finding.kind, finding.earlier.inst, finding.later.inst);
    found_.push_back(std::move(finding));
}

void Findings::note_polling(const Instruction& load, Place place) {
    const std::scoped_lock lock(mutex_);
    polling_.insert(&load);
    polled_.insert(place);
}

bool Findings::is_polling(const Instruction& load) const {
    const std::scoped_lock lock(mutex_);
    return polling_.contains(&load);
}

void Findings::note_updating(const Instruction& load) {
    const std::scoped_lock lock(mutex_);
    updating_.insert(&load);
}

void Findings::note_atomic_store(const Instruction& store) {
    const std::scoped_lock lock(mutex_);
    atomic_stores_.insert(&store);
}

std::vector<Finding> Findings::standing() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Finding> findings = found_;
    std::erase_if(findings, [&](const Finding& finding) {
        const auto is_atomic = [&](const Instruction* store) { return !store || atomic_stores_.contains(store); };
        if (finding.stores[0] || finding.stores[1])
            return polled_.contains(finding.place) || std::ranges::all_of(finding.stores, is_atomic);
        return (finding.lapses_if_polling && (polling_.contains(finding.load) || polled_.contains(finding.place))) ||
               (finding.lapses_if_updating && updating_.contains(finding.load));
    });
    return findings;
}

} // namespace emu
