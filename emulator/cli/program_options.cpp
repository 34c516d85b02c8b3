#include "cli/program_options.h"

#include <algorithm>

namespace emu {
namespace {

constexpr std::pair<std::string_view, Setting Target::*> features[] = {{":sramecc", &Target::sram_ecc},
                                                                       {":xnack", &Target::xnack}};

} // namespace

std::optional<Target> parse_target_id(std::string_view id) {
    const std::string_view name = id.substr(0, id.find(':'));
    const auto chip = std::ranges::find(all_chips(), name, &Chip::name);
    if (chip == all_chips().end()) return std::nullopt;
    Target target{&*chip, Setting::any, Setting::any};
    for (id.remove_prefix(name.size()); !id.empty();) {
        const size_t sign = id.find_first_of("+-");
        const auto* feature = std::ranges::find(features, id.substr(0, sign), [](auto row) { return row.first; });
        if (sign == std::string_view::npos || feature == std::end(features)) return std::nullopt;
        target.*feature->second = id[sign] == '+' ? Setting::on : Setting::off;
        id.remove_prefix(sign + 1);
    }
    return target;
}

std::string target_id(const Target& target) {
    std::string id = target.chip->name;
    for (const auto& [name, member] : features)
        if (target.*member >= Setting::off) id += std::string(name) + (target.*member == Setting::on ? '+' : '-');
    return id;
}

} // namespace emu
