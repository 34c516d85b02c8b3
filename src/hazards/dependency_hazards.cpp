// The faults that LLVM knows as VALUTransUse, VALUPartialForwarding, VALUMaskWrite, VcmpxPermlane and LdsDirectVMEM,
// and the manual's rule for consecutive WMMA instructions.
#include "finalize/assembly_contents.h"
#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "target/hazards.h"
#include "target/op_groups.h"
#include "target/waits.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace swell {
namespace {

// How many vector instructions may come between a result and its use for the hazard to remain.
constexpr unsigned transcendental_reach = 5, forwarding_reach = 7;
constexpr unsigned most_exec_changes = forwarding_reach + 1; // beyond which they are not told apart

// A vector instruction whose result may not have been written yet.
struct InFlight {
    const Instr* instr = nullptr;
    uint8_t later_vectors = 0;
    uint8_t later_transcendentals = 0;
    uint8_t later_exec_changes = 0; // those with no result between them count as one

    bool operator==(const InFlight&) const = default;
};

struct State {
    std::vector<InFlight> in_flight;
    std::vector<const Instr*> last_products; // WMMAs with no vector instruction after them
    RegSet masks;                            // SGPRs that vector instructions have read as masks
    bool memory_may_be_reading = false;
    bool may_follow_cmpx = false;

    template <typename T>
    static bool add_missing(std::vector<T>& list, const std::vector<T>& more) {
        size_t before = list.size();
        for (const T& item : more)
            if (std::ranges::find(list, item) == list.end()) list.push_back(item);
        return list.size() != before;
    }

    bool merge(const State& other) {
        bool changed = (masks | other.masks) != masks || (other.memory_may_be_reading && !memory_may_be_reading) ||
                       (other.may_follow_cmpx && !may_follow_cmpx);
        may_follow_cmpx |= other.may_follow_cmpx;
        masks |= other.masks;
        memory_may_be_reading |= other.memory_may_be_reading;
        changed |= add_missing(in_flight, other.in_flight);
        return add_missing(last_products, other.last_products) || changed;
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
        initial.memory_may_be_reading = initial.may_follow_cmpx = !is_entry_point(fn.convention);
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
        // The call wrote the return address, perhaps over a mask, and could not wait after that.
        if (is_wave64 && id == BlockId(0) && !is_entry_point(fn.convention))
            list.push_back({0, Op::s_waitcnt_depctr, dependency::scalar_results});
        for (uint32_t i = 0; i < block.instrs.size(); ++i) {
            const Instr& instr = *block.instrs[i];
            if (needs_vector_results(instr)) {
                list.push_back({position_before(block, i), Op::s_waitcnt_depctr, dependency::vector_results});
                state.in_flight.clear();
            }
            separate(instr, i, list);
            const bool loads_parameter =
                instr.info().format == Format::ldsdir || assembly_has(fn, instr, content::parameter_load);
            if (loads_parameter && std::exchange(state.memory_may_be_reading, false))
                list.push_back({i, Op::s_waitcnt_depctr, dependency::memory_sources});
            int32_t after = is_wave64 ? wait_after_mask_write(instr) : dependency::none;
            if (hides_exec_change(instr)) after &= dependency::vector_results;
            if (after != dependency::none) list.push_back({i + 1, Op::s_waitcnt_depctr, after});
            record(instr);
        }
        return state;
    }

    bool reads_result(const Instr& instr, const Instr& earlier) const {
        return std::ranges::any_of(earlier.defs(),
                                   [&](const Operand& def) { return is_vgpr(def.reg) && reads(fn, instr, def); }) ||
               share_clobbered_vgprs(instr, earlier);
    }

    // Statements of assembly can pass values in the registers that they name.
    bool share_clobbered_vgprs(const Instr& a, const Instr& b) const {
        return a.op == Op::inline_asm && b.op == Op::inline_asm &&
               !(fn.assembly_of(a).clobbers & fn.assembly_of(b).clobbers & all_vgprs).empty();
    }

