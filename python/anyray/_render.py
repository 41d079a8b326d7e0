"""Checking a render's options, and sorting them into what is lit, from where it is seen, and how it is sampled."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native, _rays
from ._picture import View
from ._sensors import Pinhole

Pass = Literal["depth", "normal", "albedo", "id"]
Triple = tuple[float, float, float]

_MAX_VIEWS = 100_000


class RenderOptions(TypedDict, total=False):
    """The keywords of a render. Those that `anyray render` has too mean the same."""

    size: tuple[int, int] | None
    """Columns and rows. The default is 1024x768, or 1024 pixels in the shape of the file's camera."""
    eye: ArrayLike | None
    """Where the camera is. The default is the file's camera, or else one that frames the scene."""
    target: ArrayLike | None
    """What it looks at. The default is the middle of the scene."""
    fov: float | None
    """The vertical field of view in degrees."""
    camera: Pinhole | None
    """A camera in place of the four options above, at `pose`. Its near and far are not used."""
    pose: ArrayLike | None
    """From the camera to the world, 4x4 or 3x4; for many views, one of these each."""
    up: Literal["x", "y", "z"]
    """The axis that points up; `y` by default."""
    spp: int | None
    """Samples in each pixel: 256 by default, and 16 on a software adapter."""
    samples: range | None
    """Takes only these samples, for `Picture.merge`."""
    adaptive: float | None
    """Stops sampling each 8x8 block once its noise is below this; 0.01 is hard to see."""
    seed: int
    bounces: int | None
    """How many times light may scatter; 0 shows only what emits."""
    crop: tuple[int, int, int, int] | None
    """Renders only the pixels x, y, width, height."""
    aov: Pass | Iterable[Pass]
    """The passes to make besides colour."""
    transparent: bool
    """Leaves the sky out where the camera sees it."""
    env: ArrayLike | str | os.PathLike[str] | None
    """The sky: one grey, an RGB colour, or an equirectangular `.hdr` or `.exr` file. The default is a studio."""
    clay: ArrayLike | None
    """Makes every surface Lambertian, of this albedo."""
    world: int | None
    mask: int


@dataclass(frozen=True)
class Look:
    """What is rendered. A scene keeps its last one prepared."""

    world: int
    mask: int
    env: Triple | str | None
    env_modified: int | None
    up: str
    clay: Triple | None

    @classmethod
    def of(cls, options: RenderOptions, world_count: int) -> Self:
        """Checks the options."""
        _refuse_unknown(options)
        world = _arrays.whole("world", _rays.worlds(options.get("world"), world_count), 0)
        env, clay = _sky(options.get("env")), options.get("clay")
        modified = os.stat(env).st_mtime_ns if isinstance(env, str) else None
        mask, up = _arrays.mask(options.get("mask", 255)), options.get("up", "y")
        if not (isinstance(up, str) and up in ("x", "y", "z")):
            raise ValueError(f"up must be 'x', 'y' or 'z', not {up!r}")
        return cls(world, mask, env, modified, up, None if clay is None else _arrays.albedo("clay", clay))


class Sampling(NamedTuple):
    """How a view is sampled."""

    samples: tuple[int, int]
    adaptive: float | None
    seed: int
    bounces: int | None
    crop: list[int] | None
    transparent: bool
    aov: list[Pass]

    @classmethod
    def of(cls, options: RenderOptions, default_spp: int) -> Self:
        """Checks the options."""
        bounces, samples = options.get("bounces"), sample_range(options, default_spp)
        return cls(
            (samples.start, samples.stop),
            options.get("adaptive"),
            _arrays.whole("seed", options.get("seed", 0), -(1 << 63), 1 << 64) % (1 << 64),
            None if bounces is None else _arrays.whole("bounces", bounces, 0),
            _wholes("crop", options.get("crop"), 4),
            bool(options.get("transparent")),
            _passes(options),
        )


def portable(options: RenderOptions) -> RenderOptions:
    """A copy for another process: with no iterators, no tensors and no relative path."""
    _refuse_unknown(options)
    copy = options.copy()
    copy["env"], copy["aov"] = _sky(options.get("env")), _passes(options)
    for name in ("eye", "target", "pose", "clay"):
        if (value := options.get(name)) is not None:
            copy[name] = _arrays.real(name, value)
    return copy


