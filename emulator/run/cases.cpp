#include "run/cases.h"

#include "base/error.h"
#include "run/json_reader.h"

#include <algorithm>

namespace emu {
namespace {

constexpr u32 max_file_bytes = 1U << 30; // of all buffers together

constexpr ElementType element_types[] = {
    {"i8", 1, ElementType::signed_int},    {"u8", 1, ElementType::unsigned_int},  {"i16", 2, ElementType::signed_int},
    {"u16", 2, ElementType::unsigned_int}, {"i32", 4, ElementType::signed_int},   {"u32", 4, ElementType::unsigned_int},
    {"i64", 8, ElementType::signed_int},   {"u64", 8, ElementType::unsigned_int}, {"f16", 2, ElementType::floating},
    {"bf16", 2, ElementType::floating},    {"f32", 4, ElementType::floating},     {"f64", 8, ElementType::floating},
};

std::optional<double> read_bound(const JsonNode& node, const char* key) {
    const std::optional<JsonNode> bound = node.find(key);
    if (!bound) return std::nullopt;
    if (bound->number() < 0) bound->reject("must not be negative");
    return bound->number();
}

Expectation read_expectation(const JsonNode& node, size_t available_bytes) {
    node.allow_keys({"type", "data", "skip", "ulp", "abs", "rel"});
    const std::string name = node["type"].text();
    const auto* type = std::ranges::find(element_types, name, &ElementType::name);
    if (type == std::end(element_types))
        node["type"].reject("must be one of i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64");
    Expectation expect{
        *type, node["data"].hex_bytes(), {}, read_bound(node, "ulp"), read_bound(node, "abs"), read_bound(node, "rel")};
    if (expect.data.size() % type->bytes != 0) node["data"].reject("must hold whole elements");
    if (expect.data.size() > available_bytes) node["data"].reject("is longer than what it is compared with");
    if (const auto skip = node.find("skip"))
        for (const JsonNode& index : skip->elements()) expect.skip.push_back(index.integer());
    std::ranges::sort(expect.skip);
    return expect;
}

Triple read_triple(const JsonNode& node, u32 lowest, u32 highest) {
    const std::vector<JsonNode> elements = node.elements();
    if (elements.empty() || elements.size() > 3) node.reject("must hold one to three numbers");
    Triple triple{lowest, lowest, lowest};
    for (size_t axis = 0; axis < elements.size(); ++axis) triple[axis] = elements[axis].integer(lowest, highest);
    return triple;
}

class CaseReader {
public:
    Case read_case(const JsonNode& node) {
        node.allow_keys({"name", "kernel", "grid", "workgroup", "dims", "global_offset", "dynamic_lds", "args"});
        Case launch{.name = node["name"].text(),
                    .kernel = node["kernel"].text(),
                    .grid = read_triple(node["grid"], 1, UINT32_MAX),
                    .workgroup = read_triple(node["workgroup"], 1, 1024)};
        launch.dimensions = launch.grid[2] > 1 ? 3 : launch.grid[1] > 1 ? 2 : 1;
        if (const auto dimensions = node.find("dims")) launch.dimensions = dimensions->integer(1, 3);
        if (const auto offset = node.find("global_offset")) launch.global_offset = read_triple(*offset, 0, UINT32_MAX);
        if (const auto size = node.find("dynamic_lds")) launch.dynamic_lds_bytes = size->integer();
        for (const JsonNode& argument : node["args"].elements()) launch.arguments.push_back(read_argument(argument));
        return launch;
    }

private:
    Argument read_buffer(const JsonNode& node) {
        node.allow_keys({"size", "init", "expect"});
        Argument argument{.kind = Argument::buffer};
        const u32 size = node["size"].integer();
        if ((total_bytes_ += size) > max_file_bytes) node["size"].reject("takes the file's buffers over 1 GiB");
        if (const auto init = node.find("init")) argument.bytes = init->hex_bytes();
        if (argument.bytes.size() > size) node["init"].reject("is longer than the buffer");
        argument.bytes.resize(size);
        if (const auto expect = node.find("expect")) argument.expect = read_expectation(*expect, size);
        return argument;
    }

    Argument read_argument(const JsonNode& node) {
        node.allow_keys({"value", "local", "buffer"});
        const auto value = node.find("value");
        const auto local = node.find("local");
        const auto buffer = node.find("buffer");
        if (value.has_value() + local.has_value() + buffer.has_value() != 1)
            node.reject("needs exactly one of the keys value, local and buffer");
        if (value) return {.kind = Argument::value, .bytes = value->hex_bytes()};
        if (local) return {.kind = Argument::local, .local_bytes = local->integer()};
        return read_buffer(*buffer);
    }

    u64 total_bytes_ = 0;
};

} // namespace

std::vector<Case> parse_cases(std::string_view text) {
    const llvm::json::Value document = parse_json(text);
    CaseReader reader;
    std::vector<Case> cases;
    for (const JsonNode& node : JsonNode(document, "")["cases"].elements()) cases.push_back(reader.read_case(node));
    return cases;
}

} // namespace emu
