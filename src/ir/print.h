#pragma once

#include "ir/function.h"

#include <string>

namespace swell {

// The text that parse_module reads: all of the function's state.
std::string print_function(const Function& fn);
// One line of that text, for messages.
std::string print_instr(const Function& fn, const Instr& instr);
// As assembly writes them: "v3", "s[4:5]", "vcc".
std::string register_name(Reg first, unsigned size = 1);
// In double quotes, with octal escapes.
std::string quote(std::string_view text);

} // namespace swell
