#include "ir/builder.h"
#include "regalloc/affinity.h"
#include "regalloc/preparation.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace swell {
namespace {

// The accumulator source of a matrix instruction that can work in AGPRs, or null.
Operand* matrix_accumulator(Instr& instr) {
    if (instr.info().format != Format::mfma) return nullptr;
    return &instr.use(instr.num_uses - 1);
}

// An access with several data operands would need them all in one file.
bool is_only_stored_data(const Instr& instr, unsigned index) {
    const OpInfo& info = instr.info();
    return instr.num_defs == 0 && info.is_machine() && index == 1 && instr.num_uses <= 3 &&
           info.uses[1].where == OperandClass::vgpr_or_agpr && info.uses[2].where != OperandClass::vgpr_or_agpr;
}

// A web is the matrix results, and the phis that carry them, which must share a register file to need no copies.
class AccumulatorMover {
public:
    explicit AccumulatorMover(Function& fn) : fn(fn), parent(fn.values.size()), is_member(fn.values.size()) {
        for (ValueId value : fn.values.ids()) parent[value] = value;
    }

    bool run(uint32_t wanted_dwords, uint32_t available_dwords) {
        find_webs();
        if (!choose_webs(wanted_dwords, available_dwords)) return false;
        rewrite();
        return true;
    }

private:
    struct Web {
        ValueId root;
        uint32_t dwords = 0;
        uint64_t crossings = 0; // copies to and from VGPRs that it would need, weighted by loop depth
        uint32_t depth = 0;
    };

    ValueId root_of(ValueId value) {
        while (parent[value] != value) value = parent[value] = parent[parent[value]];
        return value;
    }
    void join(ValueId a, ValueId b) { parent[root_of(a)] = root_of(b); }
    bool is_vector(ValueId value) const { return value && fn.values[value].bank == Bank::vector; }

    template <typename Visit>
    void for_each_instr(Visit visit) {
        for (Block& block : fn.blocks)
            for (Instr* instr : block.instrs) visit(*instr);
    }

    void find_webs() {
        for_each_instr([&](Instr& instr) {
            if (!matrix_accumulator(instr)) return;
            if (fn.target.has_separate_agprs && instr.mode == Mode::whole_wave)
                fail_unsupported(std::string("a matrix instruction in whole-wave mode on ") + fn.target.name);
            if (!is_vector(instr.def().value())) return;
            instr.def().for_each_value([&](ValueId value) {
                is_member[value] = true;
                join(value, instr.def().value());
            });
        });
        // Twice, for phis that get their matrix result round a loop and pass it on.
        for (int round = 0; round < 2; ++round) {
            for_each_instr([&](Instr& instr) {
                if (instr.op != Op::phi || !is_vector(instr.def().value())) return;
                instr.for_each_used_value([&](ValueId source) {
                    if (!is_member[source]) return;
                    is_member[instr.def().value()] = true;
                    join(source, instr.def().value());
                });
            });
        }
        for_each_instr([&](Instr& instr) {
            const Operand* accumulator = matrix_accumulator(instr);
            if (!accumulator || !is_member[instr.def().value()]) return;
            accumulator->for_each_value([&](ValueId source) {
                if (is_member[source]) join(source, instr.def().value());
            });
        });
    }

    bool choose_webs(uint32_t wanted_dwords, uint32_t available_dwords) {
        IdVector<ValueId, Web> by_root(fn.values.size());
        for_each_instr([&](Instr& instr) {
            const uint32_t depth = std::min(fn.loop_depth(instr.block), 8U);
            const uint64_t weight = uint64_t{1} << (4 * depth);
            const Operand* accumulator = matrix_accumulator(instr);
            const bool is_own = (accumulator || instr.op == Op::phi) && is_member[instr.def().value()];
            for (const Operand& use : instr.uses()) {
                bool stays_in_web = is_own && (!accumulator || &use == accumulator);
                use.for_each_value([&](ValueId value) {
                    if (is_member[value] != stays_in_web)
                        by_root[root_of(stays_in_web ? instr.def().value() : value)].crossings += weight;
                });
            }
            if (!accumulator || !is_own) return;
            Web& web = by_root[root_of(instr.def().value())];
            web = {root_of(instr.def().value()), instr.def().size, web.crossings, std::max(web.depth, depth)};
        });
        std::vector<Web> webs;
        std::ranges::copy_if(by_root, std::back_inserter(webs), [](const Web& web) { return bool(web.root); });
        std::ranges::sort(
            webs, {}, [](const Web& web) { return std::tuple(-static_cast<int>(web.depth), web.crossings, web.root); });

        is_chosen.resize(fn.values.size());
        uint32_t moved = 0;
        for (const Web& web : webs) {
            if (moved >= wanted_dwords || moved + web.dwords > available_dwords) break;
            is_chosen[web.root] = true;
            moved += web.dwords;
        }
        return moved > 0;
    }

