// Instructions as text.

#include "hir/spellings.h"
#include "hir/text_writer.h"

namespace swell::hir {

void TextWriter::write_operand(Value operand) {
    if (operand.is_node())
        *this << Ref(*body, operand);
    else if (operand.kind() == Value::Kind::block)
        *this << "label %" << number_of(*body, operand.block());
    else
        *this << "metadata " << operand.metadata();
}

void TextWriter::write_access(Ref instruction) {
    const Access& access = instruction.get<Access>();
    const bool is_plain = instruction.is(Op::load) || instruction.is(Op::store);
    *this << (is_plain && access.is_atomic() ? " atomic" : "") << (access.is_weak ? " weak" : "")
          << (access.is_volatile ? " volatile" : "");
    if (instruction.is(Op::atomicrmw)) *this << " " << word_for(update_words, access.update);
    if (instruction.is(Op::load)) *this << " " << instruction.type() << ",";
    for (unsigned i = 0; i < instruction.operand_count(); ++i) *this << (i == 0 ? " " : ", ") << instruction.operand(i);
    if (access.is_atomic()) {
        if (access.scope != system_scope) *this << " syncscope(" << quoted(module->scopes[access.scope]) << ")";
        *this << " " << word_for(ordering_words, access.ordering);
    }
    if (instruction.is(Op::cmpxchg)) *this << " " << word_for(ordering_words, access.failure_ordering);
    if (!instruction.is(Op::fence)) *this << ", align " << (uint64_t{1} << access.align_log2);
}

void TextWriter::write_call(Ref call) {
    const Call& site = call.get<Call>();
    write_convention(site.convention);
    write_attributes(module->result_attributes(site.attributes));
    if (const unsigned space = call.callee().type()->space; space != 0) *this << " addrspace(" << space << ")";
    *this << " " << (site.signature->is_variadic ? site.signature : call.type()) << " " << Bare{call.callee()} << "(";
    const unsigned count = call.argument_count();
    for (unsigned i = 0; i < count; ++i) {
        *this << (i == 0 ? "" : ", ");
        if (!call.operands()[i].is_node()) {
            write_operand(call.operands()[i]);
            continue;
        }
        *this << call.operand(i).type();
        write_attributes(module->parameter_attributes(site.attributes, i));
        *this << " " << Bare{call.operand(i)};
    }
    *this << (site.tail != Tail::musttail || !site.signature->is_variadic ? ")" : count == 0 ? "...)" : ", ...)");
    write_attribute_group(module->attribute_lists[site.attributes].function);
    for (unsigned i = 0; i < site.bundle_count; ++i) {
        const Ref bundle = call.operand(count + i);
        *this << (i == 0 ? " [ " : ", ") << quoted(bundle.get<Bytes>()) << "(";
        for (const Value& input : bundle.operands()) {
            *this << (&input == bundle.operands().data() ? "" : ", ");
            write_operand(input);
        }
        *this << (i + 1 == site.bundle_count ? ") ]" : ")");
    }
}

void TextWriter::write_instruction(Ref instruction) {
    const Node& node = instruction.node();
    const std::span<const Value> operands = instruction.operands();
    auto write_operands = [&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i) {
            *this << (i == first ? " " : ", ");
            write_operand(operands[i]);
        }
    };
    if (!node.type->is_void()) *this << Bare{instruction} << " = ";
    if (node.op == Op::call && instruction.get<Call>().tail != Tail::none)
        *this << word_for(tail_words, instruction.get<Call>().tail) << " ";
    *this << word_for(op_words, node.op) << flag_text(node);
    if (const auto* predicate = std::get_if<Predicate>(&node.payload))
        *this << " " << word_for(predicate_words, *predicate);
    if (const auto* pointee = std::get_if<Pointee>(&node.payload)) *this << " " << pointee->type << ",";

    if (std::holds_alternative<Access>(node.payload)) {
        write_access(instruction);
    } else if (node.op == Op::call) {
        write_call(instruction);
    } else if ((node.op >= Op::add && node.op <= Op::frem) || node.op == Op::icmp || node.op == Op::fcmp) {
        *this << " " << instruction.operand(0) << ", " << Bare{instruction.operand(1)};
    } else if (node.op == Op::phi) {
        *this << " " << node.type;
        for (size_t i = 0; i < operands.size(); i += 2)
            *this << (i == 0 ? " [ " : ", [ ") << Bare{instruction.operand(i)} << ", %"
                  << number_of(*body, operands[i + 1].block()) << " ]";
    } else if (node.op == Op::choice) {
        write_operands(0, 2);
        *this << " [";
        for (size_t i = 2; i < operands.size(); i += 2) {
            *this << "\n   ";
            write_operands(i, i + 2);
        }
        *this << "\n  ]";
    } else if (node.op == Op::ret && operands.empty()) {
        *this << " void";
    } else {
        write_operands(0, operands.size());
    }

    if (is_cast(node.op)) *this << " to " << node.type;
    if (node.op == Op::va_arg) *this << ", " << node.type;
    if (node.op == Op::shufflevector) *this << ", " << shuffle_mask_text(node);
    if (node.op == Op::extractvalue || node.op == Op::insertvalue)
        for (int32_t index : instruction.get<Indices>().list) *this << ", " << static_cast<uint32_t>(index);
    if (node.op == Op::alloca)
        *this << ", align " << (uint64_t{1} << instruction.get<Pointee>().align_log2) << ", addrspace("
              << node.type->space << ")";
}

} // namespace swell::hir
