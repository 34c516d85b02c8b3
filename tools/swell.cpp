// The compiler's command.
#include "crashes.h"
#include "driver/command_line.h"
#include "files.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace swell {
namespace {

constexpr const char* usage = "usage: swell INPUT... [-o OUTPUT] [FLAG...]\n"
                              "Compiles optimised LLVM IR, as text or bitcode, for an AMD GPU.\n"
                              "Flags take one dash or two.\n\n";

// Beside the input, with the extension of the file type in place of .ll or .bc.
std::string output_path(const CommandLine& command, std::string input) {
    constexpr const char* extensions[] = {".hsaco", ".o", ".s"};
    if (!command.output.empty()) return command.output;
    if (input == "-") return input;
    if (input.ends_with(".ll") || input.ends_with(".bc")) input.resize(input.size() - 3);
    return input + extensions[static_cast<int>(command.settings.file_type)];
}

void print_times(const Result& result) {
    auto print_row = [&](std::string_view name, uint64_t nanoseconds) {
        double microseconds = static_cast<double>(nanoseconds) / 1e3;
        std::fprintf(stderr, "%-24s %10.3f ms %8.3f us/instruction\n", std::string(name).c_str(), microseconds / 1e3,
                     microseconds / static_cast<double>(std::max<uint64_t>(result.input_instructions, 1)));
    };
    print_message("CPU time for " + std::to_string(result.input_instructions) + " IR instructions\n");
    uint64_t total = 0;
    for (const PassTime& time : result.times) {
        print_row(time.pass, time.nanoseconds);
        total += time.nanoseconds;
    }
    print_row("total", total);
}

Status compile_file(const CommandLine& command, const std::string& input) {
    const char* name = input == "-" ? "<stdin>" : input.c_str();
    report_crashes(name);
    try {
        std::string bytes = read_file(input);
        limit_resources(bytes.size(), command.settings.threads);
        Result result = compile(bytes, command.settings);
        if (!result.succeeded()) throw Error(result.error);
        const std::string output = output_path(command, input);
        write_file(output, result.output);
        if (!result.report.empty()) output == "-" ? print_message(result.report) : write_file("-", result.report);
        if (command.settings.debugging.time_passes) print_times(result);
        return Status::ok;
    } catch (const Error& error) {
        print_message(describe_error(error, name));
        return error.status;
    } catch (const std::bad_alloc&) {
        print_message(describe_error({Status::invalid_input, "out of memory"}, name));
        return Status::invalid_input;
    }
}

// Goes on after a failure, and returns the first one's status.
Status run(CommandLine command) {
    if (command.wants_help || command.wants_version) {
        write_file("-", command.wants_help ? usage + describe_flags() : std::string("swell ") + version() + "\n");
        return Status::ok;
    }
    if (!command.passes.empty()) throw Error{Status::usage, "-passes is a flag of swell-opt"};
    command.settings.debugging.print = print_message;
    command.settings.on_new_thread = watch_stack;
    Status first_failure = Status::ok;
    for (const std::string& input : command.inputs) {
        command.settings.free_memory = &input != &command.inputs.back();
        Status status = compile_file(command, input);
        if (first_failure == Status::ok) first_failure = status;
    }
    return first_failure;
}

} // namespace
} // namespace swell

int main(int argc, char** argv) {
    swell::Status status = swell::Status::ok;
    try {
        status = swell::run(swell::parse_command_line({argv + 1, argv + argc}));
    } catch (const swell::Error& error) {
        swell::print_message(swell::describe_error(error, "swell") + "Run swell --help for the flags.\n");
        status = error.status;
    }
#ifndef __LLVM_INSTR_PROFILE_GENERATE
    // Nothing is buffered, and LLVM's static destructors would only take time.
    _exit(static_cast<int>(status));
#endif
    return static_cast<int>(status);
}
