#pragma once

#include "driver/compile.h"
#include "ir/module.h"

#include <map>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace swell {

OperatingSystem operating_system(const llvm::Module& source);

// The chip and features from the settings and the functions' attributes. All functions must agree on the chip, the
// wave size, xnack and sramecc; the other features are each function's own.
class Targets {
public:
    Targets(const llvm::Module& source, const Settings& settings, OperatingSystem os);

    const Target& of_module() const { return common; }
    const Target& of(const llvm::Function& definition) const;

private:
    Target common;
    std::map<std::string_view, Target> by_features;
};

} // namespace swell
