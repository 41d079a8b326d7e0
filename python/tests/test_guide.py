import doctest

import anyray
from guide import run_examples


def test_the_guides_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("python", {"__name__": "__main__"}) >= 9
    assert len(list(tmp_path.glob("python-*.png"))) == 3 and len(list(tmp_path.glob("pictures/ring_*.png"))) == 2


def test_the_packages_example_runs():
    failed, attempted = doctest.testmod(anyray)
    assert attempted and not failed
