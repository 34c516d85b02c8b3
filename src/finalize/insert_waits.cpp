// Each counter numbers its operations. A register waits for the operation that last made it busy, and in-order
// counters allow a wait for just that one: until no more are unfinished than were issued after it.
#include "finalize/passes.h"
#include "finalize/physical.h"
#include "target/waits.h"

#include <algorithm>

namespace swell {
namespace {

constexpr Counter counters[] = {vector_counter, lgkm_counter, export_counter, store_counter};
// Numbers that no operand has. One stands for LDS while loads into it are unfinished, and the other for memory that
// a scalar load is reading and a later store, which takes another path, might change.
constexpr Reg lds_contents = reg::first_vgpr - 1;
constexpr Reg scalar_loaded_memory = reg::first_vgpr - 2;
constexpr unsigned oldest_age = 63;

// What may be unfinished on one counter.
namespace activity {
enum : uint8_t {
    any = 1 << 0,
    out_of_order = 1 << 1, // only a wait for zero says anything
    sampling = 1 << 2,     // samples and other loads may write their registers in either order
    other_loads = 1 << 3,
};
} // namespace activity

struct BusyRegister {
    Reg reg;
    Counter counter;
    uint8_t age; // how many operations were issued after its own

    auto operator<=>(const BusyRegister&) const = default;
};

// The state between blocks.
struct Unfinished {
    std::vector<BusyRegister> registers; // sorted
    uint8_t activities[counter_count] = {};

    bool merge(const Unfinished& other) {
        bool changed = false;
        for (Counter counter : counters) {
            changed |= (other.activities[counter] & ~activities[counter]) != 0;
            activities[counter] |= other.activities[counter];
        }
        if (other.registers.empty()) return changed;
        std::vector<BusyRegister> both(registers.size() + other.registers.size());
        std::ranges::merge(registers, other.registers, both.begin());
        keep_youngest(both);
        changed |= both != registers;
        registers.swap(both);
        return changed;
    }

    static void keep_youngest(std::vector<BusyRegister>& sorted) {
        auto same = [](BusyRegister a, BusyRegister b) { return a.reg == b.reg && a.counter == b.counter; };
        sorted.erase(std::unique(sorted.begin(), sorted.end(), same), sorted.end());
    }
};

// The state within a block.
class Scoreboard {
public:
    explicit Scoreboard(const Target& target) : target(target) {}

    void load(const Unfinished& state) {
        touched.clear();
        for (Counter counter : counters) {
            finished[counter] = issued[counter];
            issued[counter] += oldest_age + 1;
            activities[counter] = state.activities[counter];
        }
        for (BusyRegister busy : state.registers) {
            stamps[busy.reg][busy.counter] = issued[busy.counter] - busy.age;
            touched.push_back({busy.reg, busy.counter});
        }
    }

    void save(Unfinished& state) const {
        state.registers.clear();
        for (BusyRegister busy : touched) {
            uint32_t stamp = stamps[busy.reg][busy.counter];
            busy.age = static_cast<uint8_t>(std::min(issued[busy.counter] - stamp, oldest_age));
            if (stamp > finished[busy.counter]) state.registers.push_back(busy);
        }
        std::ranges::sort(state.registers);
        Unfinished::keep_youngest(state.registers);
        std::ranges::copy(activities, state.activities);
    }

    uint8_t activity_of(Counter counter) const { return activities[counter]; }
    bool is_idle() const {
        return (activities[vector_counter] | activities[lgkm_counter] | activities[export_counter]) == 0;
    }

    void note(Counter counter, uint8_t more = 0) { activities[counter] |= activity::any | more; }
    void issue(Counter counter, uint8_t more = 0) {
        ++issued[counter];
        note(counter, more);
    }
    // Until the operation just issued is finished.
    void mark_busy(Counter counter, Reg first, unsigned size) {
        for (Reg r = first; r < first + size; ++r) {
            if (stamps[r][counter] <= finished[counter]) touched.push_back({r, counter});
            stamps[r][counter] = issued[counter];
        }
    }

    void require(Wait& wait, Counter counter, Reg first, unsigned size) const {
        if (activities[counter] == 0) return;
        uint32_t latest = 0;
        for (Reg r = first; r < first + size; ++r) latest = std::max(latest, stamps[r][counter]);
        if (latest <= finished[counter]) return;
        bool is_ordered = (activities[counter] & activity::out_of_order) == 0;
        wait.limit(counter, is_ordered ? std::min(issued[counter] - latest, counter_limit(target, counter) - 1) : 0);
    }

