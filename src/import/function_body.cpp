// Blocks, phis and terminators, and the choice of who translates each other instruction.

#include "import/importer.h"
#include "lower/switches.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace swell {
namespace {

uint32_t function_float_flags(const llvm::Function& source, const Options& options) {
    auto if_set = [&](llvm::StringRef name, uint32_t flags) {
        return source.getFnAttribute(name).getValueAsString() == "true" ? flags : 0;
    };
    return if_set("no-nans-fp-math", flag::no_nans) | if_set("no-infs-fp-math", flag::no_infinities) |
           if_set("no-signed-zeros-fp-math", flag::no_signed_zeros) |
           (options.contraction == Contraction::fast ? flag::contract : 0U);
}

uint32_t location_index(ModuleFacts& facts, const llvm::DILocation& location) {
    // LLVM's verifier does not check this for a lexical block.
    if (!llvm::isa_and_nonnull<llvm::DIFile>(location.getScope()->getRawFile())) return 0;
    Module& module = facts.module;
    auto [known, is_new] = facts.locations.try_emplace(&location, module.locations.size());
    if (!is_new) return known->second;
    auto [file, is_new_file] = facts.files.try_emplace(location.getFile(), module.files.size());
    if (is_new_file) module.files.push_back({location.getDirectory().str(), location.getFilename().str()});
    module.locations.push_back({file->second, location.getLine(), location.getColumn()});
    return known->second;
}

class BodyImporter {
public:
    explicit BodyImporter(Importer& importer) : im(importer), e(im.e), first_blocks(im.source.getMaxBlockNumber()) {}

    void run() {
        llvm::ReversePostOrderTraversal<const llvm::Function*> order(&im.source);
        for (const llvm::BasicBlock* block : order) {
            first_blocks[block->getNumber()] = im.fn.blocks.add();
            source_blocks.push_back(block);
            exit_count += llvm::succ_empty(block) ? 1 : 0;
        }
        e.continue_in(BlockId(0));
        enter();
        for (const llvm::BasicBlock* block : order) {
            if (!block->isEntryBlock()) e.continue_in(block_of(block));
            import_block(*block);
            source_blocks.resize(im.fn.blocks.size(), block);
        }
        if (!im.exits.empty()) join_exits(im);
        incoming.resize(first_blocks.size());
        for (const llvm::BasicBlock* block : order)
            for (const llvm::PHINode& phi : block->phis()) complete_phi(phi);
        for (const llvm::BasicBlock* block : order) place_phis(*block);
    }

private:
    BlockId block_of(const llvm::BasicBlock* block) const { return first_blocks[block->getNumber()]; }

    void enter() {
        if (im.fn.convention == Convention::kernel) return enter_kernel(im);
        is_entry_point(im.fn.convention) ? enter_shader(im) : enter_function(im);
    }

    void import_block(const llvm::BasicBlock& block) {
        e.builder.out->reserve(2 * block.size());
        for (const llvm::Instruction& instruction : block) {
            const llvm::DILocation* location = instruction.getDebugLoc().get();
            e.builder.location = location ? location_index(im.module, *location) : 0;
            const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
            if (!call)
                import_instruction(instruction);
            else if (call->isInlineAsm())
                import_inline_asm(im, *call);
            else if (call->getCalledFunction() && call->getCalledFunction()->isIntrinsic())
                import_intrinsic(im, *call);
            else if (import_call(im, *call, exit_count == 1))
                return;
        }
    }

    void import_instruction(const llvm::Instruction& instruction) {
        using llvm::cast, llvm::Instruction;
        switch (instruction.getOpcode()) {
        case Instruction::PHI: return start_phi(cast<llvm::PHINode>(instruction));
        case Instruction::Br: return import_branch(cast<llvm::BranchInst>(instruction));
        case Instruction::Switch: return import_switch(cast<llvm::SwitchInst>(instruction));
        case Instruction::Ret: return import_return(cast<llvm::ReturnInst>(instruction).getReturnValue());
        case Instruction::Unreachable: return import_unreachable(instruction);
        case Instruction::Alloca: return import_alloca(im, cast<llvm::AllocaInst>(instruction));
        case Instruction::Load: return import_load(im, cast<llvm::LoadInst>(instruction));
        case Instruction::Store: return import_store(im, cast<llvm::StoreInst>(instruction));
        case Instruction::AtomicRMW: return import_atomic_update(im, cast<llvm::AtomicRMWInst>(instruction));
        case Instruction::AtomicCmpXchg: return import_compare_exchange(im, cast<llvm::AtomicCmpXchgInst>(instruction));
        case Instruction::Fence: return import_fence(im, cast<llvm::FenceInst>(instruction));
        default: return import_operator(im, cast<llvm::Operator>(instruction));
        }
    }

