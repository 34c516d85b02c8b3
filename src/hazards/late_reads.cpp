// The faults that LLVM knows as VMEMtoScalarWrite, SMEMtoVectorWrite, VcmpxExecWAR and LdsBranchVmemWAR.
#include "finalize/assembly_contents.h"
#include "finalize/physical.h"
#include "hazards/open_end.h"
#include "hazards/passes.h"
#include "ir/register_budget.h"
#include "target/waits.h"

namespace swell {
namespace {

enum Path : uint8_t { no_path = 0, lds_path = 1 << 0, memory_path = 1 << 1, both_paths = lds_path | memory_path };

uint8_t paths_of(const Instr& instr, uint32_t contents) {
    if (loads_into_lds(instr)) return both_paths;
    return (instr.info().format == Format::ds || (contents & content::lds) != 0 ? lds_path : no_path) |
           (instr.info().is_vector_memory() || (contents & content::vector_memory) != 0 ? memory_path : no_path);
}

void add_scalar_sources(const Function& fn, const Instr& instr, RegSet& set) {
    auto add = [&](Reg first, unsigned size) {
        if (is_scalar_reg(first)) set.insert(first, size);
    };
    for_each_read(fn, instr, add);
    if (instr.op == Op::inline_asm) for_each_write(fn, instr, add);
}

// A branch that turns out to be long is made of scalar instructions that write these.
bool branch_may_write(const Function& fn, const Instr& instr, const RegSet& set) {
    return instr.num_uses != 0 && instr.use(0).kind == OperandKind::block && fn.first_scratch_sgpr != reg::none &&
           !(set & RegSet::range(scratch_sgprs(fn).saved_exec, 2)).empty();
}

bool writes_any(const Function& fn, const Instr& instr, const RegSet& set) {
    bool found = false;
    for_each_write(fn, instr, [&](Reg first, unsigned size) {
        for (Reg r = first; r < first + size && is_scalar_reg(r); ++r) found |= set.contains(r);
    });
    return found;
}

class LateReads {
public:
    bool merge(const LateReads& other) {
        const LateReads before = *this;
        read_by_memory |= other.read_by_memory;
        read_by_scalar_loads |= other.read_by_scalar_loads;
        is_memory_reading |= other.is_memory_reading;
        is_storing |= other.is_storing;
        last_paths |= other.last_paths;
        paths_before_branch |= other.paths_before_branch;
        return *this != before;
    }
    bool operator==(const LateReads&) const = default;

    void step(Function& fn, const Block& block, uint32_t index, std::vector<Insertion>& list) {
        const Instr& instr = *block.instrs[index];
        guard_memory_sources(fn, instr, index, list);
        guard_scalar_load_sources(fn, instr, index, list);
        guard_paths(fn, instr, index, list);
        // Only inline assembly has vector instructions that write exec, and it seldom does.
        if (instr.op == Op::inline_asm && writes(fn, instr, fn.exec()))
            list.push_back({index, Op::s_waitcnt_depctr, dependency::scalar_results});
    }

private:
    void guard_memory_sources(const Function& fn, const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        const OpInfo& info = instr.info();
        const bool is_memory = info.is_vector_memory() || info.format == Format::ds;
        if (is_memory_reading && !is_memory) {
            bool is_done = info.is_valu() || (instr.op == Op::s_waitcnt && instr.offset == 0 && !is_storing);
            bool must_wait = !is_done && (leaves_function(instr) || writes_any(fn, instr, read_by_memory) ||
                                          branch_may_write(fn, instr, read_by_memory));
            if (must_wait) list.push_back({index, Op::s_waitcnt_depctr, dependency::memory_sources});
            if (is_done || must_wait) {
                read_by_memory = {};
                is_memory_reading = is_storing = false;
            }
        }
        // Code from elsewhere may return with an access that has just begun.
        if (!is_memory && instr.op != Op::inline_asm && instr.op != Op::s_swappc_b64) return;
        is_memory_reading = true;
        is_storing |= !is_memory || (info.is_vector_memory() && instr.num_defs == 0);
        read_by_memory.insert(reg::exec, 2);
        add_scalar_sources(fn, instr, read_by_memory);
    }

    void guard_scalar_load_sources(Function& fn, const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        const OpInfo& info = instr.info();
        if (info.format == Format::smem) return add_scalar_sources(fn, instr, read_by_scalar_loads);
        if (info.is_valu() || instr.op == Op::inline_asm) {
            if (writes_any(fn, instr, read_by_scalar_loads)) {
                const Operand nowhere = Operand::physical(reg::null), zero = Operand::immediate(0);
                list.push_back({.position = index, .whole = fn.create(Op::s_mov_b32, {&nowhere, 1}, {&zero, 1})});
                read_by_scalar_loads = {};
            }
            if (assembly_has(fn, instr, content::scalar_memory)) add_scalar_sources(fn, instr, read_by_scalar_loads);
        } else if (is_wait(instr.op) ? decode_wait(fn.target, instr.op, instr.offset).counts[lgkm_counter] == 0
                                     : info.is_salu() && info.format != Format::sopp) {
            read_by_scalar_loads = {};
        }
    }

    // Whatever touches the program counter is a branch, and the code beyond a call or return may take either path.
    void guard_paths(const Function& fn, const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        const uint32_t contents = contents_of(fn, instr);
        const bool leaves = leaves_function(instr), hides_branch = (contents & content::branch) != 0;
        if (leaves || hides_branch || instr.info().has(trait::terminator) || instr.op == Op::symbol_address)
            paths_before_branch |= last_paths;
        const uint8_t paths = paths_of(instr, contents);
        const uint8_t opposed = leaves || paths == both_paths ? both_paths
                                : paths == no_path            ? no_path
                                                              : both_paths ^ paths;
        const bool must_wait = (paths_before_branch & opposed) != 0;
        if (must_wait) list.push_back({index, Op::s_waitcnt_vscnt});
        // LLVM lets a flat access stand for the memory accesses before it, but Mesa does not.
        const bool replaces_earlier = paths != no_path && contents == 0 && instr.info().format != Format::flat;
        if (must_wait || replaces_earlier || (instr.op == Op::s_waitcnt_vscnt && instr.offset == 0))
            last_paths = paths_before_branch = no_path;
        last_paths |= paths;
        if (hides_branch) paths_before_branch |= paths;
    }

    RegSet read_by_memory, read_by_scalar_loads;
    bool is_memory_reading = false;
    bool is_storing = false;      // s_waitcnt says nothing of those accesses
    uint8_t last_paths = no_path; // that the last access took, on any way here
    uint8_t paths_before_branch = no_path;
};

} // namespace

void resolve_late_reads(Function& fn) {
    const OpenEnd open_end(fn);
    insert_remedies(fn, LateReads());
}

} // namespace swell
