// LLVM's types, with amdgcn's layout.
#pragma once

#include "hir/storage.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace swell::hir {

// How deep types, and constants, may lie inside one another.
constexpr unsigned max_nesting = 1000;
constexpr unsigned max_integer_bits = 1 << 23, max_constant_bits = 1 << 12;

enum class TypeKind : uint8_t {
    none, // void
    half,
    bfloat,
    f32,
    f64,
    x86_fp80,
    fp128,
    ppc_fp128,
    integer,
    pointer,
    vector,
    array,
    structure,
    function,
    label,
    metadata,
    token,
    extension, // target("name"), without its parameters
};

constexpr unsigned pointer_bits(unsigned space) {
    constexpr unsigned bits[] = {64, 64, 32, 32, 64, 32, 32, 160, 128, 192};
    return space < std::size(bits) ? bits[space] : 64;
}

// The width in which getelementptr counts.
constexpr unsigned index_bits(unsigned space) {
    return space == 8 ? 48 : pointer_bits(space) == 64 ? 64 : 32;
}

// Interned, so equal types have one address. Only a named structure is told by its name and not its members.
struct Type {
    TypeKind kind = TypeKind::none;
    bool is_packed = false;   // a structure
    bool is_opaque = false;   // a named structure with no body
    bool is_variadic = false; // a function
    bool is_scalable = false; // a vector; once laid out, also what holds one
    bool is_laid_out = false;
    bool is_sized = false; // the next three fields and `offsets` hold
    uint8_t align_log2 = 0;
    uint64_t size_bytes = 0; // from one array element to the next; too_large if it is that or more
    uint64_t bits = 0;       // of a number, a pointer or a vector
    uint32_t space = 0;      // a pointer's
    uint32_t depth = 0;      // how many types lie inside one another here, not looking into named structures
    uint64_t count = 0;      // of elements or members
    // A vector's or an array's element, a structure's members, or a function's result and then its parameters.
    std::span<const Type* const> members;
    std::span<const uint64_t> offsets; // of a structure's members, in bytes
    std::string_view name;             // of a named structure or an extension

    static constexpr uint64_t too_large = uint64_t{1} << 60;

    bool is_void() const { return kind == TypeKind::none; }
    bool is_integer() const { return kind == TypeKind::integer; }
    bool is_integer(unsigned width) const { return is_integer() && bits == width; }
    bool is_float() const { return kind >= TypeKind::half && kind <= TypeKind::ppc_fp128; }
    bool is_pointer() const { return kind == TypeKind::pointer; }
    bool is_vector() const { return kind == TypeKind::vector; }
    bool is_array() const { return kind == TypeKind::array; }
    bool is_structure() const { return kind == TypeKind::structure; }
    bool is_aggregate() const { return is_array() || is_structure(); }
    bool is_function() const { return kind == TypeKind::function; }
    bool is_named() const { return is_structure() && !name.empty(); }

    // A vector's element, or else the type itself.
    const Type* scalar() const { return is_vector() ? members[0] : this; }
    uint64_t lanes() const { return is_vector() ? count : 1; }
    // Whether neither is a vector, or both have the same number of elements.
    bool has_lanes_of(const Type& other) const {
        return is_vector() ? other.is_vector() && count == other.count && is_scalable == other.is_scalable
                           : !other.is_vector();
    }
    // Of a vector, an array or a structure.
    const Type* member(uint64_t index) const { return members[is_structure() ? index : 0]; }
    uint64_t offset_of(uint64_t index) const {
        return is_structure() ? offsets[index] : index * members[0]->size_bytes;
    }
    const Type* result() const { return members[0]; }
    std::span<const Type* const> parameters() const { return members.subspan(1); }

    uint64_t align_bytes() const { return uint64_t{1} << align_log2; }
    // What a variable gets if it asks for nothing.
    unsigned preferred_align_log2() const;
    // How many bytes a store writes.
    uint64_t stored_bytes() const { return is_aggregate() ? size_bytes : (bits + 7) / 8; }
};

// Each maker fails with Status::invalid_input if there can be no such type, or if it is nested too deeply.
class Types {
public:
    explicit Types(Storage& storage);

    // For the kinds that have no parameters.
    const Type* simple(TypeKind kind) const { return simple_types[static_cast<size_t>(kind)]; }
    const Type* integer(uint64_t bits) { return bits <= 64 && integers[bits] ? integers[bits] : make_integer(bits); }
    const Type* pointer(uint64_t space);
    const Type* vector(const Type* element, uint64_t count, bool is_scalable = false);
    const Type* array(const Type* element, uint64_t count);
    const Type* structure(std::span<const Type* const> members, bool is_packed = false);
    const Type* function(const Type* result, std::span<const Type* const> parameters, bool is_variadic = false);
    const Type* extension(std::string_view name);
    // `scalar`, in a vector like `model` if that is one.
    const Type* shaped_like(const Type* model, const Type* scalar);

    // A new structure, opaque until `define`. The printer makes names unique; this one may not be empty.
    const Type* named(std::string_view name);
    void define(const Type* named, std::span<const Type* const> members, bool is_packed);
    const std::vector<const Type*>& named_types() const { return named_list; }

    // A type that holds a named structure has no layout until this. Fails if a structure holds itself.
    // It does nothing yet if the type holds a structure that is still opaque.
    void lay_out(const Type* type);
    // Once every structure is defined. What holds an opaque one is left without a size.
    void lay_out_all();

private:
    const Type* make_integer(uint64_t bits);
    const Type* intern(const Type& model);
    void lay_out(const Type* root, bool is_final);

    Storage& storage;
    const Type* simple_types[static_cast<size_t>(TypeKind::extension)] = {};
    const Type* integers[65] = {};
    const Type* pointers[10] = {};
    InternTable<const Type*> table;
    std::vector<const Type*> named_list, without_layout;
};

} // namespace swell::hir
