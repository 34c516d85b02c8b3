#include "hir/types.h"

#include "support/error.h"

#include <bit>
#include <string>

namespace swell::hir {
namespace {

constexpr unsigned max_address_space = (1 << 24) - 1, widest_integer_align_log2 = 3, preferred_aggregate_align_log2 = 3;

// By TypeKind, up to the last float.
constexpr unsigned simple_bits[] = {0, 16, 16, 32, 64, 80, 128, 128};

uint64_t capped_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? Type::too_large : std::min(product, Type::too_large);
}

// Numbers, pointers and vectors are aligned to their size, rounded up to a power of two.
void lay_out_scalar(Type& type) {
    type.is_laid_out = true;
    type.is_sized = type.bits != 0;
    if (!type.is_sized) return;
    type.align_log2 = static_cast<uint8_t>(std::bit_width(type.stored_bytes() - 1));
    if (type.is_integer()) type.align_log2 = std::min<uint8_t>(type.align_log2, widest_integer_align_log2);
    type.size_bytes = align_up(type.stored_bytes(), type.align_bytes());
}

// Its members have their layouts.
void lay_out_aggregate(Type& type, Storage& storage) {
    type.is_laid_out = true;
    type.is_sized = !type.is_opaque && std::ranges::all_of(type.members, &Type::is_sized);
    type.is_scalable = std::ranges::any_of(type.members, &Type::is_scalable);
    if (!type.is_sized) return;
    if (type.is_array()) {
        type.align_log2 = type.members[0]->align_log2;
        type.size_bytes = capped_product(type.count, type.members[0]->size_bytes);
        return;
    }
    const std::span<uint64_t> offsets = storage.allocate<uint64_t>(type.count);
    uint64_t end = 0;
    for (size_t i = 0; i < type.count; ++i) {
        const Type& member = *type.members[i];
        if (!type.is_packed) type.align_log2 = std::max(type.align_log2, member.align_log2);
        offsets[i] = type.is_packed ? end : align_up(end, member.align_bytes());
        end = std::min(offsets[i] + member.size_bytes, Type::too_large);
    }
    type.offsets = offsets;
    type.size_bytes = align_up(end, type.align_bytes());
}

bool can_be_member(const Type* type) {
    return !type->is_void() && !(type->kind >= TypeKind::function && type->kind <= TypeKind::token);
}

void check_members(std::span<const Type* const> members) {
    if (!std::ranges::all_of(members, can_be_member)) fail_invalid("an array or a structure cannot hold this type");
}

uint64_t hash_of(const Type& type) {
    uint64_t hash = mix_hash(mix_hash(static_cast<uint64_t>(type.kind) << 32 | type.space, type.bits), type.count);
    for (const Type* member : type.members) hash = mix_hash(hash, reinterpret_cast<uintptr_t>(member));
    return type.name.empty() ? hash : mix_hash(hash, std::hash<std::string_view>()(type.name));
}

bool is_same(const Type& a, const Type& b) {
    return a.kind == b.kind && a.bits == b.bits && a.space == b.space && a.count == b.count &&
           a.is_packed == b.is_packed && a.is_variadic == b.is_variadic && a.name == b.name &&
           (!a.is_vector() || a.is_scalable == b.is_scalable) && std::ranges::equal(a.members, b.members);
}

// The table made every type, and lends them out as constant.
Type& own(const Type* type) {
    return *const_cast<Type*>(type);
}

} // namespace

unsigned Type::preferred_align_log2() const {
    const Type* inner = this;
    while (inner->is_array()) inner = inner->members[0];
    return inner->is_structure() ? std::max<unsigned>(align_log2, preferred_aggregate_align_log2) : align_log2;
}

Types::Types(Storage& storage) : storage(storage) {
    for (size_t kind = 0; kind < std::size(simple_types); ++kind) {
        Type type{.kind = static_cast<TypeKind>(kind), .bits = kind < std::size(simple_bits) ? simple_bits[kind] : 0};
        if (type.kind >= TypeKind::integer && type.kind <= TypeKind::function) continue;
        lay_out_scalar(type);
        simple_types[kind] = storage.make(type);
    }
}

const Type* Types::intern(const Type& model) {
    uint32_t depth = 0;
    for (const Type* member : model.members) depth = std::max(depth, member->depth + 1);
    if (depth > max_nesting) fail_invalid("types may be nested at most " + std::to_string(max_nesting) + " deep");
    const Type*& known = table.entry(hash_of(model), [&](const Type* other) { return is_same(model, *other); });
    if (known) return known;
    Type& type = *storage.make(model);
    type.depth = depth;
    type.members = storage.keep(model.members);
    type.name = storage.keep(model.name);
    if (!type.is_aggregate())
        lay_out_scalar(type);
    else if (std::ranges::all_of(type.members, &Type::is_laid_out))
        lay_out_aggregate(type, storage);
    else
        without_layout.push_back(&type);
    return known = &type;
}