    void import_branch(const llvm::BranchInst& branch) {
        if (branch.isUnconditional()) return e.jump(block_of(branch.getSuccessor(0)));
        e.branch(im.scalar(branch.getCondition()), block_of(branch.getSuccessor(0)), block_of(branch.getSuccessor(1)));
    }

    void import_switch(const llvm::SwitchInst& choice) {
        Number value = im.lane(choice.getCondition());
        if (value.is_wide()) fail_unsupported("a switch on more than 64 bits");
        std::vector<SwitchCase> cases;
        for (const auto& next : choice.cases()) {
            uint64_t number = next.getCaseValue()->getZExtValue();
            cases.push_back({number, number, block_of(next.getCaseSuccessor())});
        }
        // Where no other value can occur, the last case needs no compare.
        bool is_complete = !cases.empty() && choice.defaultDestUnreachable() && !im.fn.module->options.trap_unreachable;
        BlockId otherwise = is_complete ? cases.back().target : block_of(choice.getDefaultDest());
        emit_switch(e, im.integers.extended(value), std::move(cases), otherwise);
    }

    void import_return(const llvm::Value* result) {
        is_entry_point(im.fn.convention) ? return_from_shader(im, result) : return_from_function(im, result);
    }

    void import_unreachable(const llvm::Instruction& instruction) {
        const auto* last = llvm::dyn_cast_or_null<llvm::CallInst>(instruction.getPrevNode());
        bool has_trapped = last && last->getIntrinsicID() == llvm::Intrinsic::trap;
        if (im.module.module.options.trap_unreachable && !has_trapped) emit_trap(im);
        if (im.facts.has_required_tail_calls)
            im.exits.emplace_back(e.current_block(), Parts{im.return_address});
        else
            e.emit(Op::unreachable, {}, {});
    }

    // The instructions are made later, when the block's predecessors are known.
    void start_phi(const llvm::PHINode& phi) {
        Parts results;
        for (const Leaf& leaf : im.leaves(phi.getType()))
            for (unsigned i = 0; i < leaf.shape.part_count(); ++i)
                results.push_back(im.fn.new_value(leaf.shape.part_width()));
        im.define(&phi, results, phi.getType()->isPointerTy() ? im.origin(&phi) : Origin{});
    }

    // A constant may need instructions, which go before the predecessor's terminator.
    PartsRef parts_at_end(BlockId block, const llvm::Value* value) {
        e.continue_in(block);
        Instr* terminator = e.builder.out->back();
        e.builder.out->pop_back();
        e.builder.location = terminator->location;
        PartsRef result = im.parts(value);
        e.builder.out->push_back(terminator);
        return result;
    }

    void complete_phi(const llvm::PHINode& phi) {
        for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i)
            incoming[phi.getIncomingBlock(i)->getNumber()] = phi.getIncomingValue(i);
        BlockId block = block_of(phi.getParent());
        const std::vector<BlockId>& preds = im.fn.blocks[block].thread.preds;
        PartsRef results = im.parts(&phi);
        for (const Operand& result : results) {
            Instr* instr = im.fn.create(Op::phi, 1, preds.size());
            instr->def() = result;
            instr->block = block;
            im.fn.values[result.value()].def = instr;
        }
        for (size_t edge = 0; edge < preds.size(); ++edge) {
            PartsRef sources = parts_at_end(preds[edge], incoming[source_blocks[preds[edge]]->getNumber()]);
            for (size_t i = 0; i < results.size(); ++i) im.fn.def_of(results[i])->use(edge) = sources[i];
        }
    }

    void place_phis(const llvm::BasicBlock& block) {
        llvm::SmallVector<Instr*> phis;
        for (const llvm::PHINode& phi : block.phis())
            for (const Operand& result : im.parts(&phi)) phis.push_back(im.fn.def_of(result));
        std::vector<Instr*>& instrs = im.fn.blocks[block_of(&block)].instrs;
        instrs.insert(instrs.begin(), phis.begin(), phis.end());
    }

    Importer& im;
    Emitter& e;
    // By LLVM's block numbers. Expansions and switches add blocks after the first.
    std::vector<BlockId> first_blocks;
    std::vector<const llvm::Value*> incoming;
    IdVector<BlockId, const llvm::BasicBlock*> source_blocks;
    unsigned exit_count = 0;
};

} // namespace

void import_body(ModuleFacts& facts, const llvm::Function& source, Definition& definition) {
    Importer im(facts, source, definition);
    im.float_flags = function_float_flags(source, facts.module.options);
    if (facts.module.options.optimisation_level != 0) share_stack_slots(im);
    BodyImporter(im).run();
}

} // namespace swell
