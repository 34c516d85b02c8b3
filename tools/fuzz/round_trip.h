// What the targets for both of LLVM's forms ask: any input is a clear error, or a module that verifies, prints as
// text which reads back the same, and compiles or is refused.
#pragma once

#include "driver/compile.h"
#include "hir/print.h"
#include "hir/verify.h"
#include "read/read.h"
#include "support/error.h"
#include "support/text.h"

#include <cstdio>
#include <cstdlib>
#include <set>

namespace swell {

inline std::string reprint(std::string_view bytes) {
    hir::Module module;
    read_module(bytes, module);
    hir::verify(module);
    return hir::print_module(module);
}

// The printer numbers metadata and groups of attributes as they were read, so their numbers and order are left out.
inline std::set<std::string> lines_of(std::string_view text) {
    std::set<std::string> lines;
    while (!text.empty()) {
        std::string line;
        for (char letter : take_item(text, '\n'))
            if (letter < '0' || letter > '9' || !(line.ends_with('!') || line.ends_with('#'))) line += letter;
        // A node that was dropped is written in place as an empty one, and then has a number like any other.
        for (size_t empty = 0; (empty = line.find("!{}", empty)) != std::string::npos;) line.erase(empty + 1, 2);
        if (line != "! = !" && !line.empty()) lines.insert(line);
    }
    return lines;
}

// For the chip that the module names, or else for one of each architecture in turn.
inline void compile_without_bug(std::string_view bytes) {
    Settings settings;
    settings.file_type = FileType::relocatable;
    settings.debugging.verify_each = true;
    Error error = compile(bytes, settings).error;
    if (error.status == Status::usage) {
        settings.chip = bytes.size() % 2 == 0 ? "gfx942" : "gfx1100";
        error = compile(bytes, settings).error;
    }
    if (error.status == Status::internal) throw Error(error);
}

inline int check_round_trip(std::string_view bytes) {
    std::string printed, problem;
    try {
        printed = reprint(bytes);
        std::vector<std::string> changed;
        std::ranges::set_symmetric_difference(lines_of(printed), lines_of(reprint(printed)),
                                              std::back_inserter(changed));
        if (!changed.empty()) problem = "only one of two readings has: " + changed[0];
        compile_without_bug(bytes);
    } catch (const Error& error) {
        if (!printed.empty() || error.status == Status::internal) problem = error.message;
    }
    if (problem.empty()) return 0;
    std::fprintf(stderr, "error: %s\n%s\n", problem.c_str(), printed.c_str());
    std::abort();
}

} // namespace swell
