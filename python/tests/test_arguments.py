import anyray
import numpy as np
import pytest
from shapes import CUBE, CUBE_TRIANGLES, CUBE_VERTICES, assert_same, moved

TYPES = ["f2", "f4", "f8", ">f4", ">f8", np.longdouble, "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i8"]


@pytest.mark.parametrize("dtype", TYPES)
def test_every_real_type_gives_the_same_hits(random, dtype):
    origins, directions = random.integers(0, 6, (2, 40, 3))
    results = []
    for kind in dtype, float:
        scene = anyray.Scene()
        scene.add_mesh((CUBE_VERTICES + 3).astype(kind), CUBE_TRIANGLES.astype(kind))
        scene.set_transform(np.array(0, kind), moved([1, 0, 0]).astype(kind))
        results.append(scene.cast(origins.astype(kind), directions.astype(kind), world=np.zeros(40, kind)))
    assert_same(*results)
    assert np.isfinite(results[0].t).any()


def laid_out_oddly(random, shape):
    """Random values with some axes of length one, in any order in memory, with any steps, and not aligned."""
    shape = [1 if random.random() < 0.3 else length for length in shape[random.integers(len(shape) + 1) :]] + [3]
    steps, order = random.choice([1, 1, 2, -1, -3], len(shape)), random.permutation(len(shape))
    records = np.zeros((np.abs(steps) * shape)[order], [("pad", "u1"), ("value", random.choice(["f4", "f8"]))])
    values = records["value"] if random.random() < 0.3 else records["value"].copy()
    view = values.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    view[...] = random.uniform(-1.5, 1.5, shape)
    view.flags.writeable = False
    return view


def test_any_strides_and_broadcast_give_the_same_hits(cube, random):
    for _ in range(150):
        shape = random.integers(1, 9, random.integers(4)).tolist()
        origins, directions, far = (laid_out_oddly(random, shape) for _ in range(3))
        plain = [np.array(array, float) for array in np.broadcast_arrays(origins, directions, far)]
        hits = cube.cast(origins, directions, t_max=far[..., 0])
        assert hits.t.shape == plain[0].shape[:-1]
        assert_same(hits, cube.cast(plain[0].tolist(), plain[1], t_max=plain[2][..., 0].copy()))


def test_meshes_and_matrices_may_have_any_strides():
    scene = anyray.Scene()
    mesh = scene.add_mesh(np.asfortranarray(CUBE_VERTICES), np.asfortranarray(CUBE_TRIANGLES)[::-1], place=False)
    assert scene.add_instance(mesh, np.asfortranarray(moved([5, 0, 0]))[:3]) == 0
    assert scene.cast((0, 0, 0), (1, 0, 0)).t == 4


