// The table of types.
#include "read/bitcode_reader.h"

#include <utility>

namespace swell::read {
namespace {

struct SimpleType {
    unsigned code;
    TypeKind kind;
};

constexpr SimpleType simple_types[] = {
    {bitc::TYPE_CODE_VOID, TypeKind::none},     {bitc::TYPE_CODE_HALF, TypeKind::half},
    {bitc::TYPE_CODE_BFLOAT, TypeKind::bfloat}, {bitc::TYPE_CODE_FLOAT, TypeKind::f32},
    {bitc::TYPE_CODE_DOUBLE, TypeKind::f64},    {bitc::TYPE_CODE_X86_FP80, TypeKind::x86_fp80},
    {bitc::TYPE_CODE_FP128, TypeKind::fp128},   {bitc::TYPE_CODE_PPC_FP128, TypeKind::ppc_fp128},
    {bitc::TYPE_CODE_LABEL, TypeKind::label},   {bitc::TYPE_CODE_METADATA, TypeKind::metadata},
    {bitc::TYPE_CODE_TOKEN, TypeKind::token},
};

constexpr std::string_view nameless = "anon";

} // namespace

const Type* BitcodeReader::take_value_type() {
    const Type* type = take_type();
    require(is_value_type(type), "a value has a type that none can have");
    return type;
}

// Behind a typed pointer, a structure can be used before it is defined. It then goes without its name.
const Type* BitcodeReader::take_member_type() {
    const uint64_t id = take();
    if (id < type_table.size()) return type_table[id];
    const Type*& early = early_structures[id];
    if (!early) early = types.named(nameless);
    return early;
}

const Type* BitcodeReader::define_structure() {
    const bool is_packed = take() != 0;
    for (members.clear(); fields_left() != 0;) members.push_back(take_member_type());
    if (code == bitc::TYPE_CODE_STRUCT_ANON) return types.structure(members, is_packed);
    const std::string_view name = std::exchange(structure_name, "");
    const auto early = early_structures.extract(type_table.size());
    const Type* type = early ? early.mapped() : types.named(name.empty() ? nameless : name);
    if (code == bitc::TYPE_CODE_STRUCT_NAMED) types.define(type, members, is_packed);
    return type;
}

const Type* BitcodeReader::read_type() {
    switch (code) {
    case bitc::TYPE_CODE_INTEGER: return types.integer(take());
    case newer::type_byte: return byte_type(take());
    case bitc::TYPE_CODE_OPAQUE_POINTER: return types.pointer(take());
    case bitc::TYPE_CODE_POINTER: take(); return types.pointer(take_or(0));
    case bitc::TYPE_CODE_ARRAY:
    case bitc::TYPE_CODE_VECTOR: {
        const uint64_t count = take();
        const Type* element = take_member_type();
        return code == bitc::TYPE_CODE_ARRAY ? types.array(element, count)
                                             : types.vector(element, count, take_or(0) != 0);
    }
    case bitc::TYPE_CODE_FUNCTION: {
        const bool is_variadic = take() != 0;
        const Type* result = take_member_type();
        for (members.clear(); fields_left() != 0;) members.push_back(take_member_type());
        return types.function(result, members, is_variadic);
    }
    case bitc::TYPE_CODE_STRUCT_ANON:
    case bitc::TYPE_CODE_STRUCT_NAMED:
    case bitc::TYPE_CODE_OPAQUE: return define_structure();
    case bitc::TYPE_CODE_TARGET_TYPE: return types.extension(std::exchange(structure_name, ""));
    case bitc::TYPE_CODE_X86_MMX: fail_unsupported("the type x86_mmx");
    case bitc::TYPE_CODE_X86_AMX: fail_unsupported("the type x86_amx");
    default:
        const auto* simple = std::ranges::find(simple_types, code, &SimpleType::code);
        if (simple == std::end(simple_types)) fail_unknown("type", code);
        return types.simple(simple->kind);
    }
}

void BitcodeReader::read_types() {
    require(type_table.empty(), "it has two tables of types");
    for (Block block = enter_block(); next_record(block);) {
        if (code == bitc::TYPE_CODE_STRUCT_NAME)
            structure_name = take_text();
        else if (code != bitc::TYPE_CODE_NUMENTRY)
            type_table.push_back(read_type());
    }
    require(early_structures.empty(), "a type does not exist");
    types.lay_out_all();
}

} // namespace swell::read
