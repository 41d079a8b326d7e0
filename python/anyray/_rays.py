"""The rays of one call, as the native module takes them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Array, Shape

_FIRST_WORLD = np.zeros((), np.int64)


class Batch(NamedTuple):
    """Arrays that broadcast to `shape`. They are read where they lie."""

    shape: Shape
    origins: Array
    directions: Array
    t_min: Array
    t_max: Array
    world: Array

    def arguments(self, piece: slice) -> dict[str, Array]:
        """The arguments of a cast of some of these rays, counted through all axes. What they share stays one value."""
        places = np.unravel_index(np.arange(piece.start, piece.stop), self.shape or (1,))

        def cut(array: Array, *last: int) -> Array:
            if array.size == math.prod(last):
                return array.reshape(last)
            return np.broadcast_to(array, (*self.shape, *last))[places]

        vectors = {"origins": cut(self.origins, 3), "directions": cut(self.directions, 3)}
        return vectors | {"t_min": cut(self.t_min), "t_max": cut(self.t_max), "world": cut(self.world)}


class Scan(NamedTuple):
    """A sensor, and the top three rows and the world of each of its poses."""

    sensor: _native.Sensor
    poses: Array
    world: Array


def worlds(world: ArrayLike | None, count: int) -> Array:
    """Checked world numbers. They may be left out only where there is no choice."""
    if world is not None:
        return _arrays.indices("world", world, count)
    if count > 1:
        raise ValueError(f"world must be given, since the scene has {count} worlds")
    return _FIRST_WORLD


def batch(origins: ArrayLike, directions: ArrayLike, t_min: ArrayLike, t_max: ArrayLike, world: Array) -> Batch:
    """Checks the arguments of a cast."""
    starts, aims = _arrays.vectors("origins", origins), _arrays.vectors("directions", directions)
    near, far = _arrays.real("t_min", t_min), _arrays.real("t_max", t_max)
    shape = _arrays.broadcast(
        origins=starts.shape[:-1], directions=aims.shape[:-1], t_min=near.shape, t_max=far.shape, world=world.shape
    )
    return Batch(shape, starts, aims, near, far, _arrays.real("world", world))


def points(points: ArrayLike, world: Array) -> Batch:
    """Checks the arguments of an inside test, which reads only origins and worlds."""
    places = _arrays.vectors("points", points)
    _arrays.broadcast(points=places.shape[:-1], world=world.shape)
    return batch(places, np.zeros(3), 0, 0, world)