O, D, I = [0, 0, 0], [0, 0, 1], np.eye(4)  # noqa: E741
MISTAKES = [
    ("origins", lambda scene: scene.cast([0, 0], D)),
    ("origins", lambda scene: scene.cast([[0, 0, 0], [0, 0]], D)),
    ("origins", lambda scene: scene.occluded("abc", D)),
    ("origins", lambda scene: scene.cast(None, D)),
    ("directions", lambda scene: scene.count(O, np.ones((3, 5)))),
    ("directions", lambda scene: scene.cast(O, np.ones(3, complex))),
    (r"origins \(4,\), directions \(5,\)", lambda scene: scene.cast_all(np.ones((4, 3)), np.ones((5, 3)))),
    ("t_max", lambda scene: scene.cast(np.ones((4, 3)), D, t_max=[1, 2])),
    ("mask", lambda scene: scene.cast(O, D, mask=256)),
    ("mask", lambda scene: scene.cast(O, D, mask=[1, 2])),
    ("world", lambda scene: scene.cast(O, D, world=[0, 1])),
    ("world", lambda scene: scene.cast(O, D, world=-1)),
    ("world", lambda scene: anyray.Scene(worlds=2).cast(O, D)),
    ("worlds", lambda scene: anyray.Scene(worlds=0)),
    ("worlds", lambda scene: anyray.Scene(worlds=1 << 30)),
    ("fields", lambda scene: scene.cast(O, D, fields=["t", "depth"])),
    ("points", lambda scene: scene.contains(np.ones((3, 2)))),
    ("vertices", lambda scene: scene.add_mesh(CUBE_VERTICES.T, CUBE_TRIANGLES)),
    ("vertices", lambda scene: scene.add_mesh(CUBE_VERTICES * 1e30, CUBE_TRIANGLES)),
    ("vertices", lambda scene: scene.set_vertices(0, CUBE_VERTICES[1:])),
    ("vertices", lambda scene: scene.set_vertices(0, CUBE_VERTICES * 1e300)),
    ("triangles holds 8", lambda scene: scene.add_mesh(CUBE_VERTICES, CUBE_TRIANGLES + 1)),
    ("triangles holds -1", lambda scene: scene.add_mesh(CUBE_VERTICES, CUBE_TRIANGLES - 1)),
    ("triangles", lambda scene: scene.add_mesh(CUBE_VERTICES, CUBE_TRIANGLES + (1 << 32))),
    ("triangles", lambda scene: scene.add_mesh(CUBE_VERTICES, CUBE_TRIANGLES / 2)),
    ("triangles", lambda scene: scene.add_mesh(CUBE_VERTICES, [[0, 1, np.nan]])),
    ("triangles", lambda scene: scene.add_mesh(CUBE_VERTICES, [[0, 1, 2, 3]])),
    ("color", lambda scene: scene.add_mesh(*CUBE, color=(255, 0, 0))),
    ("mesh", lambda scene: scene.add_instance(1)),
    ("mesh", lambda scene: scene.set_vertices(-1, CUBE_VERTICES)),
    ("instance", lambda scene: scene.set_transform(1, I)),
    ("instance", lambda scene: scene.set_mask([0, 1], 0)),
    ("instance", lambda scene: scene.set_mask([False], 0)),
    ("transform", lambda scene: scene.set_transform(0, [I, I])),
    ("transform", lambda scene: scene.add_instance(0, np.eye(3))),
    ("transform", lambda scene: scene.set_transform(0, moved([1e20, 0, 0]))),
    ("transform must have the last row", lambda scene: scene.set_transform(0, moved([1, 2, 3]).T)),
    ("poses", lambda scene: scene.scan(anyray.Lidar(D), [0, 0, 0])),
    ("directions", lambda scene: anyray.Lidar([D, O])),
    ("min_range", lambda scene: anyray.Lidar(D, min_range=2, max_range=1)),
    ("fx", lambda scene: anyray.Pinhole(4, 4, 0, 1, 2, 2)),
    ("width", lambda scene: anyray.Pinhole.from_fov(0, 4, 60)),
    ("axes", lambda scene: anyray.Pinhole.from_fov(4, 4, 60, axes="ros")),
    ("target", lambda scene: anyray.look_at(O, [0, 1, 0])),
    ("device", lambda scene: anyray.Scene(device=99)),
    ("device", lambda scene: anyray.Scene(device="cuda:99")),
    ("device", lambda scene: anyray.Scene(device="no such card")),
    ("size", lambda scene: scene.render(size=64)),
    ("eye", lambda scene: scene.render(eye=[1, 2])),
    ("aov", lambda scene: scene.render(aov="colour")),
    ("samples", lambda scene: scene.render(spp=4, samples=range(2, 8))),
    ("env", lambda scene: scene.render(env=-1)),
    ("up", lambda scene: scene.render(up=[0, 0, 1])),
    ("target", lambda scene: scene.render(eye=D, target=D)),
    ("poses", lambda scene: scene.scan(anyray.Lidar(D), moved(O, 2))),
    ("up", lambda scene: scene.render(up="w")),
    ("pose", lambda scene: scene.render(camera=anyray.Pinhole.from_fov(4, 4, 60))),
]


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_a_mistake_names_its_argument_and_changes_nothing(cube, name, mistake):
    with pytest.raises(ValueError, match=name):
        mistake(cube)
    assert (cube.mesh_count, cube.instance_count, cube.cast(O, D).t) == (1, 1, 1)
