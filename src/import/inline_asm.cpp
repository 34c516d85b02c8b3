// The constraints of inline assembly. Its text is assembled when the registers are known.

#include "import/importer.h"

#include <llvm/IR/InlineAsm.h>

namespace swell {
namespace {

using Constraint = llvm::InlineAsm::ConstraintInfo;

constexpr unsigned max_operand_dwords = 32;

struct RegisterName {
    const char* name;
    Reg first;
    unsigned size;
};
constexpr RegisterName register_names[] = {
    {"m0", reg::m0, 1},     {"vcc", reg::vcc, 2},      {"vcc_lo", reg::vcc, 1},      {"vcc_hi", reg::vcc_hi, 1},
    {"exec", reg::exec, 2}, {"exec_lo", reg::exec, 1}, {"exec_hi", reg::exec_hi, 1},
};

bool is_immediate_code(llvm::StringRef code) {
    return llvm::is_contained({"i", "n", "I", "J", "A", "B", "C", "DA", "DB"}, code);
}

uint8_t file_of(Reg reg) {
    return is_scalar_reg(reg) ? constraint::in_sgpr : is_vgpr(reg) ? constraint::in_vgpr : constraint::in_agpr;
}

class AssemblyImporter {
public:
    AssemblyImporter(Importer& importer, const llvm::CallInst& instruction) : im(importer), call(instruction) {}

    void run() {
        const auto& assembly = llvm::cast<llvm::InlineAsm>(*call.getCalledOperand());
        InlineAsm block{assembly.getAsmString().str()};
        Leaves leaves = im.leaves(call.getType());
        for (const Constraint& next : assembly.ParseConstraints()) {
            if (next.isIndirect || next.isMultipleAlternative || next.Type == llvm::InlineAsm::isLabel) refuse(next);
            if (next.Type == llvm::InlineAsm::isClobber)
                add_clobber(next.Codes[0], block.clobbers);
            else if (next.Type == llvm::InlineAsm::isInput)
                sources.push_back(source_for(next, call.getArgOperand(sources.size())));
            else if (results.size() < leaves.size())
                results.push_back(result_for(next, leaves[results.size()].shape));
        }
        if (results.size() != leaves.size()) fail_unsupported("an aggregate as one result of inline assembly");
        im.fn.inline_asm.push_back(std::move(block));
        im.e.emit(Op::inline_asm, results, sources)->aux = im.fn.inline_asm.size() - 1;
        Parts parts;
        for (size_t i = 0; i < results.size(); ++i) {
            Parts dwords;
            for (unsigned k = 0; k < results[i].size; ++k) dwords.push_back(results[i].part(k));
            parts.append(results[i].width == Width::b1 ? dwords : im.from_dwords(leaves[i].shape, dwords));
        }
        im.define(&call, parts);
    }

private:
    [[noreturn]] static void refuse(const Constraint& given) {
        fail_unsupported("the inline assembly constraint '" + (given.Codes.empty() ? "" : given.Codes[0]) + "' here");
    }

    // SCC and memory are always taken to be clobbered.
    void add_clobber(llvm::StringRef code, RegSet& clobbers) const {
        Operand named = parse_register(code.trim("{}"), im.fn.target);
        if (named.is_reg()) clobbers.insert(named.reg, named.size);
    }

    // An operand with nothing but the register, or the register file, that is asked for.
    Operand place_of(const Constraint& given, const Shape& shape) const {
        if (shape.dwords() > max_operand_dwords) refuse(given);
        for (llvm::StringRef code : given.Codes) {
            if (code == "s" || code == "r") return Operand().with(constraint::in_sgpr);
            if (code == "v" || code == "VA") return Operand().with(constraint::in_vgpr);
            if (code == "a" && im.fn.target.has_agprs) return Operand().with(constraint::in_agpr);
            Operand named = code.starts_with("{") ? parse_register(code.trim("{}"), im.fn.target) : Operand();
            bool fits = named.is_reg() &&
                        (is_mask(shape, file_of(named.reg)) || named.size == shape.dwords() || named.reg == reg::vcc);
            if (fits && named.reg != reg::exec && named.reg != reg::exec_hi)
                return Operand().fixed(named.reg).with(file_of(named.reg));
        }
        refuse(given);
    }

    static bool is_mask(const Shape& shape, uint8_t file) {
        return shape.lanes == 1 && shape.bits == 1 && (file & constraint::in_sgpr) != 0;
    }

    Operand result_for(const Constraint& given, const Shape& shape) {
        Operand place = place_of(given, shape);
        Operand result = is_mask(shape, place.constraints) ? im.fn.new_value(Width::b1)
                                                           : im.fn.new_value(Width::b32, shape.dwords());
        return result.fixed(place.reg).with(place.constraints | (given.isEarlyClobber ? constraint::early_clobber : 0));
    }

    Operand source_for(const Constraint& given, const llvm::Value* value) {
        Shape shape = shape_of(value);
        if (llvm::any_of(given.Codes, is_immediate_code) && llvm::isa<llvm::Constant>(value)) {
            Operand number = im.whole(value);
            if (number.is_constant())
                return shape.number == Type::none && shape.lanes == 1 && shape.bits > 1
                           ? im.integers.extended({shape.bits, number}, true)
                           : number;
        }
        unsigned tied = 0;
        bool is_tied = !llvm::StringRef(given.Codes[0]).getAsInteger(10, tied);
        Operand place = is_tied ? results[tied] : place_of(given, shape);
        uint8_t file = place.constraints & ~constraint::early_clobber;
        Parts dwords = is_mask(shape, file) ? Parts(im.parts(value)) : im.dwords(value);
        if (is_tied) dwords.resize(place.size, imm(0));
        Operand source = im.tuple(dwords).fixed(place.reg).with(file | (is_tied ? constraint::tied : 0));
        source.tied_def = tied;
        return source;
    }

    Importer& im;
    const llvm::CallInst& call;
    Parts results, sources;
};

} // namespace

Operand parse_register(llvm::StringRef name, const Target& target) {
    for (const RegisterName& known : register_names)
        if (name.equals_insensitive(known.name)) return Operand::physical(known.first, known.size);
    Reg base = name.starts_with("s") ? sgpr(0) : name.starts_with("v") ? vgpr(0) : agpr(0);
    if (name.empty() || (base == agpr(0) && !(name.starts_with("a") && target.has_agprs))) return {};
    auto [first_text, last_text] = name.drop_front().trim("[]").split(':');
    unsigned first = 0, last = 0;
    if (first_text.getAsInteger(10, first) || (last_text.empty() ? first_text : last_text).getAsInteger(10, last))
        return {};
    unsigned count = base == sgpr(0) ? target.addressable_sgprs : 256;
    if (first > last || last >= count || last - first >= max_operand_dwords) return {};
    return Operand::physical(base + first, last - first + 1);
}

void import_inline_asm(Importer& im, const llvm::CallInst& call) {
    AssemblyImporter(im, call).run();
}

} // namespace swell
