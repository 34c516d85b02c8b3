#include "hip/buffered_printf.h"

#include "hip/device.h"
#include "hip/memory.h"
#include "hip/printf_format.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>

#include <cstdio>

namespace emu::hip {
namespace {

// The records follow. Each starts with a word that holds its size above two flags.
struct PrintfHeader {
    u32 used_bytes;
    u32 capacity_bytes;
};

constexpr unsigned to_standard_error = 0;
constexpr unsigned has_hashed_format = 1;

u8* printf_buffer = nullptr;
u32 capacity_bytes = 0;

// An entry is `0:0:HASH,FORMAT`.
void read_note(llvm::StringRef note, PrintfFormats& formats) {
    llvm::msgpack::Document document;
    if (!document.readFromBlob(note, false) || !document.getRoot().isMap()) return;
    llvm::msgpack::DocNode& entries = document.getRoot().getMap()["amdhsa.printf"];
    if (entries.isEmpty() || !entries.isArray()) return;
    for (const llvm::msgpack::DocNode& entry : entries.getArray()) {
        if (!entry.isString()) continue;
        const auto [head, pattern] = entry.getString().split(',');
        if (u64 hash = 0; !head.rsplit(':').second.getAsInteger(16, hash)) formats[hash] = pattern.str();
    }
}

void print_record(u32 control, std::span<const u8> bytes, const PrintfFormats& formats) {
    std::vector<u64> words(bytes.size() / 8);
    if (words.empty()) return;
    std::memcpy(words.data(), bytes.data(), 8 * words.size());
    const auto pattern = formats.find(words[0]);
    const std::string text = !bit(control, has_hashed_format) ? format_printf(words)
                             : pattern != formats.end() ? format_printf(pattern->second, std::span(words).subspan(1))
                                                        : "";
    std::fwrite(text.data(), 1, text.size(), bit(control, to_standard_error) ? stderr : stdout);
}

} // namespace

// The loader has already found the file and its notes sound.
PrintfFormats read_printf_formats(std::span<const u8> code_object) {
    const auto file = llvm::cantFail(
        llvm::object::ELF64LEFile::create({reinterpret_cast<const char*>(code_object.data()), code_object.size()}));
    PrintfFormats formats;
    for (const auto& section : llvm::cantFail(file.sections())) {
        if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
        llvm::Error error = llvm::Error::success();
        for (const auto& note : file.notes(section, error))
            if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA) read_note(note.getDescAsStringRef(4), formats);
        llvm::cantFail(std::move(error));
    }
    return formats;
}

u8* empty_printf_buffer() {
    const auto wanted = static_cast<u32>(std::min<size_t>(limits().printf_buffer_bytes, INT32_MAX));
    if (!printf_buffer || wanted > capacity_bytes) {
        printf_buffer = allocate_service_memory("the buffer of printf", sizeof(PrintfHeader) + wanted);
        capacity_bytes = wanted;
    }
    new (printf_buffer) PrintfHeader{0, capacity_bytes};
    return printf_buffer;
}

void print_buffered(const PrintfFormats& formats) {
    const u64 used = std::min<u64>(load_bytes(printf_buffer, 4), capacity_bytes);
    if (used == 0) return;
    for (std::span<u8> rest(printf_buffer + sizeof(PrintfHeader), used); rest.size() >= 4;) {
        const auto control = static_cast<u32>(load_bytes(rest.data(), 4));
        const u32 size = control >> 2;
        // A kernel that faulted may have left a record unwritten.
        if (size < 4 || size > rest.size()) break;
        print_record(control, rest.subspan(4, size - 4), formats);
        rest = rest.subspan(size);
    }
    std::memset(printf_buffer + sizeof(PrintfHeader), 0, used);
    std::fflush(stdout);
}

} // namespace emu::hip
