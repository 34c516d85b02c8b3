#pragma once

#include <cstddef>

namespace swell {

// From now on, a crash or one of LLVM's fatal errors ends the process with a message about `file_name` and a status:
// 1 if the input is at fault, else 4.
void report_crashes(const char* file_name);

// Each further thread calls this first, so that it too can report that its stack is exhausted.
void watch_stack();

// Caps the process's memory, and the processor time of LLVM's reader, far above what an input of this size needs.
// Corrupt or absurd input then ends in a message, where it could have run for hours or had the system kill the process.
void limit_resources(size_t input_bytes, unsigned threads);

} // namespace swell
