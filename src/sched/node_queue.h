#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace swell {

// The least key comes first, and among equal keys the least number.
class NodeQueue {
public:
    bool empty() const { return heap.empty(); }
    int32_t top_key() const { return static_cast<int32_t>(heap.front() >> 32); }
    void clear() { heap.clear(); }

    void push(int32_t key, uint32_t number) {
        heap.push_back(int64_t{key} << 32 | number);
        std::ranges::push_heap(heap, std::ranges::greater());
    }

    uint32_t pop() {
        auto number = static_cast<uint32_t>(heap.front());
        std::ranges::pop_heap(heap, std::ranges::greater());
        heap.pop_back();
        return number;
    }

private:
    std::vector<int64_t> heap;
};

} // namespace swell
