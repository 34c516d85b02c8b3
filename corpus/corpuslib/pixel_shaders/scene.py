"""What every shader draws: two thin triangles in perspective, so that many quads are partly covered."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import launch

WIDTH, HEIGHT = 24, 16
UNIFORM = 2.0
CONSTANTS = [(index * 7 % 16 + 1) / 16 for index in range(32)]

Colour = Sequence[float]


@dataclass(frozen=True)
class Triangle:
    # x, y, z and w. No edge passes through the centre of a pixel.
    vertices: Sequence[Sequence[float]]
    # For each attribute, the channels at each vertex.
    attributes: Sequence[Sequence[Sequence[float]]]

    def weights(self, x: float, y: float) -> list[float]:
        (ax, ay, _, _), (bx, by, _, _), (cx, cy, _, _) = self.vertices
        determinant = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        second = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / determinant
        third = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / determinant
        return [1 - second - third, second, third]


TRIANGLES = (
    Triangle([[0.75, 0.375, 0, 1], [22.875, 2.125, 0, 1.5], [3.125, 11.625, 0, 1.25]],
             [[[0, 0], [2.5, 0.25], [0.25, 1.5]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]]),
    Triangle([[23.375, 4.25, 0, 1.25], [5.125, 15.25, 0, 1], [19.625, 14.375, 0, 1.75]],
             [[[1, -1], [-2, 1.5], [3, 2]], [[0.5, 0.25, 1], [1, 1, 0], [0, 0.5, 0.25]]]),
)


@dataclass(frozen=True)
class Pixel:
    triangle: Triangle
    x: int
    y: int

    @property
    def index(self) -> int:
        return self.y * WIDTH + self.x

    @property
    def covered(self) -> bool:
        return min(self.triangle.weights(self.x + 0.5, self.y + 0.5)) > 0

    def attribute(self, number: int, channel: int) -> float:
        linear = self.triangle.weights(self.x + 0.5, self.y + 0.5)
        weights = [weight / vertex[3] for weight, vertex in zip(linear, self.triangle.vertices)]
        values = [vertex[channel] for vertex in self.triangle.attributes[number]]
        return sum(weight * value for weight, value in zip(weights, values)) / sum(weights)


def waves(wave_size: int) -> list[list[Pixel]]:
    """The pixels of each wave: whole quads, row by row and triangle by triangle."""
    quads = ([Pixel(triangle, x + dx, y + dy) for dy in (0, 1) for dx in (0, 1)]
             for triangle in TRIANGLES for y in range(0, HEIGHT, 2) for x in range(0, WIDTH, 2))
    pixels = [pixel for quad in quads if any(pixel.covered for pixel in quad) for pixel in quad]
    return [pixels[first:first + wave_size] for first in range(0, len(pixels), wave_size)]


class Texture:
    """Square and repeating. The levels are unrelated noise, so that a wrong level of detail shows."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        generator = random.Random(seed)
        self.levels = [generator.randbytes(4 * (size >> level) ** 2) for level in range(size.bit_length())]

    def argument(self) -> launch.Argument:
        return {"image": {"format": "rgba8", "width": self.size, "height": self.size, "levels": len(self.levels),
                          "init": b"".join(self.levels).hex()}}

    def texel(self, x: int, y: int, level: int) -> Colour:
        size = self.size >> level
        first = 4 * (y % size * size + x % size)
        return [channel / 255 for channel in self.levels[level][first:first + 4]]

    def corners(self, u: float, v: float, level: int) -> list[tuple[float, Colour]]:
        """The four nearest texels with their weights, in the order of a gather."""
        x, y = (coordinate * (self.size >> level) - 0.5 for coordinate in (u, v))
        left, top = math.floor(x), math.floor(y)
        return [((1 - abs(x - column)) * (1 - abs(y - row)), self.texel(column, row, level))
                for column, row in ((left, top + 1), (left + 1, top + 1), (left + 1, top), (left, top))]

    def level_for(self, across: Sequence[float], down: Sequence[float]) -> float:
        return math.log2(max(math.hypot(*across), math.hypot(*down), 1e-9) * self.size)

    def trilinear(self, u: float, v: float, level: float) -> Colour:
        level = min(max(level, 0), len(self.levels) - 1)
        taps = [((1 - abs(level - whole)) * weight, colour)
                for whole in {math.floor(level), math.ceil(level)} for weight, colour in self.corners(u, v, whole)]
        return [sum(weight * colour[channel] for weight, colour in taps) for channel in range(4)]


TEXTURES = (Texture(16, seed=1), Texture(8, seed=2))


def drawing() -> dict[str, Any]:
    return {"width": WIDTH, "height": HEIGHT,
            "triangles": [{"vertices": triangle.vertices, "attributes": triangle.attributes} for triangle in TRIANGLES]}
