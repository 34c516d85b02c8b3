#pragma once

#include <cstdint>

namespace swell {

// One 32-bit physical register. Numbers below 512 are gfx9's source operand codes; the encoder maps them
// where another family differs.
using Reg = uint16_t;

namespace reg {
constexpr Reg first_sgpr = 0;
constexpr Reg vcc = 106;
constexpr Reg vcc_hi = 107;
constexpr Reg ttmp7 = 115;
constexpr Reg ttmp8 = 116;
constexpr Reg ttmp9 = 117;
constexpr Reg m0 = 124;
constexpr Reg null = 125;
constexpr Reg exec = 126;
constexpr Reg exec_hi = 127;
constexpr Reg flat_scratch = 230; // a pair on gfx9, whose own code for it is that of s102
constexpr Reg shared_base = 235;  // read as 64 bits; the aperture is the high half
constexpr Reg private_base = 237;
constexpr Reg first_vgpr = 256;
constexpr Reg first_agpr = 512;
constexpr Reg count = 768;
constexpr Reg none = UINT16_MAX;

constexpr Reg scratch_descriptor = 0; // four SGPRs, where the target has buffer scratch
constexpr Reg return_address = 30;
constexpr Reg stack_pointer = 32;
constexpr Reg frame_pointer = 33;
} // namespace reg

constexpr Reg sgpr(unsigned number) {
    return static_cast<Reg>(reg::first_sgpr + number);
}
constexpr Reg vgpr(unsigned number) {
    return static_cast<Reg>(reg::first_vgpr + number);
}
constexpr Reg agpr(unsigned number) {
    return static_cast<Reg>(reg::first_agpr + number);
}
constexpr bool is_sgpr(Reg r) {
    return r < reg::vcc;
}
constexpr bool is_scalar_reg(Reg r) {
    return r < reg::first_vgpr;
}
constexpr bool is_vgpr(Reg r) {
    return r >= reg::first_vgpr && r < reg::first_agpr;
}
constexpr bool is_agpr(Reg r) {
    return r >= reg::first_agpr && r < reg::count;
}

// A set of physical registers.
class RegSet {
public:
    static constexpr RegSet range(Reg first, unsigned size) {
        RegSet result;
        result.insert(first, size);
        return result;
    }

    constexpr bool contains(Reg r) const { return (words[r / 64] >> (r % 64) & 1) != 0; }
    constexpr void insert(Reg r) { words[r / 64] |= uint64_t{1} << (r % 64); }
    constexpr void erase(Reg r) { words[r / 64] &= ~(uint64_t{1} << (r % 64)); }
    constexpr void insert(Reg first, unsigned size) {
        for (unsigned from = first, end = first + size; from < end; from = (from | 63) + 1) {
            const unsigned count = end - from < 64 ? end - from : 64;
            words[from / 64] |= ~uint64_t{0} >> (64 - count) << (from % 64);
        }
    }

    // The lowest member that is at least `from`, or reg::none.
    constexpr Reg first(unsigned from = 0) const {
        for (unsigned word = from / 64; word < word_count; ++word) {
            uint64_t bits = word == from / 64 ? words[word] & (~uint64_t{0} << (from % 64)) : words[word];
            if (bits != 0) return static_cast<Reg>(word * 64 + __builtin_ctzll(bits));
        }
        return reg::none;
    }
    // The highest member, or reg::none.
    constexpr Reg last() const {
        for (unsigned word = word_count; word-- > 0;)
            if (words[word] != 0) return static_cast<Reg>(word * 64 + 63 - __builtin_clzll(words[word]));
        return reg::none;
    }
    constexpr bool empty() const {
        uint64_t any = 0;
        for (uint64_t word : words) any |= word;
        return any == 0;
    }
    constexpr unsigned size() const {
        unsigned total = 0;
        for (uint64_t word : words)
            if (word != 0) total += __builtin_popcountll(word);
        return total;
    }

    constexpr RegSet& operator|=(const RegSet& other) {
        for (unsigned i = 0; i < word_count; ++i) words[i] |= other.words[i];
        return *this;
    }
    constexpr RegSet& operator&=(const RegSet& other) {
        for (unsigned i = 0; i < word_count; ++i) words[i] &= other.words[i];
        return *this;
    }
    constexpr RegSet& operator-=(const RegSet& other) {
        for (unsigned i = 0; i < word_count; ++i) words[i] &= ~other.words[i];
        return *this;
    }
    friend constexpr RegSet operator|(RegSet a, const RegSet& b) { return a |= b; }
    friend constexpr RegSet operator&(RegSet a, const RegSet& b) { return a &= b; }
    friend constexpr RegSet operator-(RegSet a, const RegSet& b) { return a -= b; }
    constexpr bool operator==(const RegSet&) const = default;

    // The set must not change meanwhile.
    struct Iterator {
        const RegSet* set;
        unsigned word;
        uint64_t bits_left;

        constexpr Reg operator*() const { return static_cast<Reg>(word * 64 + __builtin_ctzll(bits_left)); }
        constexpr void operator++() {
            bits_left &= bits_left - 1;
            skip_empty_words();
        }
        constexpr bool operator!=(const Iterator& other) const { return bits_left != other.bits_left; }
        constexpr Iterator& skip_empty_words() {
            while (bits_left == 0 && ++word < word_count) bits_left = set->words[word];
            return *this;
        }
    };
    constexpr Iterator begin() const { return Iterator{this, 0, words[0]}.skip_empty_words(); }
    constexpr Iterator end() const { return {this, word_count, 0}; }

private:
    static constexpr unsigned word_count = reg::count / 64;
    uint64_t words[word_count] = {};
};

constexpr RegSet all_sgprs = RegSet::range(reg::first_sgpr, reg::vcc);
constexpr RegSet all_vgprs = RegSet::range(reg::first_vgpr, 256);
constexpr RegSet all_agprs = RegSet::range(reg::first_agpr, 256);

} // namespace swell
