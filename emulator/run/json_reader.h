// Reads JSON of a known shape, and says where it differs from that shape.
#pragma once

#include "base/bits.h"

#include <llvm/Support/JSON.h>

namespace emu {

llvm::json::Value parse_json(std::string_view text);

class JsonNode {
public:
    JsonNode(const llvm::json::Value& value, std::string path) : value_(value), path_(std::move(path)) {}

    std::optional<JsonNode> find(const char* key) const;
    JsonNode operator[](const char* key) const;
    // Catches a misspelt key, which would otherwise switch a check off.
    void allow_keys(std::initializer_list<llvm::StringRef> keys) const;
    size_t key_count() const { return object().size(); }
    std::vector<JsonNode> elements() const;

    std::string text() const;
    // The position of the string among the options.
    u32 choice(std::initializer_list<llvm::StringRef> options) const;
    double number() const;
    u32 integer(u32 lowest = 0, u32 highest = UINT32_MAX) const;
    std::vector<u8> hex_bytes() const;

    [[noreturn]] void reject(const std::string& problem) const;

private:
    const llvm::json::Object& object() const;

    const llvm::json::Value& value_;
    std::string path_;
};

} // namespace emu
