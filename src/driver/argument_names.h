#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace swell {

// Of all the names inside functions, swell needs only those of kernel arguments, for the metadata. LLVM's reader keeps
// all or none, and in a large function its tables of names take a quarter of the whole compilation. So the arguments'
// names are picked out of the bitcode beforehand, and the reader is told to keep none.
class ArgumentNames {
public:
    // Nothing if the bitcode has too few names for this to pay, or is in any way unusual.
    static std::optional<ArgumentNames> pick_from(std::string_view bitcode);

    // The module must have been read from that bitcode.
    void give_to(llvm::Module& module) const;

    struct Name {
        unsigned argument;
        std::string text;
    };
    std::vector<std::vector<Name>> by_definition;
};

} // namespace swell
