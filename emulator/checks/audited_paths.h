// Spares a wave the audit of a path that another has taken. The auditors see nothing but instructions, so the same
// ones pass again whenever the auditors start as they did then.
#pragma once

#include "checks/hazards.h"

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace emu {

// The stretches of one program that have passed. Waves on any thread may share it.
class AuditedPaths {
public:
    AuditedPaths(const Target& target, unsigned lanes) : target_(target), lanes_(lanes) {}

private:
    friend class HazardChecker;
    struct Stretch;
    using Position = const Instruction* const*;

    // Where a wave that was at `from` in a stretch went on, when it met `to` instead.
    struct Exit {
        Position from;
        const Instruction* to;
        const Stretch* stretch;
        const Exit* older;
    };

    struct Stretch {
        HazardAuditors before;
        std::vector<const Instruction*> instructions; // and a null
        mutable std::atomic<const Exit*> exits;
    };

    struct Place {
        const Stretch* stretch = nullptr;
        Position position = nullptr;
    };

    struct Start {
        RegisterLimits limits;
        Allowances allowed;
        const Stretch* stretch;
    };

    const Stretch& start(RegisterLimits limits, Allowances allowed);
    // These also note the exit. They give null if there is no such stretch, and if there is no room for it.
    const Stretch* find(Place from, const HazardAuditors& before, const Instruction& first);
    const Stretch* add(Place from, HazardAuditors before, std::span<const Instruction* const> instructions);
    const Stretch* add_exit(Place from, const Stretch& to);

    Target target_;
    unsigned lanes_;
    std::mutex mutex_;
    std::deque<Stretch> stretches_;
    std::deque<Exit> exits_;
    std::vector<Start> starts_;
    std::unordered_multimap<const Instruction*, const Stretch*> by_first_;
};

// Audits one wave at a time.
class HazardChecker {
public:
    HazardChecker(AuditedPaths& paths, RegisterLimits limits, Allowances allowed)
        : paths_(paths), start_(paths.start(limits, allowed)) {
        reset();
    }

    // Faults if the instruction comes too soon. It must live as long as the paths.
    void issue(const Instruction& inst) {
        if (*expected_ == &inst)
            ++expected_;
        else
            issue_unexpected(inst);
    }
    // Forgets the past, for a new wave.
    void reset() { follow(start_, 0); }

private:
    enum class Activity : u8 { following, between_stretches, recording, only_auditing };

    void follow(const AuditedPaths::Stretch& stretch, size_t done) {
        activity_ = Activity::following;
        last_.stretch = &stretch;
        expected_ = &stretch.instructions[done];
    }
    void issue_unexpected(const Instruction& inst);
    void catch_up();
    void finish_recording();

    AuditedPaths::Position expected_ = nullptr; // points to a null unless a stretch is followed
    Activity activity_ = Activity::following;
    AuditedPaths& paths_;
    const AuditedPaths::Stretch& start_;
    AuditedPaths::Place last_; // where the wave left known ground
    HazardAuditors auditors_;  // out of date while a stretch is followed
    HazardAuditors before_recording_;
    std::vector<const Instruction*> recorded_;
};

} // namespace emu
