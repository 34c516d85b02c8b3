// A loop that may run no iteration starts its accumulators from constants twice: for the loop, and for the way round
// it. Both phis can read one register that is set before the branch.
#include "select/passes.h"

#include "ir/builder.h"

#include <algorithm>

namespace swell {
namespace {

constexpr size_t max_exit_predecessors = 8;

class InitialValueSharer {
public:
    explicit InitialValueSharer(Function& function) : fn(function) {}

    void share(const Loop& loop) {
        BlockId preheader = loop.header - 1;
        const std::vector<BlockId>& guards = fn.blocks[preheader].thread.preds;
        if (guards.size() != 1 || !fn.blocks[guards[0]].thread.succs[1]) return;
        guard = guards[0];
        const BlockId* succs = fn.blocks[guard].thread.succs;
        const Block& exit = fn.blocks[succs[succs[0] == preheader ? 1 : 0]];
        if (exit.phis().empty() || exit.thread.preds.size() > max_exit_predecessors) return;

        carriers.resize(fn.values.size());
        const Block& header = fn.blocks[loop.header];
        unsigned entry = header.thread.preds[0] == preheader ? 0 : 1;
        for (Instr* phi : header.phis())
            if (phi->use(entry).is_constant() && phi->use(1 - entry).is_value() && is_vector(*phi))
                carriers[phi->use(1 - entry).value()] = {&phi->use(entry), guard};

        size_t bypass = std::ranges::find(exit.thread.preds, guard) - exit.thread.preds.begin();
        matches.clear();
        for (Instr* phi : exit.phis())
            if (is_vector(*phi)) find_match(*phi, phi->use(bypass));
        std::ranges::sort(matches, {}, &Match::carried);
        emit_copies();
    }

private:
    // The source that starts the loop's phi for a value from the latch.
    struct Carrier {
        Operand* initial = nullptr;
        BlockId guard;
    };
    struct Match {
        ValueId carried;
        Operand *initial, *bypass;
    };

    bool is_vector(const Instr& phi) const { return fn.values[phi.def().value()].bank == Bank::vector; }

    void find_match(const Instr& phi, Operand& bypass) {
        for (const Operand& source : phi.uses()) {
            if (!source.is_value() || source.bits >= carriers.size()) continue;
            Carrier& carrier = carriers[source.value()];
            if (carrier.guard != guard || !carrier.initial->same_source(bypass)) continue;
            matches.push_back({source.value(), carrier.initial, &bypass});
            carrier = {};
            return;
        }
    }

    // Two that lie in an aligned pair of one result can be set together.
    bool starts_pair(size_t index) const {
        if (index + 1 == matches.size() || matches[index + 1].carried != matches[index].carried + 1) return false;
        const Operand& result = fn.values[matches[index].carried].def->def();
        uint64_t position = matches[index].carried.index - result.bits;
        return position % 2 == 0 && position + 1 < result.size;
    }

    void emit_copies() {
        Builder builder = Builder::at_end(fn, guard);
        Instr* branch = builder.out->back();
        builder.out->pop_back();
        for (size_t i = 0; i < matches.size();) {
            unsigned dwords = starts_pair(i) ? 2 : 1;
            uint64_t bits = matches[i].initial->bits | matches[i + dwords - 1].initial->bits << 32;
            Operand shared = fn.new_value(Bank::vector, dwords);
            builder.emit(Op::copy, {shared}, {Operand::immediate(bits, dwords)});
            for (unsigned part = 0; part < dwords; ++part, ++i)
                *matches[i].initial = *matches[i].bypass = shared.part(part);
        }
        builder.append(branch);
    }

    Function& fn;
    BlockId guard;
    IdVector<ValueId, Carrier> carriers;
    std::vector<Match> matches;
};

} // namespace

void share_initial_values(Function& fn) {
    InitialValueSharer sharer(fn);
    for (const Loop& loop : fn.loops) sharer.share(loop);
}

} // namespace swell
