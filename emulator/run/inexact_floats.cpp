#include "run/inexact_floats.h"

#include "isa/opcode.h"

namespace emu {
namespace {

// A piece is sixteen bits.
struct FloatFormat {
    std::string_view name;
    unsigned pieces;
    unsigned first_part;
    u64 infinity;

    u8 part(unsigned piece) const { return 1U << (first_part + piece); }
    u64 magnitude(u64 bits) const { return bits & low_bits(16 * pieces - 1); }
    bool is_nan(u64 bits) const { return magnitude(bits) > infinity; }
    bool is_finite(u64 bits) const { return magnitude(bits) < infinity; }

    bool is_close(u64 expected, u64 actual, u64 ulp) const {
        if (is_nan(expected)) return magnitude(expected) == magnitude(actual);
        return is_finite(expected) && is_finite(actual) && (expected & infinity) != 0 &&
               std::max(expected, actual) - std::min(expected, actual) <= ulp;
    }
};

constexpr FloatFormat formats[] = {
    {"f16", 1, 0, 0x7c00}, {"bf16", 1, 1, 0x7f80}, {"f32", 2, 2, 0x7f800000}, {"f64", 4, 4, 0x7ff0000000000000}};

bool mentions(const Instruction& inst, std::string_view text) {
    return inst.mnemonic.find(text) != std::string::npos;
}

// A mnemonic's first type is that of its result, comparisons apart.
const FloatFormat* result_format(const Instruction& inst) {
    if (mentions(inst, "_cmp")) return nullptr;
    for (std::string_view rest = inst.mnemonic; !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find('_'));
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        const size_t digits = word.find_first_of("0123456789");
        if (digits == std::string_view::npos || word.find_first_not_of("bfipu") != digits || word[0] == 'p') continue;
        const FloatFormat* format = std::ranges::find(formats, word, &FloatFormat::name);
        return format == std::end(formats) ? nullptr : format;
    }
    return nullptr;
}

bool is_alu(const Instruction& inst) {
    return inst.is_valu() || inst.unit == Unit::salu;
}

bool crosses_lanes(const Instruction& inst) {
    return inst.dpp.enabled || inst.has(permutes_lanes | reads_one_lane) || inst.unit == Unit::matrix ||
           mentions(inst, "permute") || mentions(inst, "swizzle") || mentions(inst, "_tr");
}

// A scalar register has one lane.
std::span<u32> lanes_of(Wave& wave, unsigned id) {
    return id < reg::v0 ? std::span(&wave.s[id], 1) : std::span(wave.v(id).data(), wave.lanes);
}

// The results in a rounding mode that is given as MODE's fields. The wave is left as it was.
std::vector<VectorRegister> try_rounding(Wave& wave, const Instruction& inst, u32 rounding) {
    const auto scalars = wave.s;
    const Mode mode = wave.mode;
    const Operand& dst = inst.dst[0];
    std::vector<VectorRegister> held(dst.count);
    for (unsigned index = 0; index < dst.count; ++index)
        std::ranges::copy(lanes_of(wave, dst.first + index), held[index].begin());
    wave.mode.bits = with_field(mode.bits, 0, 4, rounding);
    inst.opcode->run(wave, inst);
    for (unsigned index = 0; index < dst.count; ++index)
        std::ranges::swap_ranges(lanes_of(wave, dst.first + index), held[index]);
    wave.mode = mode;
    wave.s = scalars;
    return held;
}

template <class Piece>
u64 join_pieces(const FloatFormat& format, unsigned first, Piece piece) {
    u64 bits = 0;
    for (unsigned index = 0; index < format.pieces; ++index) bits |= u64{piece(first + index)} << 16 * index;
    return bits;
}

} // namespace

// One instruction, or one half of a dual one.
struct InexactFloats::Step {
    explicit Step(const Instruction& inst)
        : inst(inst), format(result_format(inst)), mixes_lanes(crosses_lanes(inst)) {}

    void add_input(int lane, Mark mark) {
        if (mark.parts != 0) (lane == Fault::whole_wave || mixes_lanes ? for_all : by_lane[lane]).push_back(mark);
    }

