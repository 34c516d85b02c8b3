#include "machine/instruction.h"

#include "base/error.h"

namespace emu {

std::string register_name(unsigned id) {
    if (id >= reg::a0) return format("a%u", id - reg::a0);
    if (id >= reg::v0) return format("v%u", id - reg::v0);
    if (id >= reg::exec) return id == reg::exec ? "exec_lo" : "exec_hi";
    if (id == reg::m0) return "m0";
    if (id >= reg::ttmp) return format("ttmp%u", id - reg::ttmp);
    if (id >= reg::vcc) return id == reg::vcc ? "vcc_lo" : "vcc_hi";
    return format("s%u", id);
}

} // namespace emu
