// The faults that LLVM knows as VMEMtoScalarWrite, SMEMtoVectorWrite, VcmpxExecWAR and LdsBranchVmemWAR.
#include "finalize/hazard_passes.h"
#include "finalize/physical.h"
#include "target/waits.h"

namespace swell {
namespace {

enum Path : uint8_t { no_path = 0, lds_path = 1 << 0, memory_path = 1 << 1 };

Path path_of(const OpInfo& info) {
    if (info.format == Format::ds) return lds_path;
    return info.is_vector_memory() && info.format != Format::flat ? memory_path : no_path;
}

void add_scalar_sources(const Function& fn, const Instr& instr, RegSet& set) {
    for_each_read(fn, instr, [&](Reg first, unsigned size) {
        if (is_scalar_reg(first)) set.insert(first, size);
    });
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
        last_paths |= other.last_paths;
        paths_before_branch |= other.paths_before_branch;
        return *this != before;
    }
    bool operator==(const LateReads&) const = default;

    void step(Function& fn, const Block& block, uint32_t index, std::vector<Insertion>& list) {
        const Instr& instr = *block.instrs[index];
        guard_memory_sources(fn, instr, index, list);
        guard_scalar_load_sources(fn, instr, index, list);
        guard_paths(instr, index, list);
        // Only inline assembly has vector instructions that write exec, and it seldom does.
        if (instr.op == Op::inline_asm && writes(fn, instr, fn.exec()))
            list.push_back({index, Op::s_waitcnt_depctr, dependency::scalar_results});
    }

private:
    void guard_memory_sources(const Function& fn, const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        const OpInfo& info = instr.info();
        const bool is_memory = info.is_vector_memory() || info.format == Format::ds;
        if (is_memory_reading && !is_memory) {
            bool is_done = info.is_valu() || (instr.op == Op::s_waitcnt && instr.offset == 0);
            bool must_wait = !is_done && (instr.op == Op::s_setpc_b64 || writes_any(fn, instr, read_by_memory));
            if (must_wait) list.push_back({index, Op::s_waitcnt_depctr, dependency::memory_sources});
            if (is_done || must_wait) {
                read_by_memory = {};
                is_memory_reading = false;
            }
        }
        // Code from elsewhere may return with an access that has just begun.
        if (!is_memory && instr.op != Op::inline_asm && instr.op != Op::s_swappc_b64) return;
        is_memory_reading = true;
        read_by_memory.insert(reg::exec, 2);
        add_scalar_sources(fn, instr, read_by_memory);
    }

    void guard_scalar_load_sources(Function& fn, const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        const OpInfo& info = instr.info();
        if (info.format == Format::smem) return add_scalar_sources(fn, instr, read_by_scalar_loads);
        if (info.is_valu() || instr.op == Op::inline_asm) {
            if (!writes_any(fn, instr, read_by_scalar_loads)) return;
            const Operand nowhere = Operand::physical(reg::null), zero = Operand::immediate(0);
            list.push_back({.position = index, .whole = fn.create(Op::s_mov_b32, {&nowhere, 1}, {&zero, 1})});
            read_by_scalar_loads = {};
        } else if (is_wait(instr.op) ? decode_wait(fn.target, instr.op, instr.offset).counts[lgkm_counter] == 0
                                     : info.is_salu() && info.format != Format::sopp) {
            read_by_scalar_loads = {};
        }
    }

    void guard_paths(const Instr& instr, uint32_t index, std::vector<Insertion>& list) {
        if (Path path = path_of(instr.info()); path != no_path) {
            if ((paths_before_branch & ~path) != 0) list.push_back({index, Op::s_waitcnt_vscnt});
            last_paths = path;
            paths_before_branch = no_path;
        } else if (instr.op == Op::s_waitcnt_vscnt && instr.offset == 0) {
            last_paths = paths_before_branch = no_path;
        } else if (instr.info().has(trait::terminator)) {
            paths_before_branch |= last_paths;
        }
    }

    RegSet read_by_memory, read_by_scalar_loads;
    bool is_memory_reading = false;
    uint8_t last_paths = no_path; // that the last access took, on any way here
    uint8_t paths_before_branch = no_path;
};

} // namespace

void resolve_late_reads(Function& fn) {
    insert_remedies(fn, LateReads());
}

} // namespace swell
