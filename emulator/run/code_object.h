// Loads a code object as the runtime would.
#pragma once

#include "base/chip.h"

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace emu {

struct Symbol {
    std::string name;
    u64 offset = 0; // in the image
    u64 size = 0;
    bool is_function = false;
    bool is_local = false;
};

struct ArgumentInfo {
    std::string kind; // the metadata's .value_kind
    u64 offset = 0;
    u64 size = 0;
    u64 pointee_alignment = 0;

    bool is_hidden() const { return kind.starts_with("hidden_"); }
};

// A kernel's entry in the metadata note.
struct KernelInfo {
    std::string name;
    std::string descriptor_symbol;
    std::vector<ArgumentInfo> arguments;
    u64 kernarg_bytes = 0;
    u64 lds_bytes = 0;
    u64 scratch_bytes = 0;
    u64 lanes = 0;
    u64 max_workgroup_size = 0;
    std::optional<std::array<u32, 3>> required_workgroup;
};

struct Range {
    u64 begin = 0;
    u64 end = 0;

    bool contains(u64 offset) const { return offset >= begin && offset < end; }
};

struct CodeObject {
    Target target;
    // Relocated for GlobalMemory::image_base.
    std::vector<u8> image;
    std::vector<Range> executable;
    Range writable;
    std::vector<Symbol> symbols;
    std::vector<KernelInfo> kernels;
    bool is_for_mesa = false;
    // For shaders: the .AMDGPU.config section, as pairs of a register and its value.
    std::vector<std::array<u32, 2>> config;

    const Symbol* find_symbol(std::string_view name) const;
    const Symbol* function_at(u64 offset) const;
    const KernelInfo& kernel(std::string_view name) const;
};

CodeObject load_code_object(std::span<const u8> file);

} // namespace emu
