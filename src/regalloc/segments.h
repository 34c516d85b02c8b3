#pragma once

#include "regalloc/lifetimes.h"

namespace swell {

// A stretch of the function during which a register is needed. Each instruction has two moments: it reads at the
// first and writes at the second.
struct Segment {
    uint32_t start = 0, end = 0;

    static uint32_t read_moment(Position position) { return 2 * position; }
    static uint32_t write_moment(Position position) { return 2 * position + 1; }
};

// Many lists of disjoint segments, each in rising order. Most have one segment, and then take no memory of their own.
class SegmentLists {
public:
    uint32_t add_lists(size_t count) {
        heads.resize(heads.size() + count);
        return static_cast<uint32_t>(heads.size() - count);
    }
    std::span<const Segment> operator[](uint32_t list) const {
        const Head& head = heads[list];
        return head.overflow != 0 ? std::span(overflows[head.overflow])
                                  : std::span(&head.only, head.only.end != 0 ? 1 : 0);
    }

    // The segment must overlap none in the list.
    void insert(uint32_t list, Segment segment);
    // Empties `from` into `to`.
    void merge(uint32_t to, uint32_t from);
    bool overlap(uint32_t a, uint32_t b) const;
    bool overlaps(uint32_t list, Segment segment) const;

private:
    struct Head {
        Segment only;
        uint32_t overflow = 0;
    };
    std::vector<Head> heads;
    std::vector<std::vector<Segment>> overflows = {{}};
};

// The segments for which each register is promised, while the function is walked from start to end.
class Bookings {
public:
    // Segments that end by `now` are ignored, in these as in the register's own.
    bool is_clear(Reg r, std::span<const Segment> segments, uint32_t now);
    void book(Reg r, std::span<const Segment> segments, uint32_t now);
    // When the register is next needed.
    uint32_t next_start(Reg r, uint32_t now) {
        if (!any.contains(r)) return UINT32_MAX;
        std::vector<Segment>& list = latest_first[r];
        while (!list.empty() && list.back().end <= now) list.pop_back();
        return list.empty() ? UINT32_MAX : list.back().start;
    }

private:
    RegSet any;
    std::vector<std::vector<Segment>> latest_first;
};

} // namespace swell
