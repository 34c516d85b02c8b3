#pragma once

#include "hir/function_ref.h"
#include "ir/module.h"

#include <functional>

namespace swell {

struct ModuleFacts;
using TargetOf = std::function<const Target&(hir::FunctionRef definition)>;
using IsForOtherChips = bool (*)(std::string_view features, const Target& chip);

// Lowers a module of the typed IR, which it leaves as it is.
class Lowering {
public:
    // Does all that concerns more than one function. If the output `is_linked`, no other code can call its hidden
    // functions.
    // Needs:      a verified module; Module::options, target and os.
    // Guarantees: everything else in `module`, with functions that have no blocks yet.
    Lowering(const hir::Module& source, Module& module, bool is_linked, const TargetOf& target_of);
    ~Lowering();

    // Different functions may be lowered on different threads.
    // Guarantees: Stage::generic, on legal types only, with arguments and results where the calling convention puts
    // them.
    void lower_body(Definition& definition, IsForOtherChips is_for_other_chips) const;

private:
    std::unique_ptr<ModuleFacts> facts;
};

} // namespace swell