    void apply(Wait wait) {
        for (Counter counter : counters) {
            unsigned left = wait.counts[counter];
            if (left == 0) activities[counter] = 0;
            if (left != Wait::any && (activities[counter] & activity::out_of_order) == 0)
                finished[counter] = std::max(finished[counter], issued[counter] - left);
        }
    }

private:
    const Target& target;
    uint32_t issued[counter_count] = {};
    uint32_t finished[counter_count] = {};
    uint8_t activities[counter_count] = {};
    uint32_t stamps[reg::count][store_counter] = {}; // stores make no register busy
    std::vector<BusyRegister> touched;
};

Wait wait_for_all_results() {
    return {{0, 0, 0, Wait::any}};
}

bool is_wait(const Instr* instr) {
    return instr->op == Op::s_waitcnt || instr->op == Op::s_waitcnt_vscnt;
}

uint8_t load_kind(const OpInfo& info) {
    return info.format == Format::mimg && info.uses[2].dwords == 4 ? activity::sampling : activity::other_loads;
}

class WaitInserter {
public:
    explicit WaitInserter(Function& fn) : fn(fn), target(fn.target), board(target), insertions(fn.blocks.size()) {}

    void run() {
        Unfinished initial;
        // A function waits for what its caller began, stores apart.
        if (!is_entry_point(fn.convention)) std::ranges::fill(initial.activities, activity::any);
        solve_forward(fn, initial,
                      [&](BlockId block, const Unfinished& state) -> auto& { return visit(block, state); });
        for (BlockId id : fn.blocks.ids()) {
            Block& block = fn.blocks[id];
            insert_all(fn, block, insertions[id]);
            std::erase_if(block.instrs, [](const Instr* instr) { return is_wait(instr) && instr->aux != 0; });
        }
    }

private:
    const Unfinished& visit(BlockId id, const Unfinished& on_entry) {
        const Block& block = fn.blocks[id];
        std::vector<Insertion>& list = insertions[id];
        list.clear();
        board.load(on_entry);
        Wait wait = id == BlockId(0) && !is_entry_point(fn.convention) ? wait_for_all_results() : Wait();
        auto flush = [&](uint32_t position) {
            drop_needless(wait);
            if (wait == Wait()) return;
            board.apply(wait);
            if (wait.counts[store_counter] != Wait::any) list.push_back({position, Op::s_waitcnt_vscnt, 0});
            wait.counts[store_counter] = Wait::any;
            if (wait != Wait()) list.push_back({position, Op::s_waitcnt, encode_wait(target, wait)});
            wait = {};
        };
        for (uint32_t i = 0; i < block.instrs.size(); ++i) {
            Instr& instr = *block.instrs[i];
            if (is_wait(&instr)) {
                take_wait(instr, wait);
                continue;
            }
            if (!board.is_idle()) require_operands(instr, wait);
            if (instr.info().format == Format::vinterp) use_own_wait_field(instr, wait);
            if (wait != Wait()) flush(i);
            record(instr);
        }
        flush(static_cast<uint32_t>(block.instrs.size()));
        board.save(on_exit);
        return on_exit;
    }

    void drop_needless(Wait& wait) const {
        for (Counter counter : counters)
            if (board.activity_of(counter) == 0) wait.counts[counter] = Wait::any;
    }

    // The program's own waits stay as they are. The memory model's join the next instruction's.
    void take_wait(const Instr& instr, Wait& wait) {
        Wait asked = instr.op == Op::s_waitcnt ? decode_wait(target, instr.offset) : Wait();
        if (instr.op == Op::s_waitcnt_vscnt) asked.limit(store_counter, instr.offset);
        if (instr.aux == 0) return board.apply(asked);
        for (Counter counter : counters) wait.limit(counter, asked.counts[counter]);
        if ((instr.aux & wait_kind::lds_writes) != 0) board.require(wait, vector_counter, lds_contents, 1);
    }

    void use_own_wait_field(Instr& instr, Wait& wait) {
        Wait own;
        std::swap(own.counts[export_counter], wait.counts[export_counter]);
        instr.offset = std::min<int32_t>(own.counts[export_counter], counter_limit(target, export_counter));
        board.apply(own);
    }

