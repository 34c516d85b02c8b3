#include "run/descriptors.h"

namespace emu {
namespace {

constexpr u32 identity_swizzle = 4 | 5 << 3 | 6 << 6 | 7 << 9;
constexpr u32 format_r32f = 22;

std::vector<u8> to_bytes(std::initializer_list<u32> words) {
    const auto* first = reinterpret_cast<const u8*>(words.begin());
    return {first, first + 4 * words.size()};
}

} // namespace

std::vector<u8> buffer_descriptor(u32 size_bytes, u32 stride_bytes) {
    const u32 range_check = stride_bytes == 0 ? 3 : 0; // raw or structured
    return to_bytes({0, stride_bytes << 16, size_bytes / std::max(stride_bytes, 1U),
                     identity_swizzle | format_r32f << 12 | range_check << 28});
}

ImageDescription read_image_descriptor(const JsonNode& node) {
    struct Format {
        u32 code;
        u32 texel_bytes;
    };
    constexpr Format formats[] = {{42, 4}, {57, 8}, {63, 16}, {format_r32f, 4}, {20, 4}};
    const Format format = formats[node["format"].choice({"rgba8", "rgba16f", "rgba32f", "r32f", "r32ui"})];
    const u32 width = node["width"].integer(1, 16384);
    const u32 height = node["height"].integer(1, 16384);
    const u32 layers = node.find("layers") ? node["layers"].integer(1, 8192) : 1;
    const u32 levels = node.find("levels") ? node["levels"].integer(1, 15) : 1;
    const u32 type = layers == 1 ? 9 : 13; // 2D, or a 2D array

    u64 texels = 0;
    for (u32 level = 0; level < levels; ++level)
        texels += u64{std::max(width >> level, 1U)} * std::max(height >> level, 1U) * layers;
    return {
        to_bytes({0, (levels - 1) << 16 | format.code << 20 | (width - 1) << 30, (width - 1) >> 2 | (height - 1) << 14,
                  identity_swizzle | (levels - 1) << 16 | type << 28, layers - 1, 0, 0, 0}),
        texels * format.texel_bytes};
}

std::vector<u8> read_sampler_descriptor(const JsonNode& node) {
    node.allow_keys({"filter", "mip_filter", "address"});
    constexpr u32 address_modes[] = {0, 1, 2, 6};
    constexpr u32 no_level_limit = 0xfff;
    const u32 filter = node["filter"].choice({"nearest", "linear"});
    const u32 mip_filter = node["mip_filter"].choice({"none", "nearest", "linear"});
    const u32 address = address_modes[node["address"].choice({"repeat", "mirror", "clamp", "border"})];
    return to_bytes({address | address << 3 | address << 6, no_level_limit << 12,
                     filter << 20 | filter << 22 | mip_filter << 26, 0});
}

} // namespace emu
