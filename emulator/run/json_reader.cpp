#include "run/json_reader.h"

#include "base/error.h"

#include <llvm/ADT/StringExtras.h>

namespace emu {
namespace {

constexpr int max_nesting = 64;

// LLVM's parser recurses without a limit.
void check_nesting(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        index += in_string && c == '\\';
        in_string ^= c == '"';
        if (!in_string) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > max_nesting) bad_input(format("it is nested more than %d deep", max_nesting));
    }
}

} // namespace

llvm::json::Value parse_json(std::string_view text) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) bad_input("it is UTF-16: save it as UTF-8");
    if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf"; text.starts_with(byte_order_mark))
        text.remove_prefix(byte_order_mark.size());
    check_nesting(text);
    llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
    if (!value) bad_input("it is not valid JSON: " + llvm::toString(value.takeError()));
    return std::move(*value);
}

void JsonNode::reject(const std::string& problem) const {
    bad_input((path_.empty() ? "the top level" : path_) + " " + problem);
}

const llvm::json::Object& JsonNode::object() const {
    if (!value_.getAsObject()) reject("must be an object");
    return *value_.getAsObject();
}

std::optional<JsonNode> JsonNode::find(const char* key) const {
    const llvm::json::Value* member = object().get(key);
    if (!member) return std::nullopt;
    return JsonNode(*member, path_.empty() ? key : path_ + "." + key);
}

JsonNode JsonNode::operator[](const char* key) const {
    const std::optional<JsonNode> member = find(key);
    if (!member) reject(format("needs the key \"%s\"", key));
    return *member;
}

void JsonNode::allow_keys(std::initializer_list<llvm::StringRef> keys) const {
    for (const auto& member : object())
        if (!llvm::is_contained(keys, llvm::StringRef(member.first)))
            reject("has the unknown key \"" + member.first.str() + "\"; it may have " + llvm::join(keys, ", "));
}

std::vector<JsonNode> JsonNode::elements() const {
    const llvm::json::Array* array = value_.getAsArray();
    if (!array) reject("must be an array");
    std::vector<JsonNode> nodes;
    for (const llvm::json::Value& element : *array)
        nodes.emplace_back(element, format("%s[%zu]", path_.c_str(), nodes.size()));
    return nodes;
}

std::string JsonNode::text() const {
    const std::optional<llvm::StringRef> string = value_.getAsString();
    if (!string) reject("must be a string");
    return string->str();
}

u32 JsonNode::choice(std::initializer_list<llvm::StringRef> options) const {
    const auto* found = llvm::find(options, text());
    if (found == options.end()) reject("must be one of " + llvm::join(options, ", "));
    return found - options.begin();
}

double JsonNode::number() const {
    const std::optional<double> value = value_.getAsNumber();
    if (!value) reject("must be a number");
    return *value;
}

u32 JsonNode::integer(u32 lowest, u32 highest) const {
    const std::optional<double> value = value_.getAsNumber();
    if (!value || *value < lowest || *value > highest || *value != static_cast<u32>(*value))
        reject(format("must be a whole number from %u to %u", lowest, highest));
    return static_cast<u32>(*value);
}

std::vector<u8> JsonNode::hex_bytes() const {
    const std::optional<llvm::StringRef> digits = value_.getAsString();
    std::string bytes;
    if (!digits || digits->size() % 2 != 0 || !llvm::tryGetFromHex(*digits, bytes))
        reject("must be a string of hexadecimal bytes");
    return {bytes.begin(), bytes.end()};
}

} // namespace emu
