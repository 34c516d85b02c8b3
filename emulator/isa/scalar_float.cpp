// Floating point on scalar registers. Each instruction gives exactly the result of its vector counterpart.
#include "isa/opcode.h"

namespace emu {
namespace {

constexpr const char* arithmetic = "add sub mul fmac min max min_num max_num minimum maximum ceil floor trunc rndne";
constexpr const char* relations = "lt eq le gt lg ge o u nge nlg ngt nle neq nlt";
constexpr const char* transcendentals = "exp log rcp rsq sqrt";
constexpr const char* others = "fmaak_f32 fmamk_f32 cvt_f32_i32 cvt_f32_u32 cvt_i32_f32 cvt_u32_f32 cvt_f16_f32 "
                               "cvt_f32_f16 cvt_pk_rtz_f16_f32";

Opcode on_scalars(const OpcodeTable& table, const std::string& name, Unit unit) {
    Opcode opcode = *table.find("v_" + name);
    opcode.unit = unit;
    opcode.traits |= ignores_lanes;
    if (name.starts_with("cmp")) opcode.results = 0;
    return opcode;
}

} // namespace

void add_scalar_float_opcodes(OpcodeTable& table) {
    const auto add = [&](const char* prefix, const char* kind, const char* names, const char* suffix, Unit unit) {
        for (const std::string_view operation : split_words(names)) {
            const std::string name = kind + std::string(operation) + suffix;
            table.add(prefix + name, on_scalars(table, name, unit));
        }
    };
    for (const char* suffix : {"_f16", "_f32"}) {
        add("s_", "", arithmetic, suffix, Unit::salu);
        add("s_", "cmp_", relations, suffix, Unit::salu);
        add("v_s_", "", transcendentals, suffix, Unit::valu);
    }
    add("s_", "", others, "", Unit::salu);

    Opcode from_high_half = on_scalars(table, "cvt_f32_f16", Unit::salu);
    from_high_half.prepare = [](Instruction& inst, const Syntax&, const Chip&) { inst.src[0].high_half = true; };
    table.add("s_cvt_hi_f32_f16", from_high_half);
}

} // namespace emu
