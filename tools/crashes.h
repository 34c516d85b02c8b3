#pragma once

namespace swell {

// From now on, a crash or one of LLVM's fatal errors ends the process with a message about `file_name` and a status:
// 1 if the input was being read, else 4.
void report_crashes(const char* file_name);

} // namespace swell
