// The parts of LLVM's text, from a name up to an instruction. Only the printer's files use this.
#pragma once

#include "hir/ref.h"

#include <string>
#include <unordered_map>

namespace swell::hir {

class TextWriter {
public:
    // Thrown once the text is longer than the limit.
    struct Full {};

    // `module` is null if only types are to be written.
    TextWriter(const Module* module, size_t limit_bytes) : module(module), limit_bytes(limit_bytes) {}

    TextWriter& operator<<(std::string_view words);
    TextWriter& operator<<(uint64_t number) { return *this << std::to_string(number); }
    TextWriter& operator<<(const Type* type) { return expand(type); }
    // A node as an operand, with its type.
    TextWriter& operator<<(Ref value) { return *this << value.type() << " " << Bare{value}; }
    TextWriter& operator<<(MetadataId id);
    struct Bare {
        Ref value;
    };
    TextWriter& operator<<(Bare value) { return expand(value); }

    void write_members(const Type* structure);
    void write_convention(Convention convention);
    // Each attribute follows a space.
    void write_attributes(const AttributeSet& set, bool is_in_group = false);
    void write_attribute_group(AttributeSetId id);
    void write_attachments(std::span<const Attachment> attachments, std::string_view separator);
    void write_instruction(Ref instruction);

    // Values and blocks share one rising series of numbers, which may have gaps.
    static uint64_t number_of(const Body& body, BlockId block) { return body.blocks[block].first.index + block.index; }
    static std::string quoted(std::string_view text);
    static std::string name_with(char sigil, std::string_view name);
    static std::string metadata_name(std::string_view name);

    std::string text;
    const Body* body = nullptr; // that holds the instructions
    // For those whose own names will not do.
    std::unordered_map<const void*, std::string> given_names;
    // What the text has referred to so far, with repeats.
    std::vector<MetadataId> used_metadata;
    std::vector<AttributeSetId> used_groups;

private:
    using Piece = std::variant<std::string, const Type*, Bare>;
    using Pieces = std::vector<Piece>;

    TextWriter& expand(Piece root);
    std::string name_of(const void* object, char sigil, std::string_view own) const;
    void split_type(const Type* type, Pieces& pieces) const;
    void split_value(Ref value, Pieces& pieces) const;
    void write_operand(Value operand);
    void write_access(Ref instruction);
    void write_call(Ref call);

    const Module* module;
    size_t limit_bytes;
};

// Each flag follows a space.
std::string flag_text(const Node& node);
std::string shuffle_mask_text(const Node& shuffle);

} // namespace swell::hir
