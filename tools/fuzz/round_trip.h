// What the targets for both of LLVM's forms ask: any input is a clear error, or a module that verifies and prints as
// text which reads back the same.
#pragma once

#include "hir/print.h"
#include "hir/verify.h"
#include "read/read.h"
#include "support/error.h"

#include <cstdio>
#include <cstdlib>

namespace swell {

inline std::string reprint(std::string_view bytes) {
    hir::Module module;
    read_module(bytes, module);
    hir::verify(module);
    return hir::print_module(module);
}

inline int check_round_trip(std::string_view bytes) {
    std::string printed, problem;
    try {
        printed = reprint(bytes);
        if (const std::string again = reprint(printed); again != printed)
            problem = "this:\n" + again + "was read from:";
    } catch (const Error& error) {
        if (!printed.empty() || error.status == Status::internal) problem = error.message;
    }
    if (problem.empty()) return 0;
    std::fprintf(stderr, "error: %s\n%s\n", problem.c_str(), printed.c_str());
    std::abort();
}

} // namespace swell
