// An operation on a vector or an aggregate becomes one for each element, so a short input could ask for any amount of
// work. That work is counted before any of it is done.

#include "import/module_facts.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace swell {
namespace {

constexpr uint64_t most_in_small_value = 128, most_in_module = 1 << 20;
constexpr unsigned most_readers = 8;

// Lanes or dwords, whichever are more; 0 for a small value.
uint64_t counted_elements(const llvm::DataLayout& layout, llvm::Type* type) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    if (!vector && (!type->isAggregateType() || !type->isSized() || type->isScalableTy())) return 0;
    const uint64_t count = std::max<uint64_t>(layout.getTypeStoreSize(type) / 4, vector ? vector->getNumElements() : 0);
    // One that is past the limit alone is refused for its type.
    return count > most_in_small_value && count <= most_in_module ? count : 0;
}

// Whether the instruction takes one element from its first operand, at a place that is known.
bool reads_one_element(const llvm::User& user) {
    return llvm::isa<llvm::ExtractValueInst>(user) ||
           (llvm::isa<llvm::ExtractElementInst>(user) && llvm::isa<llvm::ConstantInt>(user.getOperand(1)));
}

bool writes_one_element(const llvm::Value& value) {
    const auto* insert = llvm::dyn_cast<llvm::InsertElementInst>(&value);
    return insert ? llvm::isa<llvm::ConstantInt>(insert->getOperand(2)) : llvm::isa<llvm::InsertValueInst>(value);
}

uint64_t work_of(const llvm::DataLayout& layout, const llvm::Instruction& instruction) {
    auto size = [&](const llvm::Value* value) { return counted_elements(layout, value->getType()); };
    const uint64_t result = size(&instruction);
    if (result != 0 && continues_insertions(instruction)) return size(instruction.getOperand(1));
    if (llvm::isa<llvm::ShuffleVectorInst>(instruction)) return result;
    if (reads_one_element(instruction) && !llvm::isa<llvm::Constant>(instruction.getOperand(0))) return result;
    if (llvm::isa<llvm::PHINode>(instruction)) return result * instruction.getNumOperands();
    uint64_t operands = 0;
    for (const llvm::Value* operand : instruction.operands())
        operands =
            llvm::isa<llvm::CallBase>(instruction) ? operands + size(operand) : std::max(operands, size(operand));
    return std::max(result, operands);
}

} // namespace

bool continues_insertions(const llvm::User& insert) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&insert);
    if (!instruction || !writes_one_element(insert)) return false;
    const llvm::Value* earlier = insert.getOperand(0);
    if (!writes_one_element(*earlier) || earlier->hasNUsesOrMore(most_readers + 2)) return false;
    return llvm::all_of(earlier->users(), [&](const llvm::User* user) {
        const auto* other = llvm::cast<llvm::Instruction>(user);
        return other == instruction || (reads_one_element(*other) && other->getParent() == instruction->getParent() &&
                                        other->comesBefore(instruction));
    });
}

void count_large_values(ModuleFacts& facts, const llvm::Value& value) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    facts.large_value_elements +=
        instruction ? work_of(facts.layout, *instruction) : counted_elements(facts.layout, value.getType());
    if (facts.large_value_elements > most_in_module)
        fail_unsupported("operations on more than " + std::to_string(most_in_module) +
                         " elements of large vectors and aggregates in one module");
}

} // namespace swell
