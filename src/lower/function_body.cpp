// Blocks, phis and terminators, and the choice of who translates each other instruction.

#include "lower/expansions/switches.h"
#include "lower/lowerer.h"

namespace swell {
namespace {

uint32_t function_float_flags(FunctionRef source, const Options& options) {
    auto if_set = [&](llvm::StringRef name, uint32_t flags) {
        return source.attributes().text(name) == "true" ? flags : 0;
    };
    return if_set("no-nans-fp-math", flag::no_nans) | if_set("no-infs-fp-math", flag::no_infinities) |
           if_set("no-signed-zeros-fp-math", flag::no_signed_zeros) |
           (options.contraction == Contraction::fast ? flag::contract : 0U);
}

class BodyLowerer {
public:
    BodyLowerer(Lowerer& lowerer, IsForOtherChips is_for_other_chips)
        : lw(lowerer), e(lw.e), body(lw.source.body()), is_for_other_chips(is_for_other_chips),
          first_blocks(body.blocks.size()) {}

    void run() {
        const std::vector<hir::BlockId> order = hir::reverse_post_order(body);
        for (hir::BlockId block : order) {
            first_blocks[block] = lw.fn.blocks.add();
            source_blocks.push_back(block);
            const hir::Op end = body.nodes[body.blocks[block].last - 1].op;
            exit_count += end == hir::Op::ret || end == hir::Op::unreachable ? 1 : 0;
        }
        e.continue_in(BlockId(0));
        enter();
        for (hir::BlockId block : order) {
            if (block != order[0]) e.continue_in(first_blocks[block]);
            lower_block(block);
            source_blocks.resize(lw.fn.blocks.size(), block);
        }
        if (!lw.exits.empty()) join_exits(lw);
        incoming.resize(first_blocks.size());
        for (hir::BlockId block : order)
            for (Ref phi : phis_of(block)) complete_phi(phi);
        for (hir::BlockId block : order) place_phis(block);
    }

private:
    BlockId block_of(hir::Value label) const { return first_blocks[label.block()]; }

    hir::Refs phis_of(hir::BlockId block) const {
        hir::NodeId end = body.blocks[block].first;
        while (body.nodes[end].op == hir::Op::phi) ++end;
        return {body, {body.blocks[block].first, end}};
    }

    void enter() {
        if (lw.fn.convention == Convention::kernel) return enter_kernel(lw);
        is_entry_point(lw.fn.convention) ? enter_shader(lw) : enter_function(lw);
    }

    void lower_block(hir::BlockId block) {
        e.builder.out->reserve(2 * lw.source.instructions(block).size());
        for (Ref instruction : lw.source.instructions(block)) {
            const hir::MetadataId location = instruction.node().location;
            e.builder.location = location ? lw.module.locations[location] : 0;
            if (!instruction.is(hir::Op::call))
                lower_instruction(instruction);
            else if (instruction.callee().is(hir::Op::assembly))
                lower_inline_asm(lw, instruction);
            else if (instruction.intrinsic() != Intrinsic::none)
                lower_intrinsic_or_trap(instruction);
            else if (lower_call(lw, instruction, exit_count == 1))
                return;
        }
    }

    // The device libraries keep functions for other chips behind tests of the chip, which only optimisation removes.
    void lower_intrinsic_or_trap(Ref call) {
        try {
            lower_intrinsic(lw, call);
        } catch (const Error& error) {
            if (error.status != Status::unsupported || !lw.source->is_local() || is_entry_point(lw.fn.convention) ||
                !is_for_other_chips(lw.source.attributes().text("target-features"), lw.fn.target))
                throw;
            emit_trap(lw);
            if (lw.is_used(call)) lw.define_undefined(call);
        }
    }

    void lower_instruction(Ref instruction) {
        switch (instruction.op()) {
        case hir::Op::phi: return start_phi(instruction);
        case hir::Op::br: return lower_branch(instruction);
        case hir::Op::choice: return lower_switch(instruction);
        case hir::Op::ret: return lower_return(instruction.operand_count() != 0 ? instruction.operand(0) : Ref());
        case hir::Op::unreachable: return lower_unreachable(instruction);
        case hir::Op::alloca: return lower_alloca(lw, instruction);
        case hir::Op::load: return lower_load(lw, instruction);
        case hir::Op::store: return lower_store(lw, instruction);
        case hir::Op::atomicrmw: return lower_atomic_update(lw, instruction);
        case hir::Op::cmpxchg: return lower_compare_exchange(lw, instruction);
        case hir::Op::fence: return lower_fence(lw, instruction);
        case hir::Op::bundle: return;
        default: return lower_operator(lw, instruction);
        }
    }

