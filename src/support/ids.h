#pragma once

#include <compare>
#include <cstdint>
#include <stddef.h> // NOLINT(modernize-deprecated-headers): the unqualified size_t
#include <vector>

namespace swell {

// An index into one kind of table. The default names nothing, and compares above every real index.
template <typename Tag>
struct Id {
    uint32_t index = UINT32_MAX;

    constexpr Id() = default;
    constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
    constexpr explicit operator bool() const { return index != UINT32_MAX; }
    constexpr auto operator<=>(const Id&) const = default;
    constexpr Id operator+(uint32_t step) const { return Id(index + step); }
    constexpr Id operator-(uint32_t step) const { return Id(index - step); }
    constexpr Id& operator++() {
        ++index;
        return *this;
    }
    constexpr Id operator*() const { return *this; }
};

// The ids from `first` up to but without `last`, for range loops.
template <typename Key>
struct IdRange {
    Key first, last;
    constexpr Key begin() const { return first; }
    constexpr Key end() const { return last; }
};

// A flat table with one entry per id.
template <typename Key, typename T>
class IdVector : public std::vector<T> {
public:
    using std::vector<T>::vector;
    decltype(auto) operator[](Key key) { return std::vector<T>::operator[](key.index); }
    decltype(auto) operator[](Key key) const { return std::vector<T>::operator[](key.index); }
    IdRange<Key> ids() const { return {Key(0), Key(this->size())}; }
    Key add(T entry = {}) {
        this->push_back(static_cast<T&&>(entry));
        return Key(this->size() - 1);
    }
};

} // namespace swell
