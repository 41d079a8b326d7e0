"""Times anyray's Python calls by the wall clock, NumPy in and NumPy out, beside the peers that are asked for.

python python/benchmarks/casting.py [--peers trimesh,embree,open3d] [--rays N] [--triangles N] [--worlds N]

With PROCESSOR_TIME=1 it adds up the time of all threads instead, which other work on the machine disturbs less.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyray
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Caster = Callable[[Array, Array], Array]

# An idle GPU takes about this long to reach its full clock.
WARM_UP_SECONDS = 1.0
OBJECTS_PER_WORLD = 16
CLOCK = time.process_time if os.environ.get("PROCESSOR_TIME") else time.perf_counter


def timed(call: Callable[[], object], warm_up: float = WARM_UP_SECONDS) -> float:
    """The median time of the calls in the half second after a warm-up. A call longer than both is timed once."""
    times: list[float] = []
    start = CLOCK()
    while (now := CLOCK()) < start + warm_up + 0.5 or not times:
        call()
        end = CLOCK()
        if end > start + warm_up:
            times.append(end - now)
    return statistics.median(times)


def grid_triangles(rows: int, columns: int) -> Array:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.reshape(corner + np.array([0, 1, columns + 1, 0, columns + 1, columns]), (-1, 3))


def knot(triangles: int) -> tuple[Array, Array]:
    """A ribbed tube tied in a (5, 7) torus knot, about 8 across."""
    around = max(4, round((triangles / 80) ** 0.5))
    along = triangles // (2 * around)
    u, v = np.linspace(0, 2 * np.pi, along + 1)[:, None, None], np.linspace(0, 2 * np.pi, around + 1)[:, None]
    outward = np.concatenate([np.cos(5 * u), np.sin(5 * u), 0 * u], axis=-1)
    normal = np.cos(7 * u) * outward + np.sin(7 * u) * np.array([0, 0, 1])
    spine = 2.4 * outward + 1.3 * normal
    side = np.cross(np.gradient(spine, axis=0), normal)
    side /= np.linalg.norm(side, axis=-1, keepdims=True)
    tube = spine + (0.4 + 0.04 * np.sin(300 * u) * np.sin(6 * v)) * (np.cos(v) * normal + np.sin(v) * side)
    return tube.reshape(-1, 3).astype(np.float32), grid_triangles(along + 1, around + 1)


def terrain(side: int) -> tuple[Array, Array]:
    """Low hills, 100 across."""
    x, y = np.meshgrid(*[np.linspace(-50, 50, side)] * 2)
    return np.stack([x, y, 0.5 * np.sin(x / 3) * np.cos(y / 4)], axis=-1).reshape(-1, 3), grid_triangles(side, side)


def trimesh_caster(vertices: Array, triangles: Array) -> Caster:
    from trimesh import Trimesh
    from trimesh.ray.ray_pyembree import RayMeshIntersector

    caster: Caster = RayMeshIntersector(Trimesh(vertices, triangles, process=False)).intersects_first
    return caster


def embree_caster(vertices: Array, triangles: Array) -> Caster:
    """embreex alone, with the rays shared among a thread for each core."""
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    scene, pool = EmbreeScene(), ThreadPoolExecutor(os.cpu_count())
    TriangleMesh(scene=scene, vertices=vertices, indices=triangles.astype(np.int32))

    def cast(origins: Array, directions: Array, step: int = 1 << 15) -> Array:
        def piece(first: int) -> Array:
            return np.asarray(scene.run(origins[first : first + step], directions[first : first + step]))

        return piece(0) if len(origins) <= step else np.concatenate(list(pool.map(piece, range(0, len(origins), step))))

    return cast


def open3d_caster(vertices: Array, triangles: Array) -> Caster:
    import open3d

    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(vertices, triangles.astype(np.uint32))
    return lambda *rays: np.asarray(scene.cast_rays(np.hstack(rays))["primitive_ids"].numpy()).view(np.int32)


PEERS = {"trimesh": trimesh_caster, "embree": embree_caster, "open3d": open3d_caster}


def incoherent(ray_count: int, triangle_count: int, peers: list[str]) -> None:
    vertices, triangles = knot(triangle_count)
    random = np.random.default_rng(0)
    origins = random.uniform(vertices.min(axis=0), vertices.max(axis=0), (ray_count, 3)).astype(np.float32)
    directions = random.standard_normal((ray_count, 3), np.float32)
    few = origins[:100], directions[:100]
    scene = anyray.Scene()
    scene.add_mesh(vertices, triangles)
    ours = scene.cast(origins, directions).primitive
    print(f"{scene.device_name}, {os.cpu_count()} cores")
    print(f"{ray_count} incoherent rays, {len(triangles)} triangles, {np.mean(ours >= 0):.0%} hit")

    def row(name: str, cast: Callable[[Array, Array], object], note: str = "") -> None:
        many, hundred = timed(lambda: cast(origins, directions)), timed(lambda: cast(*few), 0.1)
        print(f"  {name:24} {many * 1e3:9.1f} ms   100 rays: {hundred * 1e3:.3f} ms{note}", flush=True)

    row("anyray, every field", scene.cast)
    row("anyray, primitive", lambda *rays: scene.cast(*rays, fields="primitive"))
    for peer in peers:
        cast, sample = PEERS[peer](vertices, triangles), slice(1 << 18)
        # This also has the peer build its tree, outside the timing.
        differing = np.mean(cast(origins[sample], directions[sample]) != ours[sample])
        row(peer, cast, f"   {differing:.4%} of triangles differ")


def lidar(worlds: int) -> None:
    random = np.random.default_rng(0)
    scene, world = anyray.Scene(worlds=worlds), np.arange(worlds)
    scene.add_mesh(*terrain(256))
    meshes = [scene.add_mesh(*knot(triangles), place=False) for triangles in (2000, 5000, 10000, 20000)]
    shape = (worlds, OBJECTS_PER_WORLD)
    transforms, poses = np.tile(np.eye(4), (*shape, 1, 1)), np.tile(np.eye(4), (worlds, 1, 1))
    angle = random.uniform(0, 2 * np.pi, shape)
    transforms[..., 0, 0], transforms[..., 1, 1] = np.cos(angle), np.cos(angle)
    transforms[..., 1, 0], transforms[..., 0, 1] = np.sin(angle), -np.sin(angle)
    transforms[..., :3, 3] = random.uniform([-30, -30, 1], [30, 30, 3], (*shape, 3))
    poses[:, :3, 3] = random.uniform([-20, -20, 1.5], [20, 20, 2], (worlds, 3))
    instances = scene.add_instance(random.choice(meshes, shape), transforms, world=world[:, None])
    sensor = anyray.Lidar.spinning(np.linspace(-25, 15, 32), 512, min_range=0.1, max_range=100)

    def step() -> Array:
        transforms[..., 0, 3] += 0.001
        poses[:, 1, 3] += 0.001
        scene.set_transform(instances, transforms)
        return scene.scan(sensor, poses, world=world, fields="t").t

    distances = step()
    print(f"{worlds} worlds of {OBJECTS_PER_WORLD} moving objects on terrain, {np.isfinite(distances).mean():.0%} hit")
    for name, call in {"moved": step, "still": lambda: scene.scan(sensor, poses, world=world, fields="t")}.items():
        seconds = timed(call)
        print(f"  {name:24} {seconds * 1e3:9.1f} ms   {distances.size / seconds / 1e6:.1f}M rays/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=lambda names: names.split(","), default=[])
    parser.add_argument("--rays", type=int, default=10_000_000)
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--worlds", type=int, default=4096)
    arguments = parser.parse_args()
    if arguments.rays:
        incoherent(arguments.rays, arguments.triangles, arguments.peers)
    if arguments.worlds:
        lidar(arguments.worlds)


if __name__ == "__main__":
    main()
