// Metadata. A node has its id from the moment that it opens, so nothing has to be handed up when it closes.
#include "read/text_reader.h"

namespace swell::read {
namespace {

// The debug nodes that hir keeps, and then the tuple.
enum NodeKind : uint8_t { location, subprogram, lexical_block, lexical_block_file, file, tuple };
constexpr std::string_view node_words[] = {"DILocation", "DISubprogram", "DILexicalBlock", "DILexicalBlockFile",
                                           "DIFile"};
constexpr WordTable debug_nodes(node_words);

// An open debug node has an item for each.
enum Field : uint8_t { line, column, scope, inlined_at, in_file, name, linkage_name, file_name, directory };
constexpr std::string_view field_words[] = {"line", "column",      "scope",    "inlinedAt", "file",
                                            "name", "linkageName", "filename", "directory"};
constexpr WordTable fields(field_words);

} // namespace

Symbol<MetadataId>& TextReader::mention_metadata() {
    Symbol<MetadataId>& symbol = metadata.numbered(token.number);
    if (!symbol.meaning) symbol = {module.metadata.add(), offset_of(token)};
    next();
    return symbol;
}

MetadataId TextReader::begin_node(MetadataId id) {
    const bool is_distinct = accept("distinct");
    if (!id) id = module.metadata.add();
    if (accept('!')) {
        expect('{');
        open_nodes.push_back({id, tuple, is_distinct, false, open_items.size()});
        return id;
    }
    if (!is(TokenKind::metadata_name)) fail_wanting("a node of metadata");
    const int kind = debug_nodes.find(token.text);
    next();
    if (kind == debug_nodes.absent) {
        skip_parentheses();
        return id;
    }
    expect('(');
    open_nodes.push_back({id, static_cast<uint8_t>(kind), is_distinct, false, open_items.size()});
    open_items.resize(open_items.size() + std::size(field_words), MetadataId().index);
    return id;
}

MetadataId TextReader::begin_metadata() {
    if (is(TokenKind::metadata_number)) return mention_metadata().meaning;
    if (is(TokenKind::metadata_name)) return begin_node({});
    if (!accept('!')) {
        const Type* type = parse_value_type();
        // Only debug information has a use for a function's values.
        if (body && open_nodes.empty() && accept(TokenKind::local)) return module.metadata.add();
        return module.metadata.add(parse_constant(type));
    }
    if (is(TokenKind::string)) return module.metadata.add(expect_string());
    expect('{');
    open_nodes.push_back({module.metadata.add(), tuple, false, false, open_items.size()});
    return open_nodes.back().id;
}

void TextReader::parse_debug_field() {
    if (!is(TokenKind::label) || token.has_number || token.text.empty()) fail_wanting("the name of a field");
    const int field = fields.find(token.text);
    next();
    if (field == fields.absent || is("null")) return skip_item();
    const size_t item = open_nodes.back().first_item + field;
    const uint32_t value = field <= column ? static_cast<uint32_t>(expect_number(UINT32_MAX))
                           : field >= name ? module.metadata.add(expect_string()).index
                                           : begin_metadata().index;
    open_items[item] = value;
}

void TextReader::close_node() {
    const OpenNode open = open_nodes.back();
    const std::span<const uint32_t> items = std::span(open_items).subspan(open.first_item);
    auto node = [&](Field field) { return MetadataId(items[field]); };
    auto number = [&](Field field) { return node(field) ? items[field] : 0; };
    Metadata& closed = module.metadata[open.id];
    switch (open.kind) {
    case location: closed = Location{node(scope), node(inlined_at), number(line), number(column)}; break;
    case subprogram: closed = Subprogram{node(name), node(linkage_name), node(in_file), number(line)}; break;
    case lexical_block:
    case lexical_block_file: closed = LexicalBlock{node(scope), node(in_file), number(line), number(column)}; break;
    case file: closed = File{node(file_name), node(directory)}; break;
    default:
        const std::span<MetadataId> operands = module.storage.allocate<MetadataId>(items.size());
        for (size_t i = 0; i < items.size(); ++i) std::construct_at(&operands[i], items[i]);
        closed = Tuple{operands, open.is_distinct};
    }
    open_items.resize(open.first_item);
    open_nodes.pop_back();
}

void TextReader::parse_open_nodes() {
    while (!open_nodes.empty()) {
        OpenNode& open = open_nodes.back();
        if (accept(open.kind == tuple ? '}' : ')')) {
            close_node();
            continue;
        }
        if (open.has_items) expect(',');
        open.has_items = true;
        if (open.kind != tuple) {
            parse_debug_field();
            continue;
        }
        const size_t item = open_items.size();
        open_items.push_back(MetadataId().index);
        if (accept("null")) continue;
        const MetadataId operand = begin_metadata();
        open_items[item] = operand.index;
    }
}

MetadataId TextReader::parse_metadata() {
    const MetadataId id = begin_metadata();
    parse_open_nodes();
    return id;
}

MetadataId TextReader::parse_metadata_node(MetadataId id) {
    if (!id && is(TokenKind::metadata_number)) return mention_metadata().meaning;
    id = begin_node(id);
    parse_open_nodes();
    return id;
}

void TextReader::parse_metadata_definition() {
    const uint32_t start = offset_of(token);
    Symbol<MetadataId>& symbol = mention_metadata();
    if (symbol.is_defined) fail_at(start, "redefinition of the metadata " + quote(start));
    symbol.is_defined = true;
    expect('=');
    parse_metadata_node(symbol.meaning);
}

void TextReader::parse_named_metadata() {
    std::vector<MetadataId>& operands = named_metadata(token.text);
    next();
    expect('=');
    expect('!');
    expect('{');
    if (accept('}')) return;
    do {
        operands.push_back(parse_metadata_node());
    } while (accept(','));
    expect('}');
}

} // namespace swell::read
