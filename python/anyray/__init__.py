"""Fast ray casting and path tracing on any GPU, with or without ray tracing hardware.

>>> import anyray
>>> scene = anyray.Scene()
>>> mesh = scene.add_mesh([[0, 0, 2], [1, 0, 2], [0, 1, 2]], [[0, 1, 2]])
>>> scene.cast([0.25, 0.5, 0], [[0, 0, 1], [0, 0, -1]]).t
array([ 2., inf], dtype=float32)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import trimesh
from ._device import Device, SoftwareWarning, devices
from ._hits import AllHits, Hits
from ._native import VERSION as __version__
from ._native import GpuError
from ._picture import Picture, View
from ._render import RenderOptions
from ._scene import Scene
from ._sensors import Lidar, Pinhole, look_at

__all__ = [
    "AllHits",
    "Device",
    "GpuError",
    "Hits",
    "Lidar",
    "Picture",
    "Pinhole",
    "RenderOptions",
    "Scene",
    "SoftwareWarning",
    "View",
    "__version__",
    "devices",
    "look_at",
    "trimesh",
]

if TYPE_CHECKING:
    from . import farm as farm
else:

    def __getattr__(name: str) -> ModuleType:
        # Dask is optional, and slow to import.
        if name == "farm":
            return importlib.import_module(".farm", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
