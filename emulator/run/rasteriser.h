// Turns triangles into quads of pixels.
#pragma once

#include "run/cases.h"

namespace emu {

// A point of a triangle, as the weights of its second and third vertex.
struct Barycentrics {
    float i;
    float j;
};

struct Fragment {
    u32 x;
    u32 y;
    bool covered; // otherwise a helper, whose values are extrapolated
    Barycentrics linear;
    Barycentrics perspective;
    float z;
    float reciprocal_w;
};

// Top left, top right, bottom left, bottom right.
struct Quad {
    const Triangle* triangle;
    bool is_front_facing;
    std::array<Fragment, 4> fragments;
};

// A pixel is covered if its centre is inside the triangle, or on a top or left edge. Quads come row by row.
std::vector<Quad> rasterise(const Drawing& drawing);

} // namespace emu
