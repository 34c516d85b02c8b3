#pragma once

#include "driver/compile.h"
#include "object/object.h"
#include "select/use_counts.h"

#include <optional>
#include <span>

namespace swell {

class Recorder;

// What one pass keeps up to date for the next, within a function.
struct Analyses {
    std::optional<UseCounts> use_counts;
};

struct Pass {
    const char* name;
    void (*run)(Function&, Analyses&);
    bool is_optional = false; // -O0 leaves it out
};

// The passes from a lowered function to one that can be encoded, in order.
std::span<const Pass> pipeline();
// Fails with Status::usage if there is none of that name.
const Pass& find_pass(std::string_view name);

bool is_linked(const Module& module, FileType type);
std::string write_output(const Module& module, std::span<const Code> code, FileType type);

// Runs the steps of a compilation on one thread: names them in errors, and times, prints and verifies as asked.
class PassRunner {
public:
    // Fails with Status::usage if `debugging` names a pass that does not exist or cannot be left out.
    explicit PassRunner(const Debugging& debugging);

    void run(const Pass& pass, Function& fn, Analyses& analyses);
    // `recorder` is null unless a report is wanted.
    void run_pipeline(Function& fn, const Options& options, Recorder* recorder);
    // Prints and verifies `fn`, if asked to, as the result of the step `name`.
    void inspect(const char* name, const Function& fn);

    // `fn` is null for a step on the whole module.
    template <typename Work>
    void step(const char* name, const Function* fn, Work work) {
        uint64_t start = begin_step(name, fn);
        try {
            work();
        } catch (Error& error) {
            if (error.pass.empty()) error.pass = name;
            if (error.function.empty() && fn != nullptr) error.function = fn->name;
            throw;
        }
        end_step(name, start);
    }

    void add_time(PassTime time);
    const std::vector<PassTime>& times() const { return totals; }

private:
    uint64_t begin_step(const char* name, const Function* fn) const;
    void end_step(const char* name, uint64_t start_nanoseconds);

    const Debugging& debugging;
    std::vector<PassTime> totals; // in the order in which the steps first ran
};

} // namespace swell
