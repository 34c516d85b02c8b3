#pragma once

#include "ir/module.h"

#include <string_view>

namespace swell {

// Reads the functions that print_function writes into `module`. A ";" begins a comment. Only the syntax and the
// ranges of ids are checked: the rest is the verifier's job.
void parse_module(std::string_view text, Module& module);

} // namespace swell
