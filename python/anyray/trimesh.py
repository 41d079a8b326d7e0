"""trimesh's ray queries on the GPU: `mesh.ray = anyray.trimesh.RayMeshIntersector(mesh)`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._arrays import Array
from ._scene import Scene

if TYPE_CHECKING:
    from trimesh import Trimesh

# Where a ray and a face's plane are closer to parallel than this sine, the GPU's distance is the better one.
_LEAST_SINE = 1e-4


class RayMeshIntersector:
    """The methods, arguments and results of `trimesh.ray.ray_pyembree.RayMeshIntersector`.

    It follows changes to the mesh. Unlike trimesh's, it finds every crossing once, however many there are and however
    close together. `scale_to_box` has no effect, since precision here does not depend on scale.
    """

    def __init__(self, geometry: "Trimesh", scale_to_box: bool = True, *, device: object = None) -> None:
        self.mesh = geometry
        self._device = device
        self._built: tuple[int, Scene] | None = None

    def intersects_location(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, multiple_hits: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
        """The location, the ray's index and the face's index of each hit."""
        faces, rays, locations = self.intersects_id(ray_origins, ray_directions, multiple_hits, return_locations=True)
        return locations, rays, faces

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        return_locations: bool = False,
    ) -> tuple[Array, ...]:
        """The face's index, the ray's index and, if asked for, the location of each hit.

        Every ray's first hit comes before any second hit, as in trimesh.
        """
        origins, directions = _checked(ray_origins, ray_directions)
        if multiple_hits:
            crossings = self._scene().cast_all(origins, directions, fields=("t", "primitive"))
            counts = np.bincount(crossings.ray)
            depths = np.arange(len(crossings.ray)) - np.repeat(np.cumsum(counts) - counts, counts)
            rows = np.argsort(depths, kind="stable")
            if max_hits is not None:
                rows = rows[depths[rows] < max_hits]
            rays, faces, t = crossings.ray[rows], crossings.primitive[rows], crossings.t[rows]
        else:
            hits = self._scene().cast(origins, directions, fields=("t", "primitive"))
            rays = np.flatnonzero(hits.primitive >= 0)
            faces, t = hits.primitive[rays], hits.t[rays]
        found = faces.astype(np.int64), rays
        return (*found, self._locate(origins[rays], directions[rays], faces, t)) if return_locations else found

    def intersects_first(self, ray_origins: ArrayLike, ray_directions: ArrayLike) -> NDArray[np.int32]:
        """The first face that each ray hits, or -1."""
        return self._scene().cast(*_checked(ray_origins, ray_directions), fields="primitive").primitive

    def intersects_any(self, ray_origins: ArrayLike, ray_directions: ArrayLike) -> NDArray[np.bool]:
        """Whether each ray hits the mesh."""
        return self._scene().occluded(*_checked(ray_origins, ray_directions))

    def contains_points(self, points: ArrayLike) -> NDArray[np.bool]:
        """Whether each point is inside the mesh. One on its surface may fall either way."""
        return self._scene().contains(_arrays.rows("points", points))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_built": None}

    def _scene(self) -> Scene:
        version, built = hash(self.mesh), self._built
        if built is None or built[0] != version:
            built = version, Scene(device=self._device)
            built[1].add_mesh(self.mesh.vertices, self.mesh.faces)
            self._built = built
        return built[1]

    def _locate(self, origins: Array, directions: Array, faces: Array, t: Array) -> NDArray[np.float64]:
        """Meets each ray with its face's plane in float64, so that locations are as precise as the mesh."""
        origins, directions = origins.astype(np.float64, copy=False), directions.astype(np.float64, copy=False)
        normals = np.asarray(self.mesh.face_normals)[faces]
        corners = np.asarray(self.mesh.vertices)[np.asarray(self.mesh.faces)[faces, 0]]
        speeds = np.vecdot(directions, normals)
        is_steep = speeds**2 > _LEAST_SINE**2 * np.vecdot(directions, directions)
        exact = np.divide(np.vecdot(corners - origins, normals), speeds, out=t.astype(np.float64), where=is_steep)
        locations: NDArray[np.float64] = origins + exact[:, None] * directions
        return locations


def _checked(ray_origins: ArrayLike, ray_directions: ArrayLike) -> tuple[Array, Array]:
    origins, directions = _arrays.rows("ray_origins", ray_origins), _arrays.rows("ray_directions", ray_directions)
    if origins.shape != directions.shape:
        raise ValueError(f"ray_origins has shape {origins.shape}, but ray_directions has {directions.shape}")
    return origins, directions
