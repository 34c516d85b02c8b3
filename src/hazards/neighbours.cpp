// The few pairs of RDNA instructions that need plain wait states between them, whatever their registers.
#include "finalize/assembly_contents.h"
#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "target/hazards.h"
#include "target/waits.h"

namespace swell {
namespace {

constexpr int32_t wait_states_after_atomic = 3;

struct Neighbours {
    bool follows_atomic = false; // with no vector instruction or wait since
    bool follows_state_change = false;

    bool merge(const Neighbours& other) {
        const Neighbours before = *this;
        follows_atomic |= other.follows_atomic;
        follows_state_change |= other.follows_state_change;
        return *this != before;
    }
    bool operator==(const Neighbours&) const = default;

    void step(Function& fn, const Block& block, uint32_t index, std::vector<Insertion>& list) {
        const Instr& instr = *block.instrs[index];
        const OpInfo& info = instr.info();
        const uint32_t contents = contents_of(fn, instr);
        const bool may_touch_state = (contents & content::hardware_register) != 0;
        if (follows_atomic && (instr.op == Op::s_denorm_mode || may_touch_state)) {
            list.push_back({index, Op::s_nop, wait_states_after_atomic - 1});
            follows_atomic = false;
        }
        if (follows_state_change && (instr.op == Op::s_getreg_b32 || may_touch_state))
            list.push_back({index, Op::s_nop});
        // Only inline assembly lists addresses on these chips.
        if ((contents & content::texture) != 0 && has_hazard(fn.target, hazard::image_address_list))
            list.insert(list.end(), {{index, Op::s_nop}, {index + 1, Op::s_nop}});

        if (info.is_valu() || is_wait(instr.op)) follows_atomic = false;
        if (info.is_machine()) follows_state_change = false;
        // A function begins with a wait, but may end with an atomic.
        if (has_hazard(fn.target, hazard::atomic_to_denormal_mode))
            follows_atomic |= (info.is_vector_memory() && info.is_atomic()) || instr.op == Op::s_swappc_b64 ||
                              (contents & content::store) != 0;
        if (has_hazard(fn.target, hazard::state_to_get_register))
            follows_state_change |= instr.op == Op::s_setprio || instr.op == Op::s_sethalt || may_touch_state;
    }
};

} // namespace

void separate_neighbours(Function& fn) {
    const OpenEnd open_end(fn);
    if (fn.may_have({Op::inline_asm, Op::s_denorm_mode, Op::s_getreg_b32})) insert_remedies(fn, Neighbours());
}

} // namespace swell
