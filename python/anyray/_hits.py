"""What casts return."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, Shape

Field = Literal["t", "primitive", "geometry", "instance", "uv", "normal"]
Fields = Field | Iterable[Field] | None

# The type and the trailing shape of each field, in the order in which the native module lists them.
LAYOUTS: dict[str, tuple[type, Shape]] = {
    "t": (np.float32, ()),
    "primitive": (np.int32, ()),
    "geometry": (np.int32, ()),
    "instance": (np.int32, ()),
    "uv": (np.float32, (2,)),
    "normal": (np.float32, (3,)),
}


class Hits(SimpleNamespace):
    """An array in the shape of the rays for each field that was asked for, or a tensor if tensors went in.

    `vars(hits)` gives them as a dict.
    """

    t: NDArray[np.float32]
    """The distance in units of the direction's length; infinite on a miss."""
    primitive: NDArray[np.int32]
    """The triangle's index in its geometry; -1 on a miss, as are the next two."""
    geometry: NDArray[np.int32]
    """The part of a loaded mesh, such as a glTF primitive; 0 for a mesh from `add_mesh`."""
    instance: NDArray[np.int32]
    """The instance's index in the scene."""
    uv: NDArray[np.float32]
    """The barycentric weights of the triangle's second and third vertex; zero on a miss."""
    normal: NDArray[np.float32]
    """The unit geometric normal in world space, not flipped toward the ray; zero on a miss."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            reason = "was left out of `fields`" if name in LAYOUTS else "is not a field"
            raise AttributeError(f"{name!r} {reason}; these hits have {', '.join(vars(self))}")


class AllHits(Hits):
    """A row for each crossing, ordered by ray, then by `t`, instance, geometry and primitive."""

    ray: NDArray[np.int64]
    """The ray's index, counted through all of the rays' axes as `np.ravel` does."""


def field_names(fields: Fields) -> list[str]:
    """Checks a `fields` argument."""
    names: list[str] = list(LAYOUTS) if fields is None else [fields] if isinstance(fields, str) else list(fields)
    if not names or not all(name in LAYOUTS for name in names):
        raise ValueError(f"fields must be one or more of {', '.join(LAYOUTS)}, not {fields!r}")
    return names


def empty_fields(fields: Fields, shape: Shape) -> dict[str, Array]:
    """Room for the chosen fields. NumPy asks for huge pages, which makes large results much cheaper to fill."""
    return {name: np.empty(shape + LAYOUTS[name][1], LAYOUTS[name][0]) for name in field_names(fields)}


def hits_of(arrays: dict[str, Array], give: Callable[[Array], Array]) -> Hits:
    """The filled fields, in the caller's kind of array."""
    return Hits(**{name: give(array) for name, array in arrays.items()})