def sample_range(options: RenderOptions, default_spp: int) -> range:
    """The samples that `spp` and `samples` ask for."""
    spp, samples = options.get("spp"), options.get("samples")
    if samples is None:
        return range(default_spp if spp is None else _arrays.whole("spp", spp, 1))
    end = (1 << 32) - 1 if spp is None else spp
    if not (isinstance(samples, range) and samples.step == 1 and 0 <= samples.start < samples.stop <= end):
        raise ValueError(f"samples must be a range of step 1 within 0 to {end} and not empty, not {samples!r}")
    return samples


def view_count(options: RenderOptions, orbit: int | None) -> int:
    """How many views there are, which needs no scene."""
    pose = options.get("pose")
    if pose is None:
        return 1 if orbit is None else _arrays.whole("views", orbit, 1, _MAX_VIEWS + 1)
    return math.prod(_arrays.matrices("pose", pose).shape[:-2])


def require_one_view(options: RenderOptions) -> None:
    """Refuses an array of poses."""
    if view_count(options, None) != 1:
        raise ValueError("pose must be one matrix; render_views takes many")


class Aim(NamedTuple):
    """What the options say of a camera that the scene may frame."""

    size: list[int] | None
    eye: Triple | None
    target: Triple | None
    y_fov: float | None
    orbit: int | None


def aim(options: RenderOptions, orbit: int | None) -> Aim | list[View]:
    """Checks the options of the camera. Poses give their views at once."""
    camera, pose = options.get("camera"), options.get("pose")
    size, eye, target, fov = options.get("size"), options.get("eye"), options.get("target"), options.get("fov")
    if camera is not None or pose is not None:
        if camera is None or pose is None or any(value is not None for value in (size, eye, target, fov, orbit)):
            raise ValueError("camera and pose go together, and without size, eye, target, fov or views")
        return _posed_views(camera, pose)
    checked = Aim(
        _wholes("size", size, 2, least=1),
        None if eye is None else _arrays.point("eye", eye),
        None if target is None else _arrays.point("target", target),
        None if fov is None else _arrays.field_of_view(fov),
        None if orbit is None else view_count(options, orbit),
    )
    if checked.eye is not None and checked.eye == checked.target:
        raise ValueError("target must differ from eye")
    return checked


def choose_views(stage: _native.Stage, options: RenderOptions, orbit: int | None) -> list[View]:
    """A view for each pose, or those that the other options aim."""
    if isinstance(checked := aim(options, orbit), list):
        return checked
    aimed = stage.views(*checked)
    return [
        View((width, height), (fx, fy), (cx, cy), np.array(rows), is_orthographic)
        for (width, height), (fx, fy), (cx, cy), rows, is_orthographic in aimed
    ]


def _posed_views(camera: Pinhole, pose: ArrayLike) -> list[View]:
    rows = _arrays.poses("pose", pose).reshape(-1, 3, 4)
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3] = rows * ([1, -1, -1, 1] if camera.axes == "opencv" else 1)
    return [View((camera.width, camera.height), (camera.fx, camera.fy), (camera.cx, camera.cy), one) for one in poses]


def _refuse_unknown(options: RenderOptions) -> None:
    known = RenderOptions.__annotations__
    if unknown := options.keys() - known.keys():
        raise TypeError(f"unexpected keyword {min(unknown)!r}; the options are {', '.join(known)}")


def _passes(options: RenderOptions) -> list[Pass]:
    aov = options.get("aov", ())
    passes = [aov] if isinstance(aov, str) else list(aov)
    if not all(name in get_args(Pass) for name in passes):
        raise ValueError(f"aov must be some of {', '.join(get_args(Pass))}, not {aov!r}")
    return passes


def _sky(env: ArrayLike | str | os.PathLike[str] | None) -> Triple | str | None:
    if env is None or isinstance(env, str | os.PathLike):
        return None if env is None else os.path.abspath(env)
    color = _arrays.real("env", env)
    if color.shape not in ((), (3,)) or (color < 0).any():
        raise ValueError(f"env must be a file, or one or three numbers that are not negative, not {env!r}")
    return _arrays.point("env", np.broadcast_to(color, 3))


def _wholes(name: str, values: tuple[int, ...] | None, count: int, least: int = 0) -> list[int] | None:
    if values is None:
        return None
    if np.shape(values) != (count,):
        raise ValueError(f"{name} must be {count} whole numbers, not {values!r}")
    return [_arrays.whole(name, value, least) for value in values]
