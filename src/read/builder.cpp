#include "read/builder.h"

#include "hir/print.h"

#include <bit>
#include <cstring>

namespace swell::read {
namespace {

struct Renaming {
    std::string_view written, kept;
};

constexpr Renaming attachment_kinds[] = {
    {"dbg", ""},
    {"DIAssignID", ""},
    {"heapallocsite", ""},
    {"nofreeobj", "nofree"}, // LLVM 24
};

const Type* vector_operand(const Type* type) {
    if (!type->is_vector()) fail_invalid("expected a vector, not '" + describe(type) + "'");
    return type;
}

const Type* member_at(const Type* type, const Indices& indices) {
    if (indices.list.empty()) fail_invalid("expected the index of a member");
    for (int32_t index : indices.list) {
        if (!type->is_aggregate() || index < 0 || static_cast<uint64_t>(index) >= type->count)
            fail_invalid("'" + describe(type) + "' has no member " + std::to_string(index));
        type = type->member(index);
    }
    return type;
}

} // namespace

void fail_unsupported_in(std::string_view function, const std::string& construct) {
    try {
        fail_unsupported(construct);
    } catch (Error& error) {
        error.function = function;
        throw;
    }
}

std::string_view attachment_kind(std::string_view name) {
    const auto* found = std::ranges::find(attachment_kinds, name, &Renaming::written);
    return found != std::end(attachment_kinds) ? found->kept : name;
}

Builder::Builder(Module& module, size_t input_bytes)
    : module(module), types(module.types), allowance_bytes((uint64_t{16} << 20) + uint64_t{256} * input_bytes) {}

void Builder::spend(uint64_t count, uint64_t bytes_each) {
    if (count > allowance_bytes / bytes_each) fail_invalid("the input asks for too much memory for its size");
    allowance_bytes -= count * bytes_each;
}

const Type* Builder::byte_type(uint64_t bits) {
    has_byte_types = true;
    return types.integer(bits);
}

uint8_t Builder::default_align_log2(Op op, const Type* type) {
    types.lay_out(type);
    if (!type->is_sized) fail_invalid("'" + describe(type) + "' has no size");
    if (op == Op::load || op == Op::store) return type->align_log2;
    if (op == Op::alloca) return static_cast<uint8_t>(type->preferred_align_log2());
    return static_cast<uint8_t>(std::bit_width(std::max<uint64_t>(type->stored_bytes(), 1)) - 1);
}

bool Builder::can_be_data(const Type* type) {
    if (!type->is_vector() && !type->is_array()) return false;
    const Type* element = type->members[0];
    return (element->is_integer() || element->is_float()) && !type->is_scalable && element->bits >= 8 &&
           element->bits <= 64 && std::has_single_bit(element->bits);
}

Value Builder::data(const Type* type, Bytes bytes) {
    if (!can_be_data(type) || bytes.size() != type->stored_bytes())
        fail_invalid("the constant does not have the type '" + describe(type) + "'");
    if (bytes.find_first_not_of('\0') == Bytes::npos) return module.zero(type);
    return module.constant({.type = type, .op = Op::data, .payload = bytes});
}

Value Builder::aggregate(const Type* type, std::span<const Value> elements) {
    if ((!type->is_aggregate() && (!type->is_vector() || type->is_scalable)) || type->is_opaque ||
        type->count != elements.size())
        fail_invalid("a constant of " + std::to_string(elements.size()) + " elements cannot have the type '" +
                     describe(type) + "'");
    bool are_zero = true, are_undef = true, are_poison = true, are_numbers = true;
    for (size_t i = 0; i < elements.size(); ++i) {
        const Ref element(module.constants, elements[i]);
        if (element.type() != type->member(i))
            fail_invalid("element " + std::to_string(i) + " has the type '" + describe(element.type()) + "', not '" +
                         describe(type->member(i)) + "'");
        are_zero = are_zero && element.is_zero();
        are_undef &= element.is(Op::undef);
        are_poison &= element.is(Op::poison);
        are_numbers &= element.is(Op::integer) || element.is(Op::floating);
    }
    if (are_zero) return module.zero(type);
    if (are_undef || are_poison) return module.undefined(type, are_undef ? Op::undef : Op::poison);
    if (!are_numbers || !can_be_data(type)) return module.constant({.type = type, .op = Op::aggregate}, elements);

    const size_t size_bytes = type->members[0]->size_bytes;
    // Each element is written as a whole word, whose zeros the next one covers.
    char* bytes = module.storage.allocate<char>(elements.size() * size_bytes + sizeof(uint64_t) - size_bytes).data();
    for (size_t i = 0; i < elements.size(); ++i)
        std::memcpy(bytes + i * size_bytes, &Ref(module.constants, elements[i]).get<Bits>().value, sizeof(uint64_t));
    return module.constant({.type = type, .op = Op::data, .payload = Bytes(bytes, elements.size() * size_bytes)});
}

Value Builder::splat(const Type* type, Value element) {
    const Ref lane(module.constants, element);
    if (vector_operand(type)->scalar() != lane.type())
        fail_invalid("'" + describe(type) + "' has no elements of the type '" + describe(lane.type()) + "'");
    if (lane.is_zero()) return module.zero(type);
    if (lane.is_undefined()) return module.undefined(type, lane.op());
    return module.constant({.type = type, .op = Op::splat}, {&element, 1});
}

Value Builder::inline_assembly(const InlineAssembly& assembly) {
    const InlineAssembly* kept = module.storage.make(assembly);
    return module.constant({.type = types.pointer(0), .op = Op::assembly, .payload = kept});
}

Value Builder::expression(Node node, std::span<const Value> operands) {
    const Type* wanted = node.type;
    operands = complete_operator(node, operands);
    if (wanted && node.type != wanted)
        fail_invalid("the constant expression has the type '" + describe(node.type) + "', not '" + describe(wanted) +
                     "'");
    const Value folded = fold(node, operands);
    return folded ? folded : module.constant(node, operands);
}

Indices Builder::shuffle_mask(Value value) {
    const Type* type = type_of(value);
    if (!value.is_constant() || !type->is_vector() || !type->scalar()->is_integer(32))
        fail_invalid("a shuffle's mask is a constant vector of i32");
    const Ref mask(module.constants, value);
    spend(type->count, sizeof(int32_t));
    const std::span<int32_t> lanes = module.storage.allocate<int32_t>(type->count);
    auto lane_of = [](Ref constant) {
        if (constant.is_undefined()) return -1;
        if (constant.is(Op::null)) return 0;
        if (constant.integer().value_or(UINT64_MAX) > INT32_MAX) fail_invalid("a shuffle's mask names no lane");
        return static_cast<int32_t>(*constant.integer());
    };
    if (mask.is(Op::data)) {
        std::memcpy(lanes.data(), mask.get<Bytes>().data(), lanes.size_bytes());
        if (std::ranges::min(lanes) < 0) fail_invalid("a shuffle's mask names no lane");
    } else if (mask.is(Op::aggregate)) {
        for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = lane_of(mask.operand(i));
    } else {
        std::ranges::fill(lanes, lane_of(mask.is(Op::splat) ? mask.operand(0) : mask));
    }
    return {lanes};
}

std::span<const Value> Builder::complete_operator(Node& node, std::span<const Value> operands) {
    const Type* first = type_of(operands[0]);
    if (is_cast(node.op)) {
        if (!is_value_type(node.type)) fail_invalid("nothing can be cast to '" + describe(node.type) + "'");
        if (node.op != Op::bitcast || !has_byte_types) return operands;
        if (first->scalar()->is_pointer() && node.type->scalar()->is_integer()) node.op = Op::ptrtoint;
        if (first->scalar()->is_integer() && node.type->scalar()->is_pointer()) node.op = Op::inttoptr;
        return operands;
    }
    node.type = first;
    switch (node.op) {
    case Op::icmp:
    case Op::fcmp: node.type = shaped_like(first, types.integer(1)); break;
    case Op::select: node.type = type_of(operands[1]); break;
    case Op::extractelement: node.type = vector_operand(first)->scalar(); break;
    case Op::extractvalue: node.type = member_at(first, std::get<Indices>(node.payload)); break;
    case Op::insertvalue: member_at(first, std::get<Indices>(node.payload)); break;
    case Op::getelementptr:
        for (Value index : operands.subspan(1))
            if (!node.type->is_vector()) node.type = shaped_like(type_of(index), first);
        break;
    case Op::shufflevector:
        node.payload = shuffle_mask(operands[2]);
        node.type = shaped_like(type_of(operands[2]), vector_operand(first)->scalar());
        return operands.first(2);
    default: break;
    }
    return operands;
}

void Builder::begin_body(GlobalId function, size_t expected_nodes) {
    Global& global = module.globals[function];
    const std::span<const Type* const> parameters = global.type->parameters();
    spend(parameters.size(), sizeof(Node));
    current_function = function;
    global.body = std::make_unique<Body>();
    body = global.body.get();
    body->module = &module;
    body->nodes.reserve(parameters.size() + expected_nodes);
    body->operands.reserve(expected_nodes * 5 / 2);
    body->argument_names.resize(parameters.size());
    for (const Type* type : parameters) body->add({.type = type, .op = Op::argument}, {});
}

Value Builder::placeholder(const Type* type) {
    if (placeholders.size() > Value::max_index - first_placeholder) fail_invalid("the function has too many values");
    placeholders.push_back({type, {}});
    return Value::local(NodeId(first_placeholder + placeholders.size() - 1));
}

void Builder::end_body() {
    if (!placeholders.empty())
        for (Value& operand : body->operands)
            if (operand.is_local() && operand.node().index >= first_placeholder)
                operand = placeholders[operand.node().index - first_placeholder].value;
    placeholders.clear();
    body = nullptr;
    current_function = {};
}

AttributeListId Builder::attribute_list(AttributeSetId function, AttributeSetId result,
                                        std::span<const AttributeSetId> parameters) {
    while (!parameters.empty() && parameters.back() == no_attributes)
        parameters = parameters.first(parameters.size() - 1);
    if (function == no_attributes && result == no_attributes && parameters.empty()) return no_attribute_list;
    uint64_t hash = mix_hash(uint64_t{function.index} << 32, result.index);
    for (AttributeSetId set : parameters) hash = mix_hash(hash, set.index);
    AttributeListId& known = attribute_lists.entry(hash, [&](AttributeListId id) {
        const AttributeList& list = module.attribute_lists[id];
        return list.function == function && list.result == result && std::ranges::equal(list.parameters, parameters);
    });
    if (!known) known = module.attribute_lists.add({function, result, module.storage.keep(parameters)});
    return known;
}

std::vector<MetadataId>& Builder::named_metadata(std::string_view name) {
    const auto [entry, is_new] = named_operands.try_emplace(name);
    if (is_new) module.named_metadata.push_back({.name = name});
    return entry->second;
}

void Builder::add_assembly(std::string_view lines) {
    module_assembly += lines;
    if (!module_assembly.empty() && module_assembly.back() != '\n') module_assembly += '\n';
}

void Builder::finish_module() {
    types.lay_out_all();
    if (!module_assembly.empty()) module.assembly = module.storage.keep(std::string_view(module_assembly));
    for (NamedMetadata& named : module.named_metadata) named.operands = module.storage.keep(named_operands[named.name]);
    settle_debug_information(module);
}

} // namespace swell::read
