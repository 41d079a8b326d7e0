import copy
import pickle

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
    moved,
    random_poses,
    random_rays,
    soup,
    write_obj,
)

SURVEY = np.array([512_345.678, 4_123_456.789, 1_234.5])


def test_any_series_of_changes_agrees_with_brute_force(clutter, random):
    rays = random_rays(random, 300)
    for step in range(20):
        mesh, some = step % 2, random.choice(clutter.instance_count, 2, replace=False)
        match random.integers(5):
            case 0:
                clutter.set_transform(some, random_poses(random, (2,)))
            case 1:
                clutter.set_mask(some, [0, 255])
            case 2:
                clutter.add_instance(clutter.add_mesh(*soup(random, 5), place=False), random_poses(random, (3,)))
            case _:
                clutter.set_vertices(mesh, soup(random, 30)[0], rebuild=step % 5 == 0)
        if step % 3:
            assert_closest(clutter.cast(*rays), clutter, *rays)


def test_vertices_can_collapse_vanish_and_come_back(random):
    scene, (vertices, triangles), rays = anyray.Scene(), soup(random), random_rays(random, 300)
    scene.add_mesh(np.zeros_like(vertices), triangles)
    for odd in np.zeros_like(vertices), np.full_like(vertices, np.nan), vertices + SURVEY:
        for rebuild in True, False:
            scene.set_vertices(0, odd, rebuild=rebuild)
            assert not scene.occluded(*rays).any()
            scene.set_vertices(0, vertices)
            assert_closest(scene.cast(*rays), scene, *rays)


def test_a_scene_keeps_its_own_copy_of_a_mesh():
    scene, vertices, triangles = anyray.Scene(), CUBE_VERTICES.copy(), CUBE_TRIANGLES.astype(np.uint32)
    scene.add_mesh(vertices, triangles)
    vertices[:], triangles[:] = 0, 0
    assert scene.cast([0, 0, 0], [1, 0, 0]).t == copy.deepcopy(scene).cast([0, 0, 0], [1, 0, 0]).t == 1


def test_each_ray_sees_only_its_world(random):
    scene, world = anyray.Scene(worlds=5), random.integers(5, size=2000)
    meshes = [scene.add_mesh(*soup(random, 20), place=False) for _ in range(2)]
    ids = scene.add_instance(meshes * 5, random_poses(random, (10,)), world=[3, 0, 1, 3, 0, 3, 3, 2, 0, 3])
    origins, directions = random_rays(random, 2000)
    for _ in range(2):
        hits = scene.cast(origins, directions, world=world)
        for chosen in range(4):
            mine = anyray.Hits(**{name: array[world == chosen] for name, array in vars(hits).items()})
            assert_closest(mine, scene, origins[world == chosen], directions[world == chosen], world=chosen)
        assert (hits.instance[world == 4] == -1).all()
        every = scene.cast_all(origins, directions, world=world)
        assert (scene.instances()["world"][every.instance] == world[every.ray]).all()
        np.testing.assert_array_equal(np.unique(every.ray), np.flatnonzero(hits.instance >= 0))
        scene.set_transform(ids[:2], random_poses(random, (2,)))
        scene.set_vertices(1, soup(random, 20)[0])


def test_thousands_of_worlds_move(random):
    count = 2048
    scene, world = anyray.Scene(worlds=count), np.arange(count)
    scene.add_mesh(SQUARE[0] * 50 - [0, 0, 30], SQUARE[1])
    boxes = scene.add_instance(scene.add_mesh(*CUBE, place=False), world=world)
    for _ in range(2):
        gaps = random.uniform(2, 20, count)
        scene.set_transform(boxes, moved(gaps[:, None] * [1, 0, 0]))
        hits = scene.cast([0, 0, 0], [[1, 0, 0], [0, 0, -1]], world=world[:, None])
        np.testing.assert_allclose(hits.t, np.stack([gaps - 1, np.full(count, 30)], axis=1), rtol=1e-6)
        np.testing.assert_array_equal(hits.instance, np.stack([boxes, world], axis=1))
        np.testing.assert_array_equal(scene.contains([10, 0, 0], world=world), np.abs(gaps - 10) < 1)


@pytest.mark.parametrize("far", ["vertices", "transform", "moved vertices", "vertices brought back"])
def test_survey_coordinates_keep_their_precision(random, far):
    scene, (vertices, triangles), (origins, directions) = anyray.Scene(), soup(random), random_rays(random, 500)
    mesh = scene.add_mesh(vertices + (SURVEY if far.startswith("vertices") else 0), triangles)
    if far == "transform":
        scene.set_transform(0, moved(SURVEY) @ random_poses(random, ()))
    elif far == "moved vertices":
        scene.set_vertices(mesh, vertices + SURVEY)
    elif far == "vertices brought back":
        scene.set_transform(0, random_poses(random, ()) @ moved(-SURVEY))
    origins += 0 if far == "vertices brought back" else SURVEY
    assert_closest(scene.cast(origins, directions), scene, origins, directions)


