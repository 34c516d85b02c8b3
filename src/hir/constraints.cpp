#include "hir/constraints.h"

#include <llvm/ADT/StringExtras.h>

namespace swell::hir {
namespace {

using Role = Constraint::Role;

// How long the code at the start of `text` is, once any prefix is dropped; 0 if there is none.
size_t take_code_length(llvm::StringRef& text) {
    if (text.starts_with("{")) return text.find('}') + 1;
    if (llvm::isDigit(text[0])) return text.take_while(llvm::isDigit).size();
    if (text.consume_front("^")) return 2;
    if (!text.consume_front("@")) return 1;
    if (text.empty() || !llvm::isDigit(text[0])) return 0;
    const size_t length = text[0] - '0';
    text = text.drop_front();
    return length;
}

bool parse(llvm::StringRef text, const std::vector<Constraint>& earlier, Constraint& result) {
    result.role = text.consume_front("~")   ? Role::clobber
                  : text.consume_front("=") ? Role::output
                  : text.consume_front("!") ? Role::label
                                            : Role::input;
    if (result.role == Role::clobber && !text.starts_with("{")) return false;
    result.is_indirect = text.consume_front("*");
    const llvm::StringRef modifiers = text.take_while([](char c) { return c == '&' || c == '%'; });
    result.is_early_clobber = modifiers.contains('&');
    if (result.is_early_clobber && result.role != Role::output) return false;
    for (text = text.drop_front(modifiers.size()); !text.empty();) {
        if (text.consume_front("|")) {
            result.has_alternatives = true;
            continue;
        }
        const size_t length = take_code_length(text);
        if (length == 0 || length > text.size()) return false;
        const llvm::StringRef code = result.codes.emplace_back(text.take_front(length));
        text = text.drop_front(length);
        if (!llvm::isDigit(code[0])) continue;
        unsigned position = 0;
        if (code.getAsInteger(10, position) || position >= earlier.size()) return false;
        if (earlier[position].role != Role::output || result.role != Role::input) return false;
        if (result.codes.size() == 1) result.tied_to = position;
    }
    return !result.codes.empty();
}

} // namespace

std::optional<std::vector<Constraint>> parse_constraints(std::string_view text) {
    std::vector<Constraint> constraints;
    if (text.empty()) return constraints;
    for (llvm::StringRef item : llvm::split(text, ',')) {
        Constraint next;
        if (!parse(item, constraints, next)) return std::nullopt;
        constraints.push_back(std::move(next));
    }
    return constraints;
}

} // namespace swell::hir
