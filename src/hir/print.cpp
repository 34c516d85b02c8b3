#include "hir/print.h"

#include "hir/spellings.h"
#include "hir/text_writer.h"
#include "support/error.h"

#include <unordered_set>
#include <utility>

namespace swell::hir {
namespace {

constexpr size_t max_module_bytes = size_t{1} << 30, max_description_bytes = 200;

class ModulePrinter {
public:
    explicit ModulePrinter(const Module& module) : module(module), out(&module, max_module_bytes) {}

    std::string run() {
        give_names();
        write_header();
        for (GlobalId id : module.variables) write_variable(module.globals[id]);
        for (GlobalId id : module.aliases) write_alias(module.globals[id]);
        for (GlobalId id : module.functions) write_function(module.globals[id]);
        write_attribute_groups();
        write_metadata();
        return std::move(out.text);
    }

private:
    void give_names() {
        size_t unnamed_count = 0;
        for (const auto* list : {&module.variables, &module.aliases, &module.functions}) {
            for (GlobalId id : *list) {
                const Global& global = module.globals[id];
                if (global.name.empty()) out.given_names[&global] = "@" + std::to_string(unnamed_count++);
                if (global.comdat && known_comdats.insert(global.comdat).second) comdats.push_back(global.comdat);
            }
        }
        std::unordered_set<std::string_view> taken;
        unnamed_count = 0;
        for (const Type* type : module.types.named_types())
            if (!taken.insert(type->name).second) out.given_names[type] = "%" + std::to_string(unnamed_count++);
    }

    void write_header() {
        auto write_setting = [&](const char* words, std::string_view value) {
            if (!value.empty()) out << words << TextWriter::quoted(value) << "\n";
        };
        write_setting("source_filename = ", module.source_name);
        write_setting("target datalayout = ", module.data_layout);
        write_setting("target triple = ", module.triple);
        write_setting("module asm ", module.assembly);
        out << "\n";
        for (const Type* type : module.types.named_types()) {
            out << type << " = type " << (type->is_opaque ? "opaque" : "");
            if (!type->is_opaque) out.write_members(type);
            out << "\n";
        }
        for (const Comdat* comdat : comdats)
            out << TextWriter::name_with('$', comdat->name) << " = comdat "
                << word_for(selection_words, comdat->selection) << "\n";
    }

    TextWriter::Bare name_of(const Global& global) const { return {constant(global.address)}; }
    Ref constant(Value value) const { return {module.constants, value}; }

    void write_linkage(const Global& global) {
        if (global.linkage != Linkage::external || (global.is_variable() && !global.value))
            out << " " << word_for(linkage_words, global.linkage);
        if (global.is_dso_local) out << " dso_local";
        if (global.visibility != Visibility::standard) out << " " << word_for(visibility_words, global.visibility);
        if (global.is_thread_local) out << " thread_local";
    }

    void write_address_properties(const Global& global) {
        if (global.unnamed_address != UnnamedAddress::none)
            out << " " << word_for(unnamed_address_words, global.unnamed_address);
        if (global.space != 0 && (global.is_function() || global.is_variable()))
            out << " addrspace(" << global.space << ")";
    }

    void write_placement(const Global& global, std::string_view separator) {
        if (!global.section.empty()) out << separator << "section " << TextWriter::quoted(global.section);
        if (global.comdat) out << separator << "comdat(" << TextWriter::name_with('$', global.comdat->name) << ")";
        if (global.align_bytes != 0) out << separator << "align " << global.align_bytes;
    }

    void write_variable(const Global& variable) {
        out << name_of(variable) << " =";
        write_linkage(variable);
        write_address_properties(variable);
        out << (variable.is_externally_initialised ? " externally_initialized" : "")
            << (variable.is_constant ? " constant " : " global ") << variable.type;
        if (variable.value) out << " " << TextWriter::Bare{constant(variable.value)};
        write_placement(variable, ", ");
        out.write_attachments(variable.attachments, ", ");
        out.write_attribute_group(module.attribute_lists[variable.attributes].function);
        out << "\n";
    }

