#include "read/attribute_spellings.h"

#include "read/word_table.h"
#include "support/error.h"

namespace swell::read {

using namespace hir;

namespace {

// Those that hir/attributes.def does not have.
constexpr AttributeSpelling other_attributes[] = {
    // ---- Gone by LLVM 22.
    {"argmemonly", 45, Reading::memory_limit, 0b0011},
    {"inaccessiblememonly", 49, Reading::memory_limit, 0b1100},
    {"inaccessiblemem_or_argmemonly", 50, Reading::memory_limit, 0b1111},
    {"nocapture", 11, Reading::no_capture},

    // ---- In LLVM 22.
    {"allocalign", 80},
    {"allockind", 82},
    {"allocptr", 81},
    {"allocsize", 51},
    {"coro_elide_safe", 98},
    {"coro_only_destroy_when_complete", 90},
    {"dead_on_unwind", 91},
    {"disable_sanitizer_instrumentation", 78},
    {"fn_ret_thunk_extern", 84},
    {"hybrid_patchable", 95},
    {"initializes", 94},
    {"jumptable", 40},
    {"nocf_check", 56},
    {"nocreateundeforpoison", 105},
    {"noext", 99},
    {"noimplicitfloat", 13},
    {"nonlazybind", 15},
    {"noprofile", 73},
    {"noredzone", 16},
    {"nosanitize_bounds", 79},
    {"nosanitize_coverage", 76},
    {"optdebug", 88},
    {"optforfuzzing", 57},
    {"presplitcoroutine", 83},
    {"safestack", 44},
    {"sanitize_address", 30},
    {"sanitize_alloc_token", 104},
    {"sanitize_hwaddress", 55},
    {"sanitize_memory", 32},
    {"sanitize_memtag", 64},
    {"sanitize_numerical_stability", 93},
    {"sanitize_realtime", 96},
    {"sanitize_realtime_blocking", 97},
    {"sanitize_thread", 31},
    {"sanitize_type", 101},
    {"shadowcallstack", 58},
    {"skipprofile", 85},
    {"speculative_load_hardening", 59},
    {"uwtable", 33},
    {"vscale_range", 74},

    // ---- After LLVM 22.
    {"denormal_fpenv", 106, Reading::denormal_modes},
    {"nooutline", 107},
    {"flatten", 108},
    {"noipa", 109},
    {"nofreeobj", 110},

    // ---- In ROCm's LLVM.
    {"sanitize_concurrency", 111},
    {"likely_module_local", 112},
    {"sanitize_device_address", 113},
    {"sanitized_padded_global", 9999},
};

constexpr auto spellings = [] {
    std::array<AttributeSpelling, std::size(attribute_table) + std::size(other_attributes)> all;
    for (size_t i = 0; i < std::size(attribute_table); ++i)
        all[i] = {attribute_table[i].text, attribute_table[i].bitcode, Reading::kept, 0, static_cast<Attr>(i)};
    std::ranges::copy(other_attributes, all.begin() + std::size(attribute_table));
    return all;
}();

constexpr WordTable by_text(spellings, &AttributeSpelling::text);

constexpr std::string_view denormal_mode_values[] = {"ieee", "preserve-sign", "positive-zero", "dynamic"};

} // namespace

const AttributeSpelling* find_attribute(std::string_view text) {
    const int row = by_text.find(text);
    return row == by_text.absent ? nullptr : &spellings[row];
}

const AttributeSpelling* find_attribute(uint64_t bitcode) {
    const auto* found = std::ranges::find(spellings, bitcode, &AttributeSpelling::bitcode);
    return found == spellings.end() ? nullptr : found;
}

void AttributeCollector::add_flag(const AttributeSpelling& spelling, bool is_on_function) {
    constexpr uint8_t only_reads = 0b01010101, only_writes = 0b10101010;
    if (spelling.reading == Reading::no_capture)
        add({.kind = Attr::captures});
    else if (spelling.reading == Reading::memory_limit)
        memory &= spelling.memory;
    else if (is_on_function && spelling.kind >= Attr::readnone && spelling.kind <= Attr::writeonly)
        memory &= spelling.kind == Attr::readonly ? only_reads : spelling.kind == Attr::writeonly ? only_writes : 0;
    else if (spelling.reading == Reading::kept && spelling.form() == AttributeForm::flag)
        add({.kind = spelling.kind});
    else if (spelling.reading != Reading::skipped)
        fail_invalid("the attribute '" + std::string(spelling.text) + "' needs an argument");
}

void AttributeCollector::add_denormal_modes(uint64_t modes, Storage& storage) {
    auto add_pair = [&](std::string_view key, uint64_t pair) {
        const std::string value =
            std::string(denormal_mode_values[pair & 3]) + "," + std::string(denormal_mode_values[pair >> 2]);
        add_text(key, storage.keep(std::string_view(value)));
    };
    const uint64_t general = modes & 0xf, for_float = modes >> 4 & 0xf;
    if (general != 0) add_pair("denormal-fp-math", general);
    if (for_float != general) add_pair("denormal-fp-math-f32", for_float);
}

void AttributeCollector::clear() {
    list.clear();
    memory = any_memory;
}

AttributeSet AttributeCollector::take(Storage& storage) {
    if (memory != any_memory) add({.kind = Attr::memory, .number = memory});
    const AttributeSet set(storage, list);
    clear();
    return set;
}

} // namespace swell::read
