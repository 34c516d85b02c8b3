// Encodes MFMA instructions.
#include "object/instr_encoder.h"

namespace swell {

// The scales are in an instruction of their own, which must come directly before.
void InstrEncoder::emit_mfma_scales(const Instr& instr) {
    constexpr uint32_t load_scales = 44;
    const auto fields = instr.get<payload::Mfma>();
    const uint32_t a_byte = fields.a_scale_byte, b_byte = fields.b_scale_byte;
    words.push_back(family.vop3p_prefix | load_scales << 16 | (a_byte & 1) << 11 | (b_byte & 1) << 12);
    words.push_back(vector_source(instr.use(2)) | vector_source(instr.use(3)) << 9 | a_byte >> 1 << 27 |
                    b_byte >> 1 << 28);
}

void InstrEncoder::emit_mfma(const Instr& instr, uint32_t opcode) {
    const OpInfo& info = instr.info();
    const bool is_scaled = info.uses[4].where != OperandClass::none;
    const Operand& result = instr.def();
    const Operand& third = instr.use(is_scaled ? 4 : 2);
    const OperandSpec& third_spec = info.uses[is_scaled ? 4 : 2];
    if (third_spec.where != OperandClass::accumulator)
        SWELL_CHECK(is_vgpr(third.reg) && instr.use(3).same_source(result));
    else if (target.has_separate_agprs)
        SWELL_CHECK(in_agprs(result) && in_agprs(third));
    else
        SWELL_CHECK(third.is_constant() || (!is_scalar_reg(third.reg) && in_agprs(third) == in_agprs(result)));
    if (is_scaled) emit_mfma_scales(instr);

    const auto fields = instr.get<payload::Mfma>();
    // The lowest bit of abid says that there are scales.
    uint32_t cbsz = fields.cbsz, abid = is_scaled ? 1 : fields.abid, blgp = fields.blgp;
    uint32_t first = family.vop3p_prefix | opcode << 16 | bit(in_agprs(result) && !target.has_separate_agprs, 15) |
                     abid << 11 | cbsz << 8 | vector_or_accumulator(result);
    uint32_t second = source(third, third_spec.type) << 18 | blgp << 29;
    for (unsigned i = 0; i < 2; ++i)
        second |=
            (reg::first_vgpr + vector_or_accumulator(instr.use(i))) << (9 * i) | bit(in_agprs(instr.use(i)), 27 + i);
    SWELL_CHECK(!has_literal);
    words.insert(words.end(), {first, second});
}

} // namespace swell