    // Whether its own results and sources may lie on either side of one.
    bool hides_exec_change(const Instr& instr) const {
        return is_wave64 && instr.op == Op::inline_asm && writes(fn, instr, fn.exec());
    }

    bool may_be_read_too_soon(const Instr& instr) const {
        return (is_transcendental(instr) || instr.op == Op::inline_asm) &&
               has_hazard(fn.target, hazard::transcendental_use);
    }

    bool needs_vector_results(const Instr& instr) const {
        if (assembly_has(fn, instr, content::parameter_load)) return true;
        bool leaves = leaves_function(instr) || hides_exec_change(instr);
        if (!leaves && !is_vector(instr)) return false;
        unsigned execs = 0; // one bit for each value of exec under which a source was written
        for (const InFlight& entry : state.in_flight) {
            if (!leaves && !reads_result(instr, *entry.instr)) continue;
            if (may_be_read_too_soon(*entry.instr) && entry.later_vectors <= transcendental_reach &&
                entry.later_transcendentals <= 1)
                return true;
            execs |= 1U << entry.later_exec_changes;
        }
        // The function that runs next cannot see these results, and may change exec before it reads them.
        return is_wave64 && (leaves ? execs != 0 : std::popcount(execs) > 1 || execs >> most_exec_changes != 0);
    }

    bool is_product(const Instr& instr) const {
        return instr.info().has(trait::matrix) || assembly_has(fn, instr, content::matrix);
    }

    bool depends_on_product(const Instr& next, const Instr& last) const {
        if (next.op == Op::inline_asm || last.op == Op::inline_asm) return reads_result(next, last);
        bool is_sparse = next.num_uses > 3;
        bool accumulates = (last.op == next.op && !is_sparse) || !overlap(last.def(), next.use(2));
        return !accumulates || overlap(last.def(), next.use(0)) || overlap(last.def(), next.use(1));
    }

    // A VGPR that the instruction names, so that no load into it is unfinished.
    Operand named_vgpr(const Instr& instr) const {
        if (instr.op != Op::inline_asm) return Operand::physical(instr.use(0).reg);
        Reg found = vgpr(0);
        auto note = [&](Reg first, unsigned) { found = is_vgpr(first) ? first : found; };
        for_each_write(fn, instr, note);
        for_each_read(fn, instr, note);
        return Operand::physical(found);
    }

    // Adds the vector instruction that must come before this one, if any must.
    void separate(const Instr& instr, uint32_t position, std::vector<Insertion>& list) {
        auto may_depend = [&](const Instr* last) {
            return leaves_function(instr) || (is_product(instr) && depends_on_product(instr, *last));
        };
        if (state.may_follow_cmpx && (permutes_rows(instr.op) || instr.op == Op::v_permlane64_b32 ||
                                      assembly_has(fn, instr, content::permlane))) {
            // The hardware drops a v_nop too early for it to help here, so a register is copied to itself.
            const Operand copied = named_vgpr(instr);
            list.push_back({.position = position, .whole = fn.create(Op::v_mov_b32, {&copied, 1}, {&copied, 1})});
            state.may_follow_cmpx = false;
            state.last_products.clear();
        } else if (std::ranges::any_of(state.last_products, may_depend)) {
            list.push_back({position, Op::v_nop});
            state.last_products.clear();
        }
    }

