#include "run/code_object.h"

#include "base/error.h"
#include "run/descriptors.h"
#include "run/metadata.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <algorithm>

namespace emu {
namespace {

namespace elf = llvm::ELF;
using File = llvm::object::ELF64LEFile;
using Section = File::Elf_Shdr;

constexpr u64 max_image_bytes = u64{1} << 30;

template <class T>
T checked(llvm::Expected<T> result) {
    if (!result) bad_input("corrupt ELF file: " + llvm::toString(result.takeError()));
    return std::move(*result);
}

struct RelocationKind {
    u32 type;
    u8 bytes;
    u8 shift;
    bool pc_relative;
    bool loadable; // the runtime's loader applies it; the others are for the linker
};

constexpr RelocationKind relocation_kinds[] = {
    {elf::R_AMDGPU_ABS32_LO, 4, 0, false, true},   {elf::R_AMDGPU_ABS32_HI, 4, 32, false, true},
    {elf::R_AMDGPU_ABS32, 4, 0, false, true},      {elf::R_AMDGPU_ABS64, 8, 0, false, true},
    {elf::R_AMDGPU_RELATIVE64, 8, 0, false, true}, {elf::R_AMDGPU_REL32, 4, 0, true, false},
    {elf::R_AMDGPU_REL32_LO, 4, 0, true, false},   {elf::R_AMDGPU_REL32_HI, 4, 32, true, false},
    {elf::R_AMDGPU_REL64, 8, 0, true, false},
};

class Loader {
public:
    explicit Loader(std::span<const u8> bytes)
        : bytes_(bytes), file_(checked(File::create(llvm::toStringRef(llvm::ArrayRef(bytes.data(), bytes.size()))))),
          linked_(file_.getHeader().e_type == elf::ET_DYN) {}

    CodeObject load(const ImagePlacer& place_image) && {
        read_header();
        sections_ = checked(file_.sections());
        section_offsets_.resize(sections_.size());
        if (linked_)
            place_segments();
        else
            place_sections();
        if (place_image) object_.base = place_image(object_.image.size());
        for (const Section& section : sections_) {
            if (section.sh_type == elf::SHT_SYMTAB) read_symbols(section);
            if (section.sh_type == elf::SHT_RELA || section.sh_type == elf::SHT_REL) relocate(section);
            if (section.sh_type == elf::SHT_NOTE) read_notes(section);
            const llvm::StringRef name = checked(file_.getSectionName(section));
            if (name == ".AMDGPU.config") read_config(section);
            if (name == ".debug_line" && linked_) object_.file_with_lines.assign(bytes_.begin(), bytes_.end());
        }
        if (object_.symbols.empty()) bad_input("it has no .symtab, in which the runtime looks for kernels");
        return std::move(object_);
    }

private:
    void read_header() {
        const File::Elf_Ehdr& header = file_.getHeader();
        if (header.e_machine != elf::EM_AMDGPU || header.getFileClass() != elf::ELFCLASS64)
            bad_input("it is not an AMDGPU code object");
        object_.target.chip = find_chip(header.e_flags & elf::EF_AMDGPU_MACH);
        if (!object_.target.chip)
            bad_input(format("it is for an unknown chip (0x%x); the emulator has %s",
                             header.e_flags & elf::EF_AMDGPU_MACH, known_chips().c_str()));
        object_.is_for_mesa = header.e_ident[elf::EI_OSABI] == elf::ELFOSABI_AMDGPU_MESA3D;
        if (header.e_ident[elf::EI_OSABI] != elf::ELFOSABI_AMDGPU_HSA) return;
        if (!linked_) bad_input("it is not a shared object: link it first, with `ld.lld -shared`");
        const u8 version = header.e_ident[elf::EI_ABIVERSION];
        if (version < elf::ELFABIVERSION_AMDGPU_HSA_V4 || version > elf::ELFABIVERSION_AMDGPU_HSA_V6)
            bad_input(format("code object version %u is not supported", version + 2));
        if (object_.target.chip->has(Feature::generic) &&
            (version < elf::ELFABIVERSION_AMDGPU_HSA_V6 || (header.e_flags & elf::EF_AMDGPU_GENERIC_VERSION) == 0))
            bad_input("a generic target needs code object version 6, and a generic version in e_flags");
        object_.target.xnack = static_cast<Setting>(field(header.e_flags, 8, 2));
        object_.target.sram_ecc = static_cast<Setting>(field(header.e_flags, 10, 2));
    }

