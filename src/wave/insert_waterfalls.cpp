#include "ir/builder.h"
#include "lower/flow/funnel.h"
#include "lower/flow/passes.h"
#include "wave/passes.h"

#include <algorithm>

namespace swell {
namespace {

bool may_need_scalars(const Instr& instr) {
    bool is_access = instr.info().has(trait::loads | trait::stores) || instr.info().format == Format::mimg;
    return is_access && instr.op != Op::load && instr.op != Op::store;
}

bool must_be_scalar(const Instr& instr, unsigned use) {
    switch (instr.op) {
    case Op::call: return use == 0;
    case Op::buffer_load:
    case Op::buffer_store:
    case Op::buffer_atomic: return use == 0 || use == 3;
    default: break;
    }
    const OpInfo& info = instr.info();
    if ((!info.is_vector_memory() && info.format != Format::smem) || use >= std::size(info.uses)) return false;
    return info.uses[use].where == OperandClass::sgpr || info.uses[use].where == OperandClass::scalar_source;
}

// The divergent values that an instruction needs in SGPRs.
using Key = std::vector<ValueId>;

void find_key(const Function& fn, const Instr& instr, Key& key) {
    key.clear();
    if (!may_need_scalars(instr)) return;
    for (unsigned i = 0; i < instr.num_uses; ++i) {
        if (!must_be_scalar(instr, i)) continue;
        instr.use(i).for_each_value([&](ValueId value) {
            if (fn.values[value].divergent && std::ranges::find(key, value) == key.end()) key.push_back(value);
        });
    }
}

//   header: first = read_first_lane key;  match = key == first;  branch match, body, latch
//   body:   the operations, on `first`
//   latch:  results = phi;  branch match, rest, header
// Going through the latch keeps the body inside the loop, where `first` is uniform.
class WaterfallBuilder {
public:
    explicit WaterfallBuilder(Function& fn) : fn(fn) {}

    bool run() {
        bool changed = false;
        for (BlockId block : fn.blocks.ids()) {
            auto needs_loop = [&](const Instr* instr) {
                if (!may_need_scalars(*instr)) return false;
                find_key(fn, *instr, key);
                return !key.empty();
            };
            if (std::ranges::none_of(fn.blocks[block].instrs, needs_loop)) continue;
            add_loops(block);
            changed = true;
        }
        return changed;
    }

private:
    void add_loops(BlockId original) {
        std::vector<Instr*> instrs = std::move(fn.blocks[original].instrs);
        fn.blocks[original].instrs.clear();
        BlockId current = original;
        for (std::span<Instr*> rest = instrs; !rest.empty();) {
            find_key(fn, *rest[0], key);
            size_t count = key.empty() ? 1 : count_sharing(rest);
            if (key.empty())
                fn.blocks[current].instrs.push_back(rest[0]);
            else
                current = emit_loop(current, rest.first(count));
            rest = rest.subspan(count);
        }
    }

    // How many instructions go in the first one's loop: its neighbours with the same key, and arithmetic between.
    size_t count_sharing(std::span<Instr* const> instrs) const {
        constexpr size_t widest_gap = 8, longest_body = 64;
        size_t count = 1;
        Key other;
        for (size_t i = 1; instrs[0]->op != Op::call && i <= count + widest_gap && i < longest_body; ++i) {
            const Instr& instr = *instrs[i];
            find_key(fn, instr, other);
            if (other == key && instr.op != Op::call)
                count = i + 1;
            else if (!other.empty() || instr.has_effects() ||
                     instr.info().has(trait::convergent | trait::loads | trait::matrix) ||
                     instr.has(flag::dpp | flag::dpp8))
                break;
        }
        return count;
    }

    BlockId emit_loop(BlockId before, std::span<Instr* const> operations) {
        BlockId header = fn.blocks.add(), body = fn.blocks.add(), latch = fn.blocks.add();
        BlockId after = add_continuation(fn, before);
        auto at_end = [&](BlockId block) {
            Builder builder = Builder::at_end(fn, block);
            builder.location = operations[0]->location;
            return builder;
        };
        at_end(before).emit(Op::jump, {}, {});
        fn.add_edge(before, header);

        renames.clear();
        Operand match = read_key(at_end(header));
        at_end(header).emit(Op::branch, {}, {match});
        fn.add_edge(header, body);
        fn.add_edge(header, latch);

        for (Instr* instr : operations) {
            rename_uses(*instr);
            // The results keep their names outside, as the latch's phis.
            for (Operand& def : instr->defs()) {
                Operand inner = fn.new_value(def.width, def.size);
                for (unsigned i = 0; i < def.size; ++i) {
                    at_end(latch).emit(Op::phi, {def.part(i)}, {Operand::undef(def.width), inner.part(i)});
                    renames.emplace_back(def.value(i), inner.value(i));
                }
                def.bits = inner.bits;
            }
            at_end(body).append(instr);
        }
        at_end(body).emit(Op::jump, {}, {});
        fn.add_edge(body, latch);
        at_end(latch).emit(Op::branch, {}, {match});
        fn.add_edge(latch, after);
        fn.add_edge(latch, header);
        return after;
    }

    // Reads the key of the first active lane, and returns whether a lane's key equals it.
    Operand read_key(const Builder& builder) {
        auto first_lane = [&](Operand dword) {
            return builder.compute(Op::read_first_lane, Type::i32, Width::b32, {dword});
        };
        auto half = [&](Op op, Operand whole) { return builder.compute(op, Type::i64, Width::b32, {whole}); };
        Operand match;
        for (ValueId value : key) {
            Operand own = Operand::of(value, fn.values[value].width);
            bool is_wide = own.width == Width::b64;
            Operand first = is_wide ? builder.compute(Op::pair, Type::i64, Width::b64,
                                                      {first_lane(half(Op::low, own)), first_lane(half(Op::high, own))})
                                    : first_lane(own);
            Operand equal = builder.compute(Op::icmp, is_wide ? Type::i64 : Type::i32, Width::b1, {first, own},
                                            payload::Compare{Predicate::eq});
            match = match.is_none() ? equal : builder.compute(Op::bit_and, Type::i1, Width::b1, {match, equal});
            renames.emplace_back(value, first.value());
        }
        return match;
    }

    void rename_uses(Instr& instr) {
        for (Operand& use : instr.uses()) {
            fn.replace_values(use, [&](const Operand& old) {
                auto found = std::ranges::find(renames, old.value(), &std::pair<ValueId, ValueId>::first);
                return found == renames.end() ? Operand() : Operand::of(found->second);
            });
        }
    }

    Function& fn;
    Key key;
    std::vector<std::pair<ValueId, ValueId>> renames;
};

} // namespace

void insert_waterfalls(Function& fn) {
    if (!WaterfallBuilder(fn).run()) return;
    order_blocks(fn);
    plan_wave(fn);
}

} // namespace swell