    bool has_input(unsigned lane) const { return !for_all.empty() || !by_lane[lane].empty(); }

    // The mark for a place that held `old`, and now holds `bits`.
    Mark copied(unsigned lane, u16 bits, Mark old) const {
        Mark mark{bits, old.parts_of(bits)};
        for (const auto* inputs : {&for_all, &by_lane[lane]})
            for (const Mark input : *inputs)
                if (field(input.bits ^ bits, 0, 15) == 0) mark.parts |= input.parts;
        return mark;
    }

    bool computes_floats() const { return format && is_alu(inst) && !inst.dst.empty(); }
    // Neither the manuals nor the languages fix the bits of these.
    bool approximates() const { return inst.has(transcendental | dot_product) || inst.unit == Unit::matrix; }
    // A conversion of an exact value has one right answer.
    bool converts() const { return mentions(inst, "_cvt_"); }

    bool rounds(unsigned lane, unsigned first_piece) const {
        const auto magnitude = [&](const std::vector<VectorRegister>& results) {
            const auto piece = [&](unsigned index) { return field(results[index / 2][lane], index % 2 * 16, 16); };
            return format->magnitude(join_pieces(*format, first_piece, piece));
        };
        return !rounded_up.empty() && magnitude(rounded_up) != magnitude(rounded_down);
    }

    const Instruction& inst;
    const FloatFormat* format;
    bool mixes_lanes;
    u64 active_lanes = 0;
    std::vector<Mark> for_all;
    std::array<std::vector<Mark>, max_lanes> by_lane;
    std::vector<VectorRegister> rounded_up, rounded_down;
};

void InexactFloats::watch(Wave& wave) {
    wave.device.memory.log = &global_log_;
    wave.workgroup.lds.log = &lds_log_;
    wave.scratch.log = &scratch_log_;
}

void InexactFloats::collect_sources(Wave& wave, Step& step) {
    const Instruction& inst = step.inst;
    step.active_lanes = inst.unit == Unit::matrix ? wave.all_lanes() : wave.exec();
    // An integer may have the bits of the float that it was converted from.
    if (step.converts() && !step.format) return;
    for (const Operand& source : inst.src) {
        for (unsigned id = source.first; id < source.end(); ++id) {
            const std::span<u32> values = lanes_of(wave, id);
            const RegisterMarks& marks = marks_of(wave, id);
            for (unsigned lane = 0; lane < values.size(); ++lane)
                for (const unsigned half : {0, 1})
                    if (const Mark mark = marks[lane][half]; mark.parts_of(field(values[lane], 16 * half, 16)) != 0)
                        step.add_input(source.is_scalar() ? Fault::whole_wave : static_cast<int>(lane), mark);
        }
    }
    if (!step.computes_floats() || step.approximates() || step.converts()) return;
    step.rounded_up = try_rounding(wave, inst, 0b0101);
    step.rounded_down = try_rounding(wave, inst, 0b1010);
}

// Each lane's scratch gets an aperture of its own.
void InexactFloats::for_each_access(const Wave& wave, const std::function<void(const Access&, u64)>& visit) const {
    for (const Access& access : global_log_) visit(access, access.address);
    for (const Access& access : lds_log_) visit(access, join(access.address, shared_aperture));
    for (const Access& access : scratch_log_)
        visit(access, join(access.address, private_aperture + wave.index * max_lanes + access.lane));
}

void InexactFloats::pass_through_memory(const Wave& wave, Step& step) {
    const auto mark_at = [&](u64 place) { return memory_.contains(place) ? memory_.at(place) : Mark(); };
    for_each_access(wave, [&](const Access& access, u64 place) {
        for (unsigned offset = 0; offset + 2 <= access.size_bytes; offset += 2)
            step.add_input(access.lane, mark_at(place + offset));
    });
    // The order of atomic additions is not defined.
    const bool adds_floats = step.format && mentions(step.inst, "_add_");
    for_each_access(wave, [&](const Access& access, u64 place) {
        for (unsigned offset = 0; access.written && offset + 2 <= access.size_bytes; offset += 2) {
            Mark mark = step.copied(access.lane, load_bytes(access.written + offset, 2), mark_at(place + offset));
            if (adds_floats) mark.parts = step.format->part(offset / 2 % step.format->pieces);
            if (mark.parts != 0)
                memory_[place + offset] = mark;
            else
                memory_.erase(place + offset);
        }
    });
}

