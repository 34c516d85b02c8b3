// The faults that LLVM knows as VALUTransUse, VALUPartialForwarding, VALUMaskWrite, VcmpxPermlane and LdsDirectVMEM,
// and the manual's rule for consecutive WMMA instructions.
#include "finalize/hazard_passes.h"
#include "finalize/physical.h"
#include "target/hazards.h"
#include "target/op_groups.h"
#include "target/waits.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

// How many vector instructions may come between a result and its use for the hazard to remain.
constexpr unsigned transcendental_reach = 5, forwarding_reach = 7;

// A vector instruction whose result may not have been written yet.
struct InFlight {
    const Instr* instr = nullptr;
    uint8_t later_vectors = 0;
    uint8_t later_transcendentals = 0;
    bool exec_has_changed = false;

    bool operator==(const InFlight&) const = default;
};

struct State {
    std::vector<InFlight> in_flight;
    std::vector<const Instr*> last_vectors; // only WMMA and v_cmpx; one for each path
    RegSet masks;                           // SGPRs that vector instructions have read as masks
    bool memory_may_be_reading = false;

    template <typename T>
    static bool add_missing(std::vector<T>& list, const std::vector<T>& more) {
        size_t before = list.size();
        for (const T& item : more)
            if (std::ranges::find(list, item) == list.end()) list.push_back(item);
        return list.size() != before;
    }

    bool merge(const State& other) {
        bool changed = (masks | other.masks) != masks || (other.memory_may_be_reading && !memory_may_be_reading);
        masks |= other.masks;
        memory_may_be_reading |= other.memory_may_be_reading;
        changed |= add_missing(in_flight, other.in_flight);
        return add_missing(last_vectors, other.last_vectors) || changed;
    }
};

bool is_vector(const Instr& instr) {
    return instr.info().is_valu() || instr.op == Op::inline_asm;
}

bool is_transcendental(const Instr& instr) {
    return instr.info().has(trait::transcendental);
}

bool is_memory(const OpInfo& info) {
    return info.is_vector_memory() || info.format == Format::ds;
}

class HazardResolver {
public:
    explicit HazardResolver(Function& fn)
        : fn(fn), is_wave64(has_hazard(fn.target, hazard::mask_write)), insertions(fn.blocks.size()) {}

    void run() {
        State initial;
        if (is_wave64 && !is_entry_point(fn.convention)) initial.masks = any_masks;
        initial.memory_may_be_reading = !is_entry_point(fn.convention);
        solve_forward(fn, initial,
                      [&](BlockId block, const State& on_entry) -> auto& { return visit(block, on_entry); });
        for (BlockId id : fn.blocks.ids()) insert_all(fn, fn.blocks[id], insertions[id]);
    }

private:
    static constexpr RegSet any_masks = all_sgprs | RegSet::range(reg::vcc, 2);

    const State& visit(BlockId id, const State& on_entry) {
        const Block& block = fn.blocks[id];
        std::vector<Insertion>& list = insertions[id];
        list.clear();
        state = on_entry;
        for (uint32_t i = 0; i < block.instrs.size(); ++i) {
            const Instr& instr = *block.instrs[i];
            if (needs_vector_results(instr)) {
                list.push_back({position_before(block, i), Op::s_waitcnt_depctr, dependency::vector_results});
                state.in_flight.clear();
            }
            separate(instr, i, list);
            if (instr.info().format == Format::ldsdir && std::exchange(state.memory_may_be_reading, false))
                list.push_back({i, Op::s_waitcnt_depctr, dependency::memory_sources});
            int32_t after = is_wave64 ? wait_after_mask_write(instr) : dependency::none;
            if (after != dependency::none) list.push_back({i + 1, Op::s_waitcnt_depctr, after});
            record(instr);
        }
        return state;
    }

    bool reads_result(const Instr& instr, const Instr& earlier) const {
        return std::ranges::any_of(earlier.defs(),
                                   [&](const Operand& def) { return is_vgpr(def.reg) && reads(fn, instr, def); });
    }

    bool may_be_read_too_soon(const Instr& instr) const {
        return (is_transcendental(instr) || instr.op == Op::inline_asm) &&
               has_hazard(fn.target, hazard::transcendental_use);
    }

    bool needs_vector_results(const Instr& instr) const {
        bool leaves = leaves_function(instr);
        if (!leaves && !is_vector(instr)) return false;
        bool reads_old_lanes = false, reads_new_lanes = false;
        for (const InFlight& entry : state.in_flight) {
            if (!leaves && !reads_result(instr, *entry.instr)) continue;
            if (may_be_read_too_soon(*entry.instr) && entry.later_vectors <= transcendental_reach &&
                entry.later_transcendentals <= 1)
                return true;
            (entry.exec_has_changed ? reads_old_lanes : reads_new_lanes) = true;
        }
        // The function that runs next cannot see these results, and may change exec before it reads them.
        return is_wave64 && (leaves ? reads_old_lanes || reads_new_lanes : reads_old_lanes && reads_new_lanes);
    }

