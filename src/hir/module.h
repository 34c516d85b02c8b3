// The typed IR. It has LLVM's meaning, and its text is LLVM 22's.
//
// Nodes lie in flat arrays and name one another by index; there are no lists of uses. A body is written once, in order,
// and a pass that changes it writes a new one. Text may point into the input that the module was read from.
#pragma once

#include "hir/intrinsics.h"
#include "hir/metadata.h"

namespace swell::hir {

struct Module;

// The nodes of one function, or the constants of a module. A constant's operands come before it.
struct Graph {
    const Module* module = nullptr;
    IdVector<NodeId, Node> nodes;
    std::vector<Value> operands;
    std::vector<Attachment> attachments;

    // Fills in where the operands are. Fails with Status::invalid_input if the graph is full.
    NodeId add(const Node& node, std::span<const Value> sources);
    // To the last node, in place of any of the same kind.
    void attach(Attachment attachment);
    std::span<const Value> operands_of(const Node& node) const {
        return {operands.data() + node.first_operand, node.operand_count};
    }
};

// Phis first and a terminator last.
using Block = IdRange<NodeId>;

// The arguments are the first nodes. The blocks follow in order, and block 0 is the entry.
struct Body : Graph {
    IdVector<BlockId, Block> blocks;
    std::vector<std::string_view> argument_names; // one each, empty if it is only numbered

    // Adds an instruction, and starts a block with it if the last one has its terminator.
    NodeId append(Node node, std::span<const Value> sources);
};

enum class GlobalKind : uint8_t { undefined, function, variable, alias, ifunc }; // the first only while reading
enum class Linkage : uint8_t {
    external,
    available_externally,
    linkonce,
    linkonce_odr,
    weak,
    weak_odr,
    appending,
    internal,
    hidden_private, // `private`
    extern_weak,
    common,
};
enum class Visibility : uint8_t { standard, hidden, protected_ };
enum class UnnamedAddress : uint8_t { none, local, global };

struct Comdat {
    enum class Selection : uint8_t { any, exactmatch, largest, nodeduplicate, samesize };
    std::string_view name;
    Selection selection = Selection::any;
};

struct Global {
    std::string_view name; // empty if it is only numbered
    GlobalKind kind = GlobalKind::undefined;
    Linkage linkage = Linkage::external;
    Visibility visibility = Visibility::standard;
    UnnamedAddress unnamed_address = UnnamedAddress::none;
    bool is_dso_local = false; // as written; see `binds_locally`
    bool is_thread_local = false;
    uint32_t space = 0;
    uint64_t align_bytes = 0;   // 0 if it asks for none
    const Type* type = nullptr; // of a variable's or an alias's value; a function's signature
    Value address;              // the constant of Op::global
    std::string_view section;
    const Comdat* comdat = nullptr;
    std::span<const Attachment> attachments;
    AttributeListId attributes = no_attribute_list; // a variable's are those of the function

    // Variables, aliases and ifuncs.
    Value value; // the initialiser, if there is one; what an alias names; a resolver
    bool is_constant = false;
    bool is_externally_initialised = false;

    // Functions.
    Convention convention = Convention::c;
    Intrinsic intrinsic = Intrinsic::none;
    std::string_view intrinsic_name; // without the suffix that names its types
    Value prefix, prologue, personality;
    MetadataId subprogram;
    std::unique_ptr<Body> body; // null in a declaration

    bool is_function() const { return kind == GlobalKind::function; }
    bool is_variable() const { return kind == GlobalKind::variable; }
    bool is_declaration() const { return is_function() ? body == nullptr : !value; }
    // Whether an object made of this module holds it.
    bool is_emitted() const { return !is_declaration() && linkage != Linkage::available_externally; }
    bool is_local() const { return linkage == Linkage::internal || linkage == Linkage::hidden_private; }
    bool is_weak() const {
        return (linkage >= Linkage::linkonce && linkage <= Linkage::weak_odr) || linkage >= Linkage::extern_weak;
    }
    // Whether the linker may choose a definition that behaves differently.
    bool is_interposable() const {
        return is_weak() && linkage != Linkage::linkonce_odr && linkage != Linkage::weak_odr;
    }
    bool binds_locally() const {
        return is_dso_local || is_local() || (visibility != Visibility::standard && linkage != Linkage::extern_weak);
    }
};

struct Module {
    Module();
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    Storage storage;
    Types types{storage};
    std::string_view source_name, triple, data_layout, assembly;
    std::string_view default_chip; // that a newer LLVM's triple named; for a family, the generic one

    IdVector<GlobalId, Global> globals; // in the order of first mention
    // In the order of their definitions. A global that an upgrade has made needless is in none.
    std::vector<GlobalId> functions, variables, aliases; // ifuncs are among the aliases

    Graph constants;
    IdVector<MetadataId, Metadata> metadata;
    std::vector<NamedMetadata> named_metadata;
    IdVector<AttributeSetId, AttributeSet> attribute_sets;
    IdVector<AttributeListId, AttributeList> attribute_lists;
    IdVector<ScopeId, std::string_view> scopes; // of atomics; the system's has no name

    // Makes its address too.
    GlobalId add_global(std::string_view name, uint32_t space);
    ScopeId scope_named(std::string_view name);

    // Constants are interned, and their text and indices must outlive the module. An aggregate of equal elements is not
    // turned into another form. Fails with Status::invalid_input if it is nested too deeply.
    Value constant(const Node& node, std::span<const Value> sources = {});
    // For a scalar integer type. The value is truncated, or extended by its sign.
    Value integer(const Type* type, int64_t value);
    // For an integer or a float of any width: its low words. The others are zero.
    Value number(const Type* type, std::span<const uint64_t> words);
    Value zero(const Type* type);
    Value undefined(const Type* type, Op which = Op::poison) { return constant({.type = type, .op = which}); }

    const AttributeSet& function_attributes(AttributeListId list) const {
        return attribute_sets[attribute_lists[list].function];
    }
    const AttributeSet& result_attributes(AttributeListId list) const {
        return attribute_sets[attribute_lists[list].result];
    }
    const AttributeSet& parameter_attributes(AttributeListId list, size_t index) const {
        const std::span<const AttributeSetId> sets = attribute_lists[list].parameters;
        return attribute_sets[index < sets.size() ? sets[index] : no_attributes];
    }

    // Null if the id is none, or names another kind.
    template <typename Kind>
    const Kind* metadata_as(MetadataId id) const {
        return id ? std::get_if<Kind>(&metadata[id]) : nullptr;
    }
    // Each is empty unless the id names that kind.
    std::string_view string_of(MetadataId id) const;
    std::span<const MetadataId> operands_of(MetadataId id) const;
    const NamedMetadata* find_named_metadata(std::string_view name) const;
    MetadataId find_flag(std::string_view name) const;

private:
    InternTable<Value> constant_table;
    std::vector<uint16_t> constant_depths;
};

MetadataId find_attachment(std::span<const Attachment> attachments, std::string_view kind);

} // namespace swell::hir