    void rewrite() {
        for (ValueId value : is_member.ids())
            if (is_member[value] && is_chosen[root_of(value)]) fn.values[value].bank = Bank::accum;
        IdVector<BlockId, std::vector<Instr*>> before_end(fn.blocks.size());
        for_each_instr([&](Instr& instr) {
            for (unsigned i = 0; instr.op == Op::phi && i < instr.num_uses; ++i) {
                BlockId pred = fn.blocks[instr.block].thread.preds[i];
                convert({fn, &before_end[pred], pred}, instr.use(i), fn.values[instr.def().value()].bank);
            }
        });
        std::vector<Instr*> rewritten;
        for (BlockId id : fn.blocks.ids()) {
            Builder builder{fn, &rewritten, id};
            rewritten.clear();
            for (Instr* instr : fn.blocks[id].instrs) {
                if (instr->info().has(trait::terminator))
                    rewritten.insert(rewritten.end(), before_end[id].begin(), before_end[id].end());
                if (!instr->is_phi()) convert_sources(builder, *instr);
                builder.append(instr);
            }
            fn.blocks[id].instrs.swap(rewritten);
        }
    }

    void convert_sources(Builder& builder, Instr& instr) {
        builder.location = instr.location;
        builder.mode = instr.mode;
        for (unsigned i = 0; i < instr.num_uses; ++i) {
            Operand& use = instr.use(i);
            if (!use.has_values() || use.has(constraint::in_agpr) || is_agpr(use.reg)) continue;
            bool all_accum = true;
            use.for_each_value([&](ValueId value) { all_accum &= fn.values[value].bank == Bank::accum; });
            bool reads_agprs = instr.op == Op::copy || (is_only_stored_data(instr, i) && !fn.target.has_separate_agprs);
            if (&use == matrix_accumulator(instr))
                convert(builder, use, fn.values[instr.def().value()].bank == Bank::accum ? Bank::accum : Bank::vector);
            else if (!all_accum || !reads_agprs)
                convert(builder, use, Bank::vector);
        }
    }

    // Copies the members of `use` that are in the other of the two files.
    void convert(const Builder& builder, Operand& use, Bank wanted) {
        const Bank other = wanted == Bank::accum ? Bank::vector : Bank::accum;
        fn.replace_values(use, [&](const Operand& member) {
            if (fn.values[member.value()].bank != other) return Operand();
            Operand copy = fn.new_value(wanted);
            builder.emit(Op::copy, {copy}, {member});
            return copy;
        });
    }

    Function& fn;
    IdVector<ValueId, ValueId> parent;
    IdVector<ValueId, bool> is_member, is_chosen;
};

bool has_matrix_instruction(const Function& fn) {
    return std::ranges::any_of(fn.blocks, [](const Block& block) {
        return std::ranges::any_of(block.instrs, [](Instr* instr) { return matrix_accumulator(*instr) != nullptr; });
    });
}

} // namespace

bool move_accumulators_to_agprs(Function& fn, const RegisterBudget& budget, uint32_t vector_pressure) {
    if (fn.target.has_separate_agprs)
        return has_matrix_instruction(fn) && AccumulatorMover(fn).run(UINT32_MAX, UINT32_MAX);
    // Tuples leave gaps, and the copies need registers too.
    constexpr uint32_t slack = 16;
    if (budget.agprs == 0 || vector_pressure <= budget.vgprs) return false;
    return AccumulatorMover(fn).run(vector_pressure + slack - budget.vgprs, budget.agprs);
}

} // namespace swell
