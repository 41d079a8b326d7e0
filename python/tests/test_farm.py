import os
import signal
from collections import Counter

import anyray
import numpy as np
import psutil
import pytest
from anyray.farm import Farm
from distributed import WorkerPlugin
from PIL import Image
from shapes import CUBE, SQUARE, assert_same, random_rays, write_obj

SMALL = {"size": (24, 16), "env": 1.0}


@pytest.fixture(scope="module")
def farm():
    with Farm(workers=2) as farm:
        yield farm


def builds(farm):
    farm.client.submit(int, pure=False).result()
    return Counter((event["worker"], event["scene"]) for _, event in farm.client.get_events("anyray-builds"))


def test_a_local_cluster_listens_only_on_loopback(farm):
    processes = [psutil.Process(), *map(psutil.Process, farm.client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert len(processes) == 3
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_scene_is_built_once_a_worker_until_it_changes(farm, clutter, random):
    origins, directions = random_rays(random, 400)
    arguments = {"origins": origins[:, None], "directions": directions, "t_max": random.uniform(0, 0.3, (400, 1))}
    before = builds(farm)
    assert_same(farm.cast(clutter, **arguments), clutter.cast(**arguments))
    np.testing.assert_array_equal(farm.occluded(clutter, **arguments, mask=3), clutter.occluded(**arguments, mask=3))
    built = builds(farm) - before
    assert set(built.values()) == {1} and len({scene for _, scene in built}) == 1
    clutter.set_mask([0, 1, 2], 0)
    assert_same(farm.cast(clutter, origins, directions, fields="t"), clutter.cast(origins, directions, fields="t"))
    parcels = farm.client.run(lambda dask_worker: sum(name.startswith("anyray") for name in dask_worker.plugins))
    assert set(parcels.values()) == {1}
    assert farm.cast(clutter, [], []).t.shape == (0,) and farm.cast(clutter, [9, 9, 9], [1, 0, 0]).t.shape == ()


def test_views_are_shared_out_on_a_cluster_with_an_address(farm, cube):
    with Farm(farm.client.scheduler.address) as guest:
        pictures = guest.render_views(cube, 3, **SMALL, spp=2)
    for picture, expected in zip(pictures, cube.render_views(3, **SMALL, spp=2), strict=True):
        np.testing.assert_array_equal(picture.color, expected.color)
    assert len(farm.client.nthreads()) == 2


def test_a_failing_file_is_reported_and_the_rest_finish(farm, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "broken.glb").write_text("not a scene")
    good = [write_obj(tmp_path / "a" / "part.obj", *CUBE), write_obj(tmp_path / "part.obj", *SQUARE)]
    bad = [tmp_path / "broken.glb", tmp_path / "absent.ply"]
    report = farm.render_files([bad[0], *good, bad[1]], tmp_path / "out", views=3, **SMALL, spp=2)
    assert list(report.failures) == bad and all(path.name in report.failures[path] for path in bad)
    assert sorted(os.listdir(tmp_path / "out")) == [
        f"{name}.obj_00{view}.png" for name in ("a_part", "part") for view in range(3)
    ]
    for path in good:
        expected = anyray.Scene.load(path).render_views(3, **SMALL, spp=2)
        for written, view, picture in zip(report.pictures[path], report.views[path], expected, strict=True):
            np.testing.assert_array_equal(Image.open(written), picture.srgb()[..., :3])
            np.testing.assert_array_equal(view.pose, picture.view.pose)


def test_a_mistake_is_raised_in_the_caller(farm, cube):
    with pytest.raises(FileNotFoundError, match="absent.obj"):
        farm.cast("absent.obj", [0, 0, 0], [1, 0, 0])
    for name, value in {"fov": 400, "up": "w", "size": (0, 4), "clay": 2}.items():
        with pytest.raises(ValueError, match=name):
            farm.render_files(["absent.obj"], "unused", **{name: value})


def kill_a_worker_mid_job(farm, witness):
    """The first worker to start its second task dies at once, with one result delivered and more work in hand."""

    class Killer(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and key.startswith("anyray")
            if self.started == 2:
                try:
                    witness.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    farm.client.wait_for_workers(2)
    farm.client.register_plugin(Killer(), "killer")


def test_a_render_survives_the_death_of_a_worker(farm, cube, tmp_path):
    kill_a_worker_mid_job(farm, tmp_path / "killed")
    options = {**SMALL, "spp": 37, "aov": ["normal", "depth"]}
    picture, expected = farm.render(cube, parts=12, **options), cube.render(**options)
    assert (tmp_path / "killed").exists() and picture.samples == range(37)
    np.testing.assert_allclose(picture.color, expected.color, rtol=1e-5)
    np.testing.assert_allclose(picture.normal, expected.normal, atol=1e-5)
    np.testing.assert_array_equal(picture.depth, expected.depth)


def test_a_cast_survives_the_death_of_a_worker(farm, cube, random, tmp_path):
    kill_a_worker_mid_job(farm, tmp_path / "killed")
    rays = random.uniform(-3, 3, (700_000, 3)).astype(np.float32), [0, 0, 1]
    assert_same(farm.cast(cube, *rays, fields=["t", "primitive"]), cube.cast(*rays, fields=["t", "primitive"]))
    assert (tmp_path / "killed").exists()


def test_a_file_that_kills_its_workers_is_reported_and_the_rest_finish(farm, tmp_path):
    class Poison(WorkerPlugin):
        def setup(self, worker):
            load = anyray.Scene.load

            def deadly_load(path, **keywords):
                if path.endswith("deadly.obj"):
                    os.kill(os.getpid(), signal.SIGKILL)
                return load(path, **keywords)

            anyray.Scene.load = deadly_load

    farm.client.wait_for_workers(2)
    farm.client.register_plugin(Poison(), "killer")
    # Dask then gives up at once on all that a dying worker held, and leaves the farm to find the culprit.
    farm.client.cluster.scheduler.allowed_failures = 0
    files = [write_obj(tmp_path / f"{name}.obj", *CUBE) for name in ("a", "deadly", "b", "c", "d", "e")]
    report = farm.render_files(files, tmp_path / "out", **SMALL, spp=2)
    assert list(report.failures) == [files[1]] and "KilledWorker" in report.failures[files[1]]
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.png")) == list("abcde")
