#include "finalize/assembly_contents.h"

#include "support/text.h"

#include <algorithm>
#include <cctype>

namespace swell {
namespace {

using namespace content;

struct Clue {
    std::string_view text;
    uint32_t contents;
};

// The first that begins a mnemonic gives its unit.
constexpr Clue prefixes[] = {
    {"v_mfma", matrix},
    {"v_smfmac", matrix},
    {"v_wmma", matrix},
    {"v_swmmac", matrix},
    {"v_", vector},
    {"s_load", scalar_memory},
    {"s_buffer", scalar_memory},
    {"s_scratch", scalar_memory},
    {"s_store", scalar_memory},
    {"s_atomic", scalar_memory},
    {"s_", scalar},
    {"ds_param", parameter_load},
    {"ds_direct", parameter_load},
    {"lds_", parameter_load},
    {"ds_", lds},
    {"buffer_", vector_memory},
    {"tbuffer_", vector_memory},
    {"global_", vector_memory},
    {"scratch_", vector_memory},
    {"flat_", vector_memory},
    {"image_", vector_memory | texture},
    {"exp", exports},
};

// Each that is found anywhere in the line adds to that.
constexpr Clue parts[] = {
    {"f64", doubles},
    {"v_dot", dot_product},
    {"_dot2", dot_product},
    {"dpp", dpp},
    {"row_", dpp},
    {"quad_perm", dpp},
    {"wave_", dpp},
    {"permlane", permlane},
    {"readlane", lane_access},
    {"writelane", lane_access},
    {"div_fmas", div_fmas},
    {"accvgpr", agpr_move},
    {"store", store},
    {"atomic", store},
    {"lds", lds},
    {"branch", branch},
    {"pc_b64", branch},
    {"s_call", branch},
    {"etreg", hardware_register},
    {"_mode", hardware_register},
    {"setprio", hardware_register},
    {"sethalt", hardware_register},
    {"cmpx", writes_exec},
    {"exec", writes_exec},
    {"m0", writes_m0},
    {"gpr_idx", writes_m0},
};

uint32_t contents_of_line(std::string_view line) {
    constexpr std::string_view blanks = " \t\r";
    line = line.substr(0, std::min(line.find(';'), line.find("//")));
    for (;;) {
        line.remove_prefix(std::min(line.size(), line.find_first_not_of(blanks)));
        const std::string_view word = line.substr(0, line.find_first_of(blanks));
        if (word.empty()) return 0;
        if (!word.ends_with(':')) break;
        line.remove_prefix(word.size()); // a label
    }
    const auto* unit = std::ranges::find_if(prefixes, [&](const Clue& clue) { return line.starts_with(clue.text); });
    if (unit == std::end(prefixes)) return anything;
    uint32_t contents = unit->contents;
    for (const Clue& clue : parts)
        if (line.find(clue.text) != std::string_view::npos) contents |= clue.contents;
    return contents;
}

uint32_t contents_of_text(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    uint32_t contents = 0;
    for (std::string_view rest = text; !rest.empty();) contents |= contents_of_line(take_item(rest, '\n'));
    return contents;
}

} // namespace

uint32_t contents_of(const Function& fn, const Instr& instr) {
    return instr.op == Op::inline_asm ? contents_of_text(fn.assembly_of(instr).text) : 0;
}

void declare_hidden_writes(Function& fn) {
    for (InlineAsm& assembly : fn.inline_asm) {
        const uint32_t contents = contents_of_text(assembly.text);
        if ((contents & writes_exec) != 0) assembly.clobbers.insert(reg::exec, 2);
        if ((contents & writes_m0) != 0) assembly.clobbers.insert(reg::m0);
    }
}

} // namespace swell