    void place(u64 offset, u64 size, u64 file_offset, u64 file_size, bool executable, bool writable) {
        if (offset > max_image_bytes || size > max_image_bytes - offset)
            bad_input("it needs more than 1 GiB of memory");
        if (file_size > size || file_offset > bytes_.size() || file_size > bytes_.size() - file_offset)
            bad_input("corrupt ELF file: contents lie outside the file");
        object_.image.resize(std::max<u64>(object_.image.size(), offset + size));
        std::ranges::copy(bytes_.subspan(file_offset, file_size), object_.image.begin() + static_cast<i64>(offset));
        if (executable) object_.executable.push_back({offset, offset + size});
        Range& range = object_.writable;
        if (writable)
            range = {range.end == 0 ? offset : std::min(range.begin, offset), std::max(range.end, offset + size)};
    }

    void place_segments() {
        for (const File::Elf_Phdr& segment : checked(file_.program_headers()))
            if (segment.p_type == elf::PT_LOAD)
                place(segment.p_vaddr, segment.p_memsz, segment.p_offset, segment.p_filesz, segment.p_flags & elf::PF_X,
                      segment.p_flags & elf::PF_W);
    }

    void place_sections() {
        for (size_t index = 0; index < sections_.size(); ++index) {
            const Section& section = sections_[index];
            if (!(section.sh_flags & elf::SHF_ALLOC)) continue;
            section_offsets_[index] = align_up(object_.image.size(), 256);
            place(section_offsets_[index], section.sh_size, section.sh_offset,
                  section.sh_type == elf::SHT_NOBITS ? 0 : u64{section.sh_size}, section.sh_flags & elf::SHF_EXECINSTR,
                  section.sh_flags & elf::SHF_WRITE);
        }
    }

    u64 offset_in_image(u64 section_index, u64 value) const {
        return value + (section_index < section_offsets_.size() ? section_offsets_[section_index] : 0);
    }

    void read_symbols(const Section& table) {
        const llvm::StringRef names = checked(file_.getStringTableForSymtab(table));
        for (const File::Elf_Sym& symbol : checked(file_.symbols(&table)))
            if (symbol.isDefined() && !symbol.isAbsolute())
                object_.symbols.push_back({checked(symbol.getName(names)).str(),
                                           offset_in_image(symbol.st_shndx, symbol.st_value), symbol.st_size,
                                           symbol.getType() == elf::STT_FUNC, symbol.getBinding() == elf::STB_LOCAL});
    }

    // A graphics driver patches in the first half of the scratch descriptor.
    u64 driver_symbol(llvm::StringRef name) const {
        if (linked_ || (name != "SCRATCH_RSRC_DWORD0" && name != "SCRATCH_RSRC_DWORD1"))
            bad_input("undefined symbol " + name.str());
        return scratch_descriptor(*object_.target.chip, max_lanes)[name.back() - '0'];
    }

    u64 symbol_address(const Section& relocations, u32 index) const {
        if (index == 0) return 0;
        const Section& table = *checked(file_.getSection(relocations.sh_link));
        const File::Elf_Sym& symbol = *checked(file_.getEntry<File::Elf_Sym>(table, index));
        if (symbol.isUndefined() && symbol.getBinding() == elf::STB_WEAK) return 0;
        if (symbol.isUndefined())
            return driver_symbol(checked(symbol.getName(checked(file_.getStringTableForSymtab(table)))));
        if (symbol.isAbsolute()) return symbol.st_value;
        return object_.base + offset_in_image(symbol.st_shndx, symbol.st_value);
    }