@pytest.mark.parametrize("kind", ["obj", "ply", "stl"])
def test_a_file_in_survey_coordinates_keeps_its_precision(tmp_path, kind):
    vertices, path = CUBE_VERTICES / 100 + SURVEY, tmp_path / f"site.{kind}"
    if kind == "obj":
        write_obj(path, vertices, CUBE_TRIANGLES)
    elif kind == "stl":
        loops = ["".join(f"vertex {x} {y} {z}\n" for x, y, z in corners) for corners in vertices[CUBE_TRIANGLES]]
        facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
        path.write_text(f"solid site\n{facets}endsolid site\n")
    else:
        header = "ply\nformat binary_little_endian 1.0\nelement vertex 8\n"
        header += "".join(f"property double {axis}\n" for axis in "xyz")
        header += "element face 12\nproperty list int int vertex_indices\nend_header\n"
        faces = np.insert(CUBE_TRIANGLES, 0, 3, axis=1).astype("<i4")
        path.write_bytes(header.encode() + vertices.astype("<f8").tobytes() + faces.tobytes())
    scene = anyray.Scene.load(path)
    np.testing.assert_array_equal(scene.instances()["transform"], [np.eye(4)])
    np.testing.assert_allclose(scene.mesh(0)[0].min(axis=0), vertices[0], rtol=0, atol=1e-7)
    picture = scene.render(size=(3, 3), spp=1, env=1, eye=SURVEY + [0, 0, 0.05], aov="depth")
    assert picture.depth[1, 1] == pytest.approx(0.04, abs=1e-6)
    distances = scene.cast(SURVEY + 0.001, np.vstack([np.eye(3), -np.eye(3)])).t
    np.testing.assert_allclose(distances, [0.009] * 3 + [0.011] * 3, atol=1e-6)


def test_neither_another_world_nor_an_unused_vertex_costs_precision():
    scene, centres = anyray.Scene(worlds=3), np.array([[1500.123456, 0, 0], SURVEY])
    shapes = CUBE_VERTICES * 1500, CUBE_VERTICES + centres[0], np.vstack([CUBE_VERTICES + centres[1], [0, 0, 0]])
    scene.add_instance([scene.add_mesh(vertices, CUBE_TRIANGLES, place=False) for vertices in shapes], world=[0, 1, 2])
    np.testing.assert_allclose(scene.cast(centres + 0.0001, [1, 0, 0], world=[1, 2]).t, 0.9999, atol=1e-6)


def test_worlds_at_different_sites_all_keep_their_precision():
    scene, sites = anyray.Scene(worlds=3), SURVEY * [[1], [-2], [0]]
    scene.add_instance(scene.add_mesh(*CUBE, place=False), moved(sites), world=[0, 1, 2])
    starts = sites + [0.0001, 0, 0]
    np.testing.assert_allclose(scene.cast(starts, [1, 0, 0], world=[0, 1, 2]).t, 0.9999, atol=1e-6)
    np.testing.assert_allclose(scene.scan(anyray.Lidar([1, 0, 0]), moved(starts), world=[0, 1, 2]).t, 0.9999, atol=1e-6)


@pytest.mark.parametrize("site", [0, SURVEY])
def test_tiles_in_any_order_have_no_cracks_between_them(random, site):
    scene, side = anyray.Scene(), 12
    posts = np.stack([*np.indices((side + 1, side + 1)), np.zeros((side + 1, side + 1))], axis=-1)
    posts = posts + random.uniform(-0.1, 0.1, posts.shape) + site
    for index, (x, y) in enumerate(random.permutation(list(np.ndindex(side, side)))):
        if index == 50:
            assert not scene.occluded([0, 0, -9], [0, 0, -1])
        scene.add_mesh(posts[x : x + 2, y : y + 2].reshape(4, 3), [[0, 1, 3], [0, 3, 2]])
    seams = np.linspace(posts[1:-2, 1:-1], posts[2:-1, 1:-1], 20)
    directions = random.uniform([-0.2, -0.2, -1], [0.2, 0.2, -1], seams.shape)
    assert (scene.count(seams - directions, directions) == 1).all()


def test_a_pickled_scene_is_the_same(clutter, random):
    clutter.set_vertices(1, soup(random, 30)[0].astype(np.float32))
    rays = random_rays(random, 200)
    hits = clutter.cast(*rays, mask=0b110)
    assert_same(pickle.loads(pickle.dumps(clutter)).cast(*rays, mask=0b110), pickle.loads(pickle.dumps(hits)))


def test_a_loaded_file_can_be_cast_at_and_changed(tmp_path):
    scene = anyray.Scene.load(write_obj(tmp_path / "a cube.OBJ", *CUBE), worlds=2)
    assert (scene.mesh_count, scene.instance_count) == (1, 2)
    vertices, triangles = scene.mesh(0)
    np.testing.assert_array_equal(vertices[triangles], CUBE_VERTICES[CUBE_TRIANGLES])
    scene.set_vertices(0, vertices * 2)
    scene.set_transform(1, moved([1, 0, 0]))
    np.testing.assert_array_equal(scene.cast([0, 0, 0], [1, 0, 0], world=[0, 1]).t, [2, 3])


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.glb"):
        anyray.Scene.load(tmp_path / "absent.glb")
    (tmp_path / "broken.glb").write_bytes(b"glTF\x02\0\0\0")
    with pytest.raises(ValueError, match="broken.glb"):
        anyray.Scene.load(tmp_path / "broken.glb")
