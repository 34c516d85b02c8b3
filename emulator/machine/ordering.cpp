#include "machine/ordering.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <queue>

namespace emu {

struct Past::Search {
    using Queue = std::priority_queue<std::pair<u32, const Moment*>>;

    void reach(const Moment* moment, Queue& queue) {
        if (!moment || !reached.insert(moment).second) return;
        (moment->wave.number == WaveId::updates ? behind_updates : queue).emplace(moment->time, moment);
        if (moment->wave.number >= WaveId::updates) return;
        u32& time = latest[moment->wave.number];
        time = std::max(time, moment->time);
    }

    llvm::DenseSet<const Moment*> reached;
    llvm::DenseMap<u32, u32> latest; // by wave
    // Unexplored. A chain of updates may lead through the whole launch, so it is followed last.
    Queue direct, behind_updates;
};

Past::Past() = default;
Past::~Past() = default;

void Past::clear() {
    last_added_ = nullptr;
    search_.reset();
}

void Past::add(const Moment* moment) {
    if (!moment || moment == last_added_) return;
    last_added_ = moment;
    if (!search_) search_ = std::make_unique<Search>();
    search_->reach(moment, search_->direct);
}

bool Past::includes(WaveId wave, u32 time, bool is_hasty) {
    constexpr unsigned hasty_steps = 64;
    if (!search_) return false;
    const auto may_hold_it = [&](const Search::Queue& queue) { return !queue.empty() && queue.top().first >= time; };
    for (unsigned steps = 0; search_->latest.lookup(wave.number) < time; ++steps) {
        Search::Queue& queue = may_hold_it(search_->direct) ? search_->direct : search_->behind_updates;
        if (!may_hold_it(queue) || (is_hasty && steps == hasty_steps)) return false;
        const Moment* moment = queue.top().second;
        queue.pop();
        search_->reach(moment->earlier, queue);
        search_->reach(moment->joined, queue);
    }
    return true;
}

} // namespace emu
