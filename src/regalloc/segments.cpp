#include "regalloc/segments.h"

#include <algorithm>

namespace swell {
namespace {

std::span<const Segment> still_to_come(std::span<const Segment> segments, uint32_t now) {
    return {std::ranges::upper_bound(segments, now, {}, &Segment::end), segments.end()};
}

} // namespace

void SegmentLists::insert(uint32_t list, Segment segment) {
    Head& head = heads[list];
    if (head.overflow == 0) {
        if (head.only.end == 0)
            head.only = segment;
        else if (head.only.end == segment.start)
            head.only.end = segment.end;
        else if (head.only.start == segment.end)
            head.only.start = segment.start;
        else
            head.overflow = static_cast<uint32_t>(overflows.size());
        if (head.overflow == 0) return;
        overflows.push_back({head.only});
    }
    std::vector<Segment>& segments = overflows[head.overflow];
    auto after = segments.back().end <= segment.start
                     ? segments.end()
                     : std::ranges::upper_bound(segments, segment.start, {}, &Segment::start);
    if (after != segments.begin() && after[-1].end == segment.start)
        after[-1].end = segment.end;
    else if (after != segments.end() && after->start == segment.end)
        after->start = segment.start;
    else
        segments.insert(after, segment);
}

void SegmentLists::merge(uint32_t to, uint32_t from) {
    if ((*this)[to].size() < (*this)[from].size()) std::swap(heads[to], heads[from]);
    for (size_t i = 0; i < (*this)[from].size(); ++i) insert(to, (*this)[from][i]);
    heads[from] = {};
}

bool SegmentLists::overlaps(uint32_t list, Segment segment) const {
    std::span<const Segment> later = still_to_come((*this)[list], segment.start);
    return !later.empty() && later.front().start < segment.end;
}

bool SegmentLists::overlap(uint32_t a, uint32_t b) const {
    if ((*this)[a].size() > (*this)[b].size()) std::swap(a, b);
    return std::ranges::any_of((*this)[a], [&](Segment segment) { return overlaps(b, segment); });
}

bool Bookings::is_clear(Reg r, std::span<const Segment> segments, uint32_t now) {
    if (segments.empty() || next_start(r, now) >= segments.back().end) return true;
    const std::vector<Segment>& list = latest_first[r];
    auto booked = list.rbegin();
    for (Segment segment : still_to_come(segments, now)) {
        if (booked->end <= segment.start)
            booked = std::ranges::upper_bound(booked, list.rend(), segment.start, {}, &Segment::end);
        if (booked == list.rend()) return true;
        if (booked->start < segment.end) return false;
    }
    return true;
}

void Bookings::book(Reg r, std::span<const Segment> segments, uint32_t now) {
    segments = still_to_come(segments, now);
    if (segments.empty()) return;
    next_start(r, now);
    if (latest_first.size() <= r) latest_first.resize(r + 1);
    any.insert(r);
    // A merge from the back, where the near future is, so that it stops early.
    std::vector<Segment>& list = latest_first[r];
    size_t old = list.size(), at = old + segments.size();
    list.resize(at);
    for (Segment segment : segments) {
        while (old > 0 && list[old - 1].start < segment.start) list[--at] = list[--old];
        list[--at] = segment;
    }
}

} // namespace swell
