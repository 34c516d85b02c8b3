#include "machine/ordering.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <queue>

namespace emu {

struct Past::Search {
    void reach(const Moment* moment) {
        if (!moment || !reached.insert(moment).second) return;
        unexplored.emplace(moment->time, moment);
        if (moment->wave == WaveId()) return;
        u32& time = latest[moment->wave.number];
        time = std::max(time, moment->time);
    }

    llvm::DenseSet<const Moment*> reached;
    llvm::DenseMap<u32, u32> latest; // by wave
    std::priority_queue<std::pair<u32, const Moment*>> unexplored;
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
    search_->reach(moment);
}

bool Past::includes(WaveId wave, u32 time) {
    if (!search_) return false;
    while (search_->latest.lookup(wave.number) < time) {
        if (search_->unexplored.empty() || search_->unexplored.top().first < time) return false;
        const Moment* moment = search_->unexplored.top().second;
        search_->unexplored.pop();
        search_->reach(moment->earlier);
        search_->reach(moment->joined);
    }
    return true;
}

} // namespace emu
