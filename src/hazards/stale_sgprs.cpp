// Once a vector instruction has read from a pair of SGPRs, a later write to the pair must be waited for before an ALU
// instruction reads it. LLVM knows this as VALUReadSGPRHazard.
#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "support/bits.h"
#include "target/waits.h"

namespace swell {
namespace {

// One bit for each SGPR, VCC and the trap registers among them.
using Sgprs = __uint128_t;

constexpr Sgprs sgprs_in(Reg first, unsigned size) {
    return first < reg::m0 ? Sgprs{low_bits(size)} << first : 0;
}

constexpr Sgprs every_sgpr = ~Sgprs{0}, vcc_bits = sgprs_in(reg::vcc, 2);

constexpr Sgprs whole_pairs(Sgprs set) {
    constexpr Sgprs even = every_sgpr / 3;
    return set | (set & even) << 1 | (set >> 1 & even);
}

struct StaleSgprs {
    Sgprs tracked = 0;
    Sgprs from_scalar = 0, from_vector = 0; // tracked ones whose latest write may not have arrived

    bool merge(const StaleSgprs& other) {
        const StaleSgprs before = *this;
        tracked |= other.tracked;
        from_scalar |= other.from_scalar;
        from_vector |= other.from_vector;
        return *this != before;
    }
    bool operator==(const StaleSgprs&) const = default;

    void step(Function& fn, const Block& block, uint32_t index, std::vector<Insertion>& list) {
        const Instr& instr = *block.instrs[index];
        const OpInfo& info = instr.info();
        // These wait for all earlier writes by themselves.
        if (info.format == Format::smem || (info.is_vector_memory() && info.format >= Format::mubuf))
            from_scalar = from_vector = 0;
        if (instr.op == Op::s_waitcnt_depctr) return settle(instr.offset);
        const bool is_vector = info.is_valu() || instr.op == Op::inline_asm;
        const bool is_scalar = info.is_salu() || !info.is_machine();
        if (!is_vector && !is_scalar) return;

        Sgprs read = 0, written = 0;
        for_each_read(fn, instr, [&](Reg first, unsigned size) { read |= sgprs_in(first, size); });
        for_each_write(fn, instr, [&](Reg first, unsigned size) { written |= sgprs_in(first, size); });
        // Assembly may also read what it writes.
        if (instr.op == Op::inline_asm) read |= written;
        // The code on the other side of a call or return cannot see what is outstanding.
        const bool leaves = leaves_function(instr);
        if (!is_vector && !leaves) note_scalar_read(read & tracked);
        if (int32_t wait = wait_before_reading(leaves ? every_sgpr : read); wait != dependency::none) {
            add_wait(position_before(block, index), wait, list);
            settle(wait);
        }
        if (is_vector) tracked |= whole_pairs(read);
        if (instr.op == Op::s_swappc_b64) tracked = every_sgpr;
        if (is_vector) from_vector |= written & tracked;
        if (is_scalar) from_scalar |= written & tracked;
    }

    // The scalar unit waits by itself for the results of vector instructions.
    void note_scalar_read(Sgprs read) {
        if ((read & vcc_bits) != 0) from_vector &= ~vcc_bits;
        if ((read & ~vcc_bits) != 0) from_vector &= vcc_bits;
    }

    int32_t wait_before_reading(Sgprs read) const {
        int32_t wait = dependency::none;
        // The halves of VCC are not told apart.
        if ((read & vcc_bits) != 0) read |= vcc_bits;
        if ((read & from_scalar) != 0) wait &= dependency::scalar_results;
        if ((read & from_vector & vcc_bits) != 0) wait &= dependency::vector_vcc_results;
        if ((read & from_vector & ~vcc_bits) != 0) wait &= dependency::vector_sgpr_results;
        return wait;
    }

    void settle(int32_t wait) {
        auto covers = [wait](int32_t kind) { return (wait & dependency::none & ~kind) == 0; };
        if (covers(dependency::scalar_results)) from_scalar = 0;
        if (covers(dependency::vector_vcc_results)) from_vector &= ~vcc_bits;
        if (covers(dependency::vector_sgpr_results)) from_vector &= vcc_bits;
    }

    // Both halves of a pair share one.
    static void add_wait(uint32_t position, int32_t wait, std::vector<Insertion>& list) {
        if (!list.empty() && list.back().position == position)
            list.back().immediate &= wait;
        else
            list.push_back({position, Op::s_waitcnt_depctr, wait});
    }
};

} // namespace

void resolve_stale_sgprs(Function& fn) {
    const OpenEnd open_end(fn);
    // The caller settles every write but that of the call itself.
    const StaleSgprs in_callee = {.tracked = every_sgpr, .from_scalar = sgprs_in(reg::return_address, 2)};
    insert_remedies(fn, is_entry_point(fn.convention) ? StaleSgprs() : in_callee);
}

} // namespace swell
