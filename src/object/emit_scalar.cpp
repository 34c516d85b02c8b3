// Encodes scalar instructions, and holds what all formats share.
#include "object/emitter.h"
#include "support/bits.h"

namespace swell {
namespace {

void check_sizes(std::span<const Operand> operands, std::span<const OperandSpec> specs) {
    for (size_t i = 0; i < operands.size() && i < specs.size(); ++i) {
        const Operand& operand = operands[i];
        SWELL_CHECK(!operand.is_reg() || specs[i].dwords == 0 || operand.size == specs[i].dwords ||
                    operand.reg == reg::null);
    }
}

} // namespace

void Emitter::emit(const Instr& instr) {
    Encoding encoding = encoding_of(target, instr.op);
    check_sizes(instr.defs(), instr.info().defs);
    check_sizes(instr.uses(), instr.info().uses);
    switch (encoding.format) {
    case Format::sop1:
    case Format::sop2:
    case Format::sopk:
    case Format::sopc:
    case Format::sopp: emit_salu(instr, encoding); break;
    case Format::smem: emit_smem(instr, encoding.opcode); break;
    case Format::vop1:
    case Format::vop2:
    case Format::vopc:
    case Format::vop3: emit_valu(instr); break;
    case Format::vop3p: emit_vop3p(instr, encoding.opcode); break;
    case Format::mfma: emit_mfma(instr, encoding.opcode); break;
    case Format::vinterp: emit_vinterp(instr, encoding.opcode); break;
    case Format::ds:
    case Format::ldsdir: emit_ds(instr, encoding); break;
    case Format::flat:
    case Format::global:
    case Format::scratch: emit_flat(instr, encoding); break;
    case Format::mubuf:
    case Format::mtbuf: emit_buffer(instr, encoding); break;
    case Format::mimg: emit_mimg(instr, encoding.opcode); break;
    case Format::exp: emit_export(instr); break;
    default: fail_internal(std::string(target.name) + " has no such instruction");
    }
    finish_instr();
}

void Emitter::finish_instr() {
    if (has_literal) words.push_back(literal);
    has_literal = false;
}

uint32_t Emitter::use_literal(uint64_t bits, Type type) {
    SWELL_CHECK(fits_literal(bits, type));
    bool is_16_bit = type == Type::i16 || type == Type::f16 || type == Type::bf16;
    auto value = static_cast<uint32_t>(type == Type::f64 ? bits >> 32 : is_16_bit ? bits & UINT16_MAX : bits);
    SWELL_CHECK(!has_literal || literal == value);
    has_literal = true;
    literal = value;
    return literal_code;
}

uint32_t Emitter::source(const Operand& operand, Type type) {
    if (operand.is_constant()) {
        uint32_t code = constant_code(operand.bits, type);
        return code == literal_code ? use_literal(operand.bits, type) : code;
    }
    SWELL_CHECK(operand.is_reg());
    return is_scalar_reg(operand.reg) ? scalar(operand) : reg::first_vgpr + vector_or_accumulator(operand);
}

void Emitter::emit_salu(const Instr& instr, Encoding encoding) {
    const OpInfo& info = instr.info();
    auto scalar_source = [&](unsigned index) -> uint32_t {
        if (info.uses[index].where == OperandClass::none) return 0;
        uint32_t code = source(instr.use(index), info.uses[index].type);
        SWELL_CHECK(code < reg::first_vgpr);
        return code;
    };
    uint32_t opcode = encoding.opcode;
    uint32_t result = info.defs[0].where != OperandClass::none ? scalar(instr.def()) : 0;
    uint32_t immediate = instr.offset & UINT16_MAX;

    if (encoding.format == Format::sopp) {
        words.push_back(0xbf800000 | opcode << 16 | immediate);
    } else if (encoding.format == Format::sopk) {
        if (instr.op == Op::s_waitcnt_vscnt)
            result = scalar(Operand::physical(reg::null));
        else if (instr.op == Op::s_setreg_imm32_b32)
            use_literal(instr.use(0).bits, Type::i32);
        else if (instr.num_defs == 0)
            result = scalar(instr.use(0));
        words.push_back(0xb0000000 | opcode << 23 | result << 16 | immediate);
    } else if (encoding.format == Format::sop1) {
        bool is_message = instr.op == Op::s_sendmsg_rtn_b32 || instr.op == Op::s_sendmsg_rtn_b64;
        words.push_back(0xbe800000 | result << 16 | opcode << 8 | (is_message ? immediate : scalar_source(0)));
    } else if (encoding.format == Format::sopc) {
        uint32_t second = instr.op == Op::s_set_gpr_idx_on ? instr.use(1).bits & 15 : scalar_source(1);
        words.push_back(0xbf000000 | opcode << 16 | second << 8 | scalar_source(0));
    } else {
        words.push_back(0x80000000 | opcode << 23 | result << 16 | scalar_source(1) << 8 | scalar_source(0));
    }
}

void Emitter::emit_smem(const Instr& instr, uint32_t opcode) {
    constexpr unsigned offset_bits = 21;
    uint32_t first = (is_gfx11 ? 0xf4000000 : 0xc0000000) | opcode << 18;
    uint32_t second = 0;
    if (instr.num_defs != 0) first |= scalar(instr.def()) << 6;
    if (instr.info().has(trait::loads)) {
        SWELL_CHECK(fits_signed(instr.offset, offset_bits));
        bool has_register = instr.num_uses > 1 && !instr.use(1).is_none();
        uint32_t offset_register = scalar(has_register ? instr.use(1) : Operand::physical(reg::null));
        first |= scalar(instr.use(0)) / 2;
        second = instr.offset & low_bits(offset_bits);
        if (is_gfx11) {
            first |= bit(instr.has(flag::dlc), 13) | bit(instr.has(flag::glc), 14);
            second |= offset_register << 25;
        } else {
            bool has_both = has_register && instr.offset != 0;
            first |= bit(has_both, 14) | bit(instr.has(flag::glc), 16) | bit(has_both || !has_register, 17);
            if (has_register) second |= offset_register << (has_both ? 25 : 0);
        }
    }
    words.insert(words.end(), {first, second});
}

} // namespace swell
