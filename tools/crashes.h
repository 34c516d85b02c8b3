#pragma once

#include <cstddef>

namespace swell {

// From now on, a crash or one of LLVM's fatal errors ends the process with a message about `file_name` and a status:
// 1 if the input was being read, else 4.
void report_crashes(const char* file_name);

// Caps the process's memory far above what an input of this size needs. A corrupt count in bitcode then ends in a
// failed allocation and a message, where it could have had the system kill the process.
void limit_memory(size_t input_bytes, unsigned threads);

} // namespace swell
