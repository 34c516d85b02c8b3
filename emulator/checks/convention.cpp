#include "checks/convention.h"

#include "base/error.h"

#include <optional>

namespace emu {
namespace {

constexpr size_t max_call_depth = 4096;

// From register 40 up, groups of eight are callee-saved and caller-saved in turn.
bool is_saved_vgpr(unsigned number) {
    return number >= 40 && number / 8 % 2 == 1;
}

bool is_saved_agpr(unsigned number, const Chip& chip) {
    return number >= 32 && chip.has(Feature::unified_registers);
}

// In both conventions, s32 and s33 are the stack and frame pointers.
bool c_saves_sgpr(unsigned number) {
    return (number >= 32 && number < 40) || (number >= 48 && number / 8 % 2 == 0) || number >= 96;
}

bool gfx_saves_sgpr(unsigned number) {
    return (number >= 4 && number < 30) || number == 32 || number == 33 || number >= 64;
}

} // namespace

void ConventionChecker::called(const Wave& wave, u64 return_address) {
    if (convention_ == Convention::unchecked) return;
    if (depth_ == max_call_depth) fault(format("calls are nested more than %zu deep", max_call_depth));
    if (depth_ == frames_.size()) frames_.emplace_back();
    Frame& frame = frames_[depth_++];
    frame.return_address = return_address;
    frame.scalars = wave.s;
    frame.vectors = wave.vectors;
}

void ConventionChecker::check_scalars(const Frame& frame, const Wave& wave) const {
    // Where there is a scratch descriptor, it stays in the first four.
    const unsigned reserved = wave.chip().has(Feature::architected_scratch) ? 0 : 4;
    const auto first_changed = [&](bool (*is_saved)(unsigned)) -> std::optional<unsigned> {
        for (unsigned id = 0; id < wave.limits.sgprs; ++id)
            if ((id < reserved || is_saved(id)) && frame.scalars[id] != wave.s[id]) return id;
        return std::nullopt;
    };
    std::optional<unsigned> changed = first_changed(convention_ == Convention::gfx ? gfx_saves_sgpr : c_saves_sgpr);
    if (convention_ == Convention::either && changed && !first_changed(gfx_saves_sgpr)) changed.reset();
    for (unsigned id = reg::exec; id < reg::exec + wave.lanes / 32; ++id)
        if (frame.scalars[id] != wave.s[id]) changed = id;
    if (changed)
        fault(format("calling convention: %s was 0x%x at the call and is 0x%x at the return",
                     register_name(*changed).c_str(), frame.scalars[*changed], wave.s[*changed]));
}

void ConventionChecker::check_vectors(const Frame& frame, const Wave& wave) {
    for (unsigned index = 0; index < wave.vectors.size(); ++index) {
        const VectorRegister& before = frame.vectors[index];
        const VectorRegister& after = wave.vectors[index];
        if (before == after) continue;
        const bool is_agpr = index >= wave.limits.vgprs;
        const unsigned number = is_agpr ? index - wave.limits.vgprs : index;
        const bool is_saved = is_agpr ? is_saved_agpr(number, wave.chip()) : is_saved_vgpr(number);
        for (unsigned lane : LanesOf{is_saved ? wave.all_lanes() : wave.all_lanes() & ~wave.exec()})
            if (before[lane] != after[lane])
                lane_fault(lane, format("calling convention: %s%s was 0x%x at the call and is 0x%x at the return",
                                        is_saved ? "" : "an inactive lane of ",
                                        register_name((is_agpr ? reg::a0 : reg::v0) + number).c_str(), before[lane],
                                        after[lane]));
    }
}

// Long branches and tail calls are jumps too; only a jump to the innermost return address is a return.
void ConventionChecker::jumped(const Wave& wave) {
    if (depth_ == 0 || frames_[depth_ - 1].return_address != wave.pc) return;
    const Frame& frame = frames_[--depth_];
    check_scalars(frame, wave);
    check_vectors(frame, wave);
}

} // namespace emu
