// Attributes of functions, calls, their parameters and results, and variables.
#pragma once

#include "hir/types.h"
#include "support/ids.h"

namespace swell::hir {

enum class AttributeForm : uint8_t {
    flag,
    number,
    type,
    memory,        // Attribute::number has two bits, read and write, for each of `memory_places`
    captures,      // its low four bits are for returning the pointer, the next four for any other way: see capture::
    float_classes, // it is the mask of llvm.is.fpclass
    range,         // from `number` up to but without `end`, in an integer type of up to 64 bits
};

constexpr std::string_view memory_places[] = {"argmem", "inaccessiblemem", "errnomem", ""}; // the last is all else

namespace capture {
constexpr unsigned address_is_null = 1, address = 3, read_provenance = 4, provenance = 12;
} // namespace capture

enum class Attr : uint8_t {
#define ATTRIBUTE(name, ...) name,
#include "hir/attributes.def"
#undef ATTRIBUTE
    text, // "key" or "key"="value"
};

struct AttributeInfo {
    std::string_view text;
    AttributeForm form;
    uint8_t bitcode;
};

constexpr AttributeInfo attribute_table[] = {
#define ATTRIBUTE(name, text, form, bitcode) {text, AttributeForm::form, bitcode},
#include "hir/attributes.def"
#undef ATTRIBUTE
};

struct Attribute {
    Attr kind = Attr::text;
    uint64_t number = 0, end = 0;
    const Type* type = nullptr;
    std::string_view key, value;
};

// Sorted by kind and key, each of which it has once.
class AttributeSet {
public:
    AttributeSet() = default;
    // Of two with the same kind and key, the later stays.
    AttributeSet(Storage& storage, std::span<const Attribute> attributes);

    bool has(Attr kind) const { return (kinds >> static_cast<unsigned>(kind) & 1) != 0; }
    bool has(std::string_view key) const { return find(key) != nullptr; }
    const Attribute* find(Attr kind) const;
    const Attribute* find(std::string_view key) const;
    // Each is zero, null or empty if the attribute is absent.
    uint64_t number(Attr kind) const { return has(kind) ? find(kind)->number : 0; }
    const Type* type(Attr kind) const { return has(kind) ? find(kind)->type : nullptr; }
    std::string_view text(std::string_view key) const;

    std::span<const Attribute> all() const { return list; }
    // A bit for each Attr that it has.
    uint64_t kind_bits() const { return kinds; }

private:
    static_assert(static_cast<unsigned>(Attr::text) < 64);
    uint64_t kinds = 0;
    std::span<const Attribute> list;
};

using AttributeSetId = Id<struct AttributeSetTag>;
using AttributeListId = Id<struct AttributeListTag>;
// The first entry of each of the module's two tables is empty.
constexpr AttributeSetId no_attributes(0);
constexpr AttributeListId no_attribute_list(0);

struct AttributeList {
    AttributeSetId function = no_attributes, result = no_attributes;
    std::span<const AttributeSetId> parameters; // those beyond the end have none
};

} // namespace swell::hir
