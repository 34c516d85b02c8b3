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

void Findings::note_polling(const Instruction& load) {
    const std::scoped_lock lock(mutex_);
    polling_.insert(&load);
}

bool Findings::is_polling(const Instruction& load) const {
    const std::scoped_lock lock(mutex_);
    return polling_.contains(&load);
}

void Findings::note_updating(const Instruction& load) {
    const std::scoped_lock lock(mutex_);
    updating_.insert(&load);
}

std::vector<Finding> Findings::standing() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Finding> findings = found_;
    std::erase_if(findings, [&](const Finding& finding) {
        return (finding.lapses_if_polling && polling_.contains(finding.load)) ||
               (finding.lapses_if_updating && updating_.contains(finding.load));
    });
    return findings;
}

} // namespace emu
