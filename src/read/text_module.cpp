// What stands at the top level of the text.
#include "hir/signatures.h"
#include "read/read.h"
#include "read/text_reader.h"

namespace swell::read {
namespace {

constexpr WordTable linkages(linkage_words);
constexpr WordTable visibilities(visibility_words);
constexpr WordTable unnamed_addresses(unnamed_address_words);
constexpr WordTable selections(selection_words);

// Properties of globals that mean nothing in a code object. The second kind has a string.
constexpr std::string_view skipped_words[] = {"no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag",
                                              "sanitize_address_dyninit"};
constexpr std::string_view skipped_string_words[] = {"partition", "code_model"};
constexpr WordTable skipped_properties(skipped_words);
constexpr WordTable skipped_strings(skipped_string_words);

std::string_view name_of(const Token& name) {
    return name.has_number ? "" : name.text;
}

} // namespace

TextReader::TextReader(std::string_view bytes, Module& module)
    : Builder(module, bytes.size()), Lexer(bytes, module.storage), globals(bytes.size()), comdats(0),
      named_types(bytes.size()), groups(bytes.size()), metadata(bytes.size()), locals(bytes.size()) {}

Symbol<TextReader::GlobalName>& TextReader::mention_global(const Token& name, const Type* pointer) {
    Symbol<GlobalName>& symbol = globals[name];
    const uint32_t start = offset_of(name);
    if (!pointer->is_pointer())
        fail_at(start, quote(start) + " is a pointer, but is used as '" + describe(pointer) + "'");
    if (!symbol.meaning.id) symbol = {{module.add_global(name_of(name), pointer->space)}, start};
    if (const Type* known = type_of(module.globals[symbol.meaning.id].address); known != pointer)
        fail_at(start, quote(start) + (symbol.is_defined ? " is defined" : " was first used") + " with the type '" +
                           describe(known) + "', not '" + describe(pointer) + "'");
    return symbol;
}

GlobalId TextReader::define_global(const Token& name, Global&& global) {
    const uint32_t start = offset_of(name);
    if (globals[name].is_defined) fail_at(start, "redefinition of " + quote(start));
    if (name.has_number) {
        if (name.number < next_global_number)
            fail_at(start, "expected the number " + std::to_string(next_global_number) + " or a greater one");
        next_global_number = name.number + 1;
    }
    Symbol<GlobalName>& symbol = mention_global(name, types.pointer(global.space));
    symbol.is_defined = true;
    if (global.is_function()) symbol.meaning.signature = global.type;
    const GlobalId id = symbol.meaning.id;
    (global.is_function() ? module.functions : global.is_variable() ? module.variables : module.aliases).push_back(id);
    global.address = module.globals[id].address;
    global.attachments = module.storage.keep(global_attachments);
    module.globals[id] = std::move(global);
    return id;
}

bool TextReader::parse_linkage(Global& global) {
    const int linkage = accept_word(linkages);
    if (linkage != linkages.absent) global.linkage = static_cast<Linkage>(linkage);
    global.is_dso_local = accept("dso_local");
    if (!global.is_dso_local) accept("dso_preemptable");
    global.visibility = static_cast<Visibility>(std::max(accept_word(visibilities), 0));
    if (!accept("dllimport")) accept("dllexport");
    return linkage != linkages.absent &&
           (global.linkage == Linkage::external || global.linkage == Linkage::extern_weak);
}

// What functions and variables both have.
bool TextReader::parse_placement(Global& global) {
    const Token word = token;
    if (accept("section")) {
        global.section = expect_string();
    } else if (accept("align")) {
        global.align_bytes = parse_alignment();
    } else if (accept("comdat")) {
        Token name = word;
        name.text = global.name;
        if (accept('(')) {
            name = token;
            if (!accept(TokenKind::comdat)) fail_wanting("the name of a comdat");
            expect(')');
        }
        global.comdat = mention_comdat(name).meaning;
    } else if (accept_word(skipped_strings) != skipped_strings.absent) {
        expect_string();
    } else {
        return accept_word(skipped_properties) != skipped_properties.absent;
    }
    return true;
}

Symbol<Comdat*>& TextReader::mention_comdat(const Token& name) {
    if (name.text.empty()) fail_at(offset_of(name), "a comdat needs a name");
    Symbol<Comdat*>& symbol = comdats.named(name.text);
    if (!symbol.meaning) symbol = {module.storage.make(Comdat{name.text}), offset_of(name)};
    return symbol;
}

void TextReader::parse_comdat_definition() {
    Symbol<Comdat*>& symbol = mention_comdat(token);
    if (symbol.is_defined) fail("redefinition of the comdat " + quote(offset_of(token)));
    symbol.is_defined = true;
    next();
    expect('=');
    expect("comdat");
    symbol.meaning->selection = static_cast<Comdat::Selection>(expect_word(selections, "a kind of comdat"));
}

void TextReader::parse_global_attachment(Global& global) {
    const std::string_view written = token.text;
    next();
    const MetadataId node = parse_metadata_node();
    if (written == "dbg" && global.is_function()) global.subprogram = node;
    if (const std::string_view kind = attachment_kind(written); !kind.empty())
        global_attachments.push_back({kind, node});
}

void TextReader::parse_variable_or_alias() {
    const Token name = token;
    next();
    expect('=');
    Global global{.name = name_of(name)};
    const bool is_declaration = parse_linkage(global);
    global.is_thread_local = accept("thread_local");
    if (global.is_thread_local && is('(')) skip_parentheses();
    global.unnamed_address = static_cast<UnnamedAddress>(std::max(accept_word(unnamed_addresses), 0));
    global.kind = accept("alias") ? GlobalKind::alias : accept("ifunc") ? GlobalKind::ifunc : GlobalKind::variable;
    if (global.is_variable()) {
        global.space = parse_address_space();
        global.is_externally_initialised = accept("externally_initialized");
        global.is_constant = accept("constant");
        if (!global.is_constant && !accept("global")) fail_unknown("'global' or 'constant'");
        global.type = parse_value_type();
        if (!is_declaration) global.value = parse_constant(global.type);
    } else {
        global.type = parse_type();
        expect(',');
        global.value = is_operator(find_op()) ? parse_constant(nullptr) : parse_typed_constant();
        if (!type_of(global.value)->is_pointer()) fail_at(offset_of(name), "an alias or an ifunc must be a pointer");
        global.space = type_of(global.value)->space;
    }
    while (accept(',')) {
        if (is(TokenKind::metadata_name) && global.kind != GlobalKind::alias)
            parse_global_attachment(global);
        else if ((!global.is_variable() && !is("partition")) || !parse_placement(global))
            fail_unknown("a property of a global");
    }
    if (global.is_variable()) global.attributes = attribute_list(parse_attributes(Place::function), no_attributes, {});
    define_global(name, std::move(global));
}

bool TextReader::parse_function_property(Global& global) {
    if (is("gc")) fail_unsupported_in(global.name, "garbage collection");
    if (accept("prefix"))
        global.prefix = parse_typed_constant();
    else if (accept("prologue"))
        global.prologue = parse_typed_constant();
    else if (accept("personality"))
        global.personality = parse_typed_constant();
    else if (accept("prefalign"))
        skip_parentheses();
    else
        return parse_placement(global);
    return true;
}

// Returns whether there may be more arguments than these.
bool TextReader::parse_parameters() {
    parameter_names.clear();
    parameter_sets.clear();
    parameter_types.clear();
    bool is_variadic = false;
    expect('(');
    if (accept(')')) return false;
    do {
        is_variadic = accept(TokenKind::ellipsis);
        if (is_variadic) break;
        parameter_types.push_back(parse_type());
        parameter_sets.push_back(parse_value_attributes());
        parameter_names.push_back(token);
        if (!accept(TokenKind::local) && is(TokenKind::word)) fail_unknown("an attribute");
    } while (accept(','));
    expect(')');
    return is_variadic;
}

void TextReader::parse_function(bool is_definition) {
    Global global{.kind = GlobalKind::function};
    while (!is_definition && is(TokenKind::metadata_name)) parse_global_attachment(global);
    global.subprogram = {};
    parse_linkage(global);
    global.convention = parse_convention();
    const AttributeSetId result_set = parse_value_attributes();
    const Type* result = parse_type();
    const Token name = token;
    if (!accept(TokenKind::global)) fail_wanting("the name of a function");
    global.name = name_of(name);
    const bool is_variadic = parse_parameters();
    global.type = types.function(result, parameter_types, is_variadic);
    global.unnamed_address = static_cast<UnnamedAddress>(std::max(accept_word(unnamed_addresses), 0));
    global.space = parse_address_space();
    global.attributes = attribute_list(parse_attributes(Place::function), result_set, parameter_sets);
    while (parse_function_property(global)) {
    }
    while (is_definition && is(TokenKind::metadata_name)) parse_global_attachment(global);
    if (!is_definition && is_debug_intrinsic(global.name, result)) return;
    const GlobalId id = define_global(name, std::move(global));
    if (is_definition) parse_body(id);
}

void TextReader::skip_use_list_order() {
    if (accept("uselistorder_bb")) {
        accept(TokenKind::global);
        expect(',');
        accept(TokenKind::local);
    } else {
        expect("uselistorder");
        const Type* type = parse_type();
        if (!accept(TokenKind::local) && !accept(TokenKind::global) && is_value_type(type)) parse_constant(type);
    }
    expect(',');
    expect('{');
    do {
        expect_number();
    } while (accept(','));
    expect('}');
}

void TextReader::parse_module_property() {
    if (accept("module")) {
        expect("asm");
        if (is('(')) skip_parentheses();
        do {
            add_assembly(expect_string());
        } while (is(TokenKind::string));
        return;
    }
    std::string_view* property = &module.source_name;
    if (accept("target")) {
        property = is("triple") ? &module.triple : &module.data_layout;
        if (!accept("triple") && !accept("datalayout")) fail_unknown("'triple' or 'datalayout'");
    } else if (!accept("source_filename")) {
        fail_unknown("a declaration or a definition");
    }
    expect('=');
    *property = expect_string();
}

// Of the form ^1 = kind: (...), or ^1 = kind: 12.
void TextReader::skip_summary() {
    expect_number();
    expect('=');
    if (!accept(TokenKind::label)) fail_wanting("a kind of summary");
    if (!accept(TokenKind::integer)) skip_parentheses();
}

void TextReader::parse_entity() {
    blame(token.start);
    global_attachments.clear();
    if (is(TokenKind::metadata_number)) return parse_metadata_definition();
    if (is(TokenKind::metadata_name)) return parse_named_metadata();
    if (is(TokenKind::global)) return parse_variable_or_alias();
    if (is(TokenKind::local)) return parse_type_definition();
    if (is(TokenKind::comdat)) return parse_comdat_definition();
    if (accept("define")) return parse_function(true);
    if (accept("declare")) return parse_function(false);
    if (accept("attributes")) return parse_attribute_group();
    if (accept('^')) return skip_summary();
    if (is("uselistorder") || is("uselistorder_bb")) return skip_use_list_order();
    parse_module_property();
}

// Only its signature counts, but no two globals may have one name.
void TextReader::name_overload(Global& function) {
    std::string name(function.name);
    spend(name.size(), 2);
    if (const IntrinsicName known = find_intrinsic(name); known.intrinsic > Intrinsic::unknown)
        name = std::string(known.base) + type_suffix(signature_of(known), *function.type);
    for (std::string suffix;; suffix = "." + std::to_string(next_global_number++)) {
        function.name = module.storage.keep(std::string_view(name + suffix));
        Symbol<GlobalName>& symbol = globals.named(function.name);
        if (!symbol.is_defined && !symbol.meaning.id) {
            symbol.is_defined = true;
            return;
        }
    }
}

// An intrinsic needs no declaration: a call of it serves as one.
void TextReader::declare_intrinsics() {
    auto declare = [&](GlobalId id, const Type* signature) {
        module.globals[id].kind = GlobalKind::function;
        module.globals[id].type = signature;
        module.functions.push_back(id);
    };
    for (const Overload& overload : overloads) {
        if (module.globals[overload.first].kind != GlobalKind::undefined)
            fail_at(overload.use, quote(overload.use) + " is declared, and called with more than one signature");
        declare(overload.id, overload.signature);
        name_overload(module.globals[overload.id]);
    }
    for (Symbol<GlobalName>& symbol : globals.all()) {
        const auto [id, signature] = symbol.meaning;
        if (symbol.is_defined || !signature || !module.globals[id].name.starts_with("llvm.")) continue;
        symbol.is_defined = true;
        declare(id, signature);
    }
}

void TextReader::read() {
    try {
        for (next(); !is(TokenKind::end);) parse_entity();
        declare_intrinsics();
        check_defined(named_types, "type");
        check_defined(globals, "value");
        check_defined(comdats, "comdat");
        check_defined(metadata, "metadata");
        finish_attributes();
    } catch (Error& error) {
        if (error.status == Status::invalid_input)
            error.message = locate(error.message);
        else if (current_function)
            error.function = module.globals[current_function].name;
        throw;
    }
    finish_module();
}

} // namespace swell::read

void swell::read_text(std::string_view bytes, hir::Module& module) {
    if (bytes.find('\0') != std::string_view::npos) fail_invalid("the input is neither LLVM bitcode nor UTF-8 text");
    read::TextReader(bytes, module).read();
}
