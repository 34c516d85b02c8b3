#include "run/rasteriser.h"

#include "base/error.h"

#include <algorithm>

namespace emu {
namespace {

constexpr size_t max_quads = 1 << 22;

// Twice the signed area of the triangle that the edge forms with the point.
double edge_function(const Vertex& from, const Vertex& to, double x, double y) {
    return (double{to.x} - from.x) * (y - from.y) - (double{to.y} - from.y) * (x - from.x);
}

Fragment make_fragment(const Drawing& drawing, const std::array<Vertex, 3>& vertices, double area, u32 x, u32 y) {
    bool covered = x < drawing.width && y < drawing.height;
    std::array<double, 3> weights{};
    double z = 0;
    double reciprocal_w = 0;
    for (unsigned corner = 0; corner < 3; ++corner) {
        const Vertex& from = vertices[(corner + 1) % 3];
        const Vertex& to = vertices[(corner + 2) % 3];
        const double weight = weights[corner] = edge_function(from, to, x + 0.5, y + 0.5) / area;
        const bool inside_is_right_or_below = (from.y != to.y ? from.y - to.y : to.x - from.x) * area > 0;
        covered &= weight > 0 || (weight == 0 && inside_is_right_or_below);
        z += weight * vertices[corner].z;
        reciprocal_w += weight / vertices[corner].w;
    }
    const auto corrected = [&](unsigned corner) {
        return static_cast<float>(weights[corner] / vertices[corner].w / reciprocal_w);
    };
    return {x,
            y,
            covered,
            {static_cast<float>(weights[1]), static_cast<float>(weights[2])},
            {corrected(1), corrected(2)},
            static_cast<float>(z),
            static_cast<float>(reciprocal_w)};
}

void add_quads(const Drawing& drawing, const Triangle& triangle, std::vector<Quad>& quads) {
    const auto& [a, b, c] = triangle.vertices;
    const double area = edge_function(a, b, c.x, c.y);
    if (area == 0) return;
    const auto bound = [](float coordinate, u32 size) {
        return static_cast<u32>(std::clamp<float>(coordinate, 0, size - 1));
    };
    const auto [left, right] = std::minmax({a.x, b.x, c.x});
    const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
    for (u32 y = bound(top, drawing.height) & ~1U; y <= bound(bottom, drawing.height); y += 2) {
        for (u32 x = bound(left, drawing.width) & ~1U; x <= bound(right, drawing.width); x += 2) {
            Quad quad{&triangle, area > 0};
            for (unsigned corner = 0; corner < 4; ++corner)
                quad.fragments[corner] =
                    make_fragment(drawing, triangle.vertices, area, x + corner % 2, y + corner / 2);
            if (std::ranges::any_of(quad.fragments, &Fragment::covered)) quads.push_back(quad);
        }
        if (quads.size() > max_quads) bad_input(format("the triangles cover more than %zu quads", max_quads));
    }
}

} // namespace

std::vector<Quad> rasterise(const Drawing& drawing) {
    std::vector<Quad> quads;
    for (const Triangle& triangle : drawing.triangles) add_quads(drawing, triangle, quads);
    return quads;
}

} // namespace emu
