#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <sys/mman.h>

namespace swell {

// Hands out spans of memory in constant time, from huge pages. A span that comes back is joined to its free
// neighbours, so one pass's tables serve the next whatever their sizes: fresh pages cost far more than used ones.
// Nothing goes back to the system.
class SpanHeap {
public:
    static constexpr size_t header_bytes = 16; // its last word is the span's size, header included
    static constexpr size_t least_bytes = 512;
    static constexpr size_t most_bytes = size_t{1} << 46;

    // `bytes` is a multiple of the header's size, and includes it. Returns what follows the header, or null.
    void* take(size_t bytes) {
        Span* span = find_free(bytes);
        if (span == nullptr) return take_from_top(bytes);
        unlink(*span);
        if (const size_t rest = span->bytes - bytes; rest >= least_bytes) {
            span->bytes = bytes;
            link(span->following(), rest);
        }
        span->following().free_bytes_before = 0;
        return &span->next;
    }

    void give_back(void* memory) {
        auto* span = reinterpret_cast<Span*>(static_cast<char*>(memory) - header_bytes);
        Span& after = span->following();
        size_t bytes = span->bytes + span->free_bytes_before;
        if (span->free_bytes_before != 0) unlink(*(span = &span->preceding()));
        if (&after == top) {
            top = span;
            top_bytes += bytes;
            return;
        }
        if (after.bytes != 0 && &after.following() != top && after.following().free_bytes_before != 0) {
            unlink(after);
            bytes += after.bytes;
        }
        link(*span, bytes);
    }

private:
    struct Span {
        size_t free_bytes_before; // the size of the span before this one, if that is free
        size_t bytes;             // 0 at the end of a region
        Span *next, *previous;    // in its bin, while it is free

        Span& following() { return *reinterpret_cast<Span*>(reinterpret_cast<char*>(this) + bytes); }
        Span& preceding() { return *reinterpret_cast<Span*>(reinterpret_cast<char*>(this) - free_bytes_before); }
    };

    static constexpr size_t huge_page_bytes = size_t{2} << 20;
    static constexpr size_t first_region_bytes = 8 * huge_page_bytes, largest_region_bytes = 128 * huge_page_bytes;
    static constexpr unsigned bin_count = 192;

    // Four bins to an octave.
    static unsigned bin_of(size_t bytes) {
        const unsigned octave = std::bit_width(bytes) - 1;
        return 4 * octave + (bytes >> (octave - 2) & 3);
    }

    Span* find_free(size_t bytes) const {
        unsigned bin = bin_of(bytes);
        if (bins[bin] != nullptr && bins[bin]->bytes >= bytes) return bins[bin];
        for (++bin; bin < bin_count; bin = (bin | 63) + 1)
            if (uint64_t later = filled[bin / 64] >> bin % 64) return bins[bin + std::countr_zero(later)];
        return nullptr;
    }

    void link(Span& span, size_t bytes) {
        const unsigned bin = bin_of(bytes);
        span = {0, bytes, bins[bin], nullptr};
        span.following().free_bytes_before = bytes;
        if (span.next != nullptr) span.next->previous = &span;
        bins[bin] = &span;
        filled[bin / 64] |= uint64_t{1} << bin % 64;
    }

    void unlink(const Span& span) {
        const unsigned bin = bin_of(span.bytes);
        (span.previous != nullptr ? span.previous->next : bins[bin]) = span.next;
        if (span.next != nullptr) span.next->previous = span.previous;
        if (bins[bin] == nullptr) filled[bin / 64] &= ~(uint64_t{1} << bin % 64);
    }

    void* take_from_top(size_t bytes) {
        if (bytes > top_bytes && !start_region(std::max(bytes, next_region_bytes)) && !start_region(bytes))
            return nullptr;
        Span& span = *top;
        span.free_bytes_before = 0;
        span.bytes = bytes;
        top = &span.following();
        top_bytes -= bytes;
        return &span.next;
    }

    bool start_region(size_t bytes) {
        // The extra is for alignment, and for the header that ends the region.
        const size_t mapped_bytes = bytes + huge_page_bytes + header_bytes;
        void* region = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (region == MAP_FAILED) return false;
        madvise(region, mapped_bytes, MADV_HUGEPAGE);
        if (top != nullptr) top->free_bytes_before = top->bytes = 0;
        top = reinterpret_cast<Span*>(static_cast<char*>(region) +
                                      -reinterpret_cast<uintptr_t>(region) % huge_page_bytes);
        top_bytes = bytes;
        next_region_bytes = std::min(4 * next_region_bytes, largest_region_bytes);
        return true;
    }

    Span* bins[bin_count] = {};
    uint64_t filled[bin_count / 64] = {}; // a bit for each bin that is not empty
    Span* top = nullptr;                  // the rest of the newest region; the span before it is never free
    size_t top_bytes = 0;
    size_t next_region_bytes = first_region_bytes;
};

} // namespace swell
