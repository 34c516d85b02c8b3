#include "driver/read_input.h"

#include "driver/argument_names.h"
#include "driver/source_text.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/TargetParser/Triple.h>

namespace swell {
namespace {

constexpr const char* default_triple = "amdgcn-amd-amdhsa";
// What a newer LLVM has added looks like any other mistake.
constexpr const char* version_note = "\nnote: swell reads the IR of LLVM 15 to 22";

// The reader only warns, of debug information that it drops. Without a handler, LLVM would print that.
struct SilentDiagnostics : llvm::DiagnosticHandler {
    bool handleDiagnostics(const llvm::DiagnosticInfo&) override { return true; }
};

// Given debug information, LLVM's readers would verify the module themselves, and end the process if it is broken.
// Only a process-wide option turns that off. Input::verify does the same work, once and with a message.
void keep_readers_from_verifying() {
    [[maybe_unused]] static const bool is_done = [] {
        llvm::cl::Option* option =
            llvm::cl::SubCommand::getTopLevel().OptionsMap.lookup("disable-auto-upgrade-debug-info");
        return option != nullptr && !option->addOccurrence(0, option->ArgStr, "true");
    }();
}

// The layout is the target's, whatever the module says.
std::optional<std::string> data_layout(llvm::StringRef, llvm::StringRef) {
    return llvm::Triple(default_triple).computeDataLayout();
}

std::unique_ptr<llvm::Module> read_bitcode(std::string_view bytes, llvm::LLVMContext& context) {
    const std::optional<ArgumentNames> names = ArgumentNames::pick_from(bytes);
    context.setDiscardValueNames(names.has_value());
    auto module = llvm::parseBitcodeFile({bytes, ""}, context, llvm::ParserCallbacks(data_layout));
    if (!module) fail_invalid("cannot read the bitcode: " + llvm::toString(module.takeError()) + version_note);
    context.setDiscardValueNames(false);
    if (names) names->give_to(**module);
    return std::move(*module);
}

std::unique_ptr<llvm::Module> read_text(std::string_view bytes, llvm::LLVMContext& context) {
    constexpr size_t longest_quoted_line = 200;
    std::string text = source_text(bytes);
    llvm::SMDiagnostic problem;
    auto module = llvm::parseAssembly({text, ""}, problem, context, nullptr, data_layout);
    if (!module && respell_old_keywords(text))
        module = llvm::parseAssembly({text, ""}, problem, context, nullptr, data_layout);
    if (module) return module;
    fail_invalid("line " + std::to_string(problem.getLineNo()) + ", column " +
                 std::to_string(problem.getColumnNo() + 1) + ": " + problem.getMessage().str() + "\n" +
                 problem.getLineContents().take_front(longest_quoted_line).str() + version_note);
}

llvm::StringRef attribute_text(const llvm::Function& function, llvm::StringRef name) {
    return function.getFnAttribute(name).getValueAsString();
}

std::string choose_chip(const llvm::Module& module, std::string chip) {
    for (const llvm::Function& function : module) {
        llvm::StringRef named = attribute_text(function, "target-cpu");
        if (function.isDeclaration() || named.empty() || named == "generic") continue;
        if (chip.empty()) chip = named;
        if (llvm::StringRef(chip).split(':').first != named)
            throw Error{Status::unsupported,
                        "the function's target-cpu, " + named.str() + ", conflicts with the chip " + chip,
                        function.getName().str()};
    }
    if (chip.empty()) throw Error{Status::usage, "the IR names no chip: give one with -mcpu"};
    return chip;
}

} // namespace

Input::Input(std::string_view bytes, const std::string& triple) : context(std::make_unique<llvm::LLVMContext>()) {
    keep_readers_from_verifying();
    context->setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    bool is_bitcode = bytes.size() >= 4 && llvm::isBitcode(first, first + bytes.size());
    source = is_bitcode ? read_bitcode(bytes, *context) : read_text(bytes, *context);
    if (!triple.empty()) source->setTargetTriple(llvm::Triple(llvm::Triple::normalize(triple)));
    if (source->getTargetTriple().empty()) source->setTargetTriple(llvm::Triple(default_triple));
}

Input::~Input() = default;

void Input::verify() {
    std::string report;
    llvm::raw_string_ostream stream(report);
    bool has_broken_debug_info = false;
    if (llvm::verifyModule(*source, &stream, &has_broken_debug_info))
        fail_invalid("the IR is not valid: " + llvm::StringRef(report).rtrim().str());
    if (has_broken_debug_info) llvm::StripDebugInfo(*source);
}

OperatingSystem Input::operating_system() const {
    const llvm::Triple& triple = source->getTargetTriple();
    if (!triple.isAMDGCN()) fail_invalid("the IR is for " + triple.str() + ", not for amdgcn");
    if (triple.getOS() == llvm::Triple::AMDHSA) return OperatingSystem::hsa;
    if (triple.getOS() == llvm::Triple::Mesa3D || triple.getOS() == llvm::Triple::UnknownOS)
        return OperatingSystem::mesa;
    fail_unsupported("the triple " + triple.str());
}

Target Input::target(const Settings& settings) const {
    std::string chip = choose_chip(*source, settings.chip);
    std::vector<llvm::StringRef> lists;
    for (const llvm::Function& function : *source) {
        llvm::StringRef list = attribute_text(function, "target-features");
        if (!function.isDeclaration() && !llvm::is_contained(lists, list)) lists.push_back(list);
    }
    std::string all_features;
    for (llvm::StringRef list : lists) all_features += list.str() + ",";
    Target target = find_target(chip, all_features + settings.features);
    for (llvm::StringRef list : lists)
        if (lists.size() > 1 && find_target(chip, list.str() + "," + settings.features).wave_size != target.wave_size)
            fail_unsupported("functions with different wave sizes in one module");
    return target;
}

uint64_t Input::count_instructions() const {
    return source->getInstructionCount();
}

} // namespace swell
