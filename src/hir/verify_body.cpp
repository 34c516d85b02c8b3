// A function's flow, the order of its definitions and uses, and its instructions that are not operators or calls.

#include "hir/dominators.h"
#include "hir/print.h"
#include "hir/verify_parts.h"

#include <bit>

namespace swell::hir {
namespace {

void verify_atomic_size(const Type& type) {
    require(type.bits >= 8 && std::has_single_bit(type.bits) && !type.is_scalable,
            "an atomic access is of a number, a pointer or a vector whose size in bytes is a power of two");
}

void verify_plain_access(const Access& access, const Type& type, Ordering impossible) {
    require_size(type, "what is loaded or stored must have a size");
    if (!access.is_atomic()) return;
    require(access.ordering != impossible && access.ordering != Ordering::acq_rel,
            "a load cannot release, nor a store acquire");
    verify_atomic_size(type);
}

void verify_update(Ref instruction, const Access& access) {
    const Type& type = *instruction.type();
    const Update update = access.update;
    require(instruction.operand(1).type() == &type, "an atomicrmw gives a value like its operand");
    require(access.ordering >= Ordering::monotonic, "an atomicrmw must be at least monotonic");
    require(update <= Update::fminimum, "atomicrmw has no such operation");
    const bool is_on_floats = (update >= Update::fadd && update <= Update::fmin) || update >= Update::fmaximum;
    require(is_on_floats             ? type.scalar()->is_float()
            : update == Update::xchg ? !type.is_vector()
                                     : type.is_integer(),
            "the atomic operation does not suit its operand's type");
    verify_atomic_size(type);
}

void verify_compare_exchange(Ref instruction, const Access& access) {
    const Type &type = *instruction.operand(1).type(), &pair = *instruction.type();
    const Ordering failure = access.failure_ordering;
    require(instruction.operand(2).type() == &type && (type.is_integer() || type.is_pointer()),
            "a cmpxchg takes two integers or pointers of the same type");
    require(pair.is_structure() && pair.count == 2 && pair.members[0] == &type && pair.members[1]->is_integer(1),
            "a cmpxchg gives the old value and an i1");
    require(access.ordering >= Ordering::monotonic, "a cmpxchg must be at least monotonic");
    require(failure == Ordering::monotonic || failure == Ordering::acquire || failure == Ordering::seq_cst,
            "a cmpxchg that fails must be monotonic, acquire or seq_cst");
    verify_atomic_size(type);
}

void verify_access(Ref instruction) {
    const Access& access = instruction.get<Access>();
    require(access.ordering <= Ordering::seq_cst, "there is no such ordering");
    if (instruction.is(Op::fence))
        return require(access.ordering >= Ordering::acquire, "a fence must acquire or release");
    require(access.align_log2 <= max_align_log2, "an alignment can be at most 4 GiB");
    require(instruction.operand(instruction.is(Op::store) ? 1 : 0).type()->is_pointer(),
            "an address must be a pointer");
    switch (instruction.op()) {
    case Op::load: return verify_plain_access(access, *instruction.type(), Ordering::release);
    case Op::store: return verify_plain_access(access, *instruction.operand(0).type(), Ordering::acquire);
    case Op::atomicrmw: return verify_update(instruction, access);
    default: return verify_compare_exchange(instruction, access);
    }
}

class BodyVerifier {
public:
    BodyVerifier(Verification& state, const Global& function)
        : state(state), function(function), body(*function.body), predecessors(body), dominators(body, predecessors) {}

    void run() {
        try {
            for (BlockId block : body.blocks.ids()) verify_block(block);
        } catch (const BrokenRule& rule) {
            fail_verification(rule, describe(Ref(body, current)), &function);
        }
    }

private:
    // About the edges from one block into the block whose phis are being checked.
    struct Edges {
        uint32_t count = 0, unmatched = 0;
        NodeId phi; // the last that named them
        Value value;
    };

    void verify_block(BlockId block) {
        current = body.blocks[block].first;
        if (body.nodes[current].op == Op::phi) verify_phis(block);
        for (const NodeId end = body.blocks[block].last; current != end; ++current) {
            const Ref instruction(body, current);
            require(!instruction.is(Op::phi), "phis must come first in their block");
            verify_uses(instruction, block);
            verify_instruction(instruction);
            verify_additions(instruction);
        }
    }

    void verify_additions(Ref instruction) {
        if (instruction.node().flags != 0) verify_flags(instruction.node());
        if (instruction.node().attachment_count != 0) verify_attachments(state, instruction);
    }