    static bool depends_on_product(const Instr& next, const Instr& last) {
        bool is_sparse = next.num_uses > 3;
        bool accumulates = (last.op == next.op && !is_sparse) || !overlap(last.def(), next.use(2));
        return !accumulates || overlap(last.def(), next.use(0)) || overlap(last.def(), next.use(1));
    }

    // Adds the vector instruction that must come before this one, if any must.
    void separate(const Instr& instr, uint32_t position, std::vector<Insertion>& list) {
        for (const Instr* last : state.last_vectors) {
            if (last->info().has(trait::matrix)) {
                if (instr.info().has(trait::matrix) && depends_on_product(instr, *last))
                    return list.push_back({position, Op::v_nop});
            } else if (permutes_rows(instr.op) || instr.op == Op::v_permlane64_b32) {
                // The hardware drops a v_nop too early for it to help here, so the source is copied to itself.
                Operand source = Operand::physical(instr.use(0).reg);
                return list.push_back(
                    {.position = position, .whole = fn.create(Op::v_mov_b32, {&source, 1}, {&source, 1})});
            }
        }
    }

    // What to wait for after an instruction, if it overwrites a register that was read as a mask.
    int32_t wait_after_mask_write(const Instr& instr) {
        int32_t wait = dependency::none;
        if (instr.op == Op::s_swappc_b64) {
            state.masks = any_masks;
            return wait;
        }
        for_each_write(fn, instr, [&](Reg first, unsigned size) {
            for (Reg r = first; r < first + size; ++r) {
                if (!state.masks.contains(r)) continue;
                state.masks.erase(r);
                if (is_vector(instr))
                    wait &= is_sgpr(r) ? dependency::vector_sgpr_results : dependency::vector_vcc_results;
                if (instr.info().is_salu() || !instr.info().is_machine()) wait &= dependency::scalar_results;
            }
        });
        return wait;
    }

    // A vector instruction that reads any other scalar source ends the hazard of earlier masks.
    void record_masks(const Instr& instr) {
        const OpInfo& info = instr.info();
        RegSet read_as_masks;
        bool reads_scalar = false;
        for (unsigned i = 0; i < instr.num_uses; ++i) {
            const Operand& use = instr.use(i);
            if (!use.is_reg() || !any_masks.contains(use.reg)) continue;
            bool is_mask = i >= 3 || info.uses[i].where == OperandClass::mask || instr.op == Op::inline_asm;
            if (is_mask) read_as_masks.insert(use.reg, use.size);
            reads_scalar |= !is_mask && !state.masks.contains(use.reg);
        }
        state.masks = reads_scalar ? read_as_masks : state.masks | read_as_masks;
    }

    void record_vector(const Instr& instr) {
        if (instr.info().is_valu()) {
            unsigned reach = is_wave64 ? forwarding_reach : transcendental_reach;
            for (InFlight& entry : state.in_flight) {
                entry.later_vectors += instr.has(flag::dual_issue) ? 0 : 1;
                entry.later_transcendentals += is_transcendental(instr) ? 1 : 0;
            }
            std::erase_if(state.in_flight, [&](const InFlight& entry) { return entry.later_vectors > reach; });
            state.last_vectors.clear();
            state.memory_may_be_reading = false;
        }
        bool may_be_late = is_wave64 || may_be_read_too_soon(instr);
        if (may_be_late && std::ranges::find(state.in_flight, InFlight{&instr}) == state.in_flight.end())
            state.in_flight.push_back({&instr});
        if (instr.info().has(trait::matrix) || (instr.num_defs != 0 && instr.def().reg == reg::exec))
            state.last_vectors.push_back(&instr);
        if (is_wave64) record_masks(instr);
    }

    void record(const Instr& instr) {
        const OpInfo& info = instr.info();
        if (is_vector(instr)) {
            record_vector(instr);
        } else if ((is_memory(info) && info.has(trait::loads | trait::stores)) || info.format == Format::exp) {
            // These wait for all vector results by themselves.
            state.in_flight.clear();
        } else if (is_wave64 && writes(fn, instr, fn.exec())) {
            for (InFlight& entry : state.in_flight) entry.exec_has_changed = true;
        }
        state.memory_may_be_reading |= is_memory(info) || instr.op == Op::s_swappc_b64;
    }

    Function& fn;
    bool is_wave64;
    State state;
    IdVector<BlockId, std::vector<Insertion>> insertions;
};

} // namespace

void resolve_dependency_hazards(Function& fn) {
    HazardResolver(fn).run();
}

} // namespace swell
