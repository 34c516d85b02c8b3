// DWARF 4 line information: one compilation unit that covers .text, with a sequence of rows for each function.
#include "object/object_file.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <cstring>

namespace swell {
namespace {

using namespace llvm::dwarf;

constexpr uint16_t dwarf_version = 4;
constexpr int line_base = -5, line_range = 14, opcode_base = 13;

// Builds one section. Addresses are relative to local symbols, which nothing can take the place of.
class DwarfWriter {
public:
    explicit DwarfWriter(const char* name) : section{.name = name} {}

    void bytes(std::initializer_list<int> values) {
        for (int value : values) section.data.push_back(static_cast<char>(value));
    }
    void fixed(auto number) { append_bytes(section.data, number); }
    void string(std::string_view text) { section.data.append(text).push_back('\0'); }
    void unsigned_number(uint64_t number) {
        uint8_t buffer[10];
        section.data.append(buffer, buffer + llvm::encodeULEB128(number, buffer));
    }
    void signed_number(int64_t number) {
        uint8_t buffer[10];
        section.data.append(buffer, buffer + llvm::encodeSLEB128(number, buffer));
    }
    void address(SymbolId text, uint64_t offset_bytes) {
        section.relocations.push_back(
            {section.size(), RelocationType::abs64, text, static_cast<int64_t>(offset_bytes)});
        fixed(uint64_t{0});
    }
    void start_of(SymbolId other_section) {
        section.relocations.push_back({section.size(), RelocationType::abs32, other_section});
        fixed(uint32_t{0});
    }

    // A field that holds the number of bytes from its end to the call of end_length.
    size_t begin_length() {
        fixed(uint32_t{0});
        return section.size();
    }
    void end_length(size_t start) {
        auto length = static_cast<uint32_t>(section.size() - start);
        std::memcpy(section.data.data() + start - sizeof length, &length, sizeof length);
    }

    // Returns a symbol for the section's start.
    SymbolId add_to(ObjectFile& object) {
        return object.symbols.add({.section = object.sections.add(std::move(section)), .type = STT_SECTION});
    }

private:
    Section section;
};

void write_line_header(DwarfWriter& out, const Module& module) {
    out.fixed(dwarf_version);
    size_t header = out.begin_length();
    // Addresses count in words; one operation per instruction; every row is a statement.
    out.bytes({4, 1, 1, line_base, line_range, opcode_base});
    out.bytes({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1}); // the standard opcodes' operand counts
    for (const SourceFile& file : module.files) out.string(file.directory.empty() ? "." : file.directory);
    out.bytes({0});
    for (size_t i = 0; i < module.files.size(); ++i) {
        out.string(module.files[i].name.empty() ? "<unknown>" : module.files[i].name);
        out.unsigned_number(i + 1);
        out.bytes({0, 0}); // no time or size
    }
    out.bytes({0});
    out.end_length(header);
}

void write_rows(DwarfWriter& out, const Module& module, const Code& code) {
    SourceLocation current = {.file = 0, .line = 1};
    uint32_t word = 0;
    for (const LineRow& row : code.lines) {
        if (row.word == code.words.size()) break;
        const SourceLocation& next = module.locations[row.location];
        if (next.file != current.file) out.bytes({DW_LNS_set_file}), out.unsigned_number(next.file + 1);
        if (next.column != current.column) out.bytes({DW_LNS_set_column}), out.unsigned_number(next.column);
        if (next.line != current.line)
            out.bytes({DW_LNS_advance_line}), out.signed_number(int64_t{next.line} - current.line);
        // The first row also covers the code before it.
        uint32_t start = &row == code.lines.data() ? 0 : row.word;
        out.bytes({DW_LNS_advance_pc}), out.unsigned_number(start - word);
        out.bytes({DW_LNS_copy});
        current = next;
        word = start;
    }
    out.bytes({DW_LNS_advance_pc}), out.unsigned_number(code.words.size() - word);
    out.bytes({0, 1, DW_LNE_end_sequence});
}

SymbolId add_lines(ObjectFile& object, const Module& module, std::span<const Code> code, SymbolId text) {
    DwarfWriter out(".debug_line");
    size_t unit = out.begin_length();
    write_line_header(out, module);
    for (size_t i = 0; i < code.size(); ++i) {
        if (code[i].lines.empty()) continue;
        out.bytes({0, 9, DW_LNE_set_address});
        out.address(text, object.symbols[module.definitions[i].function->symbol].offset_bytes);
        write_rows(out, module, code[i]);
    }
    out.end_length(unit);
    return out.add_to(object);
}

enum Abbreviation : uint8_t { unit_entry = 1, function_entry };

SymbolId add_abbreviations(ObjectFile& object) {
    DwarfWriter out(".debug_abbrev");
    auto name_and_range = [&] {
        out.bytes({DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0});
    };
    out.bytes({unit_entry, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_producer, DW_FORM_string, DW_AT_stmt_list,
               DW_FORM_sec_offset});
    name_and_range();
    out.bytes({function_entry, DW_TAG_subprogram, DW_CHILDREN_no});
    name_and_range();
    out.bytes({0});
    return out.add_to(object);
}

} // namespace

void add_line_table(ObjectFile& object, const Module& module, std::span<const Code> code) {
    if (std::ranges::all_of(code, [](const Code& function) { return function.lines.empty(); })) return;
    SectionId text_section = object.symbols[module.definitions[0].function->symbol].section;
    SymbolId text = object.symbols.add({.section = text_section, .type = STT_SECTION});
    SymbolId lines = add_lines(object, module, code, text);
    SymbolId abbreviations = add_abbreviations(object);

    DwarfWriter out(".debug_info");
    auto name_and_range = [&](std::string_view name, uint64_t offset_bytes, uint64_t size_bytes) {
        out.string(name);
        out.address(text, offset_bytes);
        out.fixed(static_cast<uint32_t>(size_bytes));
    };
    size_t unit = out.begin_length();
    out.fixed(dwarf_version);
    out.start_of(abbreviations);
    out.bytes({sizeof(uint64_t), unit_entry});
    out.string("swell");
    out.start_of(lines);
    name_and_range(module.files[0].name, 0, object.sections[text_section].size());
    for (const Definition& definition : module.definitions) {
        const ElfSymbol& symbol = object.symbols[definition.function->symbol];
        out.bytes({function_entry});
        name_and_range(symbol.name, symbol.offset_bytes, symbol.size_bytes);
    }
    out.bytes({0});
    out.end_length(unit);
    out.add_to(object);
}

} // namespace swell
