// Every attribute from LLVM 15 on, and what becomes of it in hir.
#pragma once

#include "hir/module.h"

namespace swell::read {

enum class Reading : uint8_t {
    kept,
    skipped,        // a hint, or something that means nothing on a GPU
    no_capture,     // captures(none)
    memory_limit,   // what `memory` has replaced
    denormal_modes, // what has replaced "denormal-fp-math" and "denormal-fp-math-f32"
};

struct AttributeSpelling {
    std::string_view text;
    uint16_t bitcode = 0;
    Reading reading = Reading::skipped;
    uint8_t memory = 0; // the limit, as the number of Attr::memory
    hir::Attr kind = hir::Attr::text;

    hir::AttributeForm form() const { return hir::attribute_table[static_cast<size_t>(kind)].form; }
};

// Each is null if there is no such attribute.
const AttributeSpelling* find_attribute(std::string_view text);
const AttributeSpelling* find_attribute(uint64_t bitcode);

// In the order of their numbers in bitcode.
constexpr std::string_view denormal_mode_words[] = {"ieee", "preservesign", "positivezero", "dynamic"};

// The attributes of one set, while they are read.
class AttributeCollector {
public:
    // A range that is too wide for hir is skipped.
    void add(const hir::Attribute& attribute) {
        if (attribute.kind != hir::Attr::range || attribute.type->bits <= 64) list.push_back(attribute);
    }
    // For one that has no argument.
    void add_flag(const AttributeSpelling& spelling, bool is_on_function);
    void add_text(std::string_view key, std::string_view value) { add({.key = key, .value = value}); }
    // Two bits each, from the lowest: for results, for operands, and the same two for `float` alone.
    void add_denormal_modes(uint64_t modes, hir::Storage& storage);

    bool empty() const { return list.empty() && memory == any_memory; }
    void clear();
    // Clears it too.
    hir::AttributeSet take(hir::Storage& storage);

private:
    static constexpr uint8_t any_memory = 0xff;

    std::vector<hir::Attribute> list;
    uint8_t memory = any_memory;
};

} // namespace swell::read