    void apply(const Section& section, const File::Elf_Rel& relocation, std::optional<i64> addend) {
        const u32 type = relocation.getType(false);
        if (type == elf::R_AMDGPU_NONE) return;
        const auto* kind = std::ranges::find(relocation_kinds, type, &RelocationKind::type);
        if (kind == std::end(relocation_kinds) || (linked_ && !kind->loadable))
            bad_input(format("the loader does not apply relocations of type %u", type));
        const u64 offset = offset_in_image(section.sh_info, relocation.r_offset);
        if (offset > object_.image.size() || offset + kind->bytes > object_.image.size())
            bad_input("corrupt ELF file: a relocation lies outside the image");
        u8* location = &object_.image[offset];
        u64 value = addend.value_or(sign_extend(load_bytes(location, kind->bytes), 8 * kind->bytes));
        value += type == elf::R_AMDGPU_RELATIVE64 ? object_.base : symbol_address(section, relocation.getSymbol(false));
        if (kind->pc_relative) value -= object_.base + offset;
        store_bytes(location, kind->bytes, value >> kind->shift);
    }

    void relocate(const Section& section) {
        if (!linked_ && !(checked(file_.getSection(section.sh_info))->sh_flags & elf::SHF_ALLOC)) return;
        if (section.sh_type == elf::SHT_RELA)
            for (const File::Elf_Rela& relocation : checked(file_.relas(section)))
                apply(section, relocation, relocation.r_addend);
        else
            for (const File::Elf_Rel& relocation : checked(file_.rels(section)))
                apply(section, relocation, std::nullopt);
    }

    void read_notes(const Section& section) {
        llvm::Error error = llvm::Error::success();
        std::vector<std::string_view> notes; // one for each object that was linked in
        for (const File::Elf_Note& note : file_.notes(section, error))
            if (note.getType() == elf::NT_AMDGPU_METADATA && note.getName() == "AMDGPU")
                notes.push_back(note.getDescAsStringRef(4));
        if (error) bad_input("corrupt ELF file: " + llvm::toString(std::move(error)));
        for (const std::string_view note : notes)
            std::ranges::move(parse_metadata(note), std::back_inserter(object_.kernels));
    }

    void read_config(const Section& section) {
        const llvm::ArrayRef<u8> contents = checked(file_.getSectionContents(section));
        for (size_t offset = 0; offset + 8 <= contents.size(); offset += 8)
            object_.config.push_back(std::bit_cast<std::array<u32, 2>>(load_bytes(&contents[offset], 8)));
    }

    std::span<const u8> bytes_;
    File file_;
    bool linked_;
    File::Elf_Shdr_Range sections_;
    std::vector<u64> section_offsets_; // all zero in a linked file, whose addresses are final
    CodeObject object_;
};

} // namespace

const Symbol* CodeObject::find_symbol(std::string_view name) const {
    const auto found = std::ranges::find(symbols, name, &Symbol::name);
    return found == symbols.end() ? nullptr : &*found;
}

const Symbol* CodeObject::function_at(u64 offset) const {
    const Symbol* nearest = nullptr;
    for (const Symbol& symbol : symbols)
        if (symbol.is_function && symbol.offset <= offset && (!nearest || symbol.offset > nearest->offset))
            nearest = &symbol;
    return nearest;
}

const KernelInfo& CodeObject::kernel(std::string_view name) const {
    const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    if (found == kernels.end()) bad_input("the code object's metadata has no kernel " + std::string(name));
    return *found;
}

CodeObject load_code_object(std::span<const u8> file, const ImagePlacer& place) {
    if (file.size() < 4 || std::memcmp(file.data(), elf::ElfMagic, 4) != 0) bad_input("it is not an ELF file");
    return Loader(file).load(place);
}

} // namespace emu
