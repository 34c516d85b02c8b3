#include "checks/audited_paths.h"

#include <algorithm>

namespace emu {
namespace {

// Bounds the memory for code in which the auditors never come back to a state.
constexpr size_t max_stretches_from_one_instruction = 256;
// Other waves gain from a stretch only once it has ended.
constexpr size_t max_stretch_instructions = 1024;

constexpr const Instruction* no_instruction = nullptr;

bool ends_stretch(const Instruction& inst) {
    return inst.role == Role::branch || inst.role == Role::call || inst.role == Role::jump ||
           inst.role == Role::barrier_signal || inst.role == Role::end;
}

HazardAuditors copy_of(const HazardAuditors& auditors) {
    HazardAuditors copies;
    copies.reserve(auditors.size());
    for (const auto& auditor : auditors) copies.push_back(auditor->copy());
    return copies;
}

bool are_equal(const HazardAuditors& some, const HazardAuditors& others) {
    return std::ranges::equal(some, others, [](const auto& one, const auto& other) { return one->equals(*other); });
}

} // namespace

const AuditedPaths::Stretch& AuditedPaths::start(RegisterLimits limits, Allowances allowed) {
    const std::scoped_lock lock(mutex_);
    for (const Start& known : starts_)
        if (known.limits == limits && known.allowed == allowed) return *known.stretch;
    Stretch& stretch = stretches_.emplace_back();
    stretch.before = make_auditors(target_, lanes_, limits, allowed);
    stretch.instructions.push_back(nullptr);
    starts_.push_back({limits, allowed, &stretch});
    return stretch;
}

const AuditedPaths::Stretch* AuditedPaths::add_exit(Place from, const Stretch& to) {
    std::atomic<const Exit*>& newest = from.stretch->exits;
    for (const Exit* exit = newest; exit; exit = exit->older)
        if (exit->from == from.position && exit->to == to.instructions[0]) return &to;
    newest = &exits_.emplace_back(Exit{from.position, to.instructions[0], &to, newest});
    return &to;
}

const AuditedPaths::Stretch* AuditedPaths::find(Place from, const HazardAuditors& before, const Instruction& first) {
    const std::scoped_lock lock(mutex_);
    for (auto [known, end] = by_first_.equal_range(&first); known != end; ++known)
        if (are_equal(known->second->before, before)) return add_exit(from, *known->second);
    return nullptr;
}

// Waves that run side by side may record the same stretch.
const AuditedPaths::Stretch* AuditedPaths::add(Place from, HazardAuditors before,
                                               std::span<const Instruction* const> instructions) {
    const std::scoped_lock lock(mutex_);
    size_t rivals = 0;
    for (auto [known, end] = by_first_.equal_range(instructions[0]); known != end; ++known, ++rivals)
        if (std::ranges::equal(known->second->instructions, instructions) && are_equal(known->second->before, before))
            return add_exit(from, *known->second);
    if (rivals >= max_stretches_from_one_instruction) return nullptr;
    Stretch& stretch = stretches_.emplace_back();
    stretch.before = std::move(before);
    stretch.instructions.assign(instructions.begin(), instructions.end());
    by_first_.emplace(instructions[0], &stretch);
    return add_exit(from, stretch);
}

void HazardChecker::catch_up() {
    auditors_ = copy_of(last_.stretch->before);
    for (const Instruction* inst : std::ranges::subrange(last_.stretch->instructions.data(), expected_))
        for (const auto& auditor : auditors_) auditor->issue(*inst);
    last_.position = expected_;
    expected_ = &no_instruction;
    activity_ = Activity::between_stretches;
}

void HazardChecker::finish_recording() {
    recorded_.push_back(nullptr);
    const AuditedPaths::Stretch* stretch = paths_.add(last_, std::move(before_recording_), recorded_);
    if (stretch) last_ = {stretch, &stretch->instructions.back()};
    activity_ = stretch ? Activity::between_stretches : Activity::only_auditing;
}

void HazardChecker::issue_unexpected(const Instruction& inst) {
    if (activity_ == Activity::following) {
        for (const AuditedPaths::Exit* exit = last_.stretch->exits; exit; exit = exit->older)
            if (exit->from == expected_ && exit->to == &inst) return follow(*exit->stretch, 1);
        catch_up();
    }
    if (activity_ == Activity::between_stretches) {
        if (const AuditedPaths::Stretch* known = paths_.find(last_, auditors_, inst)) return follow(*known, 1);
        before_recording_ = copy_of(auditors_);
        recorded_.clear();
        activity_ = Activity::recording;
    }
    for (const auto& auditor : auditors_) auditor->issue(inst);
    if (activity_ != Activity::recording) return;
    recorded_.push_back(&inst);
    if (ends_stretch(inst) || recorded_.size() == max_stretch_instructions) finish_recording();
}

} // namespace emu
