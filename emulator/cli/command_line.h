#pragma once

#include "run/options.h"

#include <optional>

namespace emu {

extern const char* const usage;

struct UsageError {
    std::string message;
};

struct CommandLine {
    std::vector<std::string> objects;
    std::vector<std::string> case_files;
    std::optional<std::string> only_case;
    std::optional<std::string> only_kernel;
    std::string statistics_file;
    std::string picture_file;
    RunOptions run;
    u64 ulp = 0;
    bool compare = false;
    bool help = false;
};

CommandLine parse_command_line(std::span<char*> words);

} // namespace emu
