import anyray
import numpy as np
import pytest
from shapes import (
    CUBE,
    CUBE_TRIANGLES,
    CUBE_VERTICES,
    SQUARE,
    assert_closest,
    assert_same,
    crossings,
    moved,
    random_rays,
)


@pytest.mark.parametrize("mask", [255, 0b101001])
def test_every_query_agrees_with_brute_force(clutter, random, mask):
    origins, directions = random_rays(random, 1500)
    keywords = {"t_min": random.uniform(-0.5, 0.5, 1500), "t_max": random.uniform(0.3, 2, 1500), "mask": mask}
    assert_closest(clutter.cast(origins, directions, **keywords), clutter, origins, directions, **keywords)

    t, facts, is_close = crossings(clutter, origins, directions, **keywords)
    counts = np.isfinite(t).sum(axis=1)
    assert (clutter.count(origins, directions, **keywords) == counts)[~is_close].all()
    assert (clutter.occluded(origins, directions, **keywords) == (counts > 0))[~is_close].all()

    found = clutter.cast_all(origins, directions, **keywords)
    assert (np.lexsort((found.t, found.ray)) == np.arange(len(found.ray))).all()
    rows = np.lexsort((found.primitive, found.instance, found.ray))
    rows = rows[~is_close[found.ray[rows]]]
    rays, triangles = np.nonzero(np.isfinite(t) & ~is_close[:, None])
    np.testing.assert_array_equal(found.ray[rows], rays)
    np.testing.assert_array_equal(np.stack([found.instance, found.primitive], axis=1)[rows], facts["ids"][triangles])
    np.testing.assert_allclose(found.t[rows], t[rays, triangles], atol=1e-4)
    np.testing.assert_allclose(found.normal[rows], facts["normal"][triangles], atol=1e-4)
    np.testing.assert_allclose(found.uv[rows], facts["uv"][rays, triangles], atol=1e-3)


def test_a_crossing_through_a_shared_edge_or_vertex_counts_once(cube):
    np.testing.assert_array_equal(cube.cast_all([0, 0, -5], [0, 0, 1]).t, [4, 6])
    grid = np.stack(np.meshgrid(*[[-1, 0, 1]] * 3), axis=-1).reshape(-1, 3)
    toward_corners_edges_and_diagonals = grid[grid.any(axis=1)]
    assert (cube.count([0, 0, 0], toward_corners_edges_and_diagonals) == 1).all()
    assert (cube.count(-3 * toward_corners_edges_and_diagonals, toward_corners_edges_and_diagonals) == 2).all()