    void lower_branch(Ref branch) {
        const std::span<const hir::Value> operands = branch.operands();
        if (operands.size() == 1) return e.jump(block_of(operands[0]));
        e.branch(lw.scalar(branch.operand(0)), block_of(operands[1]), block_of(operands[2]));
    }

    void lower_switch(Ref choice) {
        const std::span<const hir::Value> operands = choice.operands();
        Number value = lw.lane(choice.operand(0));
        if (value.is_wide()) fail_unsupported("a switch on more than 64 bits");
        std::vector<SwitchCase> cases;
        for (size_t i = 2; i < operands.size(); i += 2) {
            const uint64_t number = choice.operand(i).word(0);
            cases.push_back({number, number, block_of(operands[i + 1])});
        }
        // Where no other value can occur, the last case needs no compare.
        const bool has_no_default = (*phis_of(operands[1].block()).end()).is(hir::Op::unreachable);
        bool is_complete = !cases.empty() && has_no_default && !lw.fn.module->options.trap_unreachable;
        BlockId otherwise = is_complete ? cases.back().target : block_of(operands[1]);
        emit_switch(e, lw.integers.extended(value), std::move(cases), otherwise);
    }

    void lower_return(Ref result) {
        is_entry_point(lw.fn.convention) ? return_from_shader(lw, result) : return_from_function(lw, result);
    }

    void lower_unreachable(Ref instruction) {
        const bool is_first = instruction.id() == body.blocks[instruction.node().block].first;
        const bool has_trapped = !is_first && Ref(body, instruction.id() - 1).intrinsic() == Intrinsic::trap;
        if (lw.module.module.options.trap_unreachable && !has_trapped) emit_trap(lw);
        if (lw.facts.has_required_tail_calls)
            lw.exits.emplace_back(e.current_block(), Parts{lw.return_address});
        else
            e.emit(Op::unreachable, {}, {});
    }

    // The instructions are made later, when the block's predecessors are known.
    void start_phi(Ref phi) {
        Parts results;
        for (const Leaf& leaf : lw.leaves(phi.type()))
            for (unsigned i = 0; i < leaf.shape.part_count(); ++i)
                results.push_back(lw.fn.new_value(leaf.shape.part_width()));
        lw.define(phi, results, phi.type()->is_pointer() ? lw.origin(phi) : Origin{});
    }

    // A constant may need instructions, which go before the predecessor's terminator.
    PartsRef parts_at_end(BlockId block, Ref value) {
        e.continue_in(block);
        Instr* terminator = e.builder.out->back();
        e.builder.out->pop_back();
        e.builder.location = terminator->location;
        PartsRef result = lw.parts(value);
        e.builder.out->push_back(terminator);
        return result;
    }

    void complete_phi(Ref phi) {
        for (unsigned i = 0; i < phi.operand_count(); i += 2) incoming[phi.operands()[i + 1].block()] = phi.operand(i);
        BlockId block = first_blocks[phi.node().block];
        const std::vector<BlockId>& preds = lw.fn.blocks[block].thread.preds;
        PartsRef results = lw.parts(phi);
        for (const Operand& result : results) {
            Instr* instr = lw.fn.create(Op::phi, 1, preds.size());
            instr->def() = result;
            instr->block = block;
            lw.fn.values[result.value()].def = instr;
        }
        for (size_t edge = 0; edge < preds.size(); ++edge) {
            PartsRef sources = parts_at_end(preds[edge], incoming[source_blocks[preds[edge]]]);
            for (size_t i = 0; i < results.size(); ++i) lw.fn.def_of(results[i])->use(edge) = sources[i];
        }
    }

    void place_phis(hir::BlockId block) {
        llvm::SmallVector<Instr*> phis;
        for (Ref phi : phis_of(block))
            for (const Operand& result : lw.parts(phi)) phis.push_back(lw.fn.def_of(result));
        std::vector<Instr*>& instrs = lw.fn.blocks[first_blocks[block]].instrs;
        instrs.insert(instrs.begin(), phis.begin(), phis.end());
    }

    Lowerer& lw;
    GenericBuilder& e;
    const hir::Body& body;
    IsForOtherChips is_for_other_chips;
    IdVector<hir::BlockId, BlockId> first_blocks; // expansions and switches add blocks after the first
    IdVector<hir::BlockId, Ref> incoming;
    IdVector<BlockId, hir::BlockId> source_blocks;
    unsigned exit_count = 0;
};

} // namespace

void lower_body(const ModuleFacts& facts, Definition& definition, IsForOtherChips is_for_other_chips) {
    Lowerer lw(facts, definition);
    lw.float_flags = function_float_flags(lw.source, facts.module.options);
    if (facts.module.options.optimisation_level != 0) share_stack_slots(lw);
    BodyLowerer(lw, is_for_other_chips).run();
}

} // namespace swell
