#include "finalize/frame.h"

#include "support/bits.h"
#include "target/stack_scale.h"
#include "wave/lane_masks.h"

namespace swell {
namespace {

const Operand stack_pointer = Operand::physical(reg::stack_pointer);
const Operand frame_pointer = Operand::physical(reg::frame_pointer);

RegSet matrix_results(const Function& fn) {
    RegSet written;
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs)
            if (instr->info().has(trait::matrix)) written.insert(instr->def().reg, instr->def().size);
    return written;
}

} // namespace

// All lanes of a Wave register are saved, though a caller-saved one needs only its inactive lanes: Wave registers never
// carry arguments or results, and so one switch of exec serves both kinds. Matrix instructions write every lane of
// ordinary registers, whose active lanes may be results.
FrameLowering::FrameLowering(PhysicalBuilder& out) : out(out), fn(out.fn) {
    if (is_entry_point(fn.convention)) return;
    RegSet whole = fn.wave_registers;
    const RegSet overrun = matrix_results(fn) - whole;
    if (const Reg transit = out.agpr_transit.reg; out.agpr_transit.is_reg()) {
        if (!overrun.empty() || callee_saved_registers(fn.target, fn.convention).contains(transit))
            whole.insert(transit);
    }
    whole_registers = reserve_slots(whole);
    inactive_lanes = reserve_slots(overrun);
}

FrameLowering::Saves FrameLowering::reserve_slots(const RegSet& registers) {
    Saves saves;
    for (Reg r : registers) {
        saves.registers.push_back(Operand::physical(r));
        saves.slots.push_back(fn.frame.new_slot());
    }
    return saves;
}

void FrameLowering::move_inactive_lanes(bool restores) {
    const auto& [registers, slots] = inactive_lanes;
    if (registers.empty()) return;
    auto invert_exec = [&] {
        out.in_mode(Mode::any).emit(mask_op::complement.on(fn.target), {fn.exec()}, {fn.exec()});
    };
    invert_exec();
    out.move_in_parallel(restores ? registers : slots, restores ? slots : registers, Mode::any);
    invert_exec();
}

// The caller's frame pointer is in the spare SGPR, which allocation saves and restores as a callee-saved register.
void FrameLowering::emit_prologue() {
    if (fn.frame.moves_stack_pointer()) fn.frame.size_bytes = align_up(fn.frame.size_bytes, stack_alignment_bytes);
    const Operand size = Operand::immediate(uint64_t{fn.frame.size_bytes} << stack_scale_log2(fn.target));
    if (fn.frame_base() == reg::frame_pointer) {
        out.move(Operand::physical(out.scratch.spare), frame_pointer, Mode::any);
        out.move(frame_pointer, stack_pointer, Mode::any);
        out.in_any_mode().emit(Op::s_add_i32, {stack_pointer}, {stack_pointer, size});
    } else if (fn.frame.moves_stack_pointer()) {
        out.move(stack_pointer, size, Mode::any);
    }
    out.move_in_parallel(whole_registers.slots, whole_registers.registers, Mode::whole_wave);
    move_inactive_lanes(false);
    out.in_mode(Mode::any);
}

void FrameLowering::emit_epilogue() {
    move_inactive_lanes(true);
    out.move_in_parallel(whole_registers.registers, whole_registers.slots, Mode::whole_wave);
    if (fn.frame_base() == reg::frame_pointer) {
        out.move(stack_pointer, frame_pointer, Mode::any);
        out.move(frame_pointer, Operand::physical(out.scratch.spare), Mode::any);
    }
}

} // namespace swell
