#include "cli/command_line.h"

#include "base/error.h"

#include <llvm/Support/MemoryBuffer.h>

#include <charconv>

namespace emu {

const char* const usage = R"(usage: swell-run CODE_OBJECT --cases FILE [CODE_OBJECT --cases FILE]... [OPTION]...
       swell-run --compare REFERENCE CODE_OBJECT [--cases FILE] [OPTION]...

Runs AMDGPU code objects in an emulator and checks their results.

  --cases FILE            the launch cases for the code object, as JSON
  --case NAME             run only the cases of this name
  --kernel NAME           run only the cases of this kernel or shader
  --stats OUT.json        write instructions and estimated cycles, in total and for each case
  --png OUT.png           write the first render target of the last case that draws
  --trace                 print every instruction with the values that it wrote
  --compare               run two code objects on the same arguments, made up if there are no cases, and compare memory
  --ulp N                 with --compare, let floats that the reference computes inexactly differ by N steps
  --convention WHICH      what functions must preserve: c, gfx, either (the default) or unchecked
  --allow-llvm-hazards    for other compilers' code: waive the hazard rules that LLVM 22 does not keep to
  --allow-mfma-overlap    for Triton's own code: let the result of an MFMA overlap its sources
  --allow-races FILE      allow the races and stale reads of the functions and source lines that the file lists
  --ideal-memory          look for no races, and let no cache be stale
  --threads N             run workgroups on N threads, or with 0 on all cores (for cases, the default is 1)
  --max-instructions N    fail a workgroup that runs more than N instructions (default 20000000)
  --seed N                choose other garbage for registers, LDS and scratch, and other made-up arguments
)";

namespace {

constexpr u64 max_threads = 1024;

u64 parse_count(const std::string& text) {
    u64 value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end != '\0') throw UsageError{"'" + text + "' is not a whole number"};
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

// A glob on each line. `#` starts a comment at the start of a line or after a space.
void read_allowed_races(const std::string& path, std::vector<std::string>& globs) {
    const auto file = llvm::MemoryBuffer::getFileAsStream(path);
    if (!file) throw UsageError{"cannot read " + path + ": " + file.getError().message()};
    llvm::StringRef text = (*file)->getBuffer();
    text.consume_front("\xef\xbb\xbf");
    if (text.contains('\0')) throw UsageError{path + " is not UTF-8 text"};
    while (!text.empty()) {
        const llvm::StringRef line = text.take_front(text.find_first_of("\r\n"));
        text = text.substr(line.size() + 1);
        const llvm::StringRef glob = line.split(" #").first.split("\t#").first.trim();
        if (!glob.empty() && !glob.starts_with('#')) globs.push_back(glob.str());
    }
}

using Value = const std::string&;

struct Option {
    const char* name;
    bool takes_value;
    void (*apply)(CommandLine&, Value);
};

constexpr Option options[] = {
    {"--cases", true, [](CommandLine& line, Value path) { line.case_files.push_back(path); }},
    {"--case", true, [](CommandLine& line, Value name) { line.only_case = name; }},
    {"--kernel", true, [](CommandLine& line, Value name) { line.only_kernel = name; }},
    {"--stats", true, [](CommandLine& line, Value path) { line.statistics_file = path; }},
    {"--png", true, [](CommandLine& line, Value path) { line.picture_file = path; }},
    {"--trace", false, [](CommandLine& line, Value) { line.run.trace = true; }},
    {"--compare", false, [](CommandLine& line, Value) { line.compare = true; }},
    {"--ulp", true, [](CommandLine& line, Value count) { line.ulp = parse_count(count); }},
    {"--convention", true, [](CommandLine& line, Value name) { line.run.convention = parse_convention(name); }},
    {"--allow-llvm-hazards", false, [](CommandLine& line, Value) { line.run.allowed.llvm_hazards = true; }},
    {"--allow-mfma-overlap", false, [](CommandLine& line, Value) { line.run.allowed.mfma_overlap = true; }},
    {"--allow-races", true, [](CommandLine& line, Value path) { read_allowed_races(path, line.run.allowed_races); }},
    {"--ideal-memory", false, [](CommandLine& line, Value) { line.run.ideal_memory = true; }},
    {"--threads", true,
     [](CommandLine& line, Value count) { line.run.threads = std::min(parse_count(count), max_threads); }},
    {"--max-instructions", true,
     [](CommandLine& line, Value count) { line.run.max_instructions = parse_count(count); }},
    {"--seed", true, [](CommandLine& line, Value seed) { line.run.seed = parse_count(seed); }},
    {"--help", false, [](CommandLine& line, Value) { line.help = true; }},
    {"-h", false, [](CommandLine& line, Value) { line.help = true; }},
};

const Option& find_option(const std::string& name) {
    for (const Option& option : options)
        if (name == option.name) return option;
    throw UsageError{"unknown option " + name};
}

void check_combination(const CommandLine& line) {
    if (!line.compare) {
        if (line.objects.empty() || line.objects.size() != line.case_files.size())
            throw UsageError{"give a code object, and one --cases FILE for each"};
        if (line.ulp != 0) throw UsageError{"--ulp needs --compare"};
        return;
    }
    if (line.objects.size() != 2 || line.case_files.size() > 1)
        throw UsageError{"--compare needs two code objects and at most one --cases FILE"};
    if (!line.statistics_file.empty() || !line.picture_file.empty())
        throw UsageError{"--compare writes no --stats or --png"};
}

} // namespace

CommandLine parse_command_line(std::span<char*> words) {
    CommandLine line;
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string word = words[index];
        if (!word.starts_with('-')) {
            line.objects.push_back(word);
            continue;
        }
        const size_t equals = word.find('=');
        const Option& option = find_option(word.substr(0, equals));
        if (equals != std::string::npos && !option.takes_value)
            throw UsageError{format("%s takes no value", option.name)};
        if (equals == std::string::npos && option.takes_value && ++index == words.size())
            throw UsageError{word + " needs a value"};
        option.apply(line, equals != std::string::npos ? word.substr(equals + 1) : words[index]);
    }
    line.run.timing = !line.statistics_file.empty();
    if (!line.help) check_combination(line);
    return line;
}

} // namespace emu
