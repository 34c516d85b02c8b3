#include "isa/disassembler.h"

#include "base/error.h"

#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

namespace emu {
namespace {

const llvm::Target& find_target(const llvm::Triple& triple) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string problem;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
    if (!target) bad_input(problem);
    return *target;
}

// LLVM crashes when an operand is a literal that lies beyond the bytes it may read. So it always gets this many, and
// instructions that are too long are refused afterwards.
constexpr unsigned window_bytes = 32;
using Window = std::array<u8, window_bytes>;

struct WideWindow final : llvm::MCAsmInfo {
    WideWindow() { MaxInstLength = window_bytes; }
};

} // namespace

struct Disassembler::Parts {
    Parts(const Chip& chip, unsigned lanes)
        : subtarget(target.createMCSubtargetInfo(triple, chip.name, format("+wavefrontsize%u", lanes))) {}

    Disassembly disassemble(const Window& bytes) const;
    Disassembly disassemble_exactly(const Window& bytes) const;

    llvm::Triple triple{"amdgcn-amd-amdhsa"};
    const llvm::Target& target = find_target(triple);
    llvm::MCTargetOptions options;
    std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
    std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
    std::unique_ptr<llvm::MCAsmInfo> assembly{target.createMCAsmInfo(*registers, triple, options)};
    std::unique_ptr<llvm::MCInstrInfo> instructions{target.createMCInstrInfo()};
    WideWindow window;
    llvm::MCContext context{triple, &window, registers.get(), subtarget.get()};
    std::unique_ptr<llvm::MCDisassembler> decoder{target.createMCDisassembler(*subtarget, context)};
    std::unique_ptr<llvm::MCInstPrinter> printer{
        target.createMCInstPrinter(triple, 0, *assembly, *instructions, *registers)};
};

Disassembler::Disassembler(const Chip& chip, unsigned lanes) : parts_(std::make_unique<Parts>(chip, lanes)) {}

Disassembler::~Disassembler() = default;

Disassembly Disassembler::Parts::disassemble(const Window& bytes) const {
    Disassembly result;
    llvm::raw_string_ostream objections(result.objection);
    llvm::MCInst inst;
    u64 size = 0;
    if (decoder->getInstruction(inst, size, bytes, 0, objections) != llvm::MCDisassembler::Success) return result;
    if (size > assembly->getMaxInstLength(subtarget.get())) result.objection = "it may not have a literal";

    std::string text;
    llvm::raw_string_ostream stream(text);
    printer->printInst(&inst, 0, "", *subtarget, stream);
    result.size_bytes = static_cast<unsigned>(size);
    result.text = llvm::StringRef(text).trim().str();
    // The printer has objections of its own.
    if (const size_t comment = result.text.find("/*"); comment != std::string::npos && result.objection.empty())
        result.objection = llvm::StringRef(result.text).substr(comment + 2).split("*/").first.str();
    return result;
}

// LLVM takes a constant from 128 to 255 in v_fmamk, v_fmaak and their kin for the number of an operand: it prints
// another value, or crashes. So these are disassembled with a stand-in, which is then replaced in the text.
Disassembly Disassembler::Parts::disassemble_exactly(const Window& bytes) const {
    constexpr u32 stand_in = 0x7e5d;
    const std::string stand_in_text = format("%#x", stand_in);
    for (const size_t size_bytes : {8, 12}) {
        const u64 last_word = load_bytes(&bytes[size_bytes - 4], 4);
        if (last_word < 128 || last_word > 255) continue;
        Window changed = bytes;
        store_bytes(&changed[size_bytes - 4], 4, stand_in);
        Disassembly result = disassemble(changed);
        const llvm::StringRef text = result.text;
        if (result.size_bytes != size_bytes || !(text.contains("mk_f") || text.contains("ak_f"))) continue;
        for (size_t at = 0; (at = result.text.find(stand_in_text)) != std::string::npos;)
            result.text.replace(at, stand_in_text.size(), format("%#x", static_cast<u32>(last_word)));
        return result;
    }
    return disassemble(bytes);
}

Disassembly Disassembler::disassemble(std::span<const u8> code) const {
    Window bytes{};
    std::copy_n(code.begin(), std::min(code.size(), bytes.size()), bytes.begin());
    const Disassembly result = parts_->disassemble_exactly(bytes);
    return result.size_bytes <= code.size() ? result : Disassembly{};
}

} // namespace emu
