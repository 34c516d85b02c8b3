// Conversions to and from floats of 8, 6 and 4 bits, and those that round stochastically.

#include "lower/lowerer.h"

namespace swell {
namespace {

// How an intrinsic's operands become an instruction's: see conversion_intrinsics.def.
enum class ConversionForm : uint8_t {
    other,
    unpack,
    pack_word,
    pack_byte,
    whole,
    from_part,
    to_word,
    to_byte,
    byte_to_word
};

struct ConversionRow {
    ConversionForm form = ConversionForm::other;
    Op op = Op::count;
};

ConversionRow conversion_row(Intrinsic intrinsic) {
    switch (intrinsic) {
#define INTRINSIC(name, form)                                                                                          \
    case Intrinsic::amdgcn_##name: return {ConversionForm::form, Op::v_##name};
#include "lower/intrinsics/conversion_intrinsics.def"
#undef INTRINSIC
    default: return {};
    }
}

// Where OP_SEL has the place of the result. That of the source is at its bottom.
constexpr unsigned result_byte_shift = 2, result_word_shift = 3;

// The first `count` operands, with the old value among them moved to the end and tied.
Parts sources_and_old(Lowerer& lw, Ref call, unsigned count, unsigned old) {
    Parts sources = first_sources(lw, call, count);
    std::rotate(sources.begin() + old, sources.begin() + old + 1, sources.end());
    sources.back().constraints = constraint::tied;
    return sources;
}

} // namespace

bool lower_conversion_intrinsic(Lowerer& lw, Ref call) {
    ConversionRow row = conversion_row(call.intrinsic());
    unsigned last = call.argument_count() - 1;
    auto emit = [&](PartsRef sources) { return emit_for_call(lw, call, row.op, sources); };
    auto part = [&](unsigned index) { return immediate_field(call, index, 2); };
    switch (row.form) {
    case ConversionForm::other: return false;
    case ConversionForm::unpack:
        emit(lw.e.lshr(lw.scalar(call.operand(0)), part(last) * 8 * shape_of(call).lanes));
        break;
    case ConversionForm::pack_word:
        emit(sources_and_old(lw, call, last, 2))->def().mods = part(last) != 0 ? mod::high : 0;
        break;
    case ConversionForm::pack_byte:
        emit(sources_and_old(lw, call, last, 2))->payload = payload::Part{part(last)};
        break;
    case ConversionForm::whole: emit(first_sources(lw, call, call.argument_count())); break;
    case ConversionForm::from_part: emit(first_sources(lw, call, last))->payload = payload::OpSel{part(last)}; break;
    case ConversionForm::to_word:
        emit(sources_and_old(lw, call, last, 0))->payload = payload::OpSel{part(last) << result_word_shift};
        break;
    case ConversionForm::to_byte:
        emit(sources_and_old(lw, call, last, 0))->payload = payload::OpSel{part(last) << result_byte_shift};
        break;
    case ConversionForm::byte_to_word:
        emit(sources_and_old(lw, call, last - 1, 0))->payload =
            payload::OpSel{part(last - 1) | part(last) << result_word_shift};
        break;
    }
    return true;
}

} // namespace swell