const Type* Types::make_integer(uint64_t bits) {
    if (bits == 0 || bits > max_integer_bits) fail_invalid("there is no integer of " + std::to_string(bits) + " bits");
    const Type* type = intern({.kind = TypeKind::integer, .bits = bits});
    if (bits < std::size(integers)) integers[bits] = type;
    return type;
}

const Type* Types::pointer(uint64_t space) {
    if (space < std::size(pointers) && pointers[space]) return pointers[space];
    if (space > max_address_space) fail_invalid("there is no address space " + std::to_string(space));
    const auto number = static_cast<uint32_t>(space);
    const Type* type = intern({.kind = TypeKind::pointer, .bits = pointer_bits(number), .space = number});
    if (space < std::size(pointers)) pointers[space] = type;
    return type;
}

const Type* Types::vector(const Type* element, uint64_t count, bool is_scalable) {
    if (count == 0 || count > UINT32_MAX) fail_invalid("there is no vector of " + std::to_string(count) + " elements");
    if (!element->is_integer() && !element->is_float() && !element->is_pointer())
        fail_invalid("a vector holds integers, floating-point numbers or pointers");
    return intern({.kind = TypeKind::vector,
                   .is_scalable = is_scalable,
                   .bits = count * element->bits,
                   .count = count,
                   .members = {&element, 1}});
}

const Type* Types::array(const Type* element, uint64_t count) {
    check_members({&element, 1});
    return intern({.kind = TypeKind::array, .count = count, .members = {&element, 1}});
}

const Type* Types::structure(std::span<const Type* const> members, bool is_packed) {
    check_members(members);
    return intern({.kind = TypeKind::structure, .is_packed = is_packed, .count = members.size(), .members = members});
}

const Type* Types::function(const Type* result, std::span<const Type* const> parameters, bool is_variadic) {
    if (result->is_function() || result->kind == TypeKind::label || result->kind == TypeKind::metadata)
        fail_invalid("a function cannot return this type");
    std::vector<const Type*> members = {result};
    for (const Type* parameter : parameters) {
        if (parameter->is_void() || parameter->is_function() || parameter->kind == TypeKind::label)
            fail_invalid("a parameter cannot have this type");
        members.push_back(parameter);
    }
    return intern(
        {.kind = TypeKind::function, .is_variadic = is_variadic, .count = parameters.size(), .members = members});
}

const Type* Types::extension(std::string_view name) {
    return intern({.kind = TypeKind::extension, .name = name});
}

const Type* Types::shaped_like(const Type* model, const Type* scalar) {
    return model->is_vector() ? vector(scalar, model->count, model->is_scalable) : scalar;
}

const Type* Types::named(std::string_view name) {
    SWELL_CHECK(!name.empty());
    const Type* type = storage.make(Type{.kind = TypeKind::structure, .is_opaque = true, .name = storage.keep(name)});
    named_list.push_back(type);
    without_layout.push_back(type);
    return type;
}

void Types::define(const Type* named, std::span<const Type* const> members, bool is_packed) {
    SWELL_CHECK(named->is_opaque && !named->is_laid_out);
    check_members(members);
    Type& type = own(named);
    type.is_opaque = false;
    type.is_packed = is_packed;
    type.count = members.size();
    type.members = storage.keep(members);
}

void Types::lay_out(const Type* type) {
    lay_out(type, false);
}

void Types::lay_out_all() {
    for (const Type* type : without_layout) lay_out(type, true);
    without_layout.clear();
}

// A path that is longer than the number of types has gone round a cycle.
void Types::lay_out(const Type* root, bool is_final) {
    if (root->is_laid_out) return;
    std::vector<std::pair<const Type*, size_t>> path = {{root, 0}};
    while (!path.empty()) {
        auto& [type, done] = path.back();
        if (type->is_opaque && !is_final) return;
        if (done == type->members.size()) {
            lay_out_aggregate(own(type), storage);
            path.pop_back();
        } else if (const Type* member = type->members[done++]; !member->is_laid_out) {
            if (path.size() > without_layout.size()) fail_invalid("a structure holds itself");
            path.emplace_back(member, 0);
        }
    }
}

} // namespace swell::hir
