#include "run/cases.h"

#include "base/error.h"
#include "run/descriptors.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

constexpr u32 max_file_bytes = 1U << 30; // of all buffers together

constexpr u32 max_workgroup_items = 1024;
constexpr u32 max_grid_items = 1U << 28;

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

template <size_t Count>
std::array<float, Count> read_floats(const JsonNode& node, size_t fewest, std::array<float, Count> values = {}) {
    const std::vector<JsonNode> elements = node.elements();
    if (elements.size() < fewest || elements.size() > Count)
        node.reject(format("must hold %zu to %zu numbers", fewest, Count));
    for (size_t index = 0; index < elements.size(); ++index) {
        if (std::abs(elements[index].number()) > 1e30) elements[index].reject("is too large");
        values[index] = static_cast<float>(elements[index].number());
    }
    return values;
}

std::vector<JsonNode> per_vertex(const JsonNode& node) {
    std::vector<JsonNode> elements = node.elements();
    if (elements.size() != 3) node.reject("must hold one entry for each of three vertices");
    return elements;
}

Triangle read_triangle(const JsonNode& node) {
    node.allow_keys({"vertices", "attributes"});
    Triangle triangle{};
    std::ranges::transform(per_vertex(node["vertices"]), triangle.vertices.begin(), [](const JsonNode& vertex) {
        const auto [x, y, z, w] = read_floats<4>(vertex, 2, {0, 0, 0, 1});
        if (w <= 0) vertex.reject("must have a positive w");
        return Vertex{x, y, z, w};
    });
    for (const JsonNode& attribute : node["attributes"].elements()) {
        float* next = triangle.attributes.emplace_back().data();
        for (const JsonNode& vertex : per_vertex(attribute))
            next = std::ranges::copy(read_floats<4>(vertex, 1), next).out;
    }
    if (triangle.attributes.size() > 32) node["attributes"].reject("may hold at most 32 attributes");
    return triangle;
}

class CaseReader {
public:
    Case read_case(const JsonNode& node) {
        const bool is_shader = node.find("shader").has_value();
        Case launch{.name = node["name"].text(), .entry = node[is_shader ? "shader" : "kernel"].text()};
        if (is_shader) launch.shader_lanes = node["wave_size"].integer(32, 64);
        if (launch.shader_lanes % 32 != 0) node["wave_size"].reject("must be 32 or 64");
        if (is_shader && node.find("triangles"))
            launch.drawing = read_drawing(node);
        else
            read_grid(node, launch);
        for (const JsonNode& argument : node["args"].elements()) launch.arguments.push_back(read_argument(argument));
        return launch;
    }

private:
    void reserve(const JsonNode& node, u64 size_bytes) {
        if ((total_bytes_ += size_bytes) > max_file_bytes) node.reject("takes the file's buffers over 1 GiB");
    }

    static void read_grid(const JsonNode& node, Case& launch) {
        node.allow_keys({"name", "kernel", "shader", "wave_size", "grid", "workgroup", "dims", "global_offset",
                         "dynamic_lds", "args"});
        launch.grid.size = read_triple(node["grid"], 1, UINT32_MAX);
        launch.grid.workgroup = read_triple(node["workgroup"], 1, max_workgroup_items);
        if (launch.grid.workgroup[0] * launch.grid.workgroup[1] * launch.grid.workgroup[2] > max_workgroup_items)
            node["workgroup"].reject(format("has more than %u work-items", max_workgroup_items));
        if (i128{launch.grid.size[0]} * launch.grid.size[1] * launch.grid.size[2] > max_grid_items)
            node["grid"].reject(format("has more than %u work-items", max_grid_items));
        launch.grid.dimensions = launch.grid.size[2] > 1 ? 3 : launch.grid.size[1] > 1 ? 2 : 1;
        if (const auto dimensions = node.find("dims")) launch.grid.dimensions = dimensions->integer(1, 3);
        if (const auto offset = node.find("global_offset")) launch.grid.offset = read_triple(*offset, 0, UINT32_MAX);
        if (const auto size = node.find("dynamic_lds")) launch.dynamic_lds_bytes = size->integer(0, 1 << 20);
    }

    Drawing read_drawing(const JsonNode& node) {
        node.allow_keys({"name", "shader", "wave_size", "width", "height", "triangles", "targets", "args"});
        Drawing drawing{.width = node["width"].integer(1, 4096), .height = node["height"].integer(1, 4096)};
        for (const JsonNode& triangle : node["triangles"].elements())
            drawing.triangles.push_back(read_triangle(triangle));
        for (const JsonNode& entry : node["targets"].elements()) {
            entry.allow_keys({"index", "format", "expect"});
            RenderTarget target{.index = entry["index"].integer(0, 8),
                                .pixel_bytes = 8U << entry["format"].choice({"rgba16f", "rgba32f"})};
            const u64 size_bytes = u64{drawing.width} * drawing.height * target.pixel_bytes;
            reserve(entry, size_bytes);
            if (const auto expect = entry.find("expect")) target.expect = read_expectation(*expect, size_bytes);
            drawing.targets.push_back(std::move(target));
        }
        return drawing;
    }

    Argument read_memory(const JsonNode& node, Argument::Kind kind, u64 size_bytes) {
        Argument argument{.kind = kind};
        reserve(node, size_bytes);
        if (const auto init = node.find("init")) argument.bytes = init->hex_bytes();
        if (argument.bytes.size() > size_bytes) node["init"].reject("is longer than the buffer");
        argument.bytes.resize(size_bytes);
        if (const auto expect = node.find("expect")) argument.expect = read_expectation(*expect, size_bytes);
        return argument;
    }

    Argument read_buffer(const JsonNode& node) {
        node.allow_keys({"size", "stride", "init", "expect"});
        Argument argument = read_memory(node, Argument::buffer, node["size"].integer());
        if (const auto stride = node.find("stride"))
            argument.descriptor = buffer_descriptor(node["size"].integer(), stride->integer(0, 16383));
        return argument;
    }

    Argument read_image(const JsonNode& node) {
        node.allow_keys({"format", "width", "height", "layers", "levels", "init", "expect"});
        ImageDescription image = read_image_descriptor(node);
        Argument argument = read_memory(node, Argument::image, image.size_bytes);
        argument.descriptor = std::move(image.descriptor);
        return argument;
    }

    Argument read_argument(const JsonNode& node) {
        node.allow_keys({"value", "local", "buffer", "image", "sampler"});
        if (node.key_count() != 1) node.reject("needs exactly one key");
        if (const auto value = node.find("value")) return {.kind = Argument::value, .bytes = value->hex_bytes()};
        if (const auto local = node.find("local")) return {.kind = Argument::local, .local_bytes = local->integer()};
        if (const auto buffer = node.find("buffer")) return read_buffer(*buffer);
        if (const auto image = node.find("image")) return read_image(*image);
        return {.kind = Argument::value, .descriptor = read_sampler_descriptor(node["sampler"])};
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
