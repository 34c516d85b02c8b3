// Metadata. Of debug information, only what leads from an instruction to its line, its function and the calls that
// were inlined. Any MetadataId in here may be none, and may lead round a cycle.
#pragma once

#include "hir/node.h"

namespace swell::hir {

// Other debug information. It also stands for a node that a reader has numbered and not yet read.
struct Dropped {};

struct Tuple {
    std::span<const MetadataId> operands;
    bool is_distinct = false;
};

struct Location {
    MetadataId scope;      // a Subprogram or a LexicalBlock
    MetadataId inlined_at; // a Location
    uint32_t line = 0, column = 0;
};

struct Subprogram {
    MetadataId name, linkage_name; // strings
    MetadataId file;
    uint32_t line = 0;
};

// Also a DILexicalBlockFile, which has line 0.
struct LexicalBlock {
    MetadataId scope, file;
    uint32_t line = 0, column = 0;
};

struct File {
    MetadataId name, directory; // strings
};

// A Value here is a constant.
using Metadata = std::variant<Dropped, std::string_view, Value, Tuple, Location, Subprogram, LexicalBlock, File>;

struct NamedMetadata {
    std::string_view name;
    std::span<const MetadataId> operands;
};

} // namespace swell::hir
