import pickle
import subprocess
import sys

import anyray
import numpy as np
import pytest
from PIL import Image
from shapes import CUBE, SQUARE, moved, write_obj

SMALL = {"size": (24, 16), "spp": 4, "env": 1.0}
SURVEY = np.array([512_345.678, 4_123_456.789, 1_234.5])


@pytest.mark.parametrize("offset", [0, SURVEY])
def test_passes_agree_with_a_scan_of_the_same_camera(offset):
    scene = anyray.Scene(worlds=2)
    mesh = scene.add_mesh(CUBE[0] + offset, CUBE[1], place=False, color=(0.8, 0.2, 0.1))
    scene.add_instance(
        mesh, moved([[0, 0, 0], [-1.5, 0, 0], [1.5, 0, -1], [0, 2, 0]]), world=[0, 1, 1, 1], mask=[1, 1, 1, 2]
    )
    camera = anyray.Pinhole(31, 20, 30, 28, 14.2, 11.1, axes="opencv")
    pose = anyray.look_at(np.add(offset, [1, 2, 7]), np.add(offset, [0, 0, 0]), axes="opencv")
    picture = scene.render(camera=camera, pose=pose, world=1, mask=1, spp=2, env=1, aov=["depth", "id", "albedo"])
    hits = scene.scan(camera, pose, world=1, mask=1)
    assert set(picture.id.flat) == {-1, 1, 2} and picture.normal is None
    np.testing.assert_array_equal(picture.id, hits.instance, strict=True)
    np.testing.assert_allclose(picture.depth, hits.t, rtol=1e-5)
    np.testing.assert_allclose(picture.albedo.max(axis=(0, 1)), (0.8, 0.2, 0.1), atol=1e-3)


def test_a_convex_clay_body_under_an_even_sky_shows_its_albedo(cube):
    picture = cube.render(size=(8, 8), spp=8, env=2, clay=(0.25, 0.5, 0.75), eye=(0, 0, 2), fov=30)
    assert picture.color.shape == (8, 8, 4) and picture.color.dtype == np.float32
    np.testing.assert_allclose(picture.color.mean(axis=(0, 1)), (0.5, 1, 1.5, 1), rtol=0.03)


def test_a_render_follows_changes(cube):
    def depth():
        return cube.render(size=(3, 3), spp=1, env=1, eye=(0, 0, 9), target=(0, 0, 0), aov="depth").depth[1, 1]

    assert depth() == pytest.approx(8)
    cube.set_transform(0, moved([0, 0, 1]))
    assert depth() == pytest.approx(7)
    cube.set_vertices(0, CUBE[0] * 2)
    assert depth() == pytest.approx(6)


def test_sample_ranges_merge_into_the_whole(cube):
    whole = cube.render(**SMALL, aov=["normal", "id"])
    merged = anyray.Picture.merge(
        cube.render(**SMALL, aov=["normal", "id"], samples=part) for part in (range(1, 4), range(1))
    )
    assert merged.samples == whole.samples == range(4)
    np.testing.assert_allclose(merged.color, whole.color, atol=1e-5)
    np.testing.assert_array_equal(merged.id, whole.id)
    with pytest.raises(ValueError, match="overlap"):
        anyray.Picture.merge([whole, whole])


def test_a_loaded_file_looks_as_the_command_draws_it_even_once_it_is_gone(tmp_path):
    (tmp_path / "red.mtl").write_text("newmtl red\nKd 0.9 0.1 0.1\n")
    path = write_obj(tmp_path / "cube.obj", *CUBE, header="mtllib red.mtl\nusemtl red\n")
    options = ["--size", "24x16", "--spp", "4", "--env", "1,1,1", "--views", "2"]
    subprocess.run([sys.executable, "-m", "anyray", "render", path, "-o", tmp_path, *options], check=True)
    pickled = pickle.dumps(anyray.Scene.load(path))
    path.unlink()
    (tmp_path / "red.mtl").unlink()
    for index, picture in enumerate(pickle.loads(pickled).render_views(2, **SMALL)):
        picture.save(tmp_path / "ours.png")
        expected = np.asarray(Image.open(tmp_path / f"cube_{index:03}.png"))
        assert expected[8, 12, 0] > 2 * int(expected[8, 12, 1])
        np.testing.assert_array_equal(picture.srgb()[..., :3], expected)
        np.testing.assert_array_equal(Image.open(tmp_path / "ours.png"), expected)


def test_a_moved_loaded_mesh_keeps_its_material(tmp_path):
    (tmp_path / "red.mtl").write_text("newmtl red\nKd 0.9 0.1 0.1\n")
    scene = anyray.Scene.load(write_obj(tmp_path / "wall.obj", *SQUARE, header="mtllib red.mtl\nusemtl red\n"))
    scene.set_vertices(0, scene.mesh(0)[0] + [0, 0, 2])
    picture = scene.render(size=(3, 3), spp=1, env=1, eye=(0, 0, 5), aov=["depth", "albedo"])
    assert picture.depth[1, 1] == pytest.approx(3)
    np.testing.assert_allclose(picture.albedo[1, 1], (0.9, 0.1, 0.1), atol=1e-3)


def test_an_unknown_option_and_a_bad_path_are_refused(cube, tmp_path):
    with pytest.raises(TypeError, match="smaples"):
        cube.render(smaples=3)
    with pytest.raises(OSError, match="does not exist"):
        cube.render(**SMALL).save(tmp_path / "absent" / "cube.png")
