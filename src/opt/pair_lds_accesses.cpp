#include "opt/access_groups.h"
#include "opt/block_edits.h"
#include "opt/passes.h"
#include "opt/replacements.h"

#include <algorithm>

namespace swell {
namespace {

constexpr unsigned max_field = 255;
constexpr unsigned long_stride = 64;
// Accesses further apart than this stay apart, for the sake of the registers in between.
constexpr uint32_t max_distance = 160;

struct PairRow {
    Op single, near, far;
};

constexpr PairRow pair_rows[] = {
    {Op::ds_read_b32, Op::ds_read2_b32, Op::ds_read2st64_b32},
    {Op::ds_read_b64, Op::ds_read2_b64, Op::ds_read2st64_b64},
    {Op::ds_write_b32, Op::ds_write2_b32, Op::ds_write2st64_b32},
    {Op::ds_write_b64, Op::ds_write2_b64, Op::ds_write2st64_b64},
};

const PairRow* find_row(Op op) {
    const PairRow* row = std::ranges::find(pair_rows, op, &PairRow::single);
    return row != std::end(pair_rows) ? row : nullptr;
}

bool is_candidate(const Instr& instr) {
    return find_row(instr.op) != nullptr && (1U << instr.memory.align_log2) >= instr.memory.bytes;
}

// How two offsets fit the fields of one instruction.
struct Fit {
    unsigned unit_bytes = 0;  // 0 if they do not
    unsigned added_bytes = 0; // to the base first
};

Fit fit_offsets(unsigned low, unsigned high, unsigned element_bytes) {
    for (bool may_add : {false, true}) {
        for (unsigned unit : {element_bytes, element_bytes * long_stride}) {
            if (high == low || (high - low) % unit != 0 || (high - low) / unit > max_field) continue;
            // What is added is round, so that other pairs can share the sum.
            unsigned added = low - low % (unit * (max_field + 1)) + low % unit;
            if ((high - added) / unit > max_field) added = low;
            if (added == 0 || may_add) return {unit, added};
        }
    }
    return {};
}

class Pairer {
public:
    explicit Pairer(Function& fn) : fn(fn), replacements(fn) {}

    void run() {
        for (BlockId block : fn.blocks.ids()) {
            BlockEdits edits(fn, block);
            for (const AccessGroup& group : group_accesses(fn.blocks[block], is_candidate))
                for (size_t i = 0; i + 1 < group.size(); ++i)
                    if (try_pair(group[i], group[i + 1], edits)) ++i;
            edits.apply();
        }
        replacements.apply_everywhere();
    }

private:
    bool try_pair(const GroupMember& low, const GroupMember& high, BlockEdits& edits) {
        const Instr& a = *low.instr;
        const Instr& b = *high.instr;
        auto [first, last] = std::minmax(low.position, high.position);
        Fit fit = fit_offsets(a.offset, b.offset, a.memory.bytes);
        if (a.op != b.op || fit.unit_bytes == 0 || last - first > max_distance) return false;

        Instr model = a;
        model.op = fit.unit_bytes == a.memory.bytes ? find_row(a.op)->near : find_row(a.op)->far;
        model.offset = static_cast<int32_t>((a.offset - fit.added_bytes) / fit.unit_bytes |
                                            (b.offset - fit.added_bytes) / fit.unit_bytes << 8);
        model.memory.bytes *= 2;
        if (a.memory.object != b.memory.object) model.memory.object = 0;

        bool is_load = a.num_defs != 0;
        edits.remove(is_load ? last : first);
        Builder builder = edits.replace(is_load ? first : last);
        Operand base = a.use(0);
        if (fit.added_bytes != 0) {
            base = fn.new_value(Bank::vector);
            builder.emit(Op::v_add_u32, {base}, {Operand::immediate(fit.added_bytes), a.use(0)});
        }
        if (is_load)
            builder.append(fn.recreate(model, std::array{take_over_results(a, b)}, {&base, 1}));
        else
            builder.append(fn.recreate(model, {}, std::array{base, a.use(1), b.use(1)}));
        return true;
    }

    Operand take_over_results(const Instr& a, const Instr& b) {
        unsigned half = a.def().size;
        Operand both = fn.new_value(Bank::vector, 2 * half);
        for (unsigned i = 0; i < half; ++i) {
            replacements.set(a.def().value(i), both.part(i));
            replacements.set(b.def().value(i), both.part(half + i));
        }
        return both;
    }

    Function& fn;
    Replacements replacements;
};

} // namespace

void pair_lds_accesses(Function& fn) {
    Pairer(fn).run();
}

} // namespace swell
