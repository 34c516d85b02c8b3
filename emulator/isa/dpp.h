#pragma once

#include "isa/syntax.h"

namespace emu {

// Turns any DPP16 or DPP8 control into the source lane of each lane.
Dpp parse_dpp(const Syntax& syntax);

} // namespace emu
