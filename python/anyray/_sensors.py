"""Cameras and lidars. A scene casts them from their poses, and makes their rays on the GPU."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import Shape

Axes = Literal["opengl", "opencv"]


@dataclass(frozen=True)
class Pinhole:
    """A camera with a ray through the centre of each pixel. A hit's `t` is its depth along the camera's axis.

    The intrinsics are in pixels from the top left corner of the picture, so the first pixel's centre is (0.5, 0.5);
    add 0.5 to a `cx` and `cy` that OpenCV calibrated. With the axes `opengl` it looks along -Z with +Y up, as glTF's
    cameras do, and with `opencv` along +Z with +Y down.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    _: KW_ONLY
    near: float = 0.0
    far: float = math.inf
    axes: Axes = "opengl"

    def __post_init__(self) -> None:
        _arrays.whole("width", self.width, 1)
        _arrays.whole("height", self.height, 1)
        for name, least in {"fx": 0, "fy": 0, "cx": -math.inf, "cy": -math.inf}.items():
            if not least < getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be finite and above {least}, not {getattr(self, name)}")
        if not 0 <= self.near < self.far:
            raise ValueError(f"near must be at least 0 and below far, not {self.near} and {self.far}")
        _flip_of(self.axes)

    @classmethod
    def from_fov(
        cls, width: int, height: int, fov: float, *, near: float = 0.0, far: float = math.inf, axes: Axes = "opengl"
    ) -> Self:
        """A centred camera with square pixels and a vertical field of view in degrees."""
        focal = height / 2 / math.tan(_arrays.field_of_view(fov) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, near=near, far=far, axes=axes)

    @property
    def shape(self) -> Shape:
        """Rows and columns."""
        return self.height, self.width

    @property
    def directions(self) -> NDArray[np.float64]:
        """Each pixel's ray in the camera's frame, so that `t[..., None] * directions` is a point cloud."""
        rows, columns = np.indices(self.shape) + 0.5
        forward = np.stack([(columns - self.cx) / self.fx, (rows - self.cy) / self.fy, np.ones(self.shape)], axis=-1)
        return forward * _flip_of(self.axes)

    def _upload(self, device: _native.Device) -> _native.Sensor:
        size, focal, centre = (self.width, self.height), (self.fx, self.fy), (self.cx, self.cy)
        return _native.Sensor.pinhole(device, size, focal, centre, self.axes == "opencv", (self.near, self.far))


class Lidar:
    """Any table of beams, in the sensor's frame. A hit's `t` is its distance, and is infinite outside the range.

    The directions are normalised. The four arguments broadcast together, and results have their shape.
    """

    def __init__(
        self,
        directions: ArrayLike,
        *,
        origins: ArrayLike = (0, 0, 0),
        min_range: ArrayLike = 0.0,
        max_range: ArrayLike = math.inf,
    ) -> None:
        aims, starts = _arrays.vectors("directions", directions), _arrays.vectors("origins", origins)
        near, far = _arrays.real("min_range", min_range), _arrays.real("max_range", max_range)
        shape = _arrays.broadcast(
            directions=aims.shape[:-1], origins=starts.shape[:-1], min_range=near.shape, max_range=far.shape
        )
        lengths = np.linalg.norm(aims.astype(np.float64), axis=-1, keepdims=True)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise ValueError("directions must be finite and not zero")
        if not np.isfinite(starts).all():
            raise ValueError("origins must be finite")
        if not ((near >= 0) & (near < far)).all():
            raise ValueError("min_range must be at least 0 and below max_range")
        beams = np.empty((*shape, 8), np.float32)
        beams[..., :3], beams[..., 3], beams[..., 4:7], beams[..., 7] = starts, near, aims / lengths, far
        beams.flags.writeable = False
        self._beams = beams

    @classmethod
    def spinning(
        cls,
        elevations: ArrayLike,
        azimuths: int | ArrayLike,
        *,
        min_range: ArrayLike = 0.0,
        max_range: ArrayLike = math.inf,
    ) -> Self:
        """A row for each elevation and a column for each azimuth, in degrees, with +X ahead, +Y left and +Z up.

        A whole number of azimuths spreads them over one turn, anticlockwise from +X.
        """
        if isinstance(azimuths, int | np.integer):
            azimuths = np.linspace(0, 360, _arrays.whole("azimuths", azimuths, 1), endpoint=False)
        up, around = _radians("elevations", elevations)[:, None], _radians("azimuths", azimuths)
        parts = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
        return cls(np.stack(parts, axis=-1), min_range=min_range, max_range=max_range)

    @property
    def shape(self) -> Shape:
        """The table's shape."""
        return tuple(self._beams.shape[:-1])

    @property
    def origins(self) -> NDArray[np.float32]:
        """Where each beam starts."""
        return self._beams[..., :3]

    @property
    def directions(self) -> NDArray[np.float32]:
        """Each beam's unit direction, so that `origins + t[..., None] * directions` is a point cloud."""
        return self._beams[..., 4:7]

    def _upload(self, device: _native.Device) -> _native.Sensor:
        return _native.Sensor.beams(device, self._beams.reshape(-1, 8))


def look_at(
    eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0), *, axes: Axes = "opengl"
) -> NDArray[np.float64]:
    """The 4x4 poses of cameras at `eye` that look at `target`. The three arguments broadcast together."""
    named = {"eye": eye, "target": target, "up": up}
    arrays = {name: _arrays.vectors(name, value).astype(np.float64) for name, value in named.items()}
    shape = _arrays.broadcast(**{name: array.shape[:-1] for name, array in arrays.items()})
    forward = arrays["target"] - arrays["eye"]
    right = np.cross(forward, arrays["up"])
    if not (np.linalg.norm(right, axis=-1) > 0).all():
        raise ValueError("target must differ from eye, in a direction other than up")
    poses = np.broadcast_to(np.eye(4), (*shape, 4, 4)).copy()
    for column, (axis, sign) in enumerate(zip((right, np.cross(forward, right), forward), _flip_of(axes), strict=True)):
        poses[..., :3, column] = sign * axis / np.linalg.norm(axis, axis=-1, keepdims=True)
    poses[..., :3, 3] = arrays["eye"]
    return poses


def _flip_of(axes: Axes) -> NDArray[np.float64]:
    """What takes right, down and forward to a camera's X, Y and Z."""
    if axes not in ("opengl", "opencv"):
        raise ValueError(f"axes must be 'opengl' or 'opencv', not {axes!r}")
    return np.array([1.0, 1.0, 1.0] if axes == "opencv" else [1.0, -1.0, -1.0])


def _radians(name: str, degrees: ArrayLike) -> NDArray[np.float64]:
    angles = np.atleast_1d(_arrays.real(name, degrees)).astype(np.float64)
    if angles.ndim != 1 or not np.isfinite(angles).all():
        raise ValueError(f"{name} must be a list of finite angles")
    return np.radians(angles)
