// Symbols and the initial values of variables.

#include "import/module_facts.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Mangler.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace swell {
namespace {

constexpr uint64_t max_initialiser_bytes = uint64_t{1} << 30;

bool has_symbol(const llvm::GlobalValue& global) {
    if (global.getName().starts_with("llvm.") && (llvm::isa<llvm::Function>(global) || global.hasAppendingLinkage()))
        return false;
    unsigned space = global.getAddressSpace();
    return global.getSection() != "llvm.metadata" && !is_space(space, AddressSpace::lds) &&
           !is_space(space, AddressSpace::scratch) && space != llvm_space::region;
}

Symbol declare(const llvm::GlobalValue& global, const llvm::Mangler& mangler) {
    Symbol symbol;
    llvm::raw_string_ostream name(symbol.name);
    mangler.getNameWithPrefix(name, &global, false);
    if (global.isThreadLocal()) fail_unsupported("the thread-local variable '" + symbol.name + "'");
    if (llvm::isa<llvm::GlobalIFunc>(global)) fail_unsupported("the indirect function '" + symbol.name + "'");
    symbol.is_defined = !global.isDeclarationForLinker();
    symbol.linkage = global.hasLocalLinkage()   ? Linkage::local
                     : global.isWeakForLinker() ? Linkage::weak
                                                : Linkage::global;
    if (global.hasHiddenVisibility()) symbol.visibility = Visibility::hidden;
    if (global.hasProtectedVisibility()) symbol.visibility = Visibility::protected_;
    symbol.is_preemptible = !global.isDSOLocal();
    symbol.section = global.getSection();
    if (const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(global.getAliaseeObject()))
        symbol.kind = variable->isConstant() ? SymbolKind::constant : SymbolKind::variable;
    return symbol;
}

// Writes constants into a symbol's data.
struct Initialiser {
    const ModuleFacts& facts;
    Symbol& symbol;
    std::vector<std::pair<const llvm::Constant*, uint64_t>> pending;

    void write_all(const llvm::Constant& root) {
        pending.emplace_back(&root, 0);
        while (!pending.empty()) {
            auto [constant, offset] = pending.back();
            pending.pop_back();
            write(*constant, offset);
        }
        std::ranges::sort(symbol.relocations, {}, &DataRelocation::offset_bytes);
    }

    void write(const llvm::Constant& constant, uint64_t offset) {
        if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
        if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant))
            std::ranges::copy(data->getRawDataValues(), &symbol.data[offset]);
        else if (constant.getType()->isAggregateType() || constant.getType()->isVectorTy())
            write_elements(constant, offset);
        else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant))
            write_bits(integer->getValue(), offset * 8);
        else if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&constant))
            write_bits(number->getValue().bitcastToAPInt(), offset * 8);
        else
            write_address(constant, offset);
    }

    void write_bits(const llvm::APInt& bits, uint64_t first_bit) {
        for (unsigned i = 0; i < bits.getBitWidth(); ++i)
            if (bits[i]) symbol.data[(first_bit + i) / 8] |= 1U << (first_bit + i) % 8;
    }

    void write_elements(const llvm::Constant& constant, uint64_t offset) {
        auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(constant.getType());
        auto* record = llvm::dyn_cast<llvm::StructType>(constant.getType());
        for (unsigned i = 0; i < (vector ? vector->getNumElements() : constant.getNumOperands()); ++i) {
            const llvm::Constant* element = constant.getAggregateElement(i);
            if (!element) refuse();
            uint64_t stride_bits = vector ? facts.layout.getTypeSizeInBits(element->getType())
                                          : facts.layout.getTypeAllocSizeInBits(element->getType());
            uint64_t first_bit =
                record ? facts.layout.getStructLayout(record)->getElementOffsetInBits(i) : i * stride_bits;
            if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(element); integer && vector)
                write_bits(integer->getValue(), offset * 8 + first_bit);
            else
                pending.emplace_back(element, offset + first_bit / 8);
        }
    }

    // A symbol or a number, with offsets and casts that keep its bits.
    void write_address(const llvm::Constant& constant, uint64_t offset) {
        unsigned bits = facts.layout.getTypeSizeInBits(constant.getType());
        int64_t addend = 0;
        const llvm::Constant* base = &constant;
        while (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(base)) {
            base = expression->getOperand(0);
            addend += offset_from_operand(*expression);
        }
        if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(base); global && (bits == 32 || bits == 64))
            return symbol.relocations.push_back(
                {offset, facts.symbol_of(*global), addend, static_cast<uint8_t>(bits / 8)});
        if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(base); integer && integer->getBitWidth() <= 64)
            addend += static_cast<int64_t>(integer->getZExtValue());
        else if (!base->isNullValue())
            refuse();
        write_bits(llvm::APInt(64, addend).zextOrTrunc(bits), offset * 8);
    }

    int64_t offset_from_operand(const llvm::ConstantExpr& expression) const {
        const llvm::Constant* operand = expression.getOperand(0);
        if (const auto* gep = llvm::dyn_cast<llvm::GEPOperator>(&expression)) {
            llvm::APInt offset(facts.layout.getIndexTypeSizeInBits(gep->getType()), 0);
            if (gep->accumulateConstantOffset(facts.layout, offset)) return offset.getSExtValue();
        } else if (expression.getOpcode() == llvm::Instruction::Add) {
            const auto* step = llvm::dyn_cast<llvm::ConstantInt>(expression.getOperand(1));
            if (step && step->getBitWidth() <= 64) return step->getSExtValue();
        } else if (expression.getOpcode() == llvm::Instruction::AddrSpaceCast) {
            bool from_wide = facts.layout.getTypeSizeInBits(operand->getType()) == 64;
            bool to_wide = facts.layout.getTypeSizeInBits(expression.getType()) == 64;
            if (from_wide && to_wide) return 0;
            if (from_wide && operand->isNullValue()) return -1;
        } else if (expression.isCast()) {
            return 0;
        }
        refuse();
    }

    [[noreturn]] void refuse() const {
        fail_unsupported("the constant expression that initialises '" + symbol.name + "'");
    }
};

