// Orders an object's sections and writes them out, with the symbol table and the headers.
#include "object/object_file.h"
#include "support/bits.h"

#include <algorithm>
#include <cstring>

namespace swell {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr size_t most_segments = 7;
constexpr size_t rank_count = 5;

// Read-only data, code, writable data, zeros, then what is not loaded.
int rank(const Section& section) {
    if ((section.flags & SHF_ALLOC) == 0) return 4;
    if ((section.flags & SHF_EXECINSTR) != 0) return 1;
    return (section.flags & SHF_WRITE) == 0 ? 0 : section.type == SHT_NOBITS ? 3 : 2;
}

uint32_t permissions(const Section& section) {
    return PF_R | ((section.flags & SHF_EXECINSTR) != 0 ? PF_X : 0) | ((section.flags & SHF_WRITE) != 0 ? PF_W : 0);
}

Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t offset, uint64_t address, uint64_t size, uint64_t align) {
    return {type, flags, offset, address, address, size, size, align};
}

// Gives a section its address in the last segment, or in a new one on pages of its own.
void load(Section& section, std::vector<Elf64_Phdr>& segments) {
    uint64_t end = segments.back().p_vaddr + segments.back().p_memsz;
    if (segments.back().p_flags != permissions(section)) {
        uint64_t address = align_up(end, std::max(page_bytes, section.align_bytes)) + section.file_offset % page_bytes;
        segments.push_back(segment(PT_LOAD, permissions(section), section.file_offset, address, 0, page_bytes));
        end = address;
    }
    Elf64_Phdr& last = segments.back();
    section.address = align_up(end, section.align_bytes);
    last.p_memsz = section.address + section.size() - last.p_vaddr;
    if (section.type == SHT_NOBITS) return;
    section.file_offset = last.p_offset + section.address - last.p_vaddr;
    last.p_filesz = last.p_memsz;
}

uint32_t add_string(std::string& table, std::string_view text) {
    if (text.empty()) return 0;
    auto offset = static_cast<uint32_t>(table.size());
    table.append(text).push_back('\0');
    return offset;
}

// Undefined symbols that nothing refers to are left out.
IdVector<SymbolId, bool> symbols_to_keep(const ObjectFile& object) {
    IdVector<SymbolId, bool> kept(object.symbols.size());
    for (SymbolId id : object.symbols.ids()) kept[id] = static_cast<bool>(object.symbols[id].section);
    for (const Section& section : object.sections)
        for (const Relocation& relocation : section.relocations) kept[relocation.symbol] = true;
    return kept;
}

// Returns each symbol's number. Local ones must come first.
IdVector<SymbolId, uint32_t> fill_symbol_table(const ObjectFile& object, Section& table, std::string& names) {
    IdVector<SymbolId, bool> kept = symbols_to_keep(object);
    IdVector<SymbolId, uint32_t> numbers(object.symbols.size());
    uint32_t count = 1;
    append_bytes(table.data, Elf64_Sym{});
    for (bool locals : {true, false}) {
        if (!locals) table.info = count;
        for (SymbolId id : object.symbols.ids()) {
            const ElfSymbol& symbol = object.symbols[id];
            if (!kept[id] || (symbol.binding == STB_LOCAL) != locals) continue;
            numbers[id] = count++;
            append_bytes(table.data, symbol_record(object, symbol, add_string(names, symbol.name)));
        }
    }
    return numbers;
}

void add_symbols_and_relocations(ObjectFile& object) {
    IdRange<SectionId> contents = object.sections.ids();
    SectionId names = object.sections.add({.name = ".strtab", .type = SHT_STRTAB, .data = std::string(1, '\0')});
    SectionId table = object.sections.add(
        {.name = ".symtab", .type = SHT_SYMTAB, .align_bytes = 8, .entry_bytes = sizeof(Elf64_Sym), .link = names});
    auto numbers = fill_symbol_table(object, object.sections[table], object.sections[names].data);
    for (SectionId id : contents) {
        const Section& section = object.sections[id];
        if (section.relocations.empty()) continue;
        Section list = {.name = ".rela" + section.name,
                        .type = SHT_RELA,
                        .flags = SHF_INFO_LINK,
                        .align_bytes = 8,
                        .entry_bytes = sizeof(Elf64_Rela),
                        .link = table,
                        .info = section.number};
        for (const Relocation& relocation : section.relocations) {
            uint64_t info = ELF64_R_INFO(numbers[relocation.symbol], static_cast<uint32_t>(relocation.type));
            append_bytes(list.data, Elf64_Rela{relocation.offset_bytes, info, relocation.addend});
        }
        object.sections.add(std::move(list));
    }
}

