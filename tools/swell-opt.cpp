// Runs chosen passes on swell's own IR text, for tests.
#include "crashes.h"
#include "driver/command_line.h"
#include "driver/pipeline.h"
#include "files.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "object/object.h"

namespace swell {
namespace {

constexpr const char* usage =
    "usage: swell-opt [--passes=A,B,FIRST..LAST] FILE.sir [-o OUTPUT] [FLAG...]\n"
    "Reads the text that swell --print-after writes, runs the passes and prints the result.\n"
    "If the last pass is `encode`, it writes what -filetype asks for instead. The other flags are swell's.\n";

// One pass, or the rows of the pipeline from FIRST..LAST.
std::span<const Pass> find_passes(std::string_view names) {
    const size_t dots = names.find("..");
    const Pass* first = &find_pass(names.substr(0, dots));
    const Pass* last = dots == std::string_view::npos ? first : &find_pass(names.substr(dots + 2));
    if (last < first) throw Error{Status::usage, "the passes '" + std::string(names) + "' are in the wrong order"};
    return {first, last + 1};
}

std::string run_passes(Module& module, CommandLine command) {
    bool encodes = !command.passes.empty() && command.passes.back() == "encode";
    if (encodes) command.passes.pop_back();
    PassRunner runner(command.settings.debugging);
    std::string text;
    std::vector<Code> code;
    for (Definition& definition : module.definitions) {
        Function& fn = *definition.function;
        runner.inspect("parse", fn);
        Analyses analyses;
        for (const std::string& name : command.passes)
            for (const Pass& pass : find_passes(name)) runner.run(pass, fn, analyses);
        if (encodes)
            runner.step("encode", &fn, [&] { code.push_back(encode(definition)); });
        else
            text += print_function(fn);
    }
    return encodes ? write_output(module, code, command.settings.file_type) : text;
}

void run(CommandLine command) {
    if (command.wants_help || command.wants_version) return write_file("-", usage);
    if (command.output.empty()) command.output = "-";
    check_outputs(command.inputs, {&command.output, 1});
    command.settings.debugging.print = write_to_error_stream;
    std::string output;
    for (const std::string& input : command.inputs) {
        report_crashes(input.c_str());
        Module module;
        module.options = command.settings.options;
        const std::string text = read_file(input);
        parse_module(text, module);
        output += run_passes(module, command);
    }
    write_file(command.output, output);
}

} // namespace
} // namespace swell

int main(int argc, char** argv) {
    try {
        swell::run(swell::parse_command_line({argv + 1, argv + argc}));
        return 0;
    } catch (const swell::Error& error) {
        swell::print_message(swell::describe_error(error, "swell-opt"));
        return static_cast<int>(error.status);
    } catch (const std::bad_alloc&) {
        swell::print_message("swell-opt: error: out of memory\n");
        return static_cast<int>(swell::Status::invalid_input);
    }
}
