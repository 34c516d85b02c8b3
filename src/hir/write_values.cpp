// Names, types, constants and attributes as text.

#include "hir/spellings.h"
#include "hir/text_writer.h"

#include <bit>

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/StringExtras.h>

namespace swell::hir {
namespace {

std::string digits(uint64_t bits, unsigned count) {
    return llvm::utohexstr(bits, false, count);
}

bool is_name_character(char c) {
    return llvm::isAlnum(c) || c == '-' || c == '$' || c == '.' || c == '_';
}

// A float is written as the double of the same value. Converting would quieten a signalling NaN.
uint64_t widened(uint32_t bits) {
    const auto value = std::bit_cast<float>(bits);
    if (value == value) return std::bit_cast<uint64_t>(double{value});
    return uint64_t{bits >> 31} << 63 | uint64_t{0x7ff} << 52 | (bits & low_bits(23)) << 29;
}

std::string number_text(const Type& type, uint64_t low, uint64_t high = 0) {
    switch (type.kind) {
    case TypeKind::half: return "0xH" + digits(low, 4);
    case TypeKind::bfloat: return "0xR" + digits(low, 4);
    case TypeKind::f32: return "0x" + digits(widened(static_cast<uint32_t>(low)), 16);
    case TypeKind::f64: return "0x" + digits(low, 16);
    case TypeKind::x86_fp80: return "0xK" + digits(high, 4) + digits(low, 16);
    case TypeKind::fp128: return "0xL" + digits(low, 16) + digits(high, 16);
    case TypeKind::ppc_fp128: return "0xM" + digits(low, 16) + digits(high, 16);
    default: return type.bits == 1 ? (low != 0 ? "true" : "false") : std::to_string(sign_extend(low, type.bits));
    }
}

std::string number_text(Ref number) {
    const Type& type = *number.type();
    if (type.bits <= 64 || type.is_float())
        return number_text(type, number.word(0), type.bits > 64 ? number.word(1) : 0);
    std::vector<uint64_t> words(divide_up(type.bits, 64));
    for (size_t i = 0; i < words.size(); ++i) words[i] = number.word(i);
    return llvm::toString(llvm::APInt(type.bits, words), 10, true);
}

std::string data_text(Ref data) {
    const Type& type = *data.type();
    const Type& element = *type.members[0];
    if (type.is_array() && element.is_integer(8)) return "c" + TextWriter::quoted(data.get<Bytes>());
    const std::string name =
        element.is_integer() ? "i" + std::to_string(element.bits) : std::string(word_for(type_words, element.kind));
    std::string text = type.is_array() ? "[" : "<";
    for (uint64_t i = 0; i < type.count; ++i)
        text += (i == 0 ? "" : ", ") + name + " " + number_text(element, data.element_bits(i));
    return text + (type.is_array() ? "]" : ">");
}

std::string assembly_text(const InlineAssembly& assembly) {
    return std::string("asm ") + (assembly.has_side_effects ? "sideeffect " : "") +
           (assembly.aligns_stack ? "alignstack " : "") + (assembly.is_intel ? "inteldialect " : "") +
           (assembly.may_unwind ? "unwind " : "") + TextWriter::quoted(assembly.text) + ", " +
           TextWriter::quoted(assembly.constraints);
}

std::string captured_text(unsigned parts) {
    std::string text;
    if ((parts & capture::address) != 0)
        text = (parts & capture::address) == capture::address_is_null ? "address_is_null" : "address";
    if ((parts & capture::provenance) == 0) return text.empty() ? "none" : text;
    return text + (text.empty() ? "" : ", ") +
           ((parts & capture::provenance) == capture::read_provenance ? "read_provenance" : "provenance");
}

std::string memory_text(uint64_t effects) {
    auto access = [&](size_t place) { return std::string(memory_access_words[effects >> 2 * place & 3]); };
    const size_t elsewhere = std::size(memory_places) - 1;
    std::string text = access(elsewhere);
    for (size_t place = 0; place < elsewhere; ++place)
        if (access(place) != access(elsewhere)) text += ", " + std::string(memory_places[place]) + ": " + access(place);
    return text;
}

std::string argument_text(const Attribute& attribute, AttributeForm form) {
    const uint64_t number = attribute.number;
    std::string text;
    switch (form) {
    case AttributeForm::memory: return memory_text(number);
    case AttributeForm::captures:
        return captured_text(number >> 4) +
               (number >> 4 == (number & 15) ? "" : ", ret: " + captured_text(number & 15));
    case AttributeForm::float_classes:
        for (size_t bit = 0; bit < std::size(float_class_words); ++bit)
            if ((number >> bit & 1) != 0) text += (text.empty() ? "" : " ") + std::string(float_class_words[bit]);
        return text;
    case AttributeForm::range:
        return "i" + std::to_string(attribute.type->bits) + " " +
               std::to_string(sign_extend(number, attribute.type->bits)) + ", " +
               std::to_string(sign_extend(attribute.end, attribute.type->bits));
    default: return std::to_string(number);
    }
}

std::pair<const char*, const char*> brackets_of(const Type& type) {
    if (type.is_array()) return {"[", "]"};
    if (type.is_vector()) return {"<", ">"};
    return type.is_packed ? std::pair("<{ ", " }>") : std::pair("{ ", " }");
}

} // namespace

std::string flag_text(const Node& node) {
    unsigned flags = node.flags;
    if ((flags & flag::inbounds) != 0) flags &= ~flag::nusw;
    if ((flags & flag::fast) == flag::fast) return " fast";
    std::string text;
    for (; flags != 0; flags &= flags - 1) text += " " + std::string(flag_words[std::countr_zero(flags)]);
    return text;
}

std::string shuffle_mask_text(const Node& shuffle) {
    const std::span<const int32_t> mask = std::get<Indices>(shuffle.payload).list;
    if (shuffle.type->is_scalable)
        return "<vscale x " + std::to_string(shuffle.type->count) + " x i32> " +
               (!mask.empty() && mask[0] < 0 ? "poison" : "zeroinitializer");
    std::string text = "<" + std::to_string(mask.size()) + " x i32> <";
    for (const int32_t& lane : mask)
        text += (&lane == mask.data() ? "i32 " : ", i32 ") + (lane < 0 ? "poison" : std::to_string(lane));
    return text + ">";
}

std::string TextWriter::quoted(std::string_view text) {
    std::string result = "\"";
    for (char c : text)
        result += llvm::isPrint(c) && c != '"' && c != '\\' ? std::string(1, c) : "\\" + digits(uint8_t(c), 2);
    return result + "\"";
}

std::string TextWriter::name_with(char sigil, std::string_view name) {
    const bool is_plain = !name.empty() && !llvm::isDigit(name[0]) && std::ranges::all_of(name, is_name_character);
    return sigil + (is_plain ? std::string(name) : quoted(name));
}

std::string TextWriter::metadata_name(std::string_view name) {
    std::string result = "!";
    for (char c : name) {
        const bool is_plain = is_name_character(c) && (result.size() > 1 || !llvm::isDigit(c));
        result += is_plain ? std::string(1, c) : "\\" + digits(uint8_t(c), 2);
    }
    return result;
}

std::string TextWriter::name_of(const void* object, char sigil, std::string_view own) const {
    const auto given = given_names.find(object);
    return given != given_names.end() ? given->second : name_with(sigil, own);
}

TextWriter& TextWriter::operator<<(std::string_view words) {
    text += words;
    if (text.size() > limit_bytes) throw Full{};
    return *this;
}

TextWriter& TextWriter::expand(Piece root) {
    Pieces pending;
    pending.push_back(std::move(root));
    while (!pending.empty()) {
        const Piece next = std::move(pending.back());
        pending.pop_back();
        const auto first = static_cast<ptrdiff_t>(pending.size());
        if (const auto* words = std::get_if<std::string>(&next))
            *this << *words;
        else if (const auto* type = std::get_if<const Type*>(&next))
            split_type(*type, pending);
        else
            split_value(std::get<Bare>(next).value, pending);
        std::reverse(pending.begin() + first, pending.end());
    }
    return *this;
}

void TextWriter::split_type(const Type* type, Pieces& pieces) const {
    auto add = [&](auto... each) { (pieces.emplace_back(each), ...); };
    auto add_list = [&](std::span<const Type* const> members) {
        for (size_t i = 0; i < members.size(); ++i) add(i == 0 ? "" : ", ", members[i]);
    };
    const auto [open, close] = brackets_of(*type);
    switch (type->kind) {
    case TypeKind::integer: return add("i" + std::to_string(type->bits));
    case TypeKind::pointer: return add(type->space == 0 ? "ptr" : "ptr addrspace(" + std::to_string(type->space) + ")");
    case TypeKind::vector:
    case TypeKind::array:
        return add(open + std::string(type->is_vector() && type->is_scalable ? "vscale x " : "") +
                       std::to_string(type->count) + " x ",
                   type->members[0], close);
    case TypeKind::structure:
        if (type->is_named()) return add(name_of(type, '%', type->name));
        add(open);
        add_list(type->members);
        return add(close);
    case TypeKind::function:
        add(type->result(), " (");
        add_list(type->parameters());
        return add(!type->is_variadic ? ")" : type->count == 0 ? "...)" : ", ...)");
    case TypeKind::extension: return add("target(" + quoted(type->name) + ")");
    default: return add(std::string(word_for(type_words, type->kind)));
    }
}

void TextWriter::write_members(const Type* structure) {
    Type literal = *structure;
    literal.name = {};
    *this << &literal;
}

void TextWriter::split_value(Ref value, Pieces& pieces) const {
    auto add = [&](auto... each) { (pieces.emplace_back(each), ...); };
    auto add_operands = [&] {
        for (unsigned i = 0; i < value.operand_count(); ++i)
            add(i == 0 ? "" : ", ", value.operand(i).type(), " ", Bare{value.operand(i)});
    };
    const Node& node = value.node();
    if (node.op == Op::argument) {
        const std::string_view name = body ? body->argument_names[value.id().index] : "";
        return add(name.empty() ? "%" + std::to_string(value.id().index) : name_with('%', name));
    }
    if (!value.is_constant()) return add("%" + std::to_string(value.id().index + node.block.index + 1));
    switch (node.op) {
    case Op::integer:
    case Op::floating: return add(number_text(value));
    case Op::null:
        return add(node.type->is_pointer() ? "null" : node.type->kind == TypeKind::token ? "none" : "zeroinitializer");
    case Op::undef:
    case Op::poison: return add(std::string(word_for(op_words, node.op)));
    case Op::data: return add(data_text(value));
    case Op::global: return add(name_of(value.global(), '@', value.global()->name));
    case Op::assembly: return add(assembly_text(*value.get<const InlineAssembly*>()));
    case Op::aggregate:
        add(brackets_of(*node.type).first);
        add_operands();
        return add(brackets_of(*node.type).second);
    default: break;
    }
    add(std::string(word_for(op_words, node.op)) + flag_text(node) + " (");
    if (node.op == Op::getelementptr) add(value.get<Pointee>().type, ", ");
    add_operands();
    if (node.op == Op::shufflevector) add(", " + shuffle_mask_text(node));
    if (is_cast(node.op)) add(" to ", node.type);
    add(")");
}

// What hir has dropped is written as an empty tuple.
TextWriter& TextWriter::operator<<(MetadataId id) {
    if (!id) return *this << "null";
    if (const auto* string = module->metadata_as<std::string_view>(id)) return *this << "!" << quoted(*string);
    if (const Ref constant = constant_in(*module, id)) return *this << constant;
    if (module->metadata_as<Dropped>(id)) return *this << "!{}";
    used_metadata.push_back(id);
    return *this << "!" << id.index;
}

void TextWriter::write_attachments(std::span<const Attachment> attachments, std::string_view separator) {
    for (const Attachment& attachment : attachments)
        if (module->metadata_as<Tuple>(attachment.node))
            *this << separator << metadata_name(attachment.kind) << " " << attachment.node;
}

void TextWriter::write_convention(Convention convention) {
    const auto* known = std::ranges::find(convention_words, convention, &ConventionWord::convention);
    if (known == std::end(convention_words))
        *this << " cc" << static_cast<uint64_t>(convention);
    else if (convention != Convention::c)
        *this << " " << known->word;
}

void TextWriter::write_attributes(const AttributeSet& set, bool is_in_group) {
    for (const Attribute& attribute : set.all()) {
        if (attribute.kind == Attr::text) {
            *this << " " << quoted(attribute.key) << (attribute.value.empty() ? "" : "=" + quoted(attribute.value));
            continue;
        }
        const AttributeInfo& info = attribute_table[static_cast<size_t>(attribute.kind)];
        *this << " " << info.text;
        if (info.form == AttributeForm::type)
            *this << "(" << attribute.type << ")";
        else if (attribute.kind == Attr::align || (attribute.kind == Attr::alignstack && is_in_group))
            *this << (is_in_group ? "=" : " ") << attribute.number;
        else if (info.form != AttributeForm::flag)
            *this << "(" << argument_text(attribute, info.form) << ")";
    }
}

void TextWriter::write_attribute_group(AttributeSetId id) {
    if (module->attribute_sets[id].all().empty()) return;
    used_groups.push_back(id);
    *this << " #" << id.index;
}

} // namespace swell::hir
