// Launch cases, as docs/cases.md describes them.
#pragma once

#include "base/bits.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace emu {

struct ElementType {
    enum Kind : u8 { unsigned_int, signed_int, floating };

    const char* name;
    u8 bytes;
    Kind kind;
};

struct Expectation {
    ElementType type{};
    std::vector<u8> data;
    std::vector<u64> skip; // sorted
    std::optional<double> ulp;
    std::optional<double> absolute;
    std::optional<double> relative;
};

struct Argument {
    enum Kind : u8 { value, local, buffer };

    Kind kind = value;
    std::vector<u8> bytes; // the value, or the first contents of the buffer
    u32 local_bytes = 0;
    std::optional<Expectation> expect;
};

using Triple = std::array<u32, 3>;

struct Case {
    std::string name;
    std::string kernel;
    Triple grid{1, 1, 1}; // in work-items
    Triple workgroup{1, 1, 1};
    Triple global_offset{};
    u32 dimensions = 1;
    u32 dynamic_lds_bytes = 0;
    std::vector<Argument> arguments;
};

std::vector<Case> parse_cases(std::string_view text);

} // namespace emu