    void write_alias(const Global& alias) {
        out << name_of(alias) << " =";
        write_linkage(alias);
        write_address_properties(alias);
        out << (alias.kind == GlobalKind::alias ? " alias " : " ifunc ") << alias.type << ", ";
        // These are the expressions that LLVM's parser takes here without a type.
        const Ref target = constant(alias.value);
        if (!target.is(Op::bitcast) && !target.is(Op::getelementptr) && !target.is(Op::addrspacecast) &&
            !target.is(Op::inttoptr))
            out << target.type() << " ";
        out << TextWriter::Bare{target} << "\n";
    }

    void write_parameters(const Global& function) {
        const std::span<const Type* const> types = function.type->parameters();
        for (size_t i = 0; i < types.size(); ++i) {
            out << (i == 0 ? "" : ", ") << types[i];
            out.write_attributes(module.parameter_attributes(function.attributes, i));
            if (function.body) out << " " << TextWriter::Bare{Ref(*function.body, NodeId(i))};
        }
        if (function.type->is_variadic) out << (types.empty() ? "..." : ", ...");
    }

    void write_function(const Global& function) {
        out.body = function.body.get();
        out << (function.body ? "\ndefine" : "\ndeclare");
        if (!function.body) out.write_attachments(function.attachments, " ");
        write_linkage(function);
        out.write_convention(function.convention);
        out.write_attributes(module.result_attributes(function.attributes));
        out << " " << function.type->result() << " " << name_of(function) << "(";
        write_parameters(function);
        out << ")";
        write_address_properties(function);
        out.write_attribute_group(module.attribute_lists[function.attributes].function);
        write_placement(function, " ");
        if (function.prefix) out << " prefix " << constant(function.prefix);
        if (function.prologue) out << " prologue " << constant(function.prologue);
        if (function.personality) out << " personality " << constant(function.personality);
        if (function.body) {
            if (module.metadata_as<Subprogram>(function.subprogram)) out << " !dbg " << function.subprogram;
            out.write_attachments(function.attachments, " ");
            write_body(*function.body);
        }
        out << "\n";
    }

    void write_body(const Body& body) {
        out << " {";
        for (BlockId block : body.blocks.ids()) {
            out << "\n" << TextWriter::number_of(body, block) << ":\n";
            for (NodeId id : body.blocks[block]) {
                const Ref instruction(body, id);
                if (instruction.is(Op::bundle)) continue;
                out << "  ";
                out.write_instruction(instruction);
                if (module.metadata_as<Location>(instruction.node().location))
                    out << ", !dbg " << instruction.node().location;
                out.write_attachments(instruction.attachments(), ", ");
                out << "\n";
            }
        }
        out << "}";
    }

    void write_attribute_groups() {
        std::vector<AttributeSetId>& groups = out.used_groups;
        std::ranges::sort(groups);
        groups.erase(std::ranges::unique(groups).begin(), groups.end());
        out << "\n";
        for (AttributeSetId id : groups) {
            out << "attributes #" << id.index << " = {";
            out.write_attributes(module.attribute_sets[id], true);
            out << " }\n";
        }
    }

    // The numbers after the module's own go to the nodes that LLVM wants beside any debug information.
    uint64_t unit_number() const { return module.metadata.size(); }

    void write_metadata() {
        out << "\n";
        for (const NamedMetadata& named : module.named_metadata) {
            out << TextWriter::metadata_name(named.name) << " = !{";
            const char* separator = "";
            for (MetadataId id : named.operands)
                if (module.metadata_as<Tuple>(id)) out << std::exchange(separator, ", ") << id;
            out << "}\n";
        }
        IdVector<MetadataId, bool> is_written(module.metadata.size());
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
        for (size_t i = 0; i < out.used_metadata.size(); ++i) {
            const MetadataId id = out.used_metadata[i];
            if (is_written[id]) continue;
            is_written[id] = true;
            out << "!" << id.index << " = ";
            std::visit([&](const auto& node) { write_node(node); }, module.metadata[id]);
            out << "\n";
        }
        if (has_subprograms) write_unit();
    }

