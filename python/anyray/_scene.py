"""Scenes: building them, changing them and casting at them."""

import contextlib
import dataclasses
import math
import os
import threading
import warnings
import weakref
from collections.abc import Iterator
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _hits, _native, _rays, _render
from ._arrays import Array
from ._device import open_device
from ._hits import AllHits, Fields, Hits
from ._mesh import Mesh, checked_vertices
from ._picture import Picture
from ._render import Look, RenderOptions, Sampling
from ._sensors import Lidar, Pinhole

_IDENTITY = np.eye(4)
_MAX_WORLDS = 1 << 20


class Scene:
    """Meshes and their instances on a GPU, in one world or in many that share the meshes.

    `device` is an index into `devices()`, `"cuda:N"`, a `torch.device`, `"cpu"` or part of a GPU's name. Changes take
    effect at the next cast. Any number of threads may use a scene at once. A pickled one goes to the default device.

    The arrays of a call broadcast together, may be of any real type, and may be lists or PyTorch tensors. A ray is the
    points `origin + t * direction` with `t` strictly between `t_min` and `t_max`. It sees the instances in its `world`
    whose masks share a bit with `mask`. One that is not finite, has no direction or has an empty range is a miss.
    """

    def __init__(self, *, worlds: int = 1, device: object = None) -> None:
        self._world_count = _arrays.whole("worlds", worlds, 1, _MAX_WORLDS + 1)
        self._device = open_device(device)
        self._native = _native.Scene(self._device, self._world_count)
        self._meshes: list[Mesh] = []
        self._instance_count = 0
        self._file: _native.File | None = None
        self._sensors = weakref.WeakKeyDictionary[Lidar | Pinhole, _native.Sensor]()
        self._lock = threading.RLock()
        self._staged: tuple[Look, _native.Stage] | None = None
        # Stands for the scene as it is now, so that a farm sends it only once.
        self._version = object()

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, time: float | None = None, worlds: int = 1, device: object = None
    ) -> Self:
        """A glTF, GLB, OBJ, PLY or STL file in every world, posed as its animation has it at `time` seconds."""
        if time is not None and not math.isfinite(time):
            raise ValueError(f"time must be finite, not {time}")
        file = _native.File.read(path, time)
        meshes, placed, transforms, notes = file.geometry()
        for note in notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)
        scene = cls(worlds=worlds, device=device)
        scene._file = file
        matrices, loaded = transforms.reshape(-1, 4, 4), [Mesh.from_file(parts) for parts in meshes]
        if not os.fspath(path).lower().endswith((".gltf", ".glb")) and matrices[:, :3, 3].any():
            # Other formats have no transforms. This one is the loader's, which keeps far vertices precise in float32.
            loaded = [
                dataclasses.replace(mesh, vertices=mesh.vertices + matrices[0, :3, 3].astype(float)) for mesh in loaded
            ]
            matrices = _IDENTITY[None]
        for mesh in loaded:
            scene._add(mesh)
        scene.add_instance(placed, matrices, world=np.arange(worlds)[:, None])
        return scene

    @property
    def device_name(self) -> str:
        """The name of its GPU."""
        return self._device.name

    @property
    def world_count(self) -> int:
        """How many worlds it has."""
        return self._world_count

    @property
    def mesh_count(self) -> int:
        """How many meshes it has."""
        return len(self._meshes)

    @property
    def instance_count(self) -> int:
        """How many instances it has, in all worlds."""
        return self._instance_count

    def add_mesh(
        self, vertices: ArrayLike, triangles: ArrayLike, *, place: bool = True, color: ArrayLike | None = None
    ) -> int:
        """Adds a copy of a mesh and returns its index. Unless `place` is false, each world gets an instance of it.

        Triangles with a vertex that is not finite are never hit. `color` is a linear RGB albedo for `render`.
        """
        mesh = Mesh.from_arrays(vertices, triangles, color)
        with self._changing():
            index = self._add(mesh)
            if place:
                self.add_instance(index, world=np.arange(self._world_count))
        return index

    def add_instance(
        self,
        mesh: ArrayLike,
        transform: ArrayLike = _IDENTITY,
        *,
        mask: ArrayLike = 255,
        world: ArrayLike | None = None,
    ) -> Any:  # noqa: ANN401
        """Places meshes by 4x4 or 3x4 matrices. Returns the instance's index, or an array of them for arrays.

        An instance whose transform is singular or not finite is never hit.
        """
        meshes, rows = _arrays.indices("mesh", mesh, self.mesh_count), _arrays.matrices("transform", transform)
        masks, worlds = _arrays.indices("mask", mask, _arrays.MASKS), _rays.worlds(world, self._world_count)
        shape = _arrays.broadcast(mesh=meshes.shape, transform=rows.shape[:-2], mask=masks.shape, world=worlds.shape)
        arrays = (
            _arrays.packed(meshes, shape, np.uint32),
            _arrays.packed(rows, (*shape, 3, 4), np.float64),
            _arrays.packed(masks, shape, np.uint8),
            _arrays.packed(worlds, shape, np.uint32),
        )
        with self._changing():
            first = self._native.add_instances(*arrays)
            self._instance_count = first + math.prod(shape)
            return np.arange(first, self._instance_count).reshape(shape) if shape else first

    def set_transform(self, instance: ArrayLike, transform: ArrayLike) -> None:
        """Moves one instance, or an array of them."""
        ids, rows = (
            _arrays.indices("instance", instance, self._instance_count),
            _arrays.matrices("transform", transform),
        )
        shape = _shape_of_change(ids, transform=rows.shape[:-2])
        arrays = _arrays.packed(ids, shape, np.uint32), _arrays.packed(rows, (*shape, 3, 4), np.float64)
        with self._changing():
            self._native.set_transforms(*arrays)

    def set_mask(self, instance: ArrayLike, mask: ArrayLike) -> None:
        """Changes the eight mask bits of one instance, or of an array of them. 0 hides it from every ray."""
        ids, masks = (
            _arrays.indices("instance", instance, self._instance_count),
            _arrays.indices("mask", mask, _arrays.MASKS),
        )
        shape = _shape_of_change(ids, mask=masks.shape)
        with self._changing():
            self._native.set_masks(_arrays.packed(ids, shape, np.uint32), _arrays.packed(masks, shape, np.uint8))

    def set_vertices(self, mesh: int, vertices: ArrayLike, *, rebuild: bool = False) -> None:
        """Moves a mesh's vertices, in all of its instances.

        Its tree is refitted, which is quick and exact, but traces more slowly the further the shape is from the one
        that was built. `rebuild` builds it afresh.
        """
        index, moved = _arrays.whole("mesh", mesh, 0, self.mesh_count), checked_vertices(vertices)
        if moved.shape != self._meshes[index].vertices.shape:
            raise ValueError(f"vertices must have shape {self._meshes[index].vertices.shape}, not {moved.shape}")
        with self._changing():
            self._native.set_vertices(index, moved)
            self._meshes[index] = dataclasses.replace(self._meshes[index], vertices=moved, has_moved=True)
            if rebuild:
                self._native.rebuild(index)

    def mesh(self, mesh: int) -> tuple[Array, NDArray[np.int64]]:
        """Copies of a mesh's vertices and triangles. The geometries of a loaded mesh come one after another."""
        return self._meshes[_arrays.whole("mesh", mesh, 0, self.mesh_count)].joined()

    def instances(self) -> dict[str, Array]:
        """The `mesh`, 4x4 `transform`, `mask` and `world` of every instance."""
        meshes, rows, masks, worlds = self._native.instances()
        transforms = np.tile(_IDENTITY, (len(meshes), 1, 1))
        transforms[:, :3] = rows.reshape(-1, 3, 4)
        return {"mesh": meshes.astype(int), "transform": transforms, "mask": masks, "world": worlds.astype(int)}

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
        fields: Fields = None,
    ) -> Hits:
        """The closest hit of each ray. Only the `fields` that are named leave the GPU; the default is all."""
        rays = self._batch(origins, directions, t_min, t_max, world)
        out = _hits.empty_fields(fields, rays.shape)
        self._native.cast(rays, _arrays.mask(mask), False, out)
        return _hits.hits_of(out, _arrays.returner(origins, directions))

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
    ) -> NDArray[np.bool]:
        """Whether each ray hits anything, which is quicker to find than the closest hit."""
        rays = self._batch(origins, directions, t_min, t_max, world)
        is_hit = np.empty(rays.shape, np.bool)
        self._native.cast(rays, _arrays.mask(mask), True, {"is_hit": is_hit.view(np.uint8)})
        return _arrays.returner(origins, directions)(is_hit)

    def count(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
    ) -> NDArray[np.int32]:
        """How many triangles each ray crosses. A crossing through a shared edge or vertex counts once."""
        rays = self._batch(origins, directions, t_min, t_max, world)
        counts = np.empty(rays.shape, np.int32)
        self._native.count(rays, _arrays.mask(mask), counts)
        return _arrays.returner(origins, directions)(counts)

    def cast_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
        fields: Fields = None,
    ) -> AllHits:
        """Every crossing of each ray, however many there are. The field `ray` always comes."""
        names, rays = _hits.field_names(fields), self._batch(origins, directions, t_min, t_max, world)
        *flat, ray = self._native.cast_all(rays, _arrays.mask(mask), "uv" in names or "normal" in names)
        give, columns = _arrays.returner(origins, directions), dict(zip(_hits.LAYOUTS, flat, strict=True))
        return AllHits(
            ray=give(ray), **{name: give(columns[name].reshape(-1, *_hits.LAYOUTS[name][1])) for name in names}
        )

    def contains(self, points: ArrayLike, *, mask: int = 255, world: ArrayLike | None = None) -> NDArray[np.bool]:
        """Whether each point is inside a closed instance, or inside a shell that the open ones make together.

        Instances may overlap, windings do not matter, and small holes are seen past. A point on a surface may fall
        either way.
        """
        rays = _rays.points(points, _rays.worlds(world, self._world_count))
        return _arrays.returner(points)(self._native.contains(rays, _arrays.mask(mask)).reshape(rays.shape))

    def scan(
        self,
        sensor: Lidar | Pinhole,
        poses: ArrayLike,
        *,
        mask: int = 255,
        world: ArrayLike | None = None,
        fields: Fields = None,
    ) -> Hits:
        """The closest hits of a sensor at each of its `poses`, which are 4x4 or 3x4 matrices from sensor to world.

        The results have the poses' leading shape, then the sensor's. Only the poses go to the GPU, and only the
        `fields` that are named come back.
        """
        if not isinstance(sensor, Lidar | Pinhole):
            raise TypeError(f"sensor must be a Lidar or a Pinhole, not {type(sensor).__name__}")
        rows, worlds = _arrays.poses("poses", poses), _rays.worlds(world, self._world_count)
        shape = _arrays.broadcast(poses=rows.shape[:-2], world=worlds.shape)
        uploaded = self._sensors.get(sensor) or self._sensors.setdefault(sensor, sensor._upload(self._device))
        rays = _rays.Scan(
            uploaded, _arrays.packed(rows, (*shape, 3, 4), np.float64), _arrays.packed(worlds, shape, np.uint32)
        )
        out = _hits.empty_fields(fields, shape + sensor.shape)
        self._native.cast(rays, _arrays.mask(mask), False, out)
        return _hits.hits_of(out, _arrays.returner(poses))

    def render(self, **options: Unpack[RenderOptions]) -> Picture:
        """Path-traces one world, with a loaded file's materials and lights. `RenderOptions` lists the keywords."""
        _render.require_one_view(options)
        return next(self._pictures(options, None, slice(None)))

    def render_views(self, views: int | None = None, **options: Unpack[RenderOptions]) -> list[Picture]:
        """`render` from this many views, evenly spaced round the scene, or from each of an array of `pose`s."""
        return list(self._pictures(options, views, slice(None)))

    def __repr__(self) -> str:
        counts = f"{self.mesh_count} meshes, {self._instance_count} instances, {self._world_count} worlds"
        return f"<anyray.Scene: {counts}, on {self.device_name}>"

    def __getstate__(self) -> tuple[int, list[Mesh], dict[str, Array], _native.File | None]:
        with self._held():
            return self._world_count, list(self._meshes), self.instances(), self._file

    def __setstate__(self, state: tuple[int, list[Mesh], dict[str, Array], _native.File | None]) -> None:
        worlds, meshes, instances, file = state
        Scene.__init__(self, worlds=worlds)
        self._file = file
        for mesh in meshes:
            self._add(mesh)
        self.add_instance(**instances)

    def _add(self, mesh: Mesh) -> int:
        index = self._native.add_mesh(mesh.vertices, mesh.parts)
        self._meshes.append(mesh)
        return index

    def _pictures(self, options: RenderOptions, orbit: int | None, chosen: slice) -> Iterator[Picture]:
        look, sampling = Look.of(options, self._world_count), Sampling.of(options, self._device.default_spp)
        with self._held():
            if self._staged is None or self._staged[0] != look:
                self._staged = None
                self._staged = look, _native.Stage(self._native, self._meshes, self._file, look)
            stage = self._staged[1]
        instances = np.array(stage.instances, np.int32)
        for view in _render.choose_views(stage, options, orbit)[chosen]:
            planes, exposure = stage.render(view, sampling)
            yield Picture._from_planes(planes, view, exposure)._with_ids(instances)

    def _batch(
        self, origins: ArrayLike, directions: ArrayLike, t_min: ArrayLike, t_max: ArrayLike, world: ArrayLike | None
    ) -> _rays.Batch:
        return _rays.batch(origins, directions, t_min, t_max, _rays.worlds(world, self._world_count))

    @contextlib.contextmanager
    def _held(self) -> Iterator[None]:
        # In a forked child, the lock may belong to a thread that is gone.
        _native.check_process()
        with self._lock:
            yield

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._held():
            self._version, self._staged = object(), None
            yield


def _shape_of_change(instances: Array, **values: _arrays.Shape) -> _arrays.Shape:
    """Values may be shared among instances, but an instance takes only one."""
    shape = _arrays.broadcast(instance=instances.shape, **values)
    if math.prod(shape) != instances.size:
        raise ValueError(f"{next(iter(values))} has the leading shape {shape}, but instance has {instances.shape}")
    return shape
