"""What runs on the workers. Every task is a pure function of its arguments, so Dask may run one again anywhere."""

import functools
import os
import pickle
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin, get_worker

from .._arrays import Array
from .._device import open_device
from .._picture import Picture, View
from .._render import RenderOptions
from .._scene import Scene

BUILD_EVENTS = "anyray-builds"

# A cluster's workers may have several threads, which must not each build the scene.
_BUILDING = threading.Lock()


class Parcel(WorkerPlugin):
    """A pickled scene. The scheduler hands it to every worker, including any that joins or restarts later.

    Unlike scattered data it cannot be lost with a worker, and tasks that do not depend on it cost nothing to steal.
    """

    def __init__(self, scene: Scene) -> None:
        self.pickled = pickle.dumps(scene, pickle.HIGHEST_PROTOCOL)

    @functools.cached_property
    def scene(self) -> Scene:
        """Built when a task first needs it."""
        scene: Scene = pickle.loads(self.pickled)
        del self.pickled
        return scene


@dataclass(frozen=True)
class Source:
    """Where a worker finds a scene: in the parcel of this name, or else in the file."""

    name: str
    is_file: bool
    time: float | None = None

    def scene(self) -> Scene:
        """The scene, built once on each worker."""
        with _BUILDING:
            if self.is_file:
                status = os.stat(self.name)
                return _load(self, status.st_mtime_ns, status.st_size)
            parcel = get_worker().plugins[self.name]
            assert isinstance(parcel, Parcel)
            if "scene" not in vars(parcel):
                get_worker().log_event(BUILD_EVENTS, {"scene": self.name})
            return parcel.scene


@functools.lru_cache(maxsize=2)
def _load(source: Source, *_version: int) -> Scene:
    get_worker().log_event(BUILD_EVENTS, {"scene": source.name})
    return Scene.load(source.name, time=source.time)


def default_spp() -> int:
    return open_device(None).default_spp


def cast(source: Source, method: str, arguments: dict[str, Any]) -> dict[str, Array]:
    result = getattr(source.scene(), method)(**arguments)
    return vars(result) if method == "cast" else {method: result}


def render(source: Source, options: RenderOptions, orbit: int | None, chosen: slice) -> list[Picture]:
    return list(source.scene()._pictures(options, orbit, chosen))


def render_to_files(
    source: Source, options: RenderOptions, orbit: int | None, chosen: slice, paths: list[Path]
) -> list[View]:
    views = []
    for picture, path in zip(source.scene()._pictures(options, orbit, chosen), paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png" and options.get("aov"):
            picture.save(path.with_suffix(".aov.exr"))
        picture.save(path)
        views.append(picture.view)
    return views