    // What to wait for after an instruction, if it overwrites a register that was read as a mask.
    int32_t wait_after_mask_write(const Instr& instr) {
        int32_t wait = dependency::none;
        if (instr.op == Op::s_swappc_b64) {
            state.masks = any_masks;
            return wait;
        }
        if (instr.info().format == Format::smem) return wait;
        // Assembly may itself have read as a mask whatever it writes.
        if (assembly_has(fn, instr, content::vector)) add_written_masks(instr);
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

    void add_written_masks(const Instr& instr) {
        for_each_write(fn, instr,
                       [&](Reg first, unsigned size) { state.masks |= RegSet::range(first, size) & any_masks; });
    }

    void record_masks(const Instr& instr) {
        for (unsigned i = 0; i < instr.num_uses; ++i) {
            const Operand& use = instr.use(i);
            bool is_mask = i >= 3 || instr.info().uses[i].where == OperandClass::mask || instr.op == Op::inline_asm;
            if (is_mask && use.is_reg() && any_masks.contains(use.reg)) state.masks.insert(use.reg, use.size);
        }
        if (assembly_has(fn, instr, content::vector)) add_written_masks(instr);
    }

    void record_vector(const Instr& instr) {
        if (instr.info().is_valu()) {
            unsigned reach = is_wave64 ? forwarding_reach : transcendental_reach;
            for (InFlight& entry : state.in_flight) {
                entry.later_vectors += instr.has(flag::dual_issue) ? 0 : 1;
                entry.later_transcendentals += is_transcendental(instr) ? 1 : 0;
            }
            std::erase_if(state.in_flight, [&](const InFlight& entry) { return entry.later_vectors > reach; });
            state.last_products.clear();
            state.may_follow_cmpx &= instr.op == Op::v_nop;
            state.memory_may_be_reading = false;
        }
        bool may_be_late = is_wave64 || may_be_read_too_soon(instr);
        if (may_be_late && std::ranges::find(state.in_flight, InFlight{&instr}) == state.in_flight.end())
            state.in_flight.push_back({&instr});
        if (is_product(instr)) State::add_missing(state.last_products, {&instr});
        state.may_follow_cmpx |= writes(fn, instr, fn.exec());
        if (is_wave64) record_masks(instr);
    }

    void record_exec_change() {
        if (std::ranges::count(state.in_flight, 0, &InFlight::later_exec_changes) == 0) return;
        for (InFlight& entry : state.in_flight)
            entry.later_exec_changes += entry.later_exec_changes < most_exec_changes ? 1 : 0;
    }

    void record(const Instr& instr) {
        const OpInfo& info = instr.info();
        if (is_vector(instr)) {
            record_vector(instr);
        } else if ((is_memory(info) && info.has(trait::loads | trait::stores)) || info.format == Format::exp) {
            // These wait for all vector results by themselves.
            state.in_flight.clear();
        } else if (is_wave64 && writes(fn, instr, fn.exec())) {
            record_exec_change();
        }
        state.memory_may_be_reading |=
            is_memory(info) || instr.op == Op::s_swappc_b64 || assembly_has(fn, instr, content::memory);
        state.may_follow_cmpx |= instr.op == Op::s_swappc_b64;
    }

    Function& fn;
    bool is_wave64;
    State state;
    IdVector<BlockId, std::vector<Insertion>> insertions;
};

bool may_read_early(const Function& fn) {
    if (has_hazard(fn.target, hazard::transcendental_use | hazard::partial_forwarding | hazard::mask_write))
        return true;
    // Only inline assembly has v_cmpx, but it may be another function's.
    if (has_hazard(fn.target, hazard::compare_to_permlane) &&
        (!fn.inline_asm.empty() || fn.may_have({Op::v_permlane16_b32, Op::v_permlanex16_b32, Op::v_permlane16_var_b32,
                                                Op::v_permlanex16_var_b32, Op::v_permlane64_b32})))
        return true;
    for (auto op = static_cast<unsigned>(first_wave_matrix_op); op <= static_cast<unsigned>(last_wave_matrix_op); ++op)
        if (fn.may_have({static_cast<Op>(op)})) return true;
    return fn.may_have({Op::lds_param_load, Op::lds_direct_load});
}

} // namespace

void resolve_dependency_hazards(Function& fn) {
    if (!may_read_early(fn)) return;
    const OpenEnd open_end(fn);
    HazardResolver(fn).run();
}

} // namespace swell
