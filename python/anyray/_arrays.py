"""Checking arguments and turning them into the arrays that the native module reads. Errors name the argument."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

MASKS = 256
_READ_IN_PLACE = frozenset(np.dtype(kind) for kind in (np.float16, np.float32, np.float64, np.int64))
# Loose enough for the inverse of a matrix in float32.
_AFFINE_TOLERANCE = 1e-5
# Loose enough for a rotation in bfloat16.
_RIGID_TOLERANCE = 0.02


def real(name: str, value: object) -> Array:
    """Real numbers, without a copy where their type allows."""
    array = value if type(value) is np.ndarray else _as_array(name, value)
    if array.dtype in _READ_IN_PLACE:
        return array
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array.astype(np.int64 if np.can_cast(array.dtype, np.int64) else np.float64)


def vectors(name: str, value: ArrayLike) -> Array:
    """Shape (..., 3)."""
    array = real(name, value)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        raise ValueError(f"{name} must have shape (..., 3), not {array.shape}")
    return array


def rows(name: str, value: ArrayLike) -> Array:
    """Shape (N, 3)."""
    array = real(name, value)
    if array.shape != (0,) and array.shape[1:] != (3,):
        raise ValueError(f"{name} must have shape (N, 3), not {array.shape}")
    return array.reshape(-1, 3)


def point(name: str, value: ArrayLike) -> tuple[float, float, float]:
    """Three finite numbers."""
    array = real(name, value)
    if array.shape != (3,) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be three finite numbers, not {value!r}")
    return float(array[0]), float(array[1]), float(array[2])


def albedo(name: str, value: ArrayLike) -> tuple[float, float, float]:
    """One grey or three channels, from 0 to 1."""
    array = real(name, value)
    if array.shape not in ((), (3,)) or not ((array >= 0) & (array <= 1)).all():
        raise ValueError(f"{name} must be one or three numbers from 0 to 1, not {value!r}")
    return point(name, np.broadcast_to(array, 3))


def matrices(name: str, value: ArrayLike) -> Array:
    """Affine transforms, as their top three rows."""
    array = real(name, value)
    if array.shape[-2:] not in ((4, 4), (3, 4)):
        raise ValueError(f"{name} must have shape (..., 4, 4) or (..., 3, 4), not {array.shape}")
    if array.shape[-2] == 4:
        # Column by column, since NumPy is slow along short axes.
        for column, expected in enumerate((0, 0, 0, 1)):
            if (np.abs(array[..., 3, column] - expected) > _AFFINE_TOLERANCE).any():
                raise ValueError(f"{name} must have the last row 0, 0, 0, 1; the translation is the last column")
    return array[..., :3, :]


def indices(name: str, value: ArrayLike, count: int) -> Array:
    """Whole numbers from 0 to below `count`."""
    array = _as_array(name, value)
    if array.dtype.kind == "b":
        raise ValueError(f"{name} must hold whole numbers, not booleans")
    if array.dtype.kind not in "iu":
        array = real(name, array)
        if (array != np.floor(array)).any():
            raise ValueError(f"{name} must hold whole numbers")
    if array.size:
        least, greatest = array.min().item(), array.max().item()
        if least < 0 or greatest >= count:
            raise ValueError(f"{name} holds {least if least < 0 else greatest}, which is not from 0 to below {count}")
    return array


def whole(name: str, value: SupportsIndex, least: int, end: int = 1 << 32) -> int:
    """One whole number from `least` to below `end`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be one whole number, not {value!r}") from None
    if not least <= number < end:
        raise ValueError(f"{name} is {number}, but must be at least {least} and below {end}")
    return number


def mask(value: int) -> int:
    """The eight bits that a ray sees."""
    return whole("mask", value, 0, MASKS)


def field_of_view(degrees: float) -> float:
    """An angle of view, in radians."""
    if not 0 < degrees < 180:
        raise ValueError(f"fov must be between 0 and 180 degrees, not {degrees}")
    return math.radians(degrees)


def poses(name: str, value: ArrayLike) -> Array:
    """`matrices` that keep lengths, so that a sensor's `t` and ranges are distances."""
    rows = matrices(name, value)
    turns = rows[..., :3].astype(np.float64)
    if (np.abs(turns.mT @ turns - np.eye(3)) > _RIGID_TOLERANCE).any():
        raise ValueError(f"{name} must only turn and move, and not scale or shear")
    return rows


def broadcast(**shapes: Shape) -> Shape:
    """The shape that these broadcast to."""
    distinct = set(shapes.values()) - {()}
    if len(distinct) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"the leading shapes do not broadcast together: {listed}") from None


def packed(array: Array, shape: Shape, dtype: DTypeLike) -> Array:
    """Broadcast, contiguous and aligned."""
    return np.require(array if array.shape == shape else np.broadcast_to(array, shape), dtype, ("C", "A"))


def returner(*arguments: object) -> Callable[[Array], Array]:
    """What turns a result into the arguments' kind: a tensor on their device if any is a tensor."""
    torch = sys.modules.get("torch")
    places = [value.device for value in arguments if torch and isinstance(value, torch.Tensor)]
    if not (torch and places):
        return lambda array: array
    place = min(places, key=lambda place: place.type == "cpu")
    return lambda array: torch.from_numpy(array).to(place)


def _as_array(name: str, value: object) -> Array:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        # NumPy has no bfloat16 or float8.
        value = (value.float() if value.is_floating_point() and value.itemsize < 4 else value).numpy(force=True)
    try:
        return np.asarray(value)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
