#include "ir/print.h"

#include "ir/module.h"
#include "ir/syntax.h"
#include "support/bits.h"
#include "support/text.h"

#include <algorithm>

namespace swell {
namespace {

using std::to_string;

std::string name_or_number(syntax::Names names, uint32_t index) {
    return index < names.size() ? std::string(names[index]) : to_string(index);
}

void append_item(std::string& list, std::string_view separator, std::string_view item) {
    if (!list.empty()) list += separator;
    list += item;
}

// Each text_of gives the value of one kind of field.
std::string text_of(std::integral auto number) {
    return to_string(number);
}
template <typename Enum>
    requires std::is_enum_v<Enum>
std::string text_of(Enum value) {
    return name_or_number(syntax::names_of(value), static_cast<uint32_t>(value));
}
std::string text_of(const std::string& text) {
    return quote(text);
}
std::string text_of(BlockId block) {
    return block ? "b" + to_string(block.index) : "";
}
std::string text_of(LoopId loop) {
    return loop ? to_string(loop.index) : "";
}
std::string text_of(std::span<const BlockId> blocks) {
    std::string list;
    for (BlockId block : blocks)
        if (block) append_item(list, ",", text_of(block));
    return list;
}
std::string text_of(const RegSet& set) {
    std::string list;
    for (Reg first = set.first(); first != reg::none;) {
        unsigned end = first + 1U;
        bool is_numbered = is_sgpr(first) || !is_scalar_reg(first);
        while (is_numbered && end != reg::vcc && end % 256 != 0 && set.contains(static_cast<Reg>(end))) ++end;
        append_item(list, ",", register_name(first, end - first));
        first = set.first(end);
    }
    return list;
}

template <typename Record>
std::string fields_of(const Record& record) {
    static const Record defaults = {};
    std::string text;
    syntax::for_each_field(record, [&](std::string_view name, auto... path) {
        const auto& field = (record.*....*path);
        std::string value = text_of(field);
        if (value == text_of((defaults.*....*path))) return;
        text += ' ';
        text += name;
        if (!std::is_same_v<decltype(field), const bool&> || value != "1") text += '=' + value;
    });
    return text;
}

// "Name(field=value flag)", without the fields that are zero; or only the value of a leading one.
std::string payload_text(Payload packed, payload::Kind kind, bool is_leading) {
    std::string text;
    syntax::for_each_payload([&]<typename Record>(const char* record_name, Record record) {
        if (Record::kind != kind) return;
        record = packed.as<Record>();
        for_each_field(record, [&]<typename Field>(const char* name, Field field, unsigned) {
            std::string value;
            if constexpr (std::is_same_v<Field, Op>)
                value = op_info(field).name;
            else
                value = text_of(field);
            if (is_leading)
                text = value;
            else if (field != Field())
                append_item(text, " ", std::is_same_v<Field, bool> ? name : name + ("=" + value));
        });
        if (!is_leading) text = record_name + ("(" + text + ")");
    });
    return text;
}

void append_bit_names(std::string& list, std::string_view separator, syntax::Names names, uint32_t bits) {
    for (; bits != 0; bits &= bits - 1) append_item(list, separator, name_or_number(names, __builtin_ctz(bits)));
}

std::string number_text(uint64_t bits, bool is_wide) {
    int64_t number = sign_extend(bits, is_wide ? 64 : 32);
    return number >= -4096 && number <= 4096 ? to_string(number) : hex(bits);
}

std::string shape_suffix(const Operand& operand) {
    std::string text;
    if (operand.width != Width::b32) text = ":" + name_or_number(syntax::widths, static_cast<uint32_t>(operand.width));
    return operand.size == 1 ? text : text + "*" + to_string(operand.size);
}

std::string class_suffix(const Function& fn, const Operand& def) {
    if (def.bits >= fn.values.size()) return {};
    const Value& value = fn.values[def.value()];
    if (value.bank != Bank::none) return ":" + name_or_number(syntax::banks, static_cast<uint32_t>(value.bank));
    return ":" + name_or_number(syntax::widths, static_cast<uint32_t>(value.width)) + (value.divergent ? "!" : "");
}

std::string annotations(const Operand& operand) {
    std::string list;
    append_bit_names(list, ",", syntax::modifiers, operand.mods);
    append_bit_names(list, ",", syntax::constraints, operand.constraints);
    if (operand.tied_def != 0) append_item(list, ",", "tied_def=" + to_string(operand.tied_def));
    if (operand.select != SdwaSelect::dword) append_item(list, ",", syntax::selects[static_cast<int>(operand.select)]);
    return list.empty() ? list : "{" + list + "}";
}

std::string operand_list(const Function& fn, std::span<const Operand> operands, bool are_defs);

std::string bare_operand(const Function& fn, const Operand& operand, bool is_def) {
    switch (operand.kind) {
    case OperandKind::none: return "off";
    case OperandKind::undef: return "undef" + shape_suffix(operand);
    case OperandKind::value:
        return "%" + to_string(operand.bits) +
               (operand.size > 1 ? ".." + to_string(operand.bits + operand.size - 1) : "") +
               (is_def ? class_suffix(fn, operand) : "");
    case OperandKind::tuple: return "(" + operand_list(fn, operand.elements(), is_def) + ")";
    case OperandKind::constant:
        return number_text(operand.bits, operand.width == Width::b64 || operand.size > 1) + shape_suffix(operand);
    case OperandKind::reg: return register_name(operand.reg, operand.size);
    case OperandKind::block: return text_of(operand.block());
    case OperandKind::symbol: return "@" + quote(fn.module->symbols[operand.symbol()].name);
    case OperandKind::lane: return "lane" + to_string(operand.bits);
    case OperandKind::slot: return "slot" + to_string(operand.bits) + shape_suffix(operand);
    }
    return {};
}

std::string operand_list(const Function& fn, std::span<const Operand> operands, bool are_defs) {
    std::string list;
    for (const Operand& operand : operands) {
        append_item(list, ", ", bare_operand(fn, operand, are_defs));
        if (operand.is_fixed() && !operand.is_reg()) list += "@" + register_name(operand.reg, operand.size);
        list += annotations(operand);
    }
    return list;
}

std::string target_line(const Target& target) {
    return "target " + quote(target_id(target)) + " " + quote(obeyed_features(target)) + "\n";
}

void append_record(std::string& text, const char* keyword, const auto& record, bool even_if_default = false) {
    std::string fields = fields_of(record);
    if (even_if_default || !fields.empty()) text += std::string("  ") + keyword + fields + "\n";
}

} // namespace

std::string register_name(Reg first, unsigned size) {
    for (const syntax::NamedRegister& named : syntax::named_registers)
        if (named.reg == first && named.size == size) return std::string(named.name);
    const char* file = is_agpr(first) ? "a" : is_vgpr(first) ? "v" : is_sgpr(first) ? "s" : "special";
    unsigned number = first % 256U;
    if (size == 1) return file + to_string(number);
    return file + ("[" + to_string(number)) + ":" + to_string(number + size - 1) + "]";
}

std::string quote(std::string_view text) {
    std::string result = "\"";
    for (unsigned char letter : text) {
        if (letter >= ' ' && letter != '"' && letter != '\\' && letter < 127)
            result += static_cast<char>(letter);
        else
            result += "\\" + to_string(letter >> 6) + to_string(letter >> 3 & 7) + to_string(letter & 7);
    }
    return result + "\"";
}

std::string print_instr(const Function& fn, const Instr& instr) {
    std::string text = operand_list(fn, instr.defs(), true);
    append_item(text, " = ", instr.info().name);
    if (instr.type != Type::none) text += "." + name_or_number(syntax::types, static_cast<uint32_t>(instr.type));
    const payload::Kind leading = syntax::leading_payload(instr.op);
    if (leading != payload::Kind::none) append_item(text, " ", payload_text(instr.payload, leading, true));
    if (instr.num_uses != 0) append_item(text, " ", operand_list(fn, instr.uses(), false));

    std::string details;
    if (leading == payload::Kind::none) details = payload_text(instr.payload, instr.payload.kind(), false);
    append_bit_names(details, " ", syntax::flags, instr.flags);
    append_bit_names(details, " ", syntax::accesses, instr.memory.flags);
    if (std::string fields = fields_of(instr); !fields.empty()) append_item(details, " ", fields.substr(1));
    return details.empty() ? text : text + " [" + details + "]";
}

std::string print_function(const Function& fn) {
    std::string text = target_line(fn.target) + "function @" + quote(fn.name) + fields_of(fn) + "\n";
    append_record(text, "float_mode", fn.float_mode);
    append_record(text, "limits", fn.limits);
    append_record(text, "usage", fn.usage);
    append_record(text, "frame", fn.frame);
    for (const FrameObject& object : fn.frame.objects) append_record(text, "object", object, true);
    for (const InlineAsm& assembly : fn.inline_asm) append_record(text, "assembly", assembly, true);
    for (const Loop& loop : fn.loops) append_record(text, "loop", loop, true);
    for (BlockId block : fn.blocks.ids()) {
        text += text_of(block) + ":" + fields_of(fn.blocks[block]) + "\n";
        for (const Instr* instr : fn.blocks[block].instrs) text += "  " + print_instr(fn, *instr) + "\n";
    }
    return text;
}

} // namespace swell
