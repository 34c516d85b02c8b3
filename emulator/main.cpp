// The swell-run command.
#include "run/expectation.h"
#include "run/launch.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

#include <charconv>
#include <cstdio>

namespace emu {
namespace {

enum ExitStatus : u8 { all_passed = 0, failed = 1, wrong_usage = 2 };

constexpr const char* usage = R"(usage: swell-run CODE_OBJECT --cases FILE [CODE_OBJECT --cases FILE]... [OPTION]...

Runs AMDGPU code objects in an emulator and checks their results.

  --cases FILE            the launch cases for the code object, as JSON
  --case NAME             run only the cases of this name
  --stats OUT.json        write totals, and figures for each case
  --trace                 print every instruction with the values that it wrote
  --convention WHICH      what functions must preserve: c, gfx, either (the default) or unchecked
  --max-instructions N    fail a workgroup that runs more than N instructions (default 20000000)
  --seed N                choose other garbage for registers, LDS and scratch
)";

struct UsageError {
    std::string message;
};

struct CommandLine {
    std::vector<std::string> objects;
    std::vector<std::string> case_files;
    std::optional<std::string> only_case;
    std::string statistics_file;
    RunOptions run;
    bool help = false;
};

u64 parse_count(const std::string& option, const std::string& text) {
    u64 value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end != '\0') throw UsageError{option + " needs a whole number, not '" + text + "'"};
    return value;
}

Convention parse_convention(const std::string& name) {
    constexpr std::pair<const char*, Convention> names[] = {{"either", Convention::either},
                                                            {"c", Convention::c},
                                                            {"gfx", Convention::gfx},
                                                            {"unchecked", Convention::unchecked}};
    for (const auto& [known, convention] : names)
        if (name == known) return convention;
    throw UsageError{"unknown convention '" + name + "'"};
}

CommandLine parse_command_line(std::span<char*> words) {
    CommandLine line;
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string word = words[index];
        const size_t equals = word.find('=');
        const std::string option = word.substr(0, equals);
        const auto value = [&]() -> std::string {
            if (equals != std::string::npos) return word.substr(equals + 1);
            if (++index == words.size()) throw UsageError{option + " needs a value"};
            return words[index];
        };
        if (!word.starts_with('-'))
            line.objects.push_back(word);
        else if (option == "--cases")
            line.case_files.push_back(value());
        else if (option == "--case")
            line.only_case = value();
        else if (option == "--stats")
            line.statistics_file = value();
        else if (word == "--trace")
            line.run.trace = true;
        else if (option == "--convention")
            line.run.convention = parse_convention(value());
        else if (option == "--max-instructions")
            line.run.max_instructions = parse_count(option, value());
        else if (option == "--seed")
            line.run.seed = parse_count(option, value());
        else if (word == "--help" || word == "-h")
            line.help = true;
        else
            throw UsageError{"unknown option " + word};
    }
    if (!line.help && (line.objects.empty() || line.objects.size() != line.case_files.size()))
        throw UsageError{"give a code object, and one --cases FILE for each"};
    return line;
}

template <class Parser>
auto read_file(const std::string& path, Parser parse) {
    const auto contents = llvm::MemoryBuffer::getFile(path);
    if (!contents) bad_input(path + ": " + contents.getError().message());
    try {
        return parse(std::string_view((*contents)->getBuffer()));
    } catch (const InputError& error) {
        bad_input(path + ": " + error.message);
    }
}

CodeObject read_code_object(const std::string& path) {
    return read_file(path, [](std::string_view bytes) {
        return load_code_object({reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
    });
}

class Session {
public:
    explicit Session(const CommandLine& line) : line_(line) {}

    ExitStatus run() {
        for (size_t index = 0; index < line_.objects.size(); ++index) {
            try {
                run_file(line_.objects[index], line_.case_files[index]);
            } catch (const InputError& error) {
                report_error(error.message);
            }
        }
        if (passed_ + failed_ == 0)
            report_error(line_.only_case ? "no case is named " + *line_.only_case : "there are no cases");
        if (!line_.statistics_file.empty()) write_statistics();
        std::printf("%u passed, %u failed\n", passed_, failed_);
        return failed_ == 0 ? all_passed : failed;
    }

private:
    void report_error(const std::string& message) {
        std::fflush(stdout);
        std::fprintf(stderr, "swell-run: error: %s\n", message.c_str());
        ++failed_;
    }

    void run_file(const std::string& object_path, const std::string& cases_path) {
        LoadedObject loaded(read_code_object(object_path));
        for (const Case& launch : read_file(cases_path, parse_cases)) {
            if (line_.only_case && launch.name != *line_.only_case) continue;
            Statistics statistics;
            const std::string problem = run_case(loaded, launch, statistics);
            if (!problem.empty())
                std::printf("FAIL %s: case \"%s\": %s\n", object_path.c_str(), launch.name.c_str(), problem.c_str());
            ++(problem.empty() ? passed_ : failed_);
            total_.instructions += statistics.instructions;
            total_.waves += statistics.waves;
            llvm::json::Object figures = to_json(statistics);
            figures["object"] = llvm::json::fixUTF8(object_path);
            figures["name"] = launch.name;
            figures["passed"] = problem.empty();
            case_figures_.push_back(std::move(figures));
        }
    }

    // Returns what went wrong, if anything.
    std::string run_case(LoadedObject& loaded, const Case& launch, Statistics& statistics) const {
        try {
            const LaunchResult result = launch_kernel(loaded, launch, line_.run);
            statistics = result.statistics;
            std::string problems;
            for (size_t index = 0; index < launch.arguments.size(); ++index) {
                const std::optional<Expectation>& expect = launch.arguments[index].expect;
                if (const std::string found = expect ? find_mismatches(*expect, result.buffers[index]) : "";
                    !found.empty())
                    problems += format("%sbuffer %zu: %s", problems.empty() ? "" : "\n  ", index, found.c_str());
            }
            return problems;
        } catch (const RunFailure& failure) {
            return failure.message;
        } catch (const InputError& error) {
            return "error: " + error.message;
        }
    }

    static llvm::json::Object to_json(const Statistics& statistics) {
        return llvm::json::Object{{"instructions", statistics.instructions}, {"waves", statistics.waves}};
    }

    void write_statistics() {
        llvm::json::Object figures = to_json(total_);
        figures["cases"] = std::move(case_figures_);
        llvm::Error error = llvm::writeToOutput(line_.statistics_file, [&](llvm::raw_ostream& out) {
            llvm::json::OStream(out, 2).value(std::move(figures));
            out << '\n';
            return llvm::Error::success();
        });
        if (error) report_error(llvm::toString(std::move(error)));
    }

    const CommandLine& line_;
    unsigned passed_ = 0;
    unsigned failed_ = 0;
    Statistics total_;
    llvm::json::Array case_figures_;
};

} // namespace
} // namespace emu

int main(int argc, char** argv) {
    try {
        const emu::CommandLine line = emu::parse_command_line({argv + 1, argv + argc});
        if (!line.help) return emu::Session(line).run();
        std::fputs(emu::usage, stdout);
        return emu::all_passed;
    } catch (const emu::UsageError& error) {
        std::fprintf(stderr, "swell-run: error: %s\n%s", error.message.c_str(), emu::usage);
        return emu::wrong_usage;
    }
}
