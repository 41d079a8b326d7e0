"""Meshes, transforms and the reference that the tests compare with: every ray against every triangle, in float64."""

import numpy as np

CUBE_VERTICES = np.array([[x, y, z] for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_TRIANGLES = np.array([triangle for a, b, c, d in _FACES for triangle in ((a, b, c), (a, c, d))])
CUBE = CUBE_VERTICES, CUBE_TRIANGLES
SQUARE = np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]), np.array([[0, 1, 2], [0, 2, 3]])


def soup(random, count=60):
    vertices = random.uniform(-1, 1, (count, 1, 3)) + random.uniform(-0.5, 0.5, (count, 3, 3))
    return vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def random_rays(random, count, reach=2.0):
    origins = random.uniform(-reach, reach, (count, 3))
    return origins, random.uniform(-reach / 2, reach / 2, (count, 3)) - origins


def moved(offset, scale=1.0):
    offset = np.asarray(offset, float)
    matrices = np.tile(np.diag([scale, scale, scale, 1.0]), (*offset.shape[:-1], 1, 1))
    matrices[..., :3, 3] = offset
    return matrices


def random_poses(random, shape, reach=1.0):
    """Rigid, and about half of them mirrored."""
    poses = moved(random.uniform(-reach, reach, (*shape, 3)))
    poses[..., :3, :3] = np.linalg.qr(random.standard_normal((*shape, 3, 3)))[0] * random.choice(
        [-1, 1], (*shape, 1, 1)
    )
    return poses


def crossings(scene, origins, directions, world=0, mask=255, t_min=0.0, t_max=np.inf):
    """For each ray and each placed triangle, `t` or infinity; the triangles' facts; and the rays too close to call."""
    instances, corners, ids, signs = scene.instances(), [np.empty((0, 3, 3))], [np.empty((0, 2), int)], [[]]
    for index in np.flatnonzero((instances["world"] == world) & (instances["mask"] & mask != 0)):
        (vertices, triangles), matrix = scene.mesh(instances["mesh"][index]), instances["transform"][index]
        corners.append((vertices @ matrix[:3, :3].T + matrix[:3, 3])[triangles])
        ids.append(np.stack([np.full(len(triangles), index), np.arange(len(triangles))], axis=1))
        signs.append(np.full(len(triangles), np.sign(np.linalg.det(matrix))))
    a, b, c = np.concatenate(corners).transpose(1, 0, 2)
    normals, offsets, aims = np.cross(b - a, c - a), origins[:, None] - a, directions[:, None]
    with np.errstate(all="ignore"):
        speeds, spins = -np.vecdot(aims, normals), np.cross(offsets, aims)
        t, u, v = (
            np.vecdot(offsets, normals) / speeds,
            np.vecdot(c - a, spins) / speeds,
            -np.vecdot(b - a, spins) / speeds,
        )
        low, high = np.reshape(t_min, (-1, 1)), np.reshape(t_max, (-1, 1))
        margin = np.minimum.reduce([u, v, 1 - u - v, t - low, high - t])
        normals *= (np.concatenate(signs) / np.linalg.norm(normals, axis=1))[:, None]
    facts = {"ids": np.concatenate(ids), "normal": normals, "uv": np.stack([u, v], axis=-1)}
    return np.where(margin > 0, t, np.inf), facts, (np.abs(margin) < 1e-4).any(axis=1)


def assert_closest(hits, scene, origins, directions, **keywords):
    """Checks every field of every ray that is not within rounding of an edge or of a tie."""
    t, facts, is_close = crossings(scene, origins, directions, **keywords)
    rays, nearest, (first, second) = np.arange(len(t)), t.argmin(axis=1), np.sort(t, axis=1)[:, :2].T
    is_clear = ~is_close & ~(np.isfinite(first) & (second < first + 1e-4))
    hit, miss = is_clear & np.isfinite(first), is_clear & np.isinf(first)
    assert is_clear.mean() > 0.95 and hit.any()
    found = {name: array.reshape(len(t), -1).squeeze() for name, array in vars(hits).items()}
    np.testing.assert_array_equal(
        np.stack([found["instance"], found["primitive"]], axis=1)[hit], facts["ids"][nearest[hit]]
    )
    np.testing.assert_allclose(found["t"][is_clear], first[is_clear], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(found["uv"][hit], facts["uv"][rays, nearest][hit], atol=1e-3)
    np.testing.assert_allclose(found["normal"][hit], facts["normal"][nearest[hit]], atol=1e-4)
    assert (found["geometry"][hit] == 0).all()
    assert all((found[name][miss] == -1).all() for name in ("primitive", "geometry", "instance"))
    assert not found["uv"][miss].any() and not found["normal"][miss].any()


def assert_same(hits, expected):
    assert vars(hits).keys() == vars(expected).keys()
    for name, array in vars(expected).items():
        np.testing.assert_array_equal(getattr(hits, name), array, err_msg=name, strict=True)


def write_obj(path, vertices, triangles, header=""):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [f"f {a} {b} {c}" for a, b, c in triangles + 1]
    path.write_text(header + "\n".join(lines) + "\n")
    return path
