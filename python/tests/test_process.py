import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyray
import numpy as np
import pytest
from shapes import CUBE, assert_same, moved, random_rays, write_obj

TRIANGLE = """
import anyray, ctypes, multiprocessing, os, sys, threading

def triangle():
    scene = anyray.Scene()
    scene.add_mesh([[0, 0, 2], [1, 0, 2], [0, 1, 2]], [[0, 1, 2]])
    return scene

def distance(scene=None):
    return float((scene or triangle()).cast([0.25, 0.25, 0], [0, 0, 1]).t)
"""


def test_threads_share_a_scene(clutter, random):
    batches = [random_rays(random, count) for count in random.integers(1, 3000, 48)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda rays: clutter.cast(*rays), batches))
    for rays, hits in zip(batches, results, strict=True):
        assert_same(hits, clutter.cast(*rays))


def test_a_cast_sees_a_change_from_another_thread_whole_or_not_at_all(cube):
    def step(offset):
        cube.set_transform(0, moved([0, 0, offset / 64]))
        return cube.cast(np.zeros((2000, 3)), [0, 0, 1]).t

    with ThreadPoolExecutor(4) as pool:
        for distances in pool.map(step, range(24)):
            assert len(set(distances)) == 1 and distances[0] * 64 in range(64, 88)


ENDLESS = {
    "cast": lambda scene: scene.occluded(np.zeros((1 << 16, 1, 3)), np.ones((1 << 16, 3))),
    "render": lambda scene: scene.render(size=(64, 64), spp=1 << 30, clay=0.5, env=1),
}


@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_ends_a_call_and_leaves_the_scene_usable(cube, call):
    # A shell starts background jobs with Ctrl-C ignored, and Python then leaves it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer is a Python thread, so it fires only if the call has released the GIL.
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        ENDLESS[call](cube)
    assert cube.cast([0, 0, 0], [1, 0, 0]).t == 1


def test_a_signal_handler_that_uses_the_scene_raises_and_does_not_hang(cube):
    earlier = signal.signal(signal.SIGUSR1, lambda *_: cube.set_mask(0, 255))
    with pytest.raises(RuntimeError, match="signal handler"):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGUSR1]).start()
        ENDLESS["cast"](cube)
    signal.signal(signal.SIGUSR1, earlier)
    assert cube.cast([0, 0, 0], [1, 0, 0]).t == 1


def test_processes_work_when_spawned_or_forked_early_and_raise_when_forked_late(python):
    script = """
def late():
    global scene
    for use in (distance, lambda: distance(scene), lambda: scene.set_mask(0, 1), scene.render):
        try:
            use()
        except RuntimeError as error:
            print("spawn" in str(error), end=" ")
    del scene
    ctypes.CDLL(None).printf(b"flushed ")

if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply(distance))
    scene = triangle()
    print(distance(scene))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(distance, [scene]), flush=True)
    if os.fork() == 0:
        late()
        sys.exit(7)
    print(os.waitstatus_to_exitcode(os.wait()[1]), distance(scene))
"""
    assert python(TRIANGLE + script).splitlines() == ["2.0", "2.0", "2.0", "True True True True flushed 7 2.0"]


def test_without_a_driver_the_error_says_what_to_add(python, tmp_path):
    script = "import anyray\ntry: anyray.Scene()\nexcept anyray.GpuError as error: print(error)"
    message = python(script, VK_DRIVER_FILES=str(tmp_path / "none.json"), WGPU_BACKEND="vulkan")
    assert "libvulkan1" in message and "NVIDIA_DRIVER_CAPABILITIES" in message


def test_a_device_is_chosen_by_index_or_name():
    first = anyray.devices()[0]
    for device in 0, np.int64(0), first, first.name.upper():
        assert anyray.Scene(device=device).device_name == first.name


def test_running_on_the_cpu_is_announced_unless_asked_for(recwarn):
    is_software = anyray.devices()[0].kind == "Cpu"
    anyray.Scene(device="cpu" if is_software else 0)
    assert not recwarn
    anyray.Scene()
    assert [warning.category for warning in recwarn] == [anyray.SoftwareWarning] * is_software


def test_the_package_brings_the_command(tmp_path):
    command, scene = Path(sys.executable).with_name("anyray"), write_obj(tmp_path / "cube.obj", *CUBE)
    assert (
        '"triangles"'
        in subprocess.run([command, "info", scene, "--json"], capture_output=True, text=True, check=True).stdout
    )
    failed = subprocess.run(
        [sys.executable, "-m", "anyray", "info", "absent.obj"], capture_output=True, text=True, check=False
    )
    assert failed.returncode == 1 and "absent.obj" in failed.stderr