Elf64_Ehdr file_header(const ObjectFile& object, ElfKind kind) {
    return {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, object.os_abi,
                    object.abi_version},
        .e_type = static_cast<uint16_t>(kind == ElfKind::shared ? ET_DYN : ET_REL),
        .e_machine = EM_AMDGPU,
        .e_version = EV_CURRENT,
        .e_phoff = kind == ElfKind::shared ? sizeof(Elf64_Ehdr) : 0,
        .e_flags = object.flags,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = static_cast<uint16_t>(kind == ElfKind::shared ? sizeof(Elf64_Phdr) : 0),
        .e_shentsize = sizeof(Elf64_Shdr),
    };
}

std::string serialize(ObjectFile& object, ElfKind kind) {
    SectionId names = object.sections.add({.name = ".shstrtab", .type = SHT_STRTAB, .data = std::string(1, '\0')});
    if (object.sections.size() >= SHN_LORESERVE - 1) fail_unsupported("more than 65,000 sections");
    std::vector<uint32_t> name_offsets;
    for (const Section& section : object.sections)
        name_offsets.push_back(add_string(object.sections[names].data, section.name));
    std::vector<Elf64_Phdr> segments = lay_out(object, kind);

    std::vector<Elf64_Shdr> headers(object.sections.size() + 1);
    Elf64_Ehdr header = file_header(object, kind);
    header.e_phnum = static_cast<uint16_t>(segments.size());
    header.e_shnum = static_cast<uint16_t>(headers.size());
    header.e_shstrndx = static_cast<uint16_t>(object.sections[names].number);
    header.e_shoff = align_up(object.sections[names].file_offset + object.sections[names].size(), 8);

    std::string file;
    file.reserve(header.e_shoff + headers.size() * sizeof(Elf64_Shdr));
    append_bytes(file, header);
    append_all(file, segments);
    file.resize(header.e_shoff);
    for (SectionId id : object.sections.ids()) {
        const Section& section = object.sections[id];
        std::ranges::copy(section.data, file.data() + section.file_offset);
        headers[section.number] = {name_offsets[id.index],
                                   section.type,
                                   section.flags,
                                   section.address,
                                   section.file_offset,
                                   section.size(),
                                   section.link ? object.sections[section.link].number : 0,
                                   section.info,
                                   section.align_bytes,
                                   section.entry_bytes};
    }
    append_all(file, headers);
    return file;
}

} // namespace

std::vector<Elf64_Phdr> lay_out(ObjectFile& object, ElfKind kind) {
    std::vector<Section*> order;
    std::vector<Section*> by_rank[rank_count];
    for (Section& section : object.sections) by_rank[rank(section)].push_back(&section);
    for (const std::vector<Section*>& sections : by_rank) order.insert(order.end(), sections.begin(), sections.end());

    uint64_t offset = sizeof(Elf64_Ehdr) + (kind == ElfKind::shared ? most_segments * sizeof(Elf64_Phdr) : 0);
    std::vector<Elf64_Phdr> segments = {segment(PT_LOAD, PF_R, 0, 0, offset, page_bytes)};
    uint32_t number = 0;
    for (Section* section : order) {
        section->number = ++number;
        section->file_offset = align_up(offset, std::min(section->align_bytes, page_bytes));
        if (kind == ElfKind::shared && (section->flags & SHF_ALLOC) != 0) load(*section, segments);
        offset = section->file_offset + section->data.size();
    }
    if (kind == ElfKind::relocatable) return {};

    for (const Section* section : order)
        if (section->type == SHT_DYNAMIC || section->type == SHT_NOTE)
            segments.push_back(segment(section->type == SHT_NOTE ? PT_NOTE : PT_DYNAMIC, permissions(*section),
                                       section->file_offset, section->address, section->size(), section->align_bytes));
    uint64_t table_bytes = (segments.size() + 1) * sizeof(Elf64_Phdr);
    segments.insert(segments.begin(), segment(PT_PHDR, PF_R, sizeof(Elf64_Ehdr), sizeof(Elf64_Ehdr), table_bytes, 8));
    if (segments.size() > most_segments) fail_unsupported("data in the code section");
    return segments;
}

Elf64_Sym symbol_record(const ObjectFile& object, const ElfSymbol& symbol, uint32_t name_offset) {
    auto section = static_cast<uint16_t>(symbol.section ? object.sections[symbol.section].number : SHN_UNDEF);
    return {name_offset,
            static_cast<uint8_t>(ELF64_ST_INFO(symbol.binding, symbol.type)),
            symbol.visibility,
            section,
            object.address_of(symbol),
            symbol.size_bytes};
}

std::string write_elf(const Module& module, std::span<const Code> code, ElfKind kind) {
    ObjectFile object = build_object(module, code);
    if (kind == ElfKind::shared) link_shared_object(object);
    lay_out(object, kind);
    add_symbols_and_relocations(object);
    return serialize(object, kind);
}

} // namespace swell
