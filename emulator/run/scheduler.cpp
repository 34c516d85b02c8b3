#include "run/scheduler.h"

#include <llvm/Support/Threading.h>

#include <condition_variable>
#include <thread>
#include <utility>

namespace emu {
namespace {

// More than the largest chip holds.
constexpr u64 max_resident_waves = 16384;
// A launch that is over by then is not worth a thread.
constexpr u64 instructions_before_threads = 20'000;
// When all have polled for this long together, one goes on alone to see whether its loop has an end.
constexpr u64 shared_polling_instructions = 8'000'000;
constexpr u64 quiet_rounds_for_each_resident = 256;

class Scheduler {
public:
    Scheduler(Dispatch& dispatch, const WorkgroupStarter& start, const WorkgroupFinisher& finish)
        : dispatch_(dispatch), start_(start), finish_(finish), total_(volume(dispatch.grid.workgroup_counts())),
          capacity_(max_resident_waves / ((volume(dispatch.grid.workgroup) - 1) / dispatch.setup.lanes + 1)) {
        if (total_ > WaveId::updates / max_workgroup_waves)
            bad_input(
                format("the emulator runs at most %u workgroups in a launch", WaveId::updates / max_workgroup_waves));
    }

    Statistics run() {
        work();
        for (std::thread& helper : helpers_) helper.join();
        dispatch_.conclude(failure_);
        Statistics counts;
        for (const Slot& slot : slots_) {
            counts.instructions += slot.executor.counts().instructions;
            counts.waves += slot.executor.counts().waves;
        }
        return dispatch_.finish(counts);
    }

private:
    struct Slot {
        Slot(Dispatch& dispatch, u64 seed) : executor(dispatch, seed) {}

        Executor executor;
        u32 workgroup = 0;
        Turn::Outcome outcome = Turn::ended;
        u64 changes_seen = 0; // when its last turn began
    };

    using Lock = std::unique_lock<std::mutex>;

    u64 resident() const { return started_ - ended_; }

    void work() {
        Lock lock(mutex_);
        try {
            while (!failure_ && ended_ < total_) {
                if (started_ < total_ && resident() < room_)
                    take_turn(free_slot(), started_++, lock);
                else if (!ready_.empty())
                    take_turn(pop(ready_), std::nullopt, lock);
                else if (waiting_.size() < resident())
                    turn_ended_.wait(lock);
                else
                    resolve_waiting(lock);
            }
        } catch (...) {
            if (!lock) lock.lock();
            if (!failure_) failure_ = std::current_exception();
        }
        turn_ended_.notify_all();
    }

    static Slot& pop(std::deque<Slot*>& slots) {
        Slot& slot = *slots.front();
        slots.pop_front();
        return slot;
    }

    Slot& free_slot() {
        if (!free_.empty()) return pop(free_);
        return slots_.emplace_back(dispatch_, dispatch_.options.seed + (u64{slots_.size()} << 32));
    }

    void take_turn(Slot& slot, std::optional<u32> new_workgroup, Lock& lock, bool persists = false) {
        if (std::exchange(slot.changes_seen, changes_) != changes_) slot.executor.forget_states();
        const u64 patience = quiet_rounds_for_each_resident * resident();
        lock.unlock();
        if (new_workgroup) start_(slot.executor, slot.workgroup = *new_workgroup);
        const Turn turn = slot.executor.run_turn(patience, persists);
        lock.lock();

        slot.outcome = turn.outcome;
        (turn.outcome == Turn::ended ? free_ : turn.outcome == Turn::busy ? ready_ : waiting_).push_back(&slot);
        polling_instructions_ += turn.instructions;
        if (turn.changed_global_memory || (turn.outcome != Turn::polling && turn.outcome != Turn::stuck))
            polling_instructions_ = 0;
        changes_ += turn.changed_global_memory;
        if (turn.outcome == Turn::ended) {
            if (finish_) finish_(slot.workgroup);
            ++ended_;
            busy_turns_ = 0;
            room_ = std::max<u64>(room_ - 1, helpers_.size() + 1);
        }
        // A loop may change memory while it waits, as one that takes a semaphore and gives it back does.
        if (turn.outcome == Turn::busy && ++busy_turns_ > 2 * resident() * resident()) make_room();
        // Whoever waits for this workgroup looks again, but not so often that looking costs more than working.
        if (turn.outcome <= Turn::busy && ++turns_since_waking_ >= waiting_.size()) wake_waiting();
        turn_ended_.notify_all();
        note_work(turn.instructions);
    }

    void make_room() { room_ = std::max(room_, std::min(2 * resident(), capacity_)); }

    void wake_waiting() {
        turns_since_waking_ = 0;
        ready_.insert(ready_.end(), waiting_.begin(), waiting_.end());
        waiting_.clear();
    }

    // For when all resident workgroups wait. More are let in only if these have all seen the latest change.
    void resolve_waiting(Lock& lock) {
        if (std::ranges::any_of(waiting_, [&](Slot* slot) { return slot->changes_seen != changes_; }))
            return wake_waiting();
        if (started_ < total_ && resident() < capacity_) return make_room();
        const auto moving = std::ranges::find_if(waiting_, [](Slot* slot) { return slot->outcome != Turn::stuck; });
        if (moving == waiting_.end()) throw waiting_.front()->executor.deadlock();
        if (polling_instructions_ <= shared_polling_instructions) return wake_waiting();
        Slot& slot = **moving;
        waiting_.erase(moving);
        take_turn(slot, std::nullopt, lock, true);
    }

    void note_work(u64 instructions) {
        const RunOptions& options = dispatch_.options;
        if (options.on_progress) {
            const std::scoped_lock lock(dispatch_.host_mutex);
            options.on_progress(ended_, total_);
        }
        if (instructions_ < instructions_before_threads &&
            (instructions_ += instructions) >= instructions_before_threads)
            add_threads();
    }

    void add_threads() {
        const RunOptions& options = dispatch_.options;
        if (options.trace || options.timing || options.inexact) return;
        const u64 threads =
            options.threads != 0 ? options.threads : llvm::hardware_concurrency().compute_thread_count();
        const u64 useful = std::min({threads, total_ - ended_, capacity_});
        if (useful < 2) return;
        dispatch_.device.is_threaded = true;
        try {
            for (; helpers_.size() + 1 < useful; ++room_) helpers_.emplace_back([this] { work(); });
        } catch (const std::system_error&) {
            return; // the system allows no more, so fewer do the work
        }
    }

    Dispatch& dispatch_;
    const WorkgroupStarter& start_;
    const WorkgroupFinisher& finish_;
    const u64 total_;
    const u64 capacity_;

    std::mutex mutex_; // for all that follows
    std::condition_variable turn_ended_;
    std::deque<Slot> slots_;
    std::deque<Slot*> free_, ready_, waiting_;
    u64 started_ = 0;
    u64 ended_ = 0;
    u64 room_ = 1;    // for resident workgroups
    u64 changes_ = 0; // turns that changed global memory
    u64 turns_since_waking_ = 0;
    u64 busy_turns_ = 0; // since a workgroup ended
    u64 instructions_ = 0;
    u64 polling_instructions_ = 0; // since anything else happened
    std::exception_ptr failure_;
    std::vector<std::thread> helpers_;
};

} // namespace

Statistics run_workgroups(Dispatch& dispatch, const WorkgroupStarter& start, const WorkgroupFinisher& finish) {
    return Scheduler(dispatch, start, finish).run();
}

} // namespace emu
