// Encodes LDS, flat, buffer, image and export instructions.
#include "object/emitter.h"
#include "support/bits.h"

namespace swell {
namespace {

constexpr Operand absent;

const Operand& result_of(const Instr& instr) {
    return instr.num_defs != 0 ? instr.def() : absent;
}

// Leaves out the tied sources and m0 that may follow those of the opcode table.
const Operand& listed_source(const Instr& instr, unsigned index) {
    if (instr.info().uses[index].where == OperandClass::none) return absent;
    SWELL_CHECK(index < instr.num_uses);
    return instr.use(index);
}

// An atomic returns the old value if this bit is set.
bool has_glc(const Instr& instr) {
    return instr.info().is_atomic() ? instr.num_defs != 0 : instr.has(flag::glc);
}

// One bit says which file all of an instruction's data is in.
bool has_data_in_agprs(std::initializer_list<const Operand*> operands) {
    bool has_agprs = false, has_vgprs = false;
    for (const Operand* operand : operands)
        if (operand->is_reg()) (is_agpr(operand->reg) ? has_agprs : has_vgprs) = true;
    SWELL_CHECK(!has_agprs || !has_vgprs);
    return has_agprs;
}

} // namespace

void Emitter::emit_ds(const Instr& instr, Encoding encoding) {
    const Operand& result = result_of(instr);
    if (encoding.format == Format::ldsdir) {
        // Instr::offset is how many vector instructions may still be outstanding.
        words.push_back(0xce000000 | encoding.opcode << 20 | (instr.offset & 15) << 16 | instr.aux << 8 |
                        vector(result));
        return;
    }
    SWELL_CHECK(fits_unsigned(instr.offset, 16));
    const Operand& first_data = listed_source(instr, 1);
    const Operand& second_data = listed_source(instr, 2);
    uint32_t opcode = result.is_none() ? encoding.opcode : encoding.opcode_with_result;
    words.push_back(0xd8000000 | opcode << (is_gfx11 ? 18 : 17) | instr.offset |
                    bit(has_data_in_agprs({&result, &first_data, &second_data}), 25));
    words.push_back(vector(listed_source(instr, 0)) | vector_or_accumulator(first_data) << 8 |
                    vector_or_accumulator(second_data) << 16 | vector_or_accumulator(result) << 24);
}

void Emitter::emit_flat(const Instr& instr, Encoding encoding) {
    bool has_data = instr.info().uses[1].where == OperandClass::vgpr_or_agpr;
    bool is_flat = encoding.format == Format::flat, is_scratch = encoding.format == Format::scratch;
    const Operand& result = result_of(instr);
    const Operand& address = instr.use(0);
    const Operand& data = has_data ? instr.use(1) : absent;
    const Operand& base = listed_source(instr, has_data ? 2 : 1);
    SWELL_CHECK(fits_signed(instr.offset, target.global_offset_bits) && (!is_flat || instr.offset >= 0));
    SWELL_CHECK(is_scratch || (address.is_reg() && address.size == (base.is_none() ? 2 : 1)));

    uint32_t segment = is_flat ? 0 : is_scratch ? 1 : 2;
    bool has_scratch_vgpr = is_scratch && !address.is_none();
    uint32_t no_base = is_gfx11 ? scalar(Operand::physical(reg::null)) : is_flat ? 0 : 0x7f;
    uint32_t first = 0xdc000000 | encoding.opcode << 18 | (instr.offset & low_bits(target.global_offset_bits));
    uint32_t second = vector(address) | vector_or_accumulator(data) << 8 |
                      (base.is_none() ? no_base : scalar(base)) << 16 | vector_or_accumulator(result) << 24;
    if (is_gfx11) {
        first |=
            bit(instr.has(flag::dlc), 13) | bit(has_glc(instr), 14) | bit(instr.has(flag::slc), 15) | segment << 16;
        second |= bit(has_scratch_vgpr, 23);
    } else {
        first |= bit(has_scratch_vgpr, 13) | segment << 14 | bit(has_glc(instr), 16) | bit(instr.has(flag::slc), 17) |
                 bit(instr.has(flag::dlc), 25);
        second |= bit(has_data_in_agprs({&result, &data}), 23);
    }
    words.insert(words.end(), {first, second});
}

void Emitter::emit_buffer(const Instr& instr, Encoding encoding) {
    SWELL_CHECK(fits_unsigned(instr.offset, 12));
    bool offen = instr.has(flag::offen), idxen = instr.has(flag::idxen);
    bool is_typed = encoding.format == Format::mtbuf;
    uint32_t first =
        is_typed ? 0xe8000000 | encoding.opcode << 15 | (instr.aux & 127) << 19 : 0xe0000000 | encoding.opcode << 18;
    first |= bit(has_glc(instr), 14) | instr.offset;
    uint32_t second = 0;
    if (instr.info().has(trait::loads | trait::stores)) {
        unsigned skipped = instr.info().has(trait::stores) ? 1 : 0;
        const Operand& data = skipped != 0 ? instr.use(0) : result_of(instr);
        const Operand& address = instr.use(skipped);
        SWELL_CHECK(instr.num_defs == 0 || instr.def().reg == data.reg);
        SWELL_CHECK((address.is_none() ? 0 : address.size) == offen + idxen);
        uint32_t scalar_offset = source(instr.use(skipped + 2), Type::i32);
        SWELL_CHECK(scalar_offset < literal_code);
        second = vector(address) | vector_or_accumulator(data) << 8 | scalar(instr.use(skipped + 1)) / 4 << 16 |
                 bit(in_agprs(data), 23) | scalar_offset << 24;
    }
    if (is_gfx11) {
        SWELL_CHECK(!instr.has(flag::to_lds));
        first |= bit(instr.has(flag::slc), 12) | bit(instr.has(flag::dlc), 13);
        second |= bit(offen, 22) | bit(idxen, 23);
    } else if (is_typed) {
        first |= bit(offen, 12) | bit(idxen, 13);
        second |= bit(instr.has(flag::dlc), 21) | bit(instr.has(flag::slc), 22);
    } else {
        first |= bit(offen, 12) | bit(idxen, 13) | bit(instr.has(flag::dlc), 15) | bit(instr.has(flag::to_lds), 16) |
                 bit(instr.has(flag::slc), 17);
    }
    words.insert(words.end(), {first, second});
}

void Emitter::emit_mimg(const Instr& instr, uint32_t opcode) {
    unsigned skipped = instr.info().has(trait::stores) ? 1 : 0;
    const Operand& data = skipped != 0 ? instr.use(0) : instr.def();
    const Operand& sampler = listed_source(instr, skipped + 2);
    SWELL_CHECK(instr.num_defs == 0 || instr.def().reg == data.reg);
    auto control = [&](uint32_t image_flag, unsigned position) { return bit((instr.aux & image_flag) != 0, position); };
    uint32_t dmask = instr.aux & 15, dimension = instr.aux >> 4 & 7;
    words.push_back(0xf0000000 | opcode << 18 | dimension << 2 | control(image::unnormalized, 7) | dmask << 8 |
                    bit(instr.has(flag::slc), 12) | bit(instr.has(flag::dlc), 13) | bit(has_glc(instr), 14) |
                    control(image::a16, 16) | control(image::d16, 17));
    words.push_back(vector(instr.use(skipped)) | vector(data) << 8 | scalar(instr.use(skipped + 1)) / 4 << 16 |
                    control(image::tfe, 21) | control(image::lwe, 22) |
                    (sampler.is_none() ? 0 : scalar(sampler) / 4 << 26));
}

void Emitter::emit_export(const Instr& instr) {
    uint32_t first = 0xf8000000 | (instr.aux & 63) << 4 | (instr.aux >> 8 & 1) << 11 | (instr.aux >> 9 & 1) << 13;
    uint32_t second = 0;
    for (unsigned i = 0; i < 4; ++i) {
        first |= bit(!instr.use(i).is_none(), i);
        second |= vector(instr.use(i)) << (8 * i);
    }
    words.insert(words.end(), {first, second});
}

} // namespace swell
