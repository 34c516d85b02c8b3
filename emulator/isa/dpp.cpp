#include "isa/dpp.h"

#include "base/error.h"

namespace emu {
namespace {

constexpr int none = Dpp::no_lane;

struct Control {
    const char* name;
    int (*source)(int lane, int amount);
};

constexpr int in_row(int lane, int position) {
    return position >= 0 && position < 16 ? (lane & ~15) + position : none;
}

constexpr Control controls[] = {
    {"row_shl", [](int lane, int amount) { return in_row(lane, lane % 16 + amount); }},
    {"row_shr", [](int lane, int amount) { return in_row(lane, lane % 16 - amount); }},
    {"row_ror", [](int lane, int amount) { return in_row(lane, (lane - amount) & 15); }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_xmask", [](int lane, int amount) { return lane ^ amount; }},
    {"row_share", in_row},
    {"row_newbcast", in_row},
    {"wave_shl", [](int lane, int) { return lane < 63 ? lane + 1 : none; }},
    {"wave_shr", [](int lane, int) { return lane > 0 ? lane - 1 : none; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
    {"row_bcast", [](int lane, int last) { return lane > last ? (lane & ~last) - 1 : none; }},
};

void fill_source_lanes(const Syntax& syntax, Dpp& dpp) {
    for (const char* name : {"quad_perm", "dpp8"}) {
        const std::vector<i64> choices = syntax.list(name);
        if (choices.empty()) continue;
        for (size_t lane = 0; lane < max_lanes; ++lane)
            dpp.source_lane[lane] = static_cast<u8>(lane - lane % choices.size() + choices[lane % choices.size()]);
        return;
    }
    for (const Control& control : controls) {
        if (!syntax.has(control.name)) continue;
        const auto amount = static_cast<int>(syntax.number(control.name));
        for (int lane = 0; lane < static_cast<int>(max_lanes); ++lane)
            dpp.source_lane[lane] = static_cast<u8>(control.source(lane, amount));
        return;
    }
    fault("illegal instruction: unknown DPP control");
}

} // namespace

Dpp parse_dpp(const Syntax& syntax) {
    Dpp dpp{.enabled = true,
            .bound_ctrl = syntax.has("bound_ctrl") || syntax.has("dpp8"),
            .fetch_inactive = syntax.number("fi") != 0,
            .written_lanes = 0};
    fill_source_lanes(syntax, dpp);
    const i64 rows = syntax.number("row_mask", 15);
    const i64 banks = syntax.number("bank_mask", 15);
    for (unsigned lane = 0; lane < max_lanes; ++lane)
        if (bit(rows, lane / 16) && bit(banks, lane / 4 % 4)) dpp.written_lanes |= u64{1} << lane;
    return dpp;
}

} // namespace emu