void InexactFloats::mark_copies(Wave& wave, const Step& step, const Operand& dst) {
    for (unsigned id = dst.first; id < dst.end(); ++id) {
        const std::span<u32> values = lanes_of(wave, id);
        RegisterMarks& marks = marks_of(wave, id);
        for (unsigned lane = 0; lane < values.size(); ++lane)
            for (const unsigned half : {0, 1})
                marks[lane][half] = step.copied(lane, field(values[lane], 16 * half, 16), marks[lane][half]);
    }
}

void InexactFloats::mark_results(Wave& wave, const Step& step) {
    const Operand& dst = step.inst.dst[0];
    const FloatFormat& format = *step.format;
    const bool writes_one_half = format.pieces == 1 && dst.count == 1 && !mentions(step.inst, "_pk");
    const unsigned begin = writes_one_half && (dst.high_half || dst.part.first_bit == 16) ? 1 : 0;
    const unsigned end = writes_one_half ? begin + 1 : 2 * dst.count;
    for (unsigned lane : LanesOf{dst.is_scalar() ? 1 : step.active_lanes}) {
        const auto piece = [&](unsigned index) -> u16 {
            return lanes_of(wave, dst.first + index / 2)[lane] >> index % 2 * 16;
        };
        for (unsigned first = begin; first + format.pieces <= end; first += format.pieces) {
            const bool is_inexact = step.approximates() || step.has_input(lane) || step.rounds(lane, first) ||
                                    format.is_nan(join_pieces(format, first, piece));
            for (unsigned index = first; index < first + format.pieces; ++index)
                marks_of(wave, dst.first + index / 2)[lane][index % 2] = {
                    piece(index), is_inexact ? format.part(index - first) : u8{0}};
        }
    }
}

void InexactFloats::run(Wave& wave, const Instruction& inst) {
    std::vector<Step> steps;
    for (const Instruction& part : inst.halves.empty() ? std::span(&inst, 1) : std::span(inst.halves))
        collect_sources(wave, steps.emplace_back(part));
    for (AccessLog* log : {&global_log_, &lds_log_, &scratch_log_}) log->clear();
    inst.opcode->run(wave, inst);
    for (Step& step : steps) {
        pass_through_memory(wave, step);
        for (const Operand& dst : step.inst.dst) mark_copies(wave, step, dst);
        if (step.computes_floats()) mark_results(wave, step);
        if (inst.unit != Unit::pixel_export) continue;
        for (unsigned lane : LanesOf{step.active_lanes})
            for (const Mark mark : step.by_lane[lane]) exported_[mark.bits] |= mark.parts;
    }
}

void InexactFloats::forgive(std::optional<u64> address, std::span<const u8> expected, std::span<u8> actual,
                            u64 ulp) const {
    const auto parts_at = [&](size_t offset) -> u8 {
        const auto bits = static_cast<u16>(load_bytes(&expected[offset], 2));
        if (!address) return offset % 2 == 0 && exported_.contains(bits) ? exported_.at(bits) : 0;
        return memory_.contains(*address + offset) ? memory_.at(*address + offset).parts_of(bits) : 0;
    };
    for (const FloatFormat& format : formats) {
        const unsigned size_bytes = 2 * format.pieces;
        for (size_t offset = 0; offset + size_bytes <= std::min(expected.size(), actual.size()); ++offset) {
            const u64 wanted = load_bytes(&expected[offset], size_bytes);
            const u64 found = load_bytes(&actual[offset], size_bytes);
            bool is_forgiven = wanted != found && format.is_close(wanted, found, ulp);
            for (unsigned piece = 0; is_forgiven && piece < format.pieces; ++piece)
                is_forgiven = (parts_at(offset + 2 * piece) & format.part(piece)) != 0;
            if (is_forgiven) store_bytes(&actual[offset], size_bytes, wanted);
        }
    }
}

} // namespace emu
