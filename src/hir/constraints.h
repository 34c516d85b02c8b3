// The constraints of inline assembly.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace swell::hir {

struct Constraint {
    enum class Role : uint8_t { input, output, clobber, label };

    Role role = Role::input;
    bool is_indirect = false;
    bool is_early_clobber = false;
    bool has_alternatives = false;
    std::optional<unsigned> tied_to;     // the position of an earlier output
    std::vector<std::string_view> codes; // "v", "VA", "{m0}", "0"; at least one
};

// Nothing if the text is malformed.
std::optional<std::vector<Constraint>> parse_constraints(std::string_view text);

} // namespace swell::hir
