// Attributes and calling conventions.
#include "read/text_reader.h"

#include <charconv>

namespace swell::read {
namespace {

constexpr WordTable accesses(memory_access_words);
constexpr WordTable denormal_modes(denormal_mode_words);
constexpr WordTable single_classes(float_class_words);
constexpr WordTable conventions(convention_words, &ConventionWord::word);

struct NumberWord {
    std::string_view word;
    unsigned number;
};

constexpr NumberWord capture_words[] = {{"none", 0},
                                        {"address_is_null", capture::address_is_null},
                                        {"address", capture::address},
                                        {"read_provenance", capture::read_provenance},
                                        {"provenance", capture::provenance}};
constexpr WordTable captures(capture_words, &NumberWord::word);

constexpr unsigned all_classes = 0x3ff;
constexpr NumberWord class_words[] = {{"all", all_classes}, {"nan", 0x3},  {"inf", 0x204},
                                      {"norm", 0x108},      {"sub", 0x90}, {"zero", 0x60}};
constexpr WordTable joint_classes(class_words, &NumberWord::word);

// Those of other languages and machines, which hir has only as numbers.
constexpr NumberWord other_convention_words[] = {
    {"ghccc", 10},
    {"webkit_jscc", 12},
    {"anyregcc", 13},
    {"preserve_mostcc", 14},
    {"preserve_allcc", 15},
    {"swiftcc", 16},
    {"cxx_fast_tlscc", 17},
    {"tailcc", 18},
    {"cfguard_checkcc", 19},
    {"swifttailcc", 20},
    {"preserve_nonecc", 21},
    {"x86_stdcallcc", 64},
    {"x86_fastcallcc", 65},
    {"arm_apcscc", 66},
    {"arm_aapcscc", 67},
    {"arm_aapcs_vfpcc", 68},
    {"msp430_intrcc", 69},
    {"x86_thiscallcc", 70},
    {"ptx_kernel", 71},
    {"ptx_device", 72},
    {"intel_ocl_bicc", 77},
    {"x86_64_sysvcc", 78},
    {"win64cc", 79},
    {"x86_vectorcallcc", 80},
    {"hhvmcc", 81},
    {"hhvm_ccc", 82},
    {"x86_intrcc", 83},
    {"avr_intrcc", 84},
    {"avr_signalcc", 85},
    {"x86_regcallcc", 92},
    {"aarch64_vector_pcs", 97},
    {"aarch64_sve_vector_pcs", 98},
    {"m68k_rtdcc", 106},
    {"graalcc", 107},
    {"riscv_vector_cc", 110},
};
constexpr WordTable other_conventions(other_convention_words, &NumberWord::word);

} // namespace

Convention TextReader::parse_convention() {
    if (!is(TokenKind::word)) return Convention::c;
    if (const int row = accept_word(conventions); row != conventions.absent) return convention_words[row].convention;
    if (const int row = accept_word(other_conventions); row != other_conventions.absent)
        return static_cast<Convention>(other_convention_words[row].number);
    if (!token.text.starts_with("cc")) return Convention::c;
    if (accept("cc")) return static_cast<Convention>(expect_number(max_convention));
    unsigned number = UINT32_MAX;
    const char* end = token.text.data() + token.text.size();
    if (std::from_chars(token.text.data() + 2, end, number).ptr != end || number > max_convention)
        fail_unknown("a calling convention");
    next();
    return static_cast<Convention>(number);
}

uint64_t TextReader::parse_alignment() {
    const uint32_t start = offset_of(token);
    const uint64_t bytes = expect_number(uint64_t{1} << max_align_log2);
    if (!std::has_single_bit(bytes)) fail_at(start, "the alignment is not a power of two");
    return bytes;
}

uint64_t TextReader::parse_memory_effects() {
    constexpr uint64_t in_every_place = 0b01010101;
    uint64_t effects = 0;
    do {
        if (!is(TokenKind::label) || token.has_number) {
            effects = expect_word(accesses, "a kind of access") * in_every_place;
            continue;
        }
        const size_t place = std::ranges::find(memory_places, token.text) - std::begin(memory_places);
        // The state that other targets name does not exist here.
        const bool is_known = place < std::size(memory_places);
        if (!is_known && !token.text.starts_with("target_mem")) fail_wanting("a kind of memory");
        next();
        const uint64_t access = expect_word(accesses, "a kind of access");
        if (is_known) effects = (effects & ~(uint64_t{3} << 2 * place)) | access << 2 * place;
    } while (accept(','));
    return effects;
}

uint64_t TextReader::parse_captures() {
    uint64_t elsewhere = 0;
    std::optional<uint64_t> by_returning;
    do {
        if (is(TokenKind::label) && !token.has_number && token.text == "ret") {
            by_returning = 0;
            next();
        }
        (by_returning ? *by_returning : elsewhere) |=
            capture_words[expect_word(captures, "a part of a pointer")].number;
    } while (accept(','));
    return elsewhere << 4 | by_returning.value_or(elsewhere);
}

uint64_t TextReader::parse_float_classes() {
    if (is(TokenKind::integer)) return expect_number(all_classes);
    uint64_t mask = 0;
    do {
        const int row = accept_word(joint_classes);
        mask |= row != joint_classes.absent ? class_words[row].number
                                            : 1U << expect_word(single_classes, "a class of numbers");
    } while (!is(')'));
    return mask;
}

// As in denormal_fpenv(dynamic, float: preservesign|ieee).
uint64_t TextReader::parse_denormal_modes() {
    auto parse_pair = [&] {
        const uint64_t results = expect_word(denormal_modes, "a denormal mode");
        const uint64_t operands = accept('|') ? expect_word(denormal_modes, "a denormal mode") : results;
        return operands << 2 | results;
    };
    const bool has_general = !is(TokenKind::label);
    const uint64_t general = has_general ? parse_pair() : 0;
    if (has_general && !accept(',')) return general << 4 | general;
    if (!is(TokenKind::label) || token.has_number || token.text != "float") fail_wanting("'float:'");
    next();
    return parse_pair() << 4 | general;
}

void TextReader::parse_attribute_argument(Attribute& attribute, AttributeForm form, Place place) {
    const bool is_alignment = attribute.kind == Attr::align || attribute.kind == Attr::alignstack;
    if (is_alignment && ((place == Place::group && accept('=')) || !is('('))) {
        attribute.number = parse_alignment();
        return;
    }
    expect('(');
    switch (form) {
    case AttributeForm::type: attribute.type = parse_type(); break;
    case AttributeForm::memory: attribute.number = parse_memory_effects(); break;
    case AttributeForm::captures: attribute.number = parse_captures(); break;
    case AttributeForm::float_classes: attribute.number = parse_float_classes(); break;
    case AttributeForm::range:
        attribute.type = parse_type();
        for (uint64_t* bound : {&attribute.number, &attribute.end}) {
            if (bound == &attribute.end) expect(',');
            if (!is(TokenKind::integer)) fail_wanting("an integer");
            *bound = Ref(module.constants, parse_integer(attribute.type)).word(0);
        }
        break;
    default: attribute.number = is_alignment ? parse_alignment() : expect_number();
    }
    expect(')');
}

bool TextReader::parse_attribute(Place place) {
    if (is(TokenKind::string)) {
        const std::string_view key = expect_string();
        collected.add_text(key, accept('=') ? expect_string() : "");
        return true;
    }
    const AttributeSpelling* spelling = is(TokenKind::word) ? find_attribute(token.text) : nullptr;
    if (!spelling) return false;
    next();
    if (spelling->reading == Reading::denormal_modes) {
        expect('(');
        collected.add_denormal_modes(parse_denormal_modes(), module.storage);
        expect(')');
    } else if (spelling->reading == Reading::kept && spelling->form() != AttributeForm::flag) {
        Attribute attribute{.kind = spelling->kind};
        parse_attribute_argument(attribute, spelling->form(), place);
        collected.add(attribute);
    } else if (is('(') && (spelling->reading == Reading::skipped || spelling->kind == Attr::dead_on_return)) {
        skip_parentheses();
    } else {
        collected.add_flag(*spelling, place != Place::value);
    }
    return true;
}

AttributeSetId TextReader::group_set() {
    if (!is(TokenKind::group)) fail_wanting("the number of a group");
    AttributeSetId& set = groups[token].meaning;
    if (!set) set = module.attribute_sets.add();
    next();
    return set;
}

// Sets that are written alike are made once.
AttributeSetId TextReader::parse_attributes(Place place) {
    const char* start = token.start;
    mentioned_groups.clear();
    for (;;) {
        if (place == Place::function && is(TokenKind::group))
            mentioned_groups.push_back(group_set());
        else if (!parse_attribute(place))
            break;
    }
    if (collected.empty() && mentioned_groups.size() < 2)
        return mentioned_groups.empty() ? no_attributes : mentioned_groups[0];

    const std::string_view written(start, token.start);
    WrittenSet& known = (place == Place::value ? value_sets : function_sets)
                            .entry(std::hash<std::string_view>()(written),
                                   [&](const WrittenSet& other) { return other.text == written; });
    if (known) {
        collected.clear();
        return known.id;
    }
    known = {written, module.attribute_sets.add(collected.take(module.storage))};
    if (!mentioned_groups.empty()) merged_sets.push_back({known.id, mentioned_groups});
    return known.id;
}

// As in LLVM, a group has the attributes of its last definition, or none.
void TextReader::parse_attribute_group() {
    const AttributeSetId id = group_set();
    expect('=');
    expect('{');
    while (!accept('}'))
        if (!parse_attribute(Place::group)) fail_unknown("an attribute");
    module.attribute_sets[id] = collected.take(module.storage);
}

void TextReader::finish_attributes() {
    auto collect = [&](AttributeSetId id, auto is_wanted) {
        spend(module.attribute_sets[id].all().size(), sizeof(Attribute));
        for (const Attribute& attribute : module.attribute_sets[id].all())
            if (is_wanted(attribute)) collected.add(attribute);
    };
    for (const MergedSet& merged : merged_sets) {
        auto any = [](const Attribute&) { return true; };
        collect(merged.id, any);
        for (AttributeSetId part : merged.parts) collect(part, any);
        module.attribute_sets[merged.id] = collected.take(module.storage);
    }
    // A function's alignment is written among its attributes, but is not one.
    for (GlobalId id : module.functions) {
        Global& function = module.globals[id];
        const AttributeList list = module.attribute_lists[function.attributes];
        if (!module.attribute_sets[list.function].has(Attr::align)) continue;
        function.align_bytes = module.attribute_sets[list.function].number(Attr::align);
        collect(list.function, [](const Attribute& attribute) { return attribute.kind != Attr::align; });
        const AttributeSetId others = module.attribute_sets.add(collected.take(module.storage));
        function.attributes = attribute_list(others, list.result, list.parameters);
    }
}

} // namespace swell::read