    void write_unit() {
        const uint64_t unit = unit_number(), version = unit + 1;
        out << "!" << unit << " = distinct !DICompileUnit(language: DW_LANG_C, emissionKind: LineTablesOnly, "
            << "file: !DIFile(filename: " << TextWriter::quoted(module.source_name.empty() ? "-" : module.source_name)
            << ", directory: \"\"))\n!" << version << " = !{i32 2, !\"Debug Info Version\", i32 3}\n"
            << "!llvm.dbg.cu = !{!" << unit << "}\n";
        if (!module.find_flag("Debug Info Version")) out << "!llvm.module.flags = !{!" << version << "}\n";
    }

    void write_field(const char* name, MetadataId id) {
        if (const auto* text = module.metadata_as<std::string_view>(id))
            out << ", " << name << ": " << TextWriter::quoted(*text);
        else if (id && !module.metadata_as<Dropped>(id))
            out << ", " << name << ": " << id;
    }

    void write_node(const Tuple& tuple) {
        out << (tuple.is_distinct ? "distinct !{" : "!{");
        for (size_t i = 0; i < tuple.operands.size(); ++i) out << (i == 0 ? "" : ", ") << tuple.operands[i];
        out << "}";
    }
    void write_node(const Location& location) {
        out << "!DILocation(line: " << location.line << ", column: " << location.column;
        write_field("scope", location.scope);
        write_field("inlinedAt", location.inlined_at);
        out << ")";
    }
    void write_node(const Subprogram& subprogram) {
        has_subprograms = true;
        out << "distinct !DISubprogram(line: " << subprogram.line;
        write_field("name", subprogram.name);
        write_field("linkageName", subprogram.linkage_name);
        write_field("file", subprogram.file);
        out << ", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !" << unit_number() << ")";
    }
    void write_node(const LexicalBlock& block) {
        if (block.line == 0)
            out << "!DILexicalBlockFile(discriminator: 0";
        else
            out << "distinct !DILexicalBlock(line: " << block.line << ", column: " << block.column;
        write_field("scope", block.scope);
        write_field("file", block.file);
        out << ")";
    }
    void write_node(const File& file) {
        out << "!DIFile(filename: " << TextWriter::quoted(module.string_of(file.name))
            << ", directory: " << TextWriter::quoted(module.string_of(file.directory)) << ")";
    }
    // The other kinds are written where they are used.
    void write_node(const auto&) { fail_internal("metadata that has no number"); }

    const Module& module;
    TextWriter out;
    std::unordered_set<const Comdat*> known_comdats;
    std::vector<const Comdat*> comdats;
    bool has_subprograms = false;
};

template <typename Write>
std::string cut_short(const Module* module, Write write) {
    TextWriter out(module, max_description_bytes);
    try {
        write(out);
        return out.text;
    } catch (const TextWriter::Full&) {
        return out.text.substr(0, max_description_bytes) + "...";
    }
}

} // namespace

std::string print_module(const Module& module) {
    try {
        return ModulePrinter(module).run();
    } catch (const TextWriter::Full&) {
        fail_unsupported("more than 1 GiB of text");
    }
}

std::string describe(const Type* type) {
    return cut_short(nullptr, [&](TextWriter& out) { out << type; });
}

std::string describe(Ref node) {
    return cut_short(&node.module(), [&](TextWriter& out) {
        out.body = node.body();
        if (node.is_constant() || node.is(Op::argument))
            out << node;
        else
            out.write_instruction(node);
    });
}

} // namespace swell::hir
