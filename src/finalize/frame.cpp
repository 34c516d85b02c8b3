#include "finalize/frame.h"

#include "support/bits.h"
#include "target/stack_scale.h"

namespace swell {
namespace {

const Operand stack_pointer = Operand::physical(reg::stack_pointer);
const Operand frame_pointer = Operand::physical(reg::frame_pointer);

} // namespace

// All lanes are saved, though a caller-saved register needs only its inactive ones: Wave registers never carry
// arguments or results, and so one switch of exec serves both kinds.
FrameLowering::FrameLowering(PhysicalBuilder& out) : out(out), fn(out.fn) {
    if (is_entry_point(fn.convention)) return;
    RegSet saved = fn.wave_registers;
    if (out.agpr_transit.is_reg() && callee_saved_registers(fn.target, fn.convention).contains(out.agpr_transit.reg))
        saved.insert(out.agpr_transit.reg);
    for (Reg r : saved) {
        wave_registers.push_back(Operand::physical(r));
        wave_slots.push_back(fn.frame.new_slot());
    }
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
    out.move_in_parallel(wave_slots, wave_registers, Mode::whole_wave);
    out.in_mode(Mode::any);
}

void FrameLowering::emit_epilogue() {
    out.move_in_parallel(wave_registers, wave_slots, Mode::whole_wave);
    if (fn.frame_base() == reg::frame_pointer) {
        out.move(stack_pointer, frame_pointer, Mode::any);
        out.move(frame_pointer, Operand::physical(out.scratch.spare), Mode::any);
    }
}

} // namespace swell
