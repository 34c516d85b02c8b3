#pragma once

#include "read/text_lexer.h"

#include <map>

namespace swell::read {

template <typename Meaning>
struct Symbol {
    Meaning meaning = {};
    uint32_t first_use = 0; // its offset in the text
    bool is_defined = false;
};

// One of the text's namespaces. Looking a name or a number up adds it, and moves the other symbols.
template <typename Meaning>
class Symbols {
public:
    // Numbers may have gaps, so only those that the text could hold that many of go in an array.
    explicit Symbols(size_t text_bytes) : most_dense(text_bytes / 4) {}

    Symbol<Meaning>& operator[](const Token& token) {
        return token.has_number ? numbered(token.number) : named(token.text);
    }
    Symbol<Meaning>& numbered(uint64_t number) {
        return at(number < dense.size() ? dense[number] : far_serial(number));
    }
    Symbol<Meaning>& named(std::string_view name) {
        Name& entry =
            names.entry(std::hash<std::string_view>()(name), [&](const Name& other) { return other.text == name; });
        entry.text = name;
        return at(entry.serial);
    }

    // In the order of first mention.
    std::span<Symbol<Meaning>> all() { return symbols; }
    // Takes constant time: the tables stay, and their entries are out of date.
    void clear() {
        forgotten += static_cast<uint32_t>(symbols.size());
        symbols.clear();
    }

private:
    struct Name {
        std::string_view text;
        uint32_t serial = 0;
        explicit operator bool() const { return serial != 0; }
    };

    // Serials count the symbols that there have ever been, from one.
    Symbol<Meaning>& at(uint32_t& serial) {
        if (serial <= forgotten) {
            symbols.emplace_back();
            serial = forgotten + static_cast<uint32_t>(symbols.size());
        }
        return symbols[serial - forgotten - 1];
    }

    uint32_t& far_serial(uint64_t number) {
        if (number >= most_dense) return sparse[number];
        dense.resize(std::min<uint64_t>(number * 2 + 64, most_dense));
        return dense[number];
    }

    std::vector<Symbol<Meaning>> symbols;
    uint32_t forgotten = 0;
    size_t most_dense;
    std::vector<uint32_t> dense;
    std::map<uint64_t, uint32_t> sparse;
    hir::InternTable<Name> names;
};

} // namespace swell::read
