// Watches one function go through the pipeline, for the report. It changes nothing in the code.
#pragma once

#include "object/object.h"
#include "report/report.h"

#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace swell {

class Recorder {
public:
    void before_pass(std::string_view pass, Function& fn);
    void after_pass(std::string_view pass, const Function& fn);
    // `instr_words` is where `encode` put each instruction.
    void after_encoding(const Function& fn, const Code& code, std::span<const uint32_t> instr_words);

    FunctionReport report;

private:
    void remember_instructions(const Function& fn);
    void find_waterfalls(const Function& fn);
    void measure_demand(const Function& fn);
    void find_mode_regions(const Function& fn);
    uint8_t spill_mark(const Function& fn, const Instr& instr) const;

    struct Annotation {
        Demand demand;
        bool is_divergent = false;
    };

    // Instructions keep their addresses, and no address is reused while the function lives.
    std::unordered_set<const Instr*> known;
    std::unordered_map<const Instr*, Annotation> annotations;
};

// `recorders` has one entry per definition, all of which have been encoded.
std::string write_report(const Module& module, std::span<Recorder> recorders, ReportFormat format);

} // namespace swell