    void verify_uses(Ref instruction, BlockId block) const {
        const std::span<const Value> operands = instruction.operands();
        for (const Value& operand : operands) {
            if (operand.is_local()) {
                const BlockId home = body.nodes[operand.node()].block;
                require(home == block ? operand.node() < current || !dominators.is_reachable(block)
                                      : is_available(operand, block),
                        "a definition must dominate its uses");
            } else if (operand.is_constant()) {
                require(!is_only_callable(Ref(body, operand)) ||
                            (instruction.is(Op::call) && &operand == &operands.back()),
                        "an intrinsic or inline assembly can only be called");
            } else {
                require(operand != Value::of(BlockId(0)), "nothing may branch to the entry block");
            }
        }
    }

    // At the end of the block.
    bool is_available(Value local, BlockId block) const {
        const Node& definition = body.nodes[local.node()];
        return definition.op == Op::argument || dominators.dominates(definition.block, block);
    }

    void verify_phis(BlockId block) {
        edges.resize(body.blocks.size());
        for (BlockId from : predecessors[block]) ++edges[from].count;
        for (; body.nodes[current].op == Op::phi; ++current) {
            const Ref phi(body, current);
            require(phi.operand_count() == 2 * predecessors[block].size(),
                    "a phi must have one entry for each predecessor");
            require(!phi.type()->is_void() &&
                        (phi.type()->kind < TypeKind::function || phi.type()->kind > TypeKind::token),
                    "a phi cannot have this type");
            for (unsigned i = 0; i < phi.operand_count(); i += 2)
                verify_entry(phi, phi.operands()[i], phi.operands()[i + 1].block());
            verify_additions(phi);
        }
        for (BlockId from : predecessors[block]) edges[from].count = 0;
    }

    void verify_entry(Ref phi, Value value, BlockId from) {
        Edges& known = edges[from];
        if (known.phi != current) known = {known.count, known.count, current, value};
        require(known.unmatched-- != 0, "a phi must have one entry for each predecessor");
        require(known.value == value, "a phi has different values for one predecessor");
        require(Ref(body, value).type() == phi.type(), "the entries of a phi must have its type");
        if (value.is_local()) return require(is_available(value, from), "a definition must dominate its uses");
        require(!is_only_callable(Ref(body, value)), "an intrinsic or inline assembly can only be called");
    }

    void verify_instruction(Ref instruction) {
        const Op op = instruction.op();
        if (is_operator(op)) return verify_operator(instruction);
        switch (op) {
        case Op::call: return verify_call(state, function, instruction);
        case Op::freeze:
            return require(instruction.operand(0).type() == instruction.type(), "freeze keeps its operand's type");
        case Op::alloca: return verify_alloca(instruction);
        case Op::va_arg:
            require(instruction.operand(0).type()->is_pointer(), "an address must be a pointer");
            return require_size(*instruction.type(), "a variadic argument must have a size");
        case Op::ret:
            return require(instruction.operand_count() == 0 ? function.type->result()->is_void()
                                                            : function.type->result() == instruction.operand(0).type(),
                           "what is returned must have the type of the function's result");
        case Op::br:
            return require(instruction.operand_count() == 1 || instruction.operand(0).type()->is_integer(1),
                           "the condition of a branch must be an i1");
        case Op::choice: return verify_switch(instruction);
        case Op::bundle:
        case Op::unreachable: return;
        default: return verify_access(instruction);
        }
    }

    void verify_alloca(Ref alloca) const {
        constexpr unsigned stack_space = 5;
        const Pointee& slot = alloca.get<Pointee>();
        require_size(*slot.type, "what is allocated must have a size");
        require(alloca.operand(0).type()->is_integer(), "the count of an alloca must be an integer");
        require(slot.align_log2 <= max_align_log2, "an alignment can be at most 4 GiB");
        require(alloca.type()->is_pointer() && (alloca.type()->space == stack_space || !state.is_amdgcn),
                "an alloca must be in addrspace(5)");
    }

    void verify_switch(Ref choice) {
        const Type* type = choice.operand(0).type();
        require(type->is_integer(), "a switch is on an integer");
        cases.clear();
        for (unsigned i = 2; i < choice.operand_count(); i += 2) {
            const Ref number = choice.operand(i);
            require(number.is(Op::integer) && number.type() == type, "a case must be a number of the switch's type");
            cases.push_back(number.id());
        }
        std::ranges::sort(cases);
        require(std::ranges::adjacent_find(cases) == cases.end(), "a switch has the same case twice");
    }

    Verification& state;
    const Global& function;
    const Body& body;
    const Predecessors predecessors;
    const Dominators dominators;
    NodeId current;
    IdVector<BlockId, Edges> edges;
    std::vector<NodeId> cases;
};

} // namespace

void verify_body(Verification& state, const Global& function) {
    BodyVerifier(state, function).run();
}

} // namespace swell::hir
