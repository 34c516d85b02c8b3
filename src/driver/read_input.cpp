#include "driver/read_input.h"

#include "driver/source_text.h"
#include "support/error.h"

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

// The layout is the target's, whatever the module says. What it said is left in `stated`.
auto replace_layout(std::string& stated) {
    return [&stated](llvm::StringRef, llvm::StringRef layout) -> std::optional<std::string> {
        stated = layout;
        return llvm::Triple(default_triple).computeDataLayout();
    };
}

// Offsets that an optimiser worked out under other sizes or alignments would no longer match the types. Older versions
// of LLVM only say less.
void check_layout(const std::string& stated, const llvm::Module& module) {
    const llvm::DataLayout& own = module.getDataLayout();
    if (stated.empty() || stated == own.getStringRepresentation()) return;
    auto joined = llvm::DataLayout::parse(own.getStringRepresentation() + "-" + stated);
    if (!joined) return llvm::consumeError(joined.takeError()); // no optimiser can have used it
    llvm::LLVMContext& context = module.getContext();
    llvm::SmallVector<llvm::Type*, 32> types = {llvm::Type::getHalfTy(context), llvm::Type::getFloatTy(context),
                                                llvm::Type::getDoubleTy(context), llvm::StructType::get(context)};
    for (unsigned bits : {1, 8, 16, 32, 64}) types.push_back(llvm::Type::getIntNTy(context, bits));
    for (unsigned lanes : {2, 3, 4, 8, 16})
        types.push_back(llvm::FixedVectorType::get(llvm::Type::getInt32Ty(context), lanes));
    for (unsigned space : {0, 1, 3, 4, 5, 6}) types.push_back(llvm::PointerType::get(context, space));
    const bool agrees = llvm::all_of(types, [&](llvm::Type* type) {
        return joined->getTypeSizeInBits(type) == own.getTypeSizeInBits(type) &&
               joined->getABITypeAlign(type) == own.getABITypeAlign(type);
    });
    if (!agrees || joined->isBigEndian()) fail_unsupported("the data layout \"" + stated + "\"");
}

// LLVM follows an alias to its end whenever it looks at one, which takes quadratic time over a chain.
void check_alias_depth(const llvm::Module& module) {
    constexpr unsigned max_depth = 100;
    for (const llvm::GlobalAlias& first : module.aliases()) {
        const llvm::Constant* next = &first;
        for (unsigned depth = 0; llvm::isa_and_nonnull<llvm::GlobalAlias, llvm::ConstantExpr>(next); ++depth) {
            if (depth == max_depth)
                fail_invalid("the alias '" + first.getName().str() + "' is in a cycle, or more than " +
                             std::to_string(max_depth) + " steps from its object");
            next = llvm::cast_or_null<llvm::Constant>(next->getOperand(0));
        }
    }
}

std::unique_ptr<llvm::Module> read_bitcode(std::string_view bytes, llvm::LLVMContext& context, std::string& layout) {
    auto module = llvm::parseBitcodeFile({bytes, ""}, context, llvm::ParserCallbacks(replace_layout(layout)));
    if (!module) fail_invalid("cannot read the bitcode: " + llvm::toString(module.takeError()) + version_note);
    return std::move(*module);
}

std::unique_ptr<llvm::Module> read_text(std::string_view bytes, llvm::LLVMContext& context, std::string& layout) {
    constexpr size_t longest_quoted_line = 200;
    std::string text = source_text(bytes);
    llvm::SMDiagnostic problem;
    auto module = llvm::parseAssembly({text, ""}, problem, context, nullptr, replace_layout(layout));
    if (!module && respell_old_keywords(text))
        module = llvm::parseAssembly({text, ""}, problem, context, nullptr, replace_layout(layout));
    if (module) return module;
    fail_invalid("line " + std::to_string(problem.getLineNo()) + ", column " +
                 std::to_string(problem.getColumnNo() + 1) + ": " + problem.getMessage().str() + "\n" +
                 problem.getLineContents().take_front(longest_quoted_line).str() + version_note);
}

} // namespace

Input::Input(std::string_view bytes, const std::string& triple) : context(std::make_unique<llvm::LLVMContext>()) {
    keep_readers_from_verifying();
    context->setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    bool is_bitcode = bytes.size() >= 4 && llvm::isBitcode(first, first + bytes.size());
    std::string layout;
    source = is_bitcode ? read_bitcode(bytes, *context, layout) : read_text(bytes, *context, layout);
    if (!triple.empty()) source->setTargetTriple(llvm::Triple(llvm::Triple::normalize(triple)));
    if (source->getTargetTriple().empty()) source->setTargetTriple(llvm::Triple(default_triple));
    if (source->getTargetTriple().isAMDGCN()) check_layout(layout, *source);
    check_alias_depth(*source);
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

uint64_t Input::count_instructions() const {
    return source->getInstructionCount();
}

} // namespace swell
