#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>

namespace swell::read {

// Finds a word's position in a fixed list. It is made at compile time.
template <size_t Count>
class WordTable {
public:
    static constexpr int absent = -1;

    // Rows without a word are never found. Of two with the same word, the first is.
    template <typename Rows, typename WordOf = std::identity>
    consteval explicit WordTable(const Rows& rows, WordOf word_of = {}) {
        for (size_t row = 0; row < Count; ++row) {
            words[row] = std::invoke(word_of, rows[row]);
            if (words[row].empty()) continue;
            size_t slot = first_slot(words[row]);
            while (slots[slot] != 0) slot = (slot + 1) % slot_count;
            slots[slot] = static_cast<uint8_t>(row + 1);
        }
    }

    // `word` is not empty.
    constexpr int find(std::string_view word) const {
        for (size_t slot = first_slot(word); slots[slot] != 0; slot = (slot + 1) % slot_count)
            if (words[slots[slot] - 1] == word) return slots[slot] - 1;
        return absent;
    }

private:
    static_assert(Count < UINT8_MAX);
    static constexpr size_t slot_count = std::bit_ceil(Count * 8);

    static constexpr size_t first_slot(std::string_view word) {
        return (word.size() * 37 + word.front() * size_t{17} + word[word.size() / 2] * size_t{5} + word.back()) %
               slot_count;
    }

    std::array<std::string_view, Count> words = {};
    std::array<uint8_t, slot_count> slots = {};
};

template <typename Row, size_t Count, typename... WordOf>
WordTable(const Row (&)[Count], WordOf...) -> WordTable<Count>;
template <typename Row, size_t Count, typename... WordOf>
WordTable(const std::array<Row, Count>&, WordOf...) -> WordTable<Count>;

} // namespace swell::read
