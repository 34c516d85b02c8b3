// An operation on a vector or an aggregate becomes one for each element, so a short input could ask for any amount of
// work. That work is counted before any of it is done.

#include "lower/module/module_facts.h"

namespace swell {
namespace {

constexpr uint64_t most_in_small_value = 128, most_in_module = 1 << 20;

// Lanes or dwords, whichever are more; 0 for a small value.
uint64_t counted_elements(const hir::Type* type) {
    if (type->count == 0 || !type->is_sized || type->is_scalable) return 0;
    const uint64_t count = std::max(type->stored_bytes() / 4, type->is_vector() ? type->count : 0);
    // One that is past the limit alone is refused for its type.
    return count > most_in_small_value && count <= most_in_module ? count : 0;
}

bool writes_one_element(Ref value) {
    return !value.is_constant() && (value.is(hir::Op::insertvalue) ||
                                    (value.is(hir::Op::insertelement) && value.operand(2).is(hir::Op::integer)));
}

// `uses` is filled in when it is first needed.
uint64_t work_of(std::optional<hir::Uses>& uses, Ref instruction) {
    const uint64_t result = counted_elements(instruction.type());
    if (result != 0 && !uses) uses.emplace(*instruction.body());
    if (result != 0 && continues_insertions(*uses, instruction)) return counted_elements(instruction.operand(1).type());
    if (instruction.is(hir::Op::shufflevector)) return result;
    if (hir::reads_one_element(instruction) && !instruction.operand(0).is_constant()) return result;
    if (instruction.is(hir::Op::phi)) return result * (instruction.operand_count() / 2);
    uint64_t operands = 0;
    for (hir::Value operand : instruction.operands()) {
        const uint64_t size = operand.is_node() ? counted_elements(Ref(*instruction.body(), operand).type()) : 0;
        operands = instruction.is(hir::Op::call) ? operands + size : std::max(operands, size);
    }
    return std::max(result, operands);
}

} // namespace

bool continues_insertions(const hir::Uses& uses, Ref insert) {
    if (!writes_one_element(insert)) return false;
    const Ref earlier = insert.operand(0);
    if (!writes_one_element(earlier) || uses.whole_count(earlier) != 1) return false;
    return uses.count(earlier) == 1 || (!uses.leaves_block(earlier) && uses.last_user(earlier) == insert);
}

void count_large_values(FunctionRef function, uint64_t& count) {
    std::optional<hir::Uses> uses;
    for (hir::NodeId id : function.body().nodes.ids()) count += work_of(uses, {function.body(), id});
    if (count > most_in_module)
        fail_unsupported("operations on more than " + std::to_string(most_in_module) +
                         " elements of large vectors and aggregates in one module");
}

} // namespace swell
