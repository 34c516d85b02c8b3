#pragma once

#include <string_view>

namespace swell {

// LLVM's assembler recurses on expressions, and does whatever its directives ask for. This fails for text that could
// exhaust its stack, time or memory, or have it read a file.
void check_assembly_limits(std::string_view text);

} // namespace swell
