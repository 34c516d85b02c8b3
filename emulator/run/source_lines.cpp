#include "run/source_lines.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/ELFObjectFile.h>

namespace emu {

// Damaged debug information only costs a message its line.
std::vector<SourcePlace> source_places(std::span<const u8> file, u64 offset) {
    auto object =
        llvm::object::ELF64LEObjectFile::create({llvm::toStringRef(llvm::ArrayRef(file.data(), file.size())), ""});
    if (!object) {
        llvm::consumeError(object.takeError());
        return {};
    }
    const auto dwarf = llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
                                                  "", llvm::consumeError, llvm::consumeError);
    const llvm::DIInliningInfo frames = dwarf->getInliningInfoForAddress(
        {offset, llvm::object::SectionedAddress::UndefSection},
        {llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, llvm::DINameKind::LinkageName});
    std::vector<SourcePlace> places;
    for (u32 index = 0; index < frames.getNumberOfFrames(); ++index) {
        const llvm::DILineInfo& frame = frames.getFrame(index);
        const bool has_function = frame.FunctionName != llvm::DILineInfo::BadString;
        if (frame.Line != 0)
            places.push_back({has_function ? llvm::demangle(frame.FunctionName) : "", frame.FileName, frame.Line});
    }
    return places;
}

} // namespace emu
