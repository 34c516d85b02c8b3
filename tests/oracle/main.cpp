// reader-oracle FILE...: whether swell reads each file as LLVM 22 does, both as it is and in its other form, text or
// bitcode. Each reading gets a line with a verdict, the form, the file and a reason, parted by tabs.
#include "hir/print.h"
#include "hir/verify.h"
#include "normalise.h"
#include "read/read.h"
#include "support/error.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

namespace oracle {
namespace {

struct Verdict {
    const char* word;
    std::string reason;
};

struct SilentDiagnostics : llvm::DiagnosticHandler {
    bool handleDiagnostics(const llvm::DiagnosticInfo&) override { return true; }
};

bool is_bitcode(llvm::StringRef bytes) {
    return bytes.size() >= 4 && llvm::isBitcode(bytes.bytes_begin(), bytes.bytes_end());
}

std::optional<std::string> amdgcn_layout(llvm::StringRef, llvm::StringRef) {
    return llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout();
}

// What LLVM makes of some bytes. It has a module unless it has a problem.
struct Reference {
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module;
    std::string problem;
    bool has_broken_debug_information = false;

    // Attachments are printed in the order in which their kinds were first seen, so that is taken from any `model`.
    explicit Reference(const std::string& bytes, const Reference* model = nullptr) {
        context.setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
        llvm::SmallVector<llvm::StringRef> kinds;
        if (model) model->context.getMDKindNames(kinds);
        for (llvm::StringRef kind : kinds) context.getMDKindID(kind);
        if (is_bitcode(bytes)) {
            auto read = llvm::parseBitcodeFile({bytes, ""}, context, llvm::ParserCallbacks(amdgcn_layout));
            if (read)
                module = std::move(*read);
            else
                problem = llvm::toString(read.takeError());
        } else {
            llvm::SMDiagnostic diagnostic;
            module = llvm::parseAssembly({bytes, ""}, diagnostic, context, nullptr, amdgcn_layout);
            if (!module) problem = (diagnostic.getMessage() + ": " + diagnostic.getLineContents()).str();
        }
        if (!module) return;
        if (module->getTargetTriple().empty()) module->setTargetTriple(llvm::Triple("amdgcn-amd-amdhsa"));
        // LLVM does this only for bitcode, and swell for both forms.
        for (llvm::Function& function : *module)
            if (function.hasFnAttribute("amdgpu-unsafe-fp-atomics")) llvm::UpgradeFunctionAttributes(function);
        llvm::raw_string_ostream stream(problem);
        if (llvm::verifyModule(*module, &stream, &has_broken_debug_information))
            module.reset();
        else if (has_broken_debug_information ||
                 llvm::getDebugMetadataVersionFromModule(*module) != llvm::DEBUG_METADATA_VERSION)
            llvm::StripDebugInfo(*module);
    }

    std::string written(bool as_bitcode) const {
        std::string bytes;
        llvm::raw_string_ostream stream(bytes);
        as_bitcode ? llvm::WriteBitcodeToFile(*module, stream) : module->print(stream, nullptr);
        return bytes;
    }
};

std::string first_difference(llvm::StringRef wanted, llvm::StringRef found) {
    while (wanted.split('\n').first == found.split('\n').first) {
        wanted = wanted.split('\n').second;
        found = found.split('\n').second;
    }
    return ("LLVM has `" + wanted.split('\n').first + "`, and swell `" + found.split('\n').first + "`").str();
}

// An intrinsic or a triple that LLVM 22 reads without knowing it, and that swell has replaced.
std::string replaced_name(const llvm::Module& reference, const llvm::Module& ours) {
    const llvm::Triple& triple = reference.getTargetTriple();
    if (triple.getArch() == llvm::Triple::UnknownArch && ours.getTargetTriple().isAMDGCN()) return triple.str();
    for (const llvm::Function& function : reference)
        if (function.isIntrinsic() && function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic &&
            !function.use_empty() && !ours.getFunction(function.getName()))
            return function.getName().str();
    return "";
}

Verdict judge(const std::string& bytes, Reference& reference) {
    std::string printed;
    try {
        swell::hir::Module module;
        swell::read_module(bytes, module);
        swell::hir::verify(module);
        printed = swell::hir::print_module(module);
        // swell cannot verify the use of an intrinsic that it does not know, and refuses it later.
        for (const swell::hir::Global& global : module.globals)
            if (global.intrinsic == swell::hir::Intrinsic::unknown && !reference.module &&
                reference.problem.find("ptr @" + std::string(global.name) + "\n") != std::string::npos)
                return {"unsupported", "swell does not know " + std::string(global.name)};
    } catch (const swell::Error& error) {
        if (error.status == swell::Status::internal) return {"wrong", error.message};
        if (!reference.module) return {"invalid", error.message};
        return {error.status == swell::Status::unsupported ? "unsupported" : "wrong", error.message};
    }
    Reference ours(printed, &reference);
    if (!reference.module) return {ours.module ? "upgraded" : "lenient", reference.problem};
    if (!ours.module || ours.has_broken_debug_information)
        return {"wrong", "LLVM refuses what swell prints: " + ours.problem};
    if (const std::string name = replaced_name(*reference.module, *ours.module); !name.empty())
        return {"upgraded", "LLVM 22 does not know " + name};
    // swell does not see faults in the debug information that it skips.
    if (reference.has_broken_debug_information) llvm::StripDebugInfo(*ours.module);
    const std::string wanted = normal_text(*reference.module), found = normal_text(*ours.module);
    return wanted == found ? Verdict{"same", ""} : Verdict{"wrong", first_difference(wanted, found)};
}

void report(const char* path, const std::string& bytes, Reference& reference) {
    constexpr size_t longest_reason = 1000;
    Verdict verdict = judge(bytes, reference);
    std::ranges::replace_if(verdict.reason, [](char letter) { return letter < ' '; }, ' ');
    llvm::outs() << verdict.word << '\t' << (is_bitcode(bytes) ? "bitcode" : "text") << '\t' << path << '\t'
                 << verdict.reason.substr(0, longest_reason) << '\n';
    llvm::outs().flush();
}

} // namespace
} // namespace oracle

int main(int count, char** arguments) {
    // Without this, LLVM's readers would end the process on a broken module that has debug information.
    const char* options[] = {arguments[0], "-disable-auto-upgrade-debug-info"};
    llvm::cl::ParseCommandLineOptions(2, options);
    for (const char* path : std::span(arguments + 1, count - 1)) {
        const auto file = llvm::MemoryBuffer::getFile(path);
        if (!file) {
            llvm::errs() << "cannot read " << path << ": " << file.getError().message() << '\n';
            return 1;
        }
        const std::string bytes = (*file)->getBuffer().str();
        oracle::Reference reference(bytes);
        const std::string other = reference.module ? reference.written(!oracle::is_bitcode(bytes)) : "";
        oracle::report(path, bytes, reference);
        if (other.empty()) continue;
        oracle::Reference other_reference(other);
        oracle::report(path, other, other_reference);
    }
}
