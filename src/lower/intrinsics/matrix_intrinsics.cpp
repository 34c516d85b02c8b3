// Matrix multiplications: MFMA and WMMA, dense and sparse.

#include "lower/lowerer.h"

namespace swell {
namespace {

// How an intrinsic's operands become an instruction's: see matrix_intrinsics.def.
enum class MatrixForm : uint8_t {
    other,
    dense,
    scaled,
    sparse,
    wave,
    wave_tied,
    wave_integer,
    wave_sparse,
    wave_sparse_integer
};

struct MatrixRow {
    MatrixForm form = MatrixForm::other;
    Op op = Op::count;
    unsigned column_dwords = 0;
    Op unscaled = Op::count;
};

MatrixRow matrix_row(Intrinsic intrinsic) {
    using enum Op;
    switch (intrinsic) {
#define INTRINSIC(name, form, ...)                                                                                     \
    case Intrinsic::amdgcn_##name: return {MatrixForm::form, __VA_ARGS__};
#include "lower/intrinsics/matrix_intrinsics.def"
#undef INTRINSIC
    default: return {};
    }
}

constexpr unsigned wave_matrix_side = 16;
// A lane's part of a scaled factor, by its format: fp8, bf8, fp6, bf6, fp4.
constexpr unsigned format_dwords[] = {8, 8, 6, 6, 4};

class MatrixIntrinsic {
public:
    MatrixIntrinsic(Lowerer& lowerer, Ref instruction, const MatrixRow& found)
        : lw(lowerer), call(instruction), row(found) {}

    void run() {
        require(lw, call, row.op);
        switch (row.form) {
        case MatrixForm::dense:
            emit(row.op, first_sources(lw, call, 3))->payload =
                payload::Mfma{.cbsz = field(3, 3), .abid = field(4, 4), .blgp = field(5, 3)};
            break;
        case MatrixForm::sparse:
            emit(row.op, with_index(first_sources(lw, call, 3), 3))->payload =
                payload::Mfma{.cbsz = field(4, 3), .abid = field(5, 4)};
            break;
        case MatrixForm::scaled: return lower_scaled();
        case MatrixForm::wave:
        case MatrixForm::wave_tied: return lower_wave();
        case MatrixForm::wave_sparse: emit_wave(with_index(first_sources(lw, call, 3), 3)); break;
        case MatrixForm::wave_integer: emit_wave(mixed_sign_sources(lw, call))->flags = clamp_flag(); break;
        default: emit_wave(with_index(mixed_sign_sources(lw, call), 5))->flags = clamp_flag(); break;
        }
    }

private:
    Operand source(unsigned index) { return lw.whole(call.operand(index)); }
    uint32_t field(unsigned index, unsigned bits) const { return immediate_field(call, index, bits); }
    uint32_t clamp_flag() const { return immediate(call, call.argument_count() - 1) != 0 ? flag::clamp : 0U; }
    Instr* emit(Op op, PartsRef sources) { return emit_for_call(lw, call, op, sources); }

    // A sparse instruction takes the index before c, and accumulates in place.
    Parts with_index(PartsRef sources, unsigned index) {
        return {sources[0], sources[1], source(index), sources[2].with(constraint::tied)};
    }

    // The operand may be wider than its format needs.
    Operand scaled_factor(unsigned index) {
        uint64_t format = immediate(call, 3 + index);
        Parts dwords = lw.dwords(call.operand(index));
        if (format >= std::size(format_dwords) || dwords.size() < format_dwords[format]) refuse_intrinsic(call);
        return lw.tuple(PartsRef(dwords).take_front(format_dwords[format]));
    }

    // Scales that are both the constant 0 mean that there are none.
    void lower_scaled() {
        Operand a = scaled_factor(0), b = scaled_factor(1), a_scale = source(6), b_scale = source(8), c = source(2);
        const uint32_t a_format = field(3, 3), b_format = field(4, 3);
        if (a_scale.is_constant(0) && b_scale.is_constant(0))
            emit(row.unscaled, {a, b, c})->payload = payload::Mfma{.cbsz = a_format, .blgp = b_format};
        else
            emit(row.op, {a, b, a_scale, b_scale, c})->payload = payload::Mfma{
                .cbsz = a_format, .blgp = b_format, .a_scale_byte = field(5, 2), .b_scale_byte = field(7, 2)};
    }

    // The halves that are not written keep their bits only if the result is in the accumulator's registers.
    void lower_wave() {
        Parts sources = first_sources(lw, call, 3);
        bool uses_high_halves = call.argument_count() == 4 && immediate(call, 3) != 0;
        bool is_tied = row.form == MatrixForm::wave_tied;
        if ((uses_high_halves || is_tied) && !lw.fn.target.replicates_wmma_sources) refuse_intrinsic(call);
        if (uses_high_halves) sources[2].mods = mod::high;
        if (is_tied) sources[2].constraints = constraint::tied;
        emit_wave(sources);
    }

    // The intrinsics are overloaded for every family's layout. Either each lane has a whole column of a factor and
    // each element of c has a dword, or the matrices are spread over the wave with no gaps.
    Instr* emit_wave(PartsRef sources) {
        const Target& target = lw.fn.target;
        bool replicates = target.replicates_wmma_sources;
        auto spread = [&](unsigned column_dwords) {
            return std::max(1U, column_dwords * wave_matrix_side / target.wave_size);
        };
        auto factor = [&](unsigned column_dwords) { return replicates ? column_dwords : spread(column_dwords); };
        Type element = op_info(row.op).defs[0].type;
        unsigned sparsity = sources.size() == 4 ? 2 : 1;
        unsigned elements_per_dword = replicates || element == Type::f32 || element == Type::i32 ? 1 : 2;
        if (sources[0].size != factor(row.column_dwords / sparsity) || sources[1].size != factor(row.column_dwords) ||
            sources.back().size != spread(wave_matrix_side / elements_per_dword))
            refuse_intrinsic(call);
        return emit(row.op, sources);
    }

    Lowerer& lw;
    Ref call;
    MatrixRow row;
};

} // namespace

bool lower_matrix_intrinsic(Lowerer& lw, Ref call) {
    MatrixRow row = matrix_row(call.intrinsic());
    if (row.form != MatrixForm::other) MatrixIntrinsic(lw, call, row).run();
    return row.form != MatrixForm::other;
}

} // namespace swell
