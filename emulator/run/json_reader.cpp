#include "run/json_reader.h"

#include "base/error.h"

#include <llvm/ADT/StringExtras.h>

namespace emu {
namespace {

constexpr int max_nesting = 64;

// The place of the quote that closes a string, if any. Nearly all of a case file is in strings.
size_t end_of_string(std::string_view text, size_t opening) {
    size_t quote = opening;
    do quote = text.find('"', quote + 1);
    while (quote != std::string_view::npos && (quote - text.find_last_not_of('\\', quote - 1)) % 2 == 0);
    return std::min(quote, text.size());
}

// LLVM's parser recurses without a limit.
void check_nesting(std::string_view text) {
    int depth = 0;
    for (size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        if (c == '"') index = end_of_string(text, index);
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > max_nesting) bad_input(format("it is nested more than %d deep", max_nesting));
    }
}

// Above 15 if it is no digit.
u8 hex_value(u8 digit) {
    const u8 decimal = digit - '0', letter = (digit | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 0xff;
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
    nodes.reserve(array->size());
    for (const llvm::json::Value& element : *array)
        nodes.emplace_back(element, path_ + "[" + std::to_string(nodes.size()) + "]");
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
    std::vector<u8> bytes(digits ? digits->size() / 2 : 0);
    const u8* next = digits ? digits->bytes_begin() : nullptr;
    u8 all_values = 0;
    for (u8& byte : bytes) {
        const u8 high = hex_value(*next++), low = hex_value(*next++);
        byte = high << 4 | low;
        all_values |= high | low;
    }
    if (!digits || digits->size() % 2 != 0 || all_values > 15) reject("must be a string of hexadecimal bytes");
    return bytes;
}

} // namespace emu
