import anyray
import numpy as np
import pytest
from shapes import SQUARE, assert_closest, moved, random_poses, soup


def rays_of(poses, origins, directions):
    """A sensor's rays in the world, pose by pose."""
    turn = poses[:, :3, :3].mT
    starts = np.broadcast_to(origins, directions.shape).reshape(-1, 3) @ turn + poses[:, None, :3, 3]
    return starts.reshape(-1, 3), (directions.reshape(-1, 3) @ turn).reshape(-1, 3)


def test_any_beam_table_agrees_with_brute_force(clutter, random):
    directions, origins = random.standard_normal((7, 31, 3)), random.uniform(-0.2, 0.2, (7, 1, 3))
    far, poses = random.uniform(0.5, 3, 31), random_poses(random, (2, 3))
    hits = clutter.scan(anyray.Lidar(directions, origins=origins, min_range=0.2, max_range=far), poses, mask=0b1111)
    assert hits.t.shape == (2, 3, 7, 31) and hits.normal.shape == (2, 3, 7, 31, 3)
    rays = rays_of(poses.reshape(-1, 4, 4), origins, directions / np.linalg.norm(directions, axis=-1, keepdims=True))
    assert_closest(hits, clutter, *rays, t_min=0.2, t_max=np.tile(far, 42), mask=0b1111)


def test_a_spinning_lidar_turns_anticlockwise_from_x():
    lidar = anyray.Lidar.spinning([0, 30], 4)
    np.testing.assert_allclose(lidar.directions[0], [[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]], atol=1e-7)
    np.testing.assert_allclose(anyray.Lidar.spinning(30, [90.0]).directions, [[[0, 0.75**0.5, 0.5]]], atol=1e-7)


@pytest.mark.parametrize("axes", ["opengl", "opencv"])
def test_a_pinhole_agrees_with_brute_force(clutter, random, axes):
    camera = anyray.Pinhole(24, 17, 20, 25, 11, 9.25, near=1.5, far=3.5, axes=axes)
    poses = anyray.look_at(random.uniform(1, 2, (3, 3)), [0, 0, 0], axes=axes)
    assert_closest(clutter.scan(camera, poses), clutter, *rays_of(poses, 0, camera.directions), t_min=1.5, t_max=3.5)


@pytest.mark.parametrize("axes", ["opengl", "opencv"])
def test_a_picture_is_upright_and_t_is_depth(axes):
    scene = anyray.Scene()
    scene.add_mesh(SQUARE[0] * 9 + [9, 9, 0], SQUARE[1])
    pose = anyray.look_at([0, 0, 5], [0, 0, 0], axes=axes)
    depth = scene.scan(anyray.Pinhole.from_fov(4, 2, 60, axes=axes), pose, fields="t").t
    np.testing.assert_allclose(depth, [[np.inf, np.inf, 5, 5], [np.inf] * 4], rtol=1e-6)


def test_each_sensor_sees_its_own_world_across_chunks(random):
    count = 301
    scene, heights = anyray.Scene(worlds=count), random.uniform(1, 3, count)
    scene.add_instance(
        scene.add_mesh(*SQUARE, place=False), moved(-heights[:, None] * [0, 0, 1], 18), world=range(count)
    )
    elevations, world = np.linspace(-80, -10, 9), random.permutation(count)
    hits = scene.scan(anyray.Lidar.spinning(elevations, 211), np.eye(4), world=world, fields=["t", "instance"])
    expected = heights[world, None, None] / np.sin(np.radians(-elevations))[:, None]
    np.testing.assert_allclose(hits.t, np.broadcast_to(expected, (count, 9, 211)), rtol=1e-5)
    assert (hits.instance == world[:, None, None]).all()


def test_a_sensor_serves_many_scenes_and_may_be_empty(cube, random):
    lidar, other = anyray.Lidar([[1, 0, 0], [0, 3, 0]]), anyray.Scene()
    other.add_mesh(*soup(random))
    np.testing.assert_array_equal(other.scan(lidar, np.eye(4)).t, other.cast([0, 0, 0], lidar.directions).t)
    np.testing.assert_array_equal(
        cube.scan(lidar, [np.eye(4), np.eye(4) * [np.nan, 1, 1, 1]]).t, [[1, 1], [np.inf] * 2]
    )
    assert cube.scan(lidar, np.empty((0, 4, 4))).t.shape == (0, 2)
    assert cube.scan(anyray.Lidar([]), np.eye(4)).t.shape == (0,)
