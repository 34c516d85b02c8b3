// Files for the commands. "-" names standard input or output. Failures are thrown as Status::invalid_input.
#pragma once

#include <string>
#include <string_view>

namespace swell {

std::string read_file(const std::string& path);
// A regular file is replaced in one step, so a failure leaves it as it was.
void write_file(const std::string& path, std::string_view bytes);
// To standard error. Safe in a signal handler.
void print_message(std::string_view text);

} // namespace swell
