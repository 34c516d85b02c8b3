#pragma once

#include <string>
#include <string_view>

namespace swell {

// The bytes of a text file as LLVM's lexer wants them: UTF-8 with no byte-order mark, and a zero only at the end.
// Fails with Status::invalid_input if they are not text, or nest so deeply that the parser could exhaust the stack.
std::string source_text(std::string_view bytes);

// Gives their present names to the words of older text that LLVM's parser no longer knows. Returns whether it had any.
bool respell_old_keywords(std::string& text);

} // namespace swell
