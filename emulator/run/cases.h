// Launch cases, as docs/internals/cases.md describes them.
#pragma once

#include "base/chip.h"
#include "run/grid.h"

#include <array>
#include <functional>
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

// Gives the bytes of a descriptor, whose layout depends on the chip.
using DescriptorMaker = std::function<std::vector<u8>(const Chip&)>;

struct Argument {
    enum Kind : u8 { value, local, buffer, image };

    bool has_memory() const { return kind == buffer || kind == image; }
    // What the code receives, apart from any address.
    std::vector<u8> passed_bytes(const Chip& chip) const {
        return descriptor ? descriptor(chip) : kind == value ? bytes : std::vector<u8>();
    }

    Kind kind = value;
    std::vector<u8> bytes;      // the value, or the first contents of the memory
    DescriptorMaker descriptor; // of a sampler, or what a shader gets instead of a pointer, without the address
    u32 local_bytes = 0;
    std::optional<Expectation> expect;
};

// In pixels, with y downwards.
struct Vertex {
    float x;
    float y;
    float z = 0;
    float w = 1;
};

// Four channels at each of the three vertices.
using Attribute = std::array<float, 12>;

struct Triangle {
    std::array<Vertex, 3> vertices;
    std::vector<Attribute> attributes;
};

struct RenderTarget {
    u32 index = 0;
    u32 pixel_bytes = 16;
    std::optional<Expectation> expect;
};

struct Drawing {
    u32 width = 0;
    u32 height = 0;
    std::vector<Triangle> triangles;
    std::vector<RenderTarget> targets;
};

struct Case {
    bool is_shader() const { return shader_lanes != 0; }

    std::string name;
    std::string entry; // the kernel or shader
    Grid grid;
    u32 dynamic_lds_bytes = 0;
    std::vector<Argument> arguments;
    u32 shader_lanes = 0;           // a shader's object does not record its wave size
    std::optional<Drawing> drawing; // for a pixel shader, instead of the grid
    bool is_generated = false;
};

std::vector<Case> parse_cases(std::string_view text);

} // namespace emu
