// Makes a shared object of one module. Every symbol binds to its definition here, so the loader is left only with
// the addresses that are stored in data.
#include "object/object_file.h"

#include <cstring>

namespace swell {
namespace {

uint32_t elf_hash(std::string_view name) {
    uint32_t hash = 0;
    for (unsigned char letter : name) {
        hash = (hash << 4) + letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

uint32_t gnu_hash(std::string_view name) {
    uint32_t hash = 5381;
    for (unsigned char letter : name) hash = hash * 33 + letter;
    return hash;
}

bool reads_got(RelocationType type) {
    return type == RelocationType::got_rel32_low || type == RelocationType::got_rel32_high;
}

class Linker {
public:
    explicit Linker(ObjectFile& object) : object(object), got_offsets(object.symbols.size(), no_entry) {}

    void run() {
        check_symbols();
        add_got();
        add_dynamic_sections();
        lay_out(object, ElfKind::shared);
        for (Section& section : object.sections) resolve(section);
        fill_dynamic_sections();
    }

private:
    static constexpr uint32_t no_entry = UINT32_MAX;

    void check_symbols() {
        for (const Section& section : object.sections)
            for (const Relocation& relocation : section.relocations) {
                const ElfSymbol& symbol = object.symbols[relocation.symbol];
                if (!symbol.section && symbol.binding != STB_WEAK)
                    fail_invalid("undefined symbol '" + symbol.name + "' (-filetype=obj leaves it to a linker)");
                if (relocation.type == RelocationType::abs32 && (section.flags & SHF_ALLOC) != 0)
                    fail_unsupported("a 32-bit address of '" + symbol.name + "' in a linked code object");
            }
        for (SymbolId id : object.symbols.ids()) {
            ElfSymbol& symbol = object.symbols[id];
            if (symbol.visibility == STV_HIDDEN) symbol.binding = STB_LOCAL;
            if (symbol.section && symbol.binding != STB_LOCAL) exported.push_back(id);
        }
    }

    void add_got() {
        Section table = {.name = ".got", .flags = SHF_ALLOC | SHF_WRITE, .align_bytes = 8};
        for (const Section& section : object.sections)
            for (const Relocation& relocation : section.relocations) {
                if (!reads_got(relocation.type) || got_offsets[relocation.symbol] != no_entry) continue;
                got_offsets[relocation.symbol] = static_cast<uint32_t>(table.size());
                table.relocations.push_back({table.size(), RelocationType::abs64, relocation.symbol});
                append_bytes(table.data, uint64_t{0});
            }
        if (table.size() != 0) got = object.sections.add(std::move(table));
    }

    bool is_left_to_loader(const Section& section, const Relocation& relocation) const {
        return relocation.type == RelocationType::abs64 && (section.flags & SHF_ALLOC) != 0 &&
               object.symbols[relocation.symbol].section;
    }

    SectionId add_table(const char* name, uint32_t type, uint32_t entry_bytes, SectionId link, size_t size_bytes) {
        return object.sections.add({.name = name,
                                    .type = type,
                                    .flags = SHF_ALLOC,
                                    .align_bytes = 8,
                                    .data = std::string(size_bytes, '\0'),
                                    .entry_bytes = entry_bytes,
                                    .link = link});
    }

    std::vector<uint32_t> elf_hash_table() const {
        auto count = static_cast<uint32_t>(exported.size() + 1);
        std::vector<uint32_t> table(2 + 2 * size_t{count});
        table[0] = table[1] = count;
        for (uint32_t i = 1; i < count; ++i) {
            uint32_t& bucket = table[2 + elf_hash(object.symbols[exported[i - 1]].name) % count];
            table[2 + count + i] = bucket;
            bucket = i;
        }
        return table;
    }

    // One bucket, and a Bloom filter that lets every name through: the other table serves large modules.
    std::vector<uint32_t> gnu_hash_table() const {
        constexpr uint32_t bloom_shift = 26;
        std::vector<uint32_t> table = {1, 1, 1, bloom_shift, UINT32_MAX, UINT32_MAX, exported.empty() ? 0U : 1U};
        for (SymbolId id : exported)
            table.push_back((gnu_hash(object.symbols[id].name) & ~1U) | (id == exported.back()));
        return table;
    }

    std::vector<Elf64_Dyn> dynamic_entries() const {
        auto address = [&](SectionId id) { return object.sections[id].address; };
        std::vector<Elf64_Dyn> entries = {
            {DT_SYMTAB, {address(symbols)}},      {DT_SYMENT, {sizeof(Elf64_Sym)}},
            {DT_STRTAB, {address(names)}},        {DT_STRSZ, {object.sections[names].size()}},
            {DT_GNU_HASH, {address(gnu_hashes)}}, {DT_HASH, {address(hashes)}}};
        if (relocations)
            entries.insert(entries.end(), {{DT_RELA, {address(relocations)}},
                                           {DT_RELASZ, {object.sections[relocations].size()}},
                                           {DT_RELAENT, {sizeof(Elf64_Rela)}}});
        entries.push_back({DT_NULL, {0}});
        return entries;
    }

    // Those whose contents depend on addresses only get their size.
    void add_dynamic_sections() {
        size_t loader_count = 0;
        for (const Section& section : object.sections)
            for (const Relocation& relocation : section.relocations)
                loader_count += is_left_to_loader(section, relocation);
        names = add_table(".dynstr", SHT_STRTAB, 0, {}, 1);
        for (SymbolId id : exported) object.sections[names].data.append(object.symbols[id].name).push_back('\0');
        symbols = add_table(".dynsym", SHT_DYNSYM, sizeof(Elf64_Sym), names, (exported.size() + 1) * sizeof(Elf64_Sym));
        object.sections[symbols].info = 1;
        gnu_hashes = add_table(".gnu.hash", SHT_GNU_HASH, 0, symbols, 0);
        append_all(object.sections[gnu_hashes].data, gnu_hash_table());
        hashes = add_table(".hash", SHT_HASH, 4, symbols, 0);
        append_all(object.sections[hashes].data, elf_hash_table());
        if (loader_count != 0)
            relocations =
                add_table(".rela.dyn", SHT_RELA, sizeof(Elf64_Rela), symbols, loader_count * sizeof(Elf64_Rela));
        dynamic =
            add_table(".dynamic", SHT_DYNAMIC, sizeof(Elf64_Dyn), names, dynamic_entries().size() * sizeof(Elf64_Dyn));
        object.sections[dynamic].flags |= SHF_WRITE;
    }

    void resolve(Section& section) {
        using enum RelocationType;
        for (const Relocation& relocation : section.relocations) {
            RelocationType type = relocation.type;
            uint64_t place = section.address + relocation.offset_bytes;
            uint64_t value =
                relocation.addend + (reads_got(type) ? object.sections[got].address + got_offsets[relocation.symbol]
                                                     : object.address_of(object.symbols[relocation.symbol]));
            if (is_left_to_loader(section, relocation)) {
                loader_relocations.push_back({place, static_cast<uint64_t>(relative64), static_cast<int64_t>(value)});
                continue;
            }
            if (type != abs32 && type != abs64) value -= place;
            if (type == rel32_high || type == got_rel32_high) value >>= 32;
            std::memcpy(section.data.data() + relocation.offset_bytes, &value, type == abs64 || type == rel64 ? 8 : 4);
        }
        section.relocations.clear();
    }

    void fill_dynamic_sections() {
        std::vector<Elf64_Sym> records(1);
        uint32_t name_offset = 1;
        for (SymbolId id : exported) {
            records.push_back(symbol_record(object, object.symbols[id], name_offset));
            name_offset += object.symbols[id].name.size() + 1;
        }
        auto fill = [&](SectionId id, const auto& contents) {
            object.sections[id].data.clear();
            append_all(object.sections[id].data, contents);
        };
        fill(symbols, records);
        if (relocations) fill(relocations, loader_relocations);
        fill(dynamic, dynamic_entries());
    }

    ObjectFile& object;
    IdVector<SymbolId, uint32_t> got_offsets;
    std::vector<SymbolId> exported;
    std::vector<Elf64_Rela> loader_relocations;
    SectionId got, names, symbols, gnu_hashes, hashes, relocations, dynamic;
};

} // namespace

void link_shared_object(ObjectFile& object) {
    Linker(object).run();
}

} // namespace swell
