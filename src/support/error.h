#pragma once

#include <string>

namespace swell {

// The values are the command's exit statuses.
enum class Status { ok = 0, invalid_input = 1, usage = 2, unsupported = 3, internal = 4 };

// Ends a compilation. Whoever catches it on the way up fills in the function and the pass.
struct Error {
    Status status;
    std::string message;
    std::string function;
    std::string pass;
};

[[noreturn]] void fail_invalid(std::string message);
// `construct` completes the sentence "swell does not support ...".
[[noreturn]] void fail_unsupported(const std::string& construct);
[[noreturn]] void fail_internal(std::string message);
[[noreturn]] void fail_check(const char* condition, const char* file, int line);

} // namespace swell

// An invariant whose failure is swell's bug. Checked in every build: wrong code is worse than no code.
#define SWELL_CHECK(condition) ((condition) ? void() : ::swell::fail_check(#condition, __FILE_NAME__, __LINE__))
