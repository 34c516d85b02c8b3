#include "finalize/tidy_branches.h"

#include "ir/builder.h"

#include <algorithm>

namespace swell {
namespace {

Op inverse_branch(Op branch) {
    return branch == Op::s_cbranch_scc1 ? Op::s_cbranch_scc0 : Op::s_cbranch_execz;
}

bool replaces_exec(const Instr& instr) {
    return (instr.op == Op::s_mov_b32 || instr.op == Op::s_mov_b64) && instr.def().reg == reg::exec;
}

// What running it with no lane active costs, in cycles of issue; too much if that would do harm.
unsigned cost_without_lanes(const Instr& instr) {
    constexpr unsigned harmful = 1000, memory = 3;
    const OpInfo& info = instr.info();
    if (!info.is_machine() || info.has(trait::side_effects | trait::writes_exec | trait::ignores_exec | trait::uniform))
        return harmful;
    if (instr.num_defs > 0 && instr.def().reg == reg::exec) return harmful;
    if (info.is_salu() || info.is_valu()) return info.cycles;
    bool is_plain_store = !info.has(trait::loads) && info.has(trait::stores) && instr.memory.is_simple();
    return is_plain_store ? memory : harmful;
}

class Layout {
public:
    Layout(Function& fn, std::vector<Piece>& pieces) : fn(fn), pieces(pieces), entrances(pieces.size()) {}

    void run() {
        bypass_empty_pieces();
        count_entrances();
        for (size_t i = pieces.size(); i-- > 0;)
            if (entrances[BlockId(i)] > 0) drop_short_skip(BlockId(i));
        write_blocks();
    }

private:
    Piece& at(BlockId id) { return pieces[id.index]; }
    IdRange<BlockId> all() const { return {BlockId(0), BlockId(pieces.size())}; }

    // Backwards, so that one step past an empty piece is enough.
    void bypass_empty_pieces() {
        for (size_t i = pieces.size(); i-- > 0;) {
            Piece& piece = pieces[i];
            for (BlockId* target : {&piece.taken.block, &piece.otherwise.block})
                if (*target && target->index > i && at(*target).instrs.empty() && at(*target).branch == Op::s_branch &&
                    at(*target).taken.block)
                    *target = at(*target).taken.block;
            if (piece.taken.block == piece.otherwise.block) make_unconditional(piece);
            if (piece.branch != Op::s_branch || !piece.taken.block || piece.instrs.empty() ||
                !replaces_exec(*piece.instrs.back()))
                continue;
            // Where several regions end together, only the outermost needs to restore exec.
            const std::vector<Instr*>& next = at(piece.taken.block).instrs;
            if (piece.taken.block.index > i && !next.empty() &&
                (replaces_exec(*next[0]) || next[0]->op == Op::s_endpgm))
                piece.instrs.pop_back();
        }
    }

    static void make_unconditional(Piece& piece) {
        piece.branch = Op::s_branch;
        piece.otherwise = {};
    }

    void count_entrances() {
        std::vector<BlockId> pending = {BlockId(0)};
        entrances[BlockId(0)] = 1;
        while (!pending.empty()) {
            const Piece& piece = at(pending.back());
            pending.pop_back();
            for (BlockId target : {piece.taken.block, piece.otherwise.block})
                if (target && entrances[target]++ == 0) pending.push_back(target);
        }
    }

    void drop_short_skip(BlockId id) {
        constexpr unsigned branch_cost = 10;
        Piece& piece = at(id);
        if (piece.branch != Op::s_cbranch_execnz || piece.taken.block <= id) return;
        unsigned cost = 0;
        for (BlockId inner = piece.taken.block; inner != piece.otherwise.block; inner = at(inner).taken.block) {
            if (!inner || inner <= id || at(inner).branch != Op::s_branch || entrances[inner] != 1) return;
            for (const Instr* instr : at(inner).instrs)
                if ((cost += cost_without_lanes(*instr)) > branch_cost) return;
        }
        --entrances[piece.otherwise.block];
        make_unconditional(piece);
    }

    void write_blocks() {
        IdVector<BlockId, BlockId> renamed(pieces.size());
        std::vector<const Piece*> endings;
        fn.blocks.clear();
        fn.loops.clear();
        for (BlockId id : all()) {
            if (entrances[id] == 0) continue;
            bool continues = !endings.empty() && endings.back()->branch == Op::s_branch &&
                             endings.back()->taken.block == id && entrances[id] == 1;
            if (continues) {
                fn.blocks.back().instrs.insert(fn.blocks.back().instrs.end(), at(id).instrs.begin(),
                                               at(id).instrs.end());
                endings.back() = &at(id);
            } else {
                renamed[id] = fn.blocks.add({.instrs = std::move(at(id).instrs)});
                endings.push_back(&at(id));
            }
        }
        for (BlockId id : fn.blocks.ids()) {
            const Piece& ending = *endings[id.index];
            if (!ending.taken.block) continue;
            write_branches(id, ending.branch, renamed[ending.taken.block],
                           ending.otherwise.block ? renamed[ending.otherwise.block] : BlockId());
        }
        fn.refresh_definitions();
    }

    void write_branches(BlockId id, Op branch, BlockId taken, BlockId otherwise) {
        if (otherwise && taken == id + 1) {
            branch = inverse_branch(branch);
            std::swap(taken, otherwise);
        }
        Builder builder = Builder::at_end(fn, id);
        if (otherwise || taken != id + 1) builder.emit(branch, {}, {Operand::of(taken)});
        if (otherwise && otherwise != id + 1) builder.emit(Op::s_branch, {}, {Operand::of(otherwise)});
        fn.blocks[id].wave.succs[0] = taken;
        fn.blocks[id].wave.succs[1] = otherwise;
        for (BlockId succ : fn.blocks[id].wave.successors()) fn.blocks[succ].wave.preds.push_back(id);
    }

    Function& fn;
    std::vector<Piece>& pieces;
    IdVector<BlockId, uint32_t> entrances;
};

} // namespace

void lay_out_pieces(Function& fn, std::vector<Piece>& pieces) {
    Layout(fn, pieces).run();
}

} // namespace swell
