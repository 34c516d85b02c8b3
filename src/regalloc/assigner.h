#pragma once

#include "ir/builder.h"
#include "regalloc/spill_slots.h"

#include <array>
#include <optional>

namespace swell {

// The registers that one run of the assigner works with.
struct RegisterClass {
    Bank file;
    RegSet allowed;
    RegSet preferred; // going beyond these costs a wave, so values are moved about first
};

// Gives registers to the values of one file, in one walk over the blocks. A value may move, or wait in a spill slot,
// whenever its register is needed; each block starts from one predecessor's state, and moves on the other edges
// make them agree. Slots are left named by their values, for assign_spill_slots.
//
// The methods are in assign_registers.cpp (the register file), assign_instruction.cpp, reload_ahead.cpp and
// assign_blocks.cpp.
class Assigner {
public:
    Assigner(Function& fn, const Lifetimes& lifetimes, Affinity& affinity, const RegisterClass& registers);

    void run();
    // Every register that the function may change, through its callees too.
    const RegSet& written() const { return changed; }
    // Every register that holds one of this file's values.
    const RegSet& used() const { return ever_used; }
    bool has_spills() const { return spills; }
    SlotNames slot_names() const { return {affinity, lifetimes.liveness, !is_scalar_bank(file)}; }

private:
    enum class Stored : uint8_t { no, on_this_path, at_birth };
    struct ValueState {
        Reg reg = reg::none;
        Reg born_in = reg::none;
        Stored stored = Stored::no;
        Position death = 0; // in the current block
        BlockId live_in;    // the last block whose live-in values were marked
        struct {
            BlockId block;
            Reg reg = reg::none;
        } at_edge; // where it is on the edge being looked at, if `block` is the current mark
    };
    struct Resident {
        ValueId value;
        Reg reg;
        bool is_stored;
    };
    struct Move {
        Operand to, from;
    };

    // ---- The register file.
    bool is_mine(ValueId value) const { return value && file_of(fn.values[value].bank) == file; }
    bool is_mine(const Operand& operand) const {
        for (unsigned i = 0; operand.has_values() && i < operand.size; ++i)
            if (ValueId value = operand.value(i)) return is_mine(value);
        return false;
    }
    bool dies_here(ValueId value) const { return values[value].death <= now; }
    RegSet free_registers() const { return allowed - occupied; }
    void occupy(Reg r, ValueId value);
    void release(ValueId value);
    Reg first_run(const RegSet& pool, unsigned size) const;
    uint32_t moment() const { return at_block_entry ? Segment::read_moment(now) : Segment::write_moment(now); }
    bool suits_group(const Affinity::Group& group, Reg base, const RegSet& range);
    bool fits(const RegSet& pool, Reg base, unsigned size) const;
    Reg pick_free(ValueId value, unsigned size, const RegSet& pool);
    Reg pick_in(ValueId value, unsigned size, const RegSet& pool, const RegSet& range);
    void settle_group(ValueId value, Reg r, bool overrules = false);
    unsigned eviction_cost(ValueId value);
    Reg pick_crowded(const Operand& operand, unsigned size, const RegSet& pool, bool is_source);
    void make_room(unsigned size, const RegSet& pool);
    void vacate(Reg r);
    void rejoin_group(ValueId value);
    void spill(ValueId value);
    bool store_at_birth(ValueId value, BlockId needed_in);
    Operand constant_of(ValueId value) const;
    Operand home_of(ValueId value);
    void emit_move(Operand to, Operand from);
    Instr* create_moves(Op op, std::span<const Move> moves);
    const NextUses& next_uses();

    // ---- One instruction.
    void assign(Instr& instr);
    void note_clause(const Instr& instr);
    bool read_in_place(Instr& instr);
    bool place_plain_result(Instr& instr);
    void define(const Operand& def, bool is_written);
    void place_sources(Instr& instr);
    bool is_crowded(const Instr& instr) const;
    Reg current_run(const Operand& source) const;
    // With `anew`, the source gets registers of its own even if it could be read where it is.
    void place_source(Operand& source, bool pack, bool anew);
    bool shares_with_early_result(const Instr& instr, const Operand& source) const;
    void bring(ValueId value, Reg r, const Operand& source);
    void place_results(Instr& instr);
    Reg pick_result(const Instr& instr, const Operand& def);

    // ---- Early reloads.
    bool is_in_memory(const Operand& source) const;
    void reload_ahead(std::span<Instr* const> coming);
    bool reload(const Operand& source);

    // ---- Blocks and edges.
    void assign_block(BlockId id);
    BlockId primary_predecessor(BlockId id) const;
    void enter_block(BlockId id);
    int shortfall(LoopId loop);
    void prepare_loop(LoopId loop);
    void load_for_loop(LoopId loop);
    Reg pick_for_phi(const Instr& phi);
    void place_phis(BlockId id, unsigned primary_index);
    void record_state(IdLists<BlockId, Resident>& states, BlockId id) const;
    void resolve_edges();
    bool is_in_slot_of(ValueId value, ValueId phi, BlockId id) const;
    void collect_edge_moves(BlockId id, unsigned slot, std::vector<Move>& moves);
    bool can_precede_branch(BlockId id, unsigned slot, std::span<const Move> moves);
    void insert_stores_at_birth();

    Function& fn;
    const Lifetimes& lifetimes;
    Affinity& affinity;
    const Bank file;
    const RegSet allowed;
    RegSet preferred;
    const RegSet survives_calls;
    RegSet costs_a_save;       // callee-saved, and not written yet
    std::vector<Reg> cheapest; // the preferred ones that cost no save
    std::optional<NextUses> lazy_next_uses;

    IdVector<ValueId, ValueState> values;
    std::array<ValueId, reg::count> occupant;
    Bookings bookings;
    RegSet occupied, changed, ever_used;
    bool spills = false;

    Builder builder;
    BlockId previous_block;
    Position now = 0;
    bool at_block_entry = false; // values then move for free: the edges make it so

    // Of the current instruction.
    RegSet locked;                           // it reads these, or they are being filled for it
    std::array<ValueId, reg::count> carried; // what a locked register holds
    RegSet claimed;                          // it writes these
    RegSet forbidden;                        // only operands that name them may be here
    RegSet clause_sources;                   // read by the loads just before it, which a replay would read again
    bool is_in_clause = false;
    std::vector<Operand*> sources_by_rank;

    IdLists<BlockId, Resident> entry_states, exit_states;
    IdVector<BlockId, std::array<uint32_t, 2>> index_in_successor;
    std::vector<Instr*> unplaced_phis;
    std::vector<ValueId> stored_at_birth;
};

} // namespace swell