def test_there_is_no_cap_on_hits():
    sheets, scene = 3000, anyray.Scene()
    depths = np.arange(sheets) // 2 + 1.0
    vertices = SQUARE[0] + depths[:, None, None] * [0, 0, 1]
    scene.add_mesh(vertices.reshape(-1, 3), (SQUARE[1] + 4 * np.arange(sheets)[:, None, None]).reshape(-1, 3))
    # Enough rows for several chunks, with rays that miss among them.
    origins = np.tile([[0.5, 0.25, 0], [5, 5, 0], [0, 0, 0]], (50, 1))
    hits = scene.cast_all(origins, [0, 0, 1])
    np.testing.assert_array_equal(np.bincount(hits.ray), [sheets, 0, sheets] * 50)
    np.testing.assert_array_equal(hits.t, np.tile(depths, 100))
    np.testing.assert_array_equal(hits.primitive // 2, np.tile(np.arange(sheets), 100))


def test_a_large_batch_keeps_its_order_across_chunks(random):
    scene = anyray.Scene()
    scene.add_mesh(*SQUARE)
    origins = random.uniform(-2, 2, (600_001, 3)).astype(np.float32)
    is_hit = (np.abs(origins[:, :2]) < 1).all(axis=1) & (origins[:, 2] > 0)
    hits = scene.cast(origins, [0, 0, -1])
    np.testing.assert_allclose(hits.t, np.where(is_hit, origins[:, 2], np.inf), rtol=1e-6)
    np.testing.assert_array_equal(hits.primitive, np.where(is_hit, origins[:, 1] > origins[:, 0], -1))
    np.testing.assert_allclose(hits.normal, is_hit[:, None] * [0, 0, 1], atol=1e-6)
    np.testing.assert_array_equal(scene.occluded(origins, [0, 0, -1]), is_hit)
    np.testing.assert_array_equal(scene.count(origins, [0, 0, -1]), is_hit)
    np.testing.assert_array_equal(scene.cast_all(origins, [0, 0, -1]).ray, np.flatnonzero(is_hit))


@pytest.mark.parametrize("fields", ["t", ["uv", "primitive"], ("normal",), ["instance", "t"], ["geometry"]])
def test_only_the_chosen_fields_come_back(clutter, random, fields):
    rays = random_rays(random, 333)
    everything, hits = clutter.cast(*rays), clutter.cast(*rays, fields=fields)
    names = [fields] if isinstance(fields, str) else fields
    assert_same(hits, anyray.Hits(**{name: getattr(everything, name) for name in names}))
    everything = clutter.cast_all(*rays)
    assert_same(
        clutter.cast_all(*rays, fields=fields),
        anyray.Hits(**{name: getattr(everything, name) for name in ["ray", *names]}),
    )
    with pytest.raises(AttributeError, match="left out of `fields`"):
        getattr(hits, min(vars(everything).keys() - {"ray", *names}))


def test_empty_scenes_and_no_rays(cube):
    for scene in anyray.Scene(), anyray.Scene():
        assert scene.cast([0, 0, 0], [0, 0, 1]).t == np.inf
        scene.add_mesh([], [])
        assert not scene.contains([0, 0, 0]) and len(scene.cast_all([0, 0, 0], [0, 0, 1]).t) == 0
    assert cube.cast([], []).normal.shape == cube.cast_all([], []).normal.shape == (0, 3)
    assert cube.count(np.empty((4, 0, 3)), [1, 0, 0]).shape == (4, 0)
    assert cube.contains([]).shape == cube.occluded([], []).shape == (0,)


def test_rays_that_make_no_sense_miss(cube):
    origins = [[np.nan, 0, 0], [np.inf, 0, 0], [1e300, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]]
    directions = [[1, 0, 0]] * 3 + [[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0]]
    hits = cube.cast(origins, directions, t_min=[0, 0, 0, 0, 3, np.nan, -np.inf], t_max=2)
    np.testing.assert_array_equal(hits.t, [np.inf] * 6 + [-1])


def test_a_vertex_that_is_not_finite_drops_only_its_triangles(random):
    vertices, scene = CUBE_VERTICES.copy(), anyray.Scene()
    vertices[0, 1] = np.nan
    scene.add_mesh(vertices, CUBE_TRIANGLES)
    hit = set(scene.cast([0, 0, 0], random.standard_normal((500, 3))).primitive)
    assert hit == {-1, *np.flatnonzero((CUBE_TRIANGLES != 0).all(axis=1))}


def within(points, centre=0.0, half=1.0):
    return (np.abs(points - centre) < half).all(axis=-1)


def test_contains_ignores_windings_and_sees_cavities(random):
    scene, points = anyray.Scene(), random.uniform(-1.3, 1.3, (40, 50, 3))
    triangles = random.permuted(np.vstack([CUBE_TRIANGLES, CUBE_TRIANGLES + 8]), axis=1)
    scene.add_mesh(np.vstack([CUBE_VERTICES, CUBE_VERTICES / 2]), triangles)
    np.testing.assert_array_equal(scene.contains(points), within(points) & ~within(points, half=0.5), strict=True)


def test_contains_joins_overlapping_solids_beside_an_open_floor(random):
    scene, points = anyray.Scene(), random.uniform(-2, 2, (3000, 3))
    scene.add_instance(scene.add_mesh(*CUBE), moved([0.7, 0.7, 0.7]), mask=2)
    scene.add_mesh(SQUARE[0] * 100, SQUARE[1])
    np.testing.assert_array_equal(scene.contains(points), within(points) | within(points, 0.7))
    np.testing.assert_array_equal(scene.contains(points, mask=1), within(points))


def test_contains_takes_a_shell_in_pieces(random):
    scene, points = anyray.Scene(), random.uniform(-1.5, 1.5, (2000, 3))
    for face in CUBE_TRIANGLES.reshape(6, 2, 3):
        scene.add_mesh(CUBE_VERTICES, face)
    np.testing.assert_array_equal(scene.contains(points), within(points))


def test_contains_sees_past_a_hole(random):
    import trimesh

    ball, scene = trimesh.creation.icosphere(3), anyray.Scene()
    scene.add_mesh(ball.vertices, ball.faces[1:])
    points = random.uniform(-0.5, 0.5, (20_000, 3))
    assert scene.contains(points).all() and not scene.contains(points + 1.1 * np.sign(points)).any()
