import os
import subprocess
import sys
import textwrap

import anyray
import numpy as np
import pytest
from shapes import CUBE, random_poses, soup


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def cube():
    scene = anyray.Scene()
    scene.add_mesh(*CUBE)
    return scene


@pytest.fixture
def clutter(random):
    """Six overlapping instances of two meshes, stretched and mirrored, each with its own mask bit."""
    scene = anyray.Scene()
    meshes = [scene.add_mesh(*soup(random, 30), place=False) for _ in range(2)]
    scene.add_instance(meshes * 3, random_poses(random, (6,)) * [0.5, 1, 1.5, 1], mask=1 << np.arange(6))
    return scene


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, and returns what it printed."""

    def run(script, **variables):
        (tmp_path / "script.py").write_text(textwrap.dedent(script))
        command = [sys.executable, "-W", "ignore:anyray is running on the CPU", "script.py"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False, timeout=200
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
