#include "driver/read_input.h"

#include "read/read.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/Triple.h>

namespace swell {
namespace {

constexpr std::string_view default_triple = "amdgcn-amd-amdhsa";

// The size and alignment, in bits, of the types that a data layout may not change.
struct LayoutRow {
    char letter;
    unsigned number;       // a pointer's address space, or else the type's size
    unsigned first_field;  // a pointer's size, or else the alignment
    unsigned second_field; // a pointer's alignment
};

constexpr LayoutRow layout_rows[] = {
    {'p', 0, 64, 64}, {'p', 1, 64, 64}, {'p', 3, 32, 32}, {'p', 4, 64, 64}, {'p', 5, 32, 32},
    {'p', 6, 32, 32}, {'i', 1, 8},      {'i', 8, 8},      {'i', 16, 16},    {'i', 32, 32},
    {'i', 64, 64},    {'f', 16, 16},    {'f', 32, 32},    {'f', 64, 64},    {'v', 64, 64},
    {'v', 96, 128},   {'v', 128, 128},  {'v', 256, 256},  {'v', 512, 512},  {'a', 0, 8},
};

// One entry of a layout, such as "p5:32:32".
bool agrees(llvm::StringRef entry) {
    if (entry == "E") return false;
    if (entry.empty() || !llvm::StringRef("pifva").contains(entry[0])) return true;
    unsigned fields[3] = {};
    llvm::StringRef rest = entry.drop_front();
    for (unsigned& field : fields) {
        const auto [text, after] = rest.split(':');
        if (!text.empty() && text.getAsInteger(10, field)) return true; // no optimiser can have used it
        rest = after;
    }
    if (entry[0] == 'a') fields[1] = std::max(fields[1], 8U);
    return std::ranges::all_of(layout_rows, [&](const LayoutRow& row) {
        return row.letter != entry[0] || row.number != fields[0] ||
               (row.first_field == fields[1] && (row.letter != 'p' || row.second_field == fields[2]));
    });
}

// The layout is the target's, whatever the module says. But offsets that an optimiser worked out under other sizes or
// alignments would no longer match the types. Older versions of LLVM only say less.
void check_layout(std::string_view stated) {
    for (llvm::StringRef entry : llvm::split(stated, '-'))
        if (!agrees(entry)) fail_unsupported("the data layout \"" + std::string(stated) + "\"");
}

} // namespace

void read_input(std::string_view bytes, const std::string& triple, hir::Module& module) {
    read_module(bytes, module, triple.empty() ? "" : module.storage.keep(llvm::Triple::normalize(triple)));
    if (module.triple.empty()) module.triple = default_triple;
    if (module.triple.starts_with("amdgcn")) check_layout(module.data_layout);
}

} // namespace swell