    // Loads of one kind write their registers in order.
    bool overwrites_in_order(const OpInfo& info) const {
        return info.is_vector_memory() && info.format != Format::flat &&
               (board.activity_of(vector_counter) & ~(activity::any | load_kind(info))) == 0;
    }

    void require_operands(const Instr& instr, Wait& wait) const {
        const OpInfo& info = instr.info();
        for_each_read(fn, instr, [&](Reg first, unsigned size) {
            board.require(wait, vector_counter, first, size);
            board.require(wait, lgkm_counter, first, size);
            if (!is_scalar_reg(first) && info.format != Format::exp) board.require(wait, export_counter, first, size);
        });
        for_each_write(fn, instr, [&](Reg first, unsigned size) {
            if (!overwrites_in_order(info)) board.require(wait, vector_counter, first, size);
            board.require(wait, lgkm_counter, first, size);
            board.require(wait, export_counter, first, size);
        });
        if ((info.format == Format::ds || info.format == Format::flat) && info.has(trait::loads | trait::stores))
            board.require(wait, vector_counter, lds_contents, 1);
        if (info.is_vector_memory() && info.has(trait::stores) && info.format != Format::scratch)
            board.require(wait, lgkm_counter, scalar_loaded_memory, 1);
        if (instr.op == Op::s_setpc_b64) std::ranges::fill_n(wait.counts, store_counter, 0);
    }

    void issue(const Instr& instr, Counter counter, uint8_t more = 0) {
        board.issue(counter, more);
        for (const Operand& def : instr.defs()) board.mark_busy(counter, def.reg, def.size);
    }

    void record_vector_memory(const Instr& instr) {
        const OpInfo& info = instr.info();
        // A flat access ends on one counter or the other, and leaves both out of step.
        uint8_t order = info.format == Format::flat ? activity::out_of_order : 0;
        if (order != 0) issue(instr, lgkm_counter, order);
        if (!info.has(trait::loads | trait::stores)) {
            if (instr.op == Op::buffer_wbl2) board.note(vector_counter);
        } else if (loads_into_lds(instr)) {
            board.issue(vector_counter);
            board.mark_busy(vector_counter, lds_contents, 1);
        } else if (instr.num_defs == 0 && target.has_store_counter) {
            board.issue(store_counter);
        } else {
            issue(instr, vector_counter, order | load_kind(info));
        }
    }

    void record_scalar_memory(const Instr& instr) {
        issue(instr, lgkm_counter, activity::out_of_order);
        if (instr.memory.has(access::unclobbered) && !instr.memory.has(access::invariant))
            board.mark_busy(lgkm_counter, scalar_loaded_memory, 1);
    }

    // An export reads its sources, and exec, some time after it is issued.
    void record_export(const Instr& instr) {
        board.issue(export_counter, activity::out_of_order);
        board.mark_busy(export_counter, reg::exec, 2);
        for_each_read(fn, instr, [&](Reg first, unsigned size) { board.mark_busy(export_counter, first, size); });
    }

    void record(const Instr& instr) {
        const OpInfo& info = instr.info();
        if (info.is_valu()) return;
        if (info.is_vector_memory()) return record_vector_memory(instr);
        if (info.format == Format::ds) return issue(instr, lgkm_counter);
        if (info.format == Format::smem) return record_scalar_memory(instr);
        if (info.format == Format::ldsdir) return issue(instr, export_counter);
        switch (instr.op) {
        case Op::exp: return record_export(instr);
        case Op::s_sendmsg:
        case Op::s_sendmsghalt:
        case Op::s_sendmsg_rtn_b32:
        case Op::s_sendmsg_rtn_b64: return issue(instr, lgkm_counter, activity::out_of_order);
        case Op::s_swappc_b64: board.apply(wait_for_all_results()); return board.note(store_counter);
        case Op::inline_asm:
            for (Counter counter : counters) board.note(counter);
            return;
        default: return;
        }
    }

    Function& fn;
    const Target& target;
    Scoreboard board;
    Unfinished on_exit;
    IdVector<BlockId, std::vector<Insertion>> insertions;
};

} // namespace

void insert_waits(Function& fn) {
    WaitInserter(fn).run();
}

} // namespace swell
