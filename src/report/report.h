// What `--report` says about each function.
#pragma once

#include "report/format.h"

#include <cstdint>
#include <string>
#include <vector>

namespace swell {

struct SourcePlace {
    std::string file;
    uint32_t line = 0; // 0 if unknown

    // "FILE:LINE", or empty.
    std::string text() const { return line == 0 ? "" : file + ":" + std::to_string(line); }
};

// Values that are live at one time, before any is spilled. Vector ones include those for AGPRs.
struct Demand {
    uint32_t scalar = 0, vector = 0;
};

namespace mark {
enum : uint8_t {
    divergent = 1 << 0, // some lanes may be waiting elsewhere
    spill = 1 << 1,
    reload = 1 << 2,
    whole_wave = 1 << 3,
    whole_quad = 1 << 4,
};
} // namespace mark

struct AssemblyLine {
    uint32_t offset_bytes = 0;
    std::string text;
    SourcePlace source;
    Demand demand;
    uint8_t marks = 0;
};

// Live values that one kind of instruction made at one source line.
struct Holder {
    std::string operation;
    SourcePlace source;
    uint32_t registers = 0;
};

// The point at which one register file is wanted most.
struct Peak {
    uint32_t registers = 0;
    uint32_t budget = 0;
    SourcePlace source;
    std::vector<Holder> holders; // the largest few
};

struct FunctionReport {
    std::string name;
    bool is_entry_point = false;
    // With everything that it can call. `vgprs` includes the AGPRs.
    uint32_t sgprs = 0, vgprs = 0, agprs = 0;
    uint64_t scratch_bytes = 0;
    bool has_dynamic_stack = false;
    uint32_t lds_bytes = 0;
    uint32_t code_bytes = 0;
    uint32_t spilled_sgprs = 0, spilled_vgprs = 0;
    // Of an entry point.
    uint32_t waves_per_simd = 0;
    std::vector<std::string> occupancy_limits; // none if it is the most that the chip allows

    Peak scalar_peak, vector_peak;
    // Where each starts. Spill code is counted apart for stores and reloads, an instruction at a time.
    std::vector<SourcePlace> waterfalls, whole_wave_regions, whole_quad_regions, spills, reloads;
    std::vector<AssemblyLine> assembly;
};

struct Report {
    std::string chip;
    uint32_t wave_size = 0;
    uint32_t max_waves_per_simd = 0;
    std::vector<FunctionReport> functions;
};

// A labelled line of a function's summary, the same in text and in HTML.
struct Fact {
    std::string label, value;
};

std::vector<Fact> summarise(const Report& report, const FunctionReport& function);

std::string write_text(const Report& report);
std::string write_json(const Report& report);
std::string write_html(const Report& report);

} // namespace swell
