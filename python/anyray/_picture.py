"""What renders return."""

import dataclasses
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array


class View(NamedTuple):
    """A camera as the renderer takes it. It looks along its -Z with +Y up, and its intrinsics are `Pinhole`'s."""

    size: tuple[int, int]
    """Columns and rows."""
    focal: tuple[float, float]
    """In pixels; for an orthographic view, pixels to a unit of length."""
    centre: tuple[float, float]
    pose: NDArray[np.float64]
    """From the camera to the world, 4x4."""
    orthographic: bool = False


# The width, the height, the flat color, depth, normal, albedo and id, and what they were made from.
Planes = tuple[int, int, Array, Array, Array, Array, Array, str]


@dataclass(frozen=True, eq=False)
class Picture:
    """Arrays with a row for each row of pixels, from the top. A pass that `aov` did not name is `None`."""

    color: NDArray[np.float32] = field(repr=False)
    """Linear RGBA, premultiplied by alpha."""
    depth: NDArray[np.float32] | None = field(repr=False)
    """The distance along the camera's axis at the pixel's centre; infinite for the sky."""
    normal: NDArray[np.float32] | None = field(repr=False)
    """The mean shading normal on the camera's side, in world space."""
    albedo: NDArray[np.float32] | None = field(repr=False)
    """The mean base colour."""
    id: NDArray[np.int32] | None = field(repr=False)
    """The instance at the pixel's centre; -1 for the sky."""
    view: View
    exposure: float
    """The stops that keep the scene's own lights from whiting it out; 0 if it has none."""
    _origin: str = field(repr=False)

    @property
    def samples(self) -> range:
        """The samples that it holds."""
        samples = json.loads(self._origin)["samples"]
        return range(samples["start"], samples["end"])

    def srgb(self, exposure: float | None = None) -> NDArray[np.uint8]:
        """Tone-mapped 8-bit sRGB with straight alpha, as a PNG holds it."""
        return _native.to_srgb8(self._planes(), self._stops(exposure)).reshape(self.color.shape)

    def save(self, path: str | os.PathLike[str], exposure: float | None = None) -> None:
        """Writes an `.exr`, or a `.png` with any passes beside it in `.aov.exr`. Each appears whole or not at all."""
        if Path(path).suffix.lower() not in (".png", ".exr"):
            raise ValueError(f"path must end in .png or .exr, not {path}")
        _native.save(self._planes(), self._stops(exposure), path)

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        """Joins pictures of adjoining `samples`, in any order, into the picture of the whole range."""
        listed = list(parts)
        return cls._from_planes(_native.merge([part._planes() for part in listed]), listed[0].view, listed[0].exposure)

    @classmethod
    def _from_planes(cls, planes: Planes, view: View, exposure: float) -> Self:
        width, height, color, depth, normal, albedo, ids, origin = planes

        def shaped(plane: Array, *channels: int) -> Array | None:
            return plane.reshape(height, width, *channels) if plane.size else None

        passes = shaped(depth), shaped(normal, 3), shaped(albedo, 3), shaped(ids)
        return cls(color.reshape(height, width, 4), *passes, view, exposure, origin)

    def _with_ids(self, instances: Array) -> Self:
        """With each id replaced by its entry in `instances`."""
        return self if self.id is None else dataclasses.replace(self, id=np.append(instances, np.int32(-1))[self.id])

    def _planes(self) -> Planes:
        def flat(plane: Array | None, dtype: type = np.float32) -> Array:
            return np.ascontiguousarray([] if plane is None else plane, dtype)

        height, width = self.color.shape[:2]
        floats = flat(self.color), flat(self.depth), flat(self.normal), flat(self.albedo)
        return width, height, *floats, flat(self.id, np.int32), self._origin

    def _stops(self, exposure: float | None) -> float:
        return self.exposure if exposure is None else exposure