uint32_t checked_alignment(llvm::Align alignment, const Symbol& symbol) {
    if (alignment > max_initialiser_bytes) fail_unsupported("aligning '" + symbol.name + "' to more than 1 GiB");
    return alignment.value();
}

void define_variable(const ModuleFacts& facts, const llvm::GlobalVariable& variable, Symbol& symbol) {
    symbol.size_bytes = facts.layout.getTypeAllocSize(variable.getValueType());
    symbol.align_bytes = checked_alignment(facts.layout.getPreferredAlign(&variable), symbol);
    const llvm::Constant& value = *variable.getInitializer();
    bool is_zero = value.isNullValue() || llvm::isa<llvm::UndefValue>(value);
    if (symbol.size_bytes > max_initialiser_bytes && (!is_zero || variable.isConstant()))
        fail_unsupported("more than 1 GiB of data in '" + symbol.name + "'");
    if (is_zero) return;
    symbol.data.resize(symbol.size_bytes);
    Initialiser{facts, symbol}.write_all(value);
}

void define_function(ModuleFacts& facts, const llvm::Function& function, SymbolId id) {
    Symbol& symbol = facts.module.symbols[id];
    symbol.is_address_taken = function.hasAddressTaken(nullptr, false, true, /*IgnoreLLVMUsed=*/true);
    symbol.align_bytes = checked_alignment(function.getAlign().valueOrOne(), symbol);
    facts.functions[id].source = &function;
    facts.functions[id].has_private_convention = function.hasLocalLinkage() && !symbol.is_address_taken;
}

} // namespace

SymbolId ModuleFacts::symbol_of(const llvm::GlobalValue& global) const {
    SymbolId symbol = symbols.lookup(&global);
    if (!symbol)
        fail_unsupported("this use of '" + global.getName().str() + "', a global in address space " +
                         std::to_string(global.getAddressSpace()));
    return symbol;
}

void import_globals(ModuleFacts& facts) {
    for (const char* name : {"llvm.global_ctors", "llvm.global_dtors"}) {
        const llvm::GlobalVariable* list = facts.source.getNamedGlobal(name);
        if (list && list->hasInitializer() && list->getInitializer()->getNumOperands() != 0) fail_unsupported(name);
    }
    llvm::Mangler mangler;
    for (const llvm::GlobalValue& global : facts.source.global_values()) {
        bool is_needed = !global.isDeclarationForLinker() || !global.use_empty();
        if (is_needed && has_symbol(global))
            facts.symbols[&global] = facts.module.symbols.add(declare(global, mangler));
    }
    facts.functions.resize(facts.module.symbols.size());
    for (const llvm::GlobalValue& global : facts.source.global_values()) {
        SymbolId id = facts.symbols.lookup(&global);
        if (!id || global.isDeclarationForLinker()) continue;
        if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
            define_function(facts, *function, id);
        } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
            define_variable(facts, *variable, facts.module.symbols[id]);
        } else {
            const auto* target = llvm::dyn_cast<llvm::GlobalObject>(global.stripPointerCastsAndAliases());
            if (!target) fail_unsupported("'" + global.getName().str() + "', an alias with an offset");
            facts.module.symbols[id].alias_of = facts.symbol_of(*target);
        }
    }
}

} // namespace swell
