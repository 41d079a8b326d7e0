"""The client's side of a farm."""

import contextlib
import logging
import math
import os
import threading
import uuid
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, Unpack

import numpy as np
from distributed import Client
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _hits, _native, _rays, _render
from .._arrays import Array
from .._hits import Fields, Hits
from .._picture import Picture, View
from .._render import RenderOptions
from .._scene import Scene
from . import _cluster, _tasks, _worker

PathLike = str | os.PathLike[str]

# Enough pieces that the last ones leave no worker idle for long.
_PIECES_PER_WORKER = 4
# Files differ widely in cost, so many wait on the cluster, where idle workers can steal them.
_FILES_PER_WORKER = 64
# Keeps a task under the 10 MB that Dask warns about.
_RAYS_PER_TASK = 1 << 17

_log = logging.getLogger("anyray.farm")


@dataclass
class Report:
    """What became of each file of a batch, in the batch's order."""

    pictures: dict[Path, list[Path]] = field(default_factory=dict)
    """The pictures of each file that was rendered."""
    views: dict[Path, list[View]] = field(default_factory=dict)
    """The camera of each of those."""
    failures: dict[Path, str] = field(default_factory=dict)
    """Why each other file failed."""


class Farm:
    """Runs jobs on the Dask cluster at `address`, or on that of a `Client`.

    With neither, it starts a cluster on loopback with a worker for each GPU, or with `workers` of them. Its processes
    are spawned, so a script must make it under `if __name__ == "__main__":`.

    A job's `scene` is a `Scene`, which is sent to each worker once, or a path, which the workers open themselves.
    """

    def __init__(self, address: str | Client | None = None, *, workers: int | None = None) -> None:
        if workers is not None and address is not None:
            raise ValueError("workers is only for a local cluster, which has no address")
        with contextlib.ExitStack() as owned:
            if address is None:
                count = None if workers is None else _arrays.whole("workers", workers, 1)
                target = owned.enter_context(_cluster.start(count))
            else:
                target = address
            self.client: Client = (
                target if isinstance(target, Client) else owned.enter_context(Client(target, set_as_default=False))
            )
            self._owned = owned.pop_all()
        self._latest = weakref.WeakKeyDictionary[Scene, tuple[object, str]]()
        # The number of running jobs that use each parcel on the cluster.
        self._users = Counter[str]()
        self._lock = threading.Lock()

    def close(self) -> None:
        """Frees the scenes on the workers, and stops what this farm started."""
        with self._owned, self._lock:
            self._latest.clear()
            self._recall_unused()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def render(self, scene: Scene | PathLike, *, parts: int | None = None, **options: Unpack[RenderOptions]) -> Picture:
        """`Scene.render`, with its samples cut into `parts` ranges. The picture is the same to rounding."""
        _render.require_one_view(options)
        if options.get("adaptive") is not None:
            raise ValueError("adaptive sampling cannot be cut into sample ranges")
        options = self._settled(options)
        samples = _render.sample_range(options, 0)
        count = self._pieces() if parts is None else _arrays.whole("parts", parts, 1)
        ranges = [samples[piece] for piece in _tasks.split(len(samples), count)]
        jobs: list[tuple[RenderOptions, None, slice]] = [
            ({**options, "samples": part}, None, slice(1)) for part in ranges
        ]
        return Picture.merge(self._render(scene, jobs))

    def render_views(
        self, scene: Scene | PathLike, views: int | None = None, **options: Unpack[RenderOptions]
    ) -> list[Picture]:
        """`Scene.render_views`, with the views shared out."""
        options = self._settled(options)
        pieces = _tasks.split(_render.view_count(options, views), self._pieces())
        return self._render(scene, [(options, views, piece) for piece in pieces])

    def render_files(
        self,
        files: Iterable[PathLike],
        output: PathLike,
        *,
        views: int | None = None,
        format: Literal["png", "exr"] = "png",
        time: float | None = None,
        **options: Unpack[RenderOptions],
    ) -> Report:
        """Renders each file into the folder `output`, under the names that `anyray render` gives.

        The workers read the files and write the pictures. A file that fails is logged and reported; the rest finish.
        """
        if isinstance(files, str | os.PathLike):
            raise TypeError("files must be a list of paths, not one path")
        scenes, options = list(dict.fromkeys(map(Path, files))), self._settled(options)
        # A mistake in the options is the caller's, and must not be reported as every file's.
        _render.Look.of(options, 1)
        _render.aim(options, views)
        count = _render.view_count(options, views)
        paths = _picture_paths(scenes, Path(output), format, count if views is not None or count != 1 else None)
        pieces = _tasks.split(count, math.ceil(self._pieces() / max(len(scenes), 1)))
        jobs = [(scene, piece) for scene in scenes for piece in pieces]
        tasks = (
            (_worker.Source(os.path.abspath(scene), True, time), options, views, piece, paths[scene][piece])
            for scene, piece in jobs
        )
        done: dict[int, list[View]] = {}
        failures: dict[Path, str] = {}
        window = _FILES_PER_WORKER * self._worker_count()
        for index, outcome in _tasks.outcomes(self.client, _worker.render_to_files, tasks, window):
            if not isinstance(outcome, Exception):
                done[index] = outcome
            elif (scene := jobs[index][0]) not in failures:
                failures[scene] = f"{type(outcome).__name__}: {outcome}"
                _log.warning("%s failed: %s", scene, failures[scene])
        report = Report(failures={scene: failures[scene] for scene in scenes if scene in failures})
        for index, (scene, _) in enumerate(jobs):
            if scene not in failures:
                report.pictures[scene] = paths[scene]
                report.views.setdefault(scene, []).extend(done[index])
        return report

    def cast(
        self,
        scene: Scene | PathLike,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
        fields: Fields = None,
    ) -> Hits:
        """`Scene.cast`, with the rays shared out."""
        rays = _rays.batch(origins, directions, t_min, t_max, _rays.worlds(world, _world_count(scene)))
        out = _hits.empty_fields(fields, rays.shape)
        self._cast(scene, "cast", rays, {"mask": _arrays.mask(mask), "fields": list(out)}, out)
        return _hits.hits_of(out, _arrays.returner(origins, directions))

    def occluded(
        self,
        scene: Scene | PathLike,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        mask: int = 255,
        world: ArrayLike | None = None,
    ) -> NDArray[np.bool]:
        """`Scene.occluded`, with the rays shared out."""
        rays = _rays.batch(origins, directions, t_min, t_max, _rays.worlds(world, _world_count(scene)))
        is_hit = np.empty(rays.shape, np.bool)
        self._cast(scene, "occluded", rays, {"mask": _arrays.mask(mask)}, {"occluded": is_hit})
        return _arrays.returner(origins, directions)(is_hit)

    def _cast(
        self, scene: Scene | PathLike, method: str, rays: _rays.Batch, keywords: dict[str, Any], out: dict[str, Array]
    ) -> None:
        count = math.prod(rays.shape)
        pieces = _tasks.split(count, math.ceil(count / _RAYS_PER_TASK))
        with self._sent(scene) as source:
            tasks = ((source, method, rays.arguments(piece) | keywords) for piece in pieces)
            for index, found in _tasks.results(self.client, _worker.cast, tasks, self._pieces()):
                for name, rows in found.items():
                    out[name].reshape(count, *out[name].shape[len(rays.shape) :])[pieces[index]] = rows

    def _render(
        self, scene: Scene | PathLike, jobs: Iterable[tuple[RenderOptions, int | None, slice]]
    ) -> list[Picture]:
        with self._sent(scene) as source:
            tasks = [(source, *job) for job in jobs]
            done = dict(_tasks.results(self.client, _worker.render, tasks, len(tasks)))
        return [picture for index in range(len(tasks)) for picture in done[index]]

    def _settled(self, options: RenderOptions) -> RenderOptions:
        """Options that mean the same on every worker, whatever its device and its working folder."""
        settled = _render.portable(options)
        if settled.get("spp") is None and settled.get("samples") is None:
            settled["spp"] = self.client.submit(_worker.default_spp, pure=False).result()
        _render.Sampling.of(settled, 0)
        return settled

    def _worker_count(self) -> int:
        return max(len(self.client.nthreads()), 1)

    def _pieces(self) -> int:
        return _PIECES_PER_WORKER * self._worker_count()

    @contextlib.contextmanager
    def _sent(self, scene: Scene | PathLike) -> Iterator[_worker.Source]:
        if not isinstance(scene, Scene):
            yield _worker.Source(os.path.abspath(scene), True)
            return
        with self._lock:
            with scene._held():
                version, name = self._latest.get(scene, (None, ""))
                if version is not scene._version:
                    name = f"anyray-{uuid.uuid4().hex}"
                    self.client.register_plugin(_worker.Parcel(scene), name)
                    self._latest[scene] = scene._version, name
            self._users[name] += 1
            self._recall_unused()
        try:
            yield _worker.Source(name, False)
        finally:
            with self._lock:
                self._users[name] -= 1

    def _recall_unused(self) -> None:
        """Frees the parcels of scenes that have changed or are gone."""
        current = {name for _, name in self._latest.values()}
        for name in [name for name, users in self._users.items() if not users and name not in current]:
            del self._users[name]
            if self.client.status == "running":
                self.client.unregister_worker_plugin(name)


def _world_count(scene: Scene | PathLike) -> int:
    return scene.world_count if isinstance(scene, Scene) else 1


def _picture_paths(scenes: list[Path], folder: Path, format: str, numbered: int | None) -> dict[Path, list[Path]]:
    if format not in ("png", "exr"):
        raise ValueError(f"format must be 'png' or 'exr', not {format!r}")
    suffixes = [""] if numbered is None else [f"_{view:03}" for view in range(numbered)]
    names = dict(zip(scenes, _native.picture_names(scenes), strict=True))
    for name, count in Counter(name.lower() for name in names.values()).items():
        if count > 1:
            raise ValueError(f"files has {count} scenes whose pictures would both be named {name}")
    return {scene: [folder.absolute() / f"{names[scene]}{suffix}.{format}" for suffix in suffixes] for scene in scenes}
