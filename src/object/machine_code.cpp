#include "object/machine_code.h"

#include "support/error.h"
#include "support/text.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <cstring>

// After LLVM's headers, whose enumerators these macros would replace.
#include <elf.h>

namespace swell {
namespace {

// Each statement gets a section of its own, so a reference from one to another shows up as a relocation.
constexpr llvm::StringLiteral section_prefix = ".statement.";

const llvm::Target& amdgcn(const llvm::Triple& triple) {
    static const llvm::Target* target = [&] {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmParser();
        LLVMInitializeAMDGPUDisassembler();
        std::string problem;
        return llvm::TargetRegistry::lookupTarget(triple, problem);
    }();
    SWELL_CHECK(target != nullptr);
    return *target;
}

std::string features_of(const Target& target) {
    return "-real-true16,+wavefrontsize" + std::to_string(target.wave_size);
}

struct Toolkit {
    explicit Toolkit(const Target& chip)
        : subtarget(target.createMCSubtargetInfo(triple, chip.name, features_of(chip))),
          context(triple, syntax.get(), registers.get(), subtarget.get(), &sources, &options) {}

    llvm::Triple triple{"amdgcn-amd-amdhsa"};
    const llvm::Target& target = amdgcn(triple);
    llvm::MCTargetOptions options;
    llvm::SourceMgr sources;
    std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
    std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, options)};
    std::unique_ptr<llvm::MCInstrInfo> instructions{target.createMCInstrInfo()};
    std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
    llvm::MCContext context;
};

void keep_first_error(const llvm::SMDiagnostic& diagnostic, std::string& message) {
    if (!message.empty() || diagnostic.getKind() != llvm::SourceMgr::DK_Error) return;
    std::string line = diagnostic.getLineContents().str();
    std::ranges::replace(line, '\t', ' ');
    message = "in inline assembly: " + diagnostic.getMessage().str() + "\n  " + line + "\n  " +
              std::string(std::max(diagnostic.getColumnNo(), 0), ' ') + "^";
}

llvm::SmallString<0> assemble_to_elf(const Target& chip, const std::string& text) {
    Toolkit kit(chip);
    std::string message;
    kit.sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
    kit.sources.setDiagHandler([](const llvm::SMDiagnostic& diagnostic,
                                  void* kept) { keep_first_error(diagnostic, *static_cast<std::string*>(kept)); },
                               &message);
    kit.context.setDiagnosticHandler(
        [&](const llvm::SMDiagnostic& diagnostic, auto&&...) { keep_first_error(diagnostic, message); });
    std::unique_ptr<llvm::MCObjectFileInfo> file_info(kit.target.createMCObjectFileInfo(kit.context, true));
    kit.context.setObjectFileInfo(file_info.get());

    llvm::SmallString<0> object;
    llvm::raw_svector_ostream stream(object);
    std::unique_ptr<llvm::MCAsmBackend> backend(
        kit.target.createMCAsmBackend(*kit.subtarget, *kit.registers, kit.options));
    std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(stream);
    std::unique_ptr<llvm::MCCodeEmitter> encoder(kit.target.createMCCodeEmitter(*kit.instructions, kit.context));
    std::unique_ptr<llvm::MCStreamer> streamer(kit.target.createMCObjectStreamer(
        kit.triple, kit.context, std::move(backend), std::move(writer), std::move(encoder), *kit.subtarget));
    std::unique_ptr<llvm::MCAsmParser> parser(
        llvm::createMCAsmParser(kit.sources, kit.context, *streamer, *kit.syntax));
    std::unique_ptr<llvm::MCTargetAsmParser> target_parser(
        kit.target.createMCAsmParser(*kit.subtarget, *parser, *kit.instructions, kit.options));
    parser->setTargetParser(*target_parser);
    if (parser->Run(false) || !message.empty()) fail_invalid(message);
    return object;
}

template <typename Record>
Record read_record(llvm::StringRef object, size_t offset) {
    Record record;
    std::memcpy(&record, object.data() + offset, sizeof record);
    return record;
}

} // namespace

std::vector<std::vector<uint32_t>> assemble(const Target& target, std::span<const std::string> statements) {
    std::string text;
    for (size_t i = 0; i < statements.size(); ++i)
        text += ".section " + section_prefix.str() + std::to_string(i) + ",\"ax\"\n" + statements[i] + "\n";
    llvm::SmallString<0> object = assemble_to_elf(target, text);

    auto file = read_record<Elf64_Ehdr>(object, 0);
    if (file.e_shnum == 0) fail_unsupported("more than 65,000 pieces of inline assembly in a function");
    auto section_at = [&](size_t index) {
        return read_record<Elf64_Shdr>(object, file.e_shoff + index * sizeof(Elf64_Shdr));
    };
    const char* names = object.data() + section_at(file.e_shstrndx).sh_offset;
    std::vector<std::vector<uint32_t>> code(statements.size());
    for (size_t i = 1; i < file.e_shnum; ++i) {
        Elf64_Shdr section = section_at(i);
        llvm::StringRef name = names + section.sh_name;
        if (section.sh_type == SHT_RELA) fail_unsupported("inline assembly that refers to a symbol outside itself");
        if (section.sh_type != SHT_PROGBITS || section.sh_size == 0) continue;
        size_t index = 0;
        if (!name.consume_front(section_prefix) || name.getAsInteger(10, index) || index >= code.size())
            fail_unsupported("inline assembly that changes the section");
        if (section.sh_size % 4 != 0) fail_invalid("inline assembly is not a whole number of words");
        code[index].resize(section.sh_size / 4);
        std::memcpy(code[index].data(), object.data() + section.sh_offset, section.sh_size);
    }
    return code;
}

std::vector<DisassembledInstr> disassemble(const Target& target, std::span<const uint32_t> words) {
    Toolkit kit(target);
    std::unique_ptr<llvm::MCDisassembler> decoder(kit.target.createMCDisassembler(*kit.subtarget, kit.context));
    std::unique_ptr<llvm::MCInstPrinter> printer(
        kit.target.createMCInstPrinter(kit.triple, 0, *kit.syntax, *kit.instructions, *kit.registers));
    llvm::ArrayRef<uint8_t> bytes(reinterpret_cast<const uint8_t*>(words.data()), words.size_bytes());
    std::vector<DisassembledInstr> instrs;
    for (uint32_t word = 0; word < words.size(); word += instrs.back().size_words) {
        llvm::MCInst decoded;
        uint64_t size_bytes = 0;
        uint64_t address = uint64_t{word} * 4;
        if (decoder->getInstruction(decoded, size_bytes, bytes.drop_front(address), address, llvm::nulls()) !=
            llvm::MCDisassembler::Success) {
            instrs.push_back({word, 1, ".long " + hex(words[word])});
            continue;
        }
        std::string text;
        llvm::raw_string_ostream stream(text);
        printer->printInst(&decoded, address, "", *kit.subtarget, stream);
        instrs.push_back({word, static_cast<uint32_t>(size_bytes / 4), llvm::StringRef(text).trim().str()});
    }
    return instrs;
}

} // namespace swell
