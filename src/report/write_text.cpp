#include "report/report.h"

#include <algorithm>
#include <map>

namespace swell {
namespace {

using std::to_string;

constexpr size_t listed_places = 4;

std::string at(const SourcePlace& place) {
    return place.line == 0 ? "" : " at " + place.text();
}

// How many there are, and the source lines that have most.
std::string count_places(const std::vector<SourcePlace>& places) {
    std::map<std::string, size_t> counts;
    for (const SourcePlace& place : places)
        if (place.line != 0) ++counts[place.text()];
    std::vector<std::pair<std::string, size_t>> busiest(counts.begin(), counts.end());
    std::ranges::sort(busiest,
                      [](auto& a, auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
    std::string list;
    for (size_t i = 0; i < std::min(busiest.size(), listed_places); ++i)
        list += (i == 0 ? "" : ", ") + to_string(busiest[i].second) + " at " + busiest[i].first;
    if (busiest.size() > listed_places) list += ", ...";
    return to_string(places.size()) + (list.empty() ? "" : " (" + list + ")");
}

std::string describe_occupancy(const Report& report, const FunctionReport& function) {
    std::string text =
        to_string(function.waves_per_simd) + " of " + to_string(report.max_waves_per_simd) + " waves per SIMD";
    for (size_t i = 0; i < function.occupancy_limits.size(); ++i)
        text += (i == 0 ? ", limited by " : " and ") + function.occupancy_limits[i];
    return text;
}

// What holds the registers is worth reading only if they ran out or cost occupancy.
void add_peak(std::vector<Fact>& facts, const char* label, const Peak& peak, bool explains) {
    facts.push_back(
        {label, to_string(peak.registers) + " live, budget " + to_string(peak.budget) + "," + at(peak.source)});
    if (peak.source.line == 0) facts.back().value.pop_back();
    if (!explains) return;
    for (const Holder& holder : peak.holders)
        facts.push_back({"", to_string(holder.registers) + " from " + holder.operation + at(holder.source)});
}

// Names come from the input, and must not drive the terminal.
std::string printable(std::string text) {
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return text;
}

} // namespace

std::vector<Fact> summarise(const Report& report, const FunctionReport& function) {
    std::vector<Fact> facts = {
        {"registers", to_string(function.sgprs) + " SGPRs, " + to_string(function.vgprs) + " VGPRs" +
                          (function.agprs == 0 ? "" : " (" + to_string(function.agprs) + " are AGPRs)")},
        {"memory", to_string(function.lds_bytes) + " bytes of static LDS, " + to_string(function.scratch_bytes) +
                       " of scratch" + (function.has_dynamic_stack ? " and a dynamic stack" : "") + ", " +
                       to_string(function.code_bytes) + " of code"},
    };
    if (function.is_entry_point) facts.push_back({"occupancy", describe_occupancy(report, function)});
    facts.push_back(
        {"spilled", to_string(function.spilled_sgprs) + " SGPRs, " + to_string(function.spilled_vgprs) + " VGPRs"});

    const auto limits = [&](const char* file) { return std::ranges::count(function.occupancy_limits, file) != 0; };
    add_peak(facts, "scalar peak", function.scalar_peak, function.spilled_sgprs != 0 || limits("sgprs"));
    add_peak(facts, "vector peak", function.vector_peak, function.spilled_vgprs != 0 || limits("vgprs"));
    const std::pair<const char*, const std::vector<SourcePlace>&> lists[] = {
        {"spill instructions", function.spills},
        {"reload instructions", function.reloads},
        {"waterfall loops", function.waterfalls},
        {"whole-wave regions", function.whole_wave_regions},
        {"whole-quad regions", function.whole_quad_regions},
    };
    for (const auto& [label, places] : lists)
        if (!places.empty()) facts.push_back({label, count_places(places)});
    return facts;
}

std::string write_text(const Report& report) {
    constexpr size_t value_column = 23;
    std::string text;
    for (const FunctionReport& function : report.functions) {
        text += (function.is_entry_point ? "kernel " : "function ") + printable(function.name) + " (" + report.chip +
                ", wave" + to_string(report.wave_size) + ")\n";
        for (const Fact& fact : summarise(report, function)) {
            std::string line = "  " + fact.label;
            line.resize(value_column + (fact.label.empty() ? 2 : 0), ' ');
            text += line + printable(fact.value) + "\n";
        }
    }
    return text;
}

} // namespace swell
