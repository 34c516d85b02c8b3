// Images and samplers as their descriptors give them (RDNA3, 10.5 and 10.6). Texels lie row by row, then layer by
// layer, then level by level: the hardware's tiling is not modelled.
#pragma once

#include "isa/data_format.h"
#include "isa/resource_layout.h"

namespace emu {

using Coordinates = std::array<i32, 3>;
using Position = std::array<float, 3>;

class Image {
public:
    Image(Wave& wave, const Operand& descriptor);

    const DataFormat& format() const { return format_; }
    // Levels count from the first that the descriptor shows.
    unsigned level_count() const { return last_level_ - base_level_ + 1; }
    Coordinates size(unsigned level) const { return stored_size(base_level_ + level); }
    // Nothing, for a texel outside the image.
    std::optional<u64> address(Coordinates at, unsigned level) const;
    std::optional<Texel> load(Coordinates at, unsigned level, unsigned lane) const;

private:
    Coordinates stored_size(unsigned level) const;

    Wave& wave_;
    DataFormat format_;
    u64 base_;
    Coordinates size_;
    bool is_volume_;
    unsigned base_level_;
    unsigned last_level_;
    u32 selectors_;
};

struct SampleRequest {
    unsigned axes = 2;   // that are filtered; a layer is not
    Position position{}; // the layer is always third
    Coordinates offset{};
    std::optional<float> reference; // for a depth comparison
    float level_of_detail = 0;
    unsigned lane = 0;
};

class Sampler {
public:
    Sampler(const Wave& wave, const Operand& descriptor, const Image& image, bool unnormalised);

    // From the change of position to the next pixel along each axis of the screen.
    float level_of_detail(const std::array<Position, 2>& gradients, unsigned axes) const;
    // Applies the descriptor's bias and limits.
    float clamp_level(float level) const;
    Texel sample(const SampleRequest& request) const;
    // One channel of the four texels that a bilinear filter would read.
    Texel gather(const SampleRequest& request, unsigned channel) const;

private:
    using Colour = std::array<float, 4>;

    struct Footprint {
        Coordinates first{};
        Position weights{}; // of the second texel along each axis
    };

    Footprint footprint(const SampleRequest& request, unsigned level, bool linear) const;
    Texel fetch(const SampleRequest& request, Coordinates at, unsigned level) const;
    Colour filter(const SampleRequest& request, unsigned level, bool linear) const;
    unsigned nearest_level(float level) const;

    const Image& image_;
    const ResourceLayout& layout_;
    std::array<u32, 4> words_{};
    bool unnormalised_;
};

} // namespace emu
