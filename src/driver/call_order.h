#pragma once

#include "ir/module.h"

namespace swell {

// The indices of the module's definitions, callees before their callers except round a cycle. Sets Symbol::rank.
std::vector<size_t> order_callees_first(Module& module);

// Sets Symbol::changed_registers of a compiled function, whose callees of lower rank are compiled too.
void record_changed_registers(Module& module, const Definition& definition);

} // namespace swell
