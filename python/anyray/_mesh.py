"""A scene's own copy of each mesh, from which it is rendered and pickled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._arrays import Array


@dataclass(frozen=True)
class Mesh:
    """Nothing writes to its arrays."""

    vertices: Array
    """Those of the first part, then of the next."""
    parts: list[tuple[int, NDArray[np.uint32]]]
    """Each part's number of vertices, and its triangles."""
    color: tuple[float, float, float] | None = None
    has_moved: bool = False

    @classmethod
    def from_arrays(cls, vertices: ArrayLike, triangles: ArrayLike, color: ArrayLike | None) -> Self:
        """Checks and copies a caller's mesh."""
        points = checked_vertices(vertices)
        corners = _arrays.indices("triangles", _arrays.rows("triangles", triangles), len(points))
        albedo = None if color is None else _arrays.albedo("color", color)
        return cls(points, [(len(points), corners.astype(np.uint32, order="C"))], albedo)

    @classmethod
    def from_file(cls, parts: list[tuple[NDArray[np.float32], NDArray[np.uint32]]]) -> Self:
        """From each part's flat vertices and triangles."""
        vertices = np.concatenate([np.empty(0, np.float32), *(positions for positions, _ in parts)]).reshape(-1, 3)
        return cls(vertices, [(len(positions) // 3, triangles.reshape(-1, 3)) for positions, triangles in parts])

    def joined(self) -> tuple[Array, NDArray[np.int64]]:
        """Copies of the vertices, and of the triangles as indices into all of them."""
        triangles, first = [np.empty((0, 3), np.int64)], 0
        for count, part in self.parts:
            triangles.append(part.astype(np.int64) + first)
            first += count
        return self.vertices.copy(), np.concatenate(triangles)


def checked_vertices(vertices: ArrayLike) -> Array:
    """A contiguous copy, in float32 only if it was already."""
    points = _arrays.rows("vertices", vertices)
    return points.astype(np.float32 if points.dtype == np.float32 else np.float64, order="C")
