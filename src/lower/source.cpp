#include "lower/source.h"

#include "hir/signatures.h"
#include "support/error.h"

namespace swell {

uint64_t variable_alignment(const hir::Global& variable) {
    constexpr uint64_t large_bytes = 16;
    const uint64_t preferred = uint64_t{1} << variable.type->preferred_align_log2();
    if (variable.align_bytes == 0)
        return variable.value && variable.type->size_bytes > large_bytes ? std::max(preferred, large_bytes) : preferred;
    if (!variable.section.empty()) return variable.align_bytes;
    return std::max(variable.align_bytes, variable.type->align_bytes());
}

std::optional<uint64_t> limited_value(Ref value) {
    if (!value || !value.is(hir::Op::integer)) return std::nullopt;
    for (size_t word = 1; word * 64 < value.type()->bits; ++word)
        if (value.word(word) != 0) return UINT64_MAX;
    return value.word(0);
}

uint64_t immediate(Ref call, unsigned index) {
    const std::optional<uint64_t> value = limited_value(call.operand(index));
    if (!value) fail_unsupported("a variable in place of a constant in " + callee_name(call));
    return *value;
}

std::string callee_name(Ref call) {
    const hir::Global* callee = call.callee().global();
    if (!callee) return "";
    // The text may leave out the types, which are often what is refused.
    const hir::IntrinsicName name = hir::find_intrinsic(callee->name);
    if (name.intrinsic <= Intrinsic::unknown || name.base != callee->name) return std::string(callee->name);
    return std::string(name.base) + hir::type_suffix(hir::signature_of(name), *callee->type);
}

std::optional<int64_t> constant_offset(Ref gep) {
    const hir::Type* type = gep.get<hir::Pointee>().type;
    if (type->is_scalable) return std::nullopt;
    uint64_t offset = 0;
    for (unsigned i = 1; i < gep.operand_count(); ++i) {
        const Ref operand = gep.operand(i);
        const bool is_open = operand.is_undefined() && operand.type()->is_integer(); // so zero will do
        if (!operand.is(hir::Op::integer) && !is_open) return std::nullopt;
        const uint64_t index = is_open ? 0 : sign_extend(operand.word(0), std::min<uint64_t>(operand.type()->bits, 64));
        if (i > 1 && type->is_vector())
            offset += index * type->scalar()->stored_bytes();
        else
            offset += i == 1 ? index * type->size_bytes : type->offset_of(index);
        if (i > 1) type = type->member(index);
    }
    return sign_extend(offset, hir::index_bits(space_of(gep)));
}

Ref strip_constant_steps(Ref pointer, int64_t& offset) {
    for (unsigned steps = 0; steps < max_pointer_steps; ++steps) {
        const bool is_step = pointer.is(hir::Op::getelementptr);
        if ((!is_step && !pointer.is(hir::Op::bitcast)) || pointer.operand(0).type() != pointer.type()) break;
        const std::optional<int64_t> step = is_step ? constant_offset(pointer) : 0;
        if (!step) break;
        offset = static_cast<int64_t>(static_cast<uint64_t>(offset) + *step);
        pointer = pointer.operand(0);
    }
    return pointer;
}

const hir::Global* named_object(Ref constant, bool allows_offsets) {
    constexpr unsigned max_steps = 100;
    const hir::Global* alias = nullptr;
    for (unsigned steps = 0; steps <= max_steps; ++steps) {
        const hir::Global* global = constant.global();
        if (global && global->kind != hir::GlobalKind::alias) return global;
        if (global) {
            if (!alias) alias = global;
            constant = Ref(constant.module().constants, global->value);
            continue;
        }
        const bool keeps_address = constant.is(hir::Op::bitcast) || constant.is(hir::Op::addrspacecast) ||
                                   (constant.is(hir::Op::getelementptr) && constant_offset(constant) == 0);
        if (!constant.is_expression() || (!keeps_address && !allows_offsets)) return nullptr;
        constant = constant.operand(0);
    }
    if (!alias) return nullptr;
    fail_invalid("the alias '" + std::string(alias->name) + "' is in a cycle, or more than " +
                 std::to_string(max_steps) + " steps from its object");
}

FunctionRef direct_callee(Ref call) {
    const hir::Global* global = call.callee().global();
    if (global && global->kind == hir::GlobalKind::alias)
        global = global->is_interposable() ? nullptr : named_object(call.callee());
    return global && global->is_function() ? FunctionRef(call.module(), global) : FunctionRef();
}

std::optional<uint64_t> absolute_address(const hir::Module& module, const hir::Global& variable) {
    const auto range = module.operands_of(hir::find_attachment(variable.attachments, "absolute_symbol"));
    return range.empty() ? std::nullopt : limited_value(hir::constant_in(module, range[0]));
}

} // namespace swell
