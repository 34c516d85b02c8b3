#pragma once

namespace swell {

// From now on, a crash ends the process with a message about this input, which must stay alive.
void report_crashes(const char* file_name);

} // namespace swell
