"""Checks that anyray's clay pictures of the yardstick's scenes differ from Mitsuba's by noise alone.

Noise averages out and a fault does not. So in each block of pixels, and over the whole picture, the mean difference
must be within a few standard errors of zero.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR  # type: ignore[import-not-found]
from numpy.typing import NDArray

BLOCK = 8
# Student's t for a block's 64 pixels passes this by chance once in 10^8 blocks.
MOST_ERRORS_IN_A_BLOCK = 6.6
MOST_ERRORS_IN_ALL = 4.0
# Where both show only the sky, there is no noise but that of Mitsuba's f32 sums.
ROUNDING = 1e-5


def render_both(args: argparse.Namespace, scene: str, folder: Path) -> list[NDArray[np.float32]]:
    """The green channel of anyray's picture and of Mitsuba's."""
    mesh, ours, theirs = folder / "mesh.ply", folder / "anyray.exr", folder / "mitsuba.npy"
    common = ["--size", args.size, "--spp", str(args.spp)]
    peer = [sys.executable, args.yardstick / "mitsuba_peer.py", scene, "--variant", args.variant]
    subprocess.run([*peer, *common, "--ply", mesh, "--out", theirs], check=True)
    view = json.loads((args.yardstick / "scenes/scenes.json").read_text())[scene]
    camera = [f"--{name}={','.join(map(str, view[name]))}" for name in ("eye", "target")]
    clay = ["--fov=60", "--clay=0.7", "--env=1,1,1", "--bounces=5"]
    subprocess.run([args.anyray, "render", mesh, "-o", ours, *common, *camera, *clay], check=True)
    return [OpenEXR.File(str(ours), separate_channels=True).channels()["G"].pixels, np.load(theirs)[..., 1]]


def standard_errors(differences: NDArray[np.float64]) -> float:
    """How far from zero the mean of the worst row is."""
    error = differences.std(axis=1, ddof=1) / np.sqrt(differences.shape[1]) + ROUNDING
    return float(np.max(np.abs(differences.mean(axis=1)) / error))


def matches(args: argparse.Namespace, scene: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = render_both(args, scene, Path(folder))
    difference = ours.astype(np.float64) - theirs
    blocks = difference.reshape(len(difference) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK**2)
    worst, whole = standard_errors(blocks), standard_errors(difference.reshape(1, -1))
    # A sample lies between 0 and 1, which bounds the variance that each of the two can have.
    noise = float(np.mean(difference**2) / np.mean(2 * theirs * (1 - theirs) / args.spp))
    print(
        f"{scene}: mean {ours.mean():.5f} against {theirs.mean():.5f}, {whole:.1f} standard errors; "
        f"{worst:.1f} in the worst block; {noise:.2f} of the greatest possible variance"
    )
    return whole < MOST_ERRORS_IN_ALL and worst < MOST_ERRORS_IN_A_BLOCK and noise < 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anyray")
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("scenes", nargs="+")
    parser.add_argument("--size", default="64x40", help=f"sides are multiples of {BLOCK}")
    parser.add_argument("--spp", type=int, default=256)
    parser.add_argument("--variant", default="scalar_rgb", help="Mitsuba's")
    args = parser.parse_args()
    return sum(not matches(args, scene) for scene in args.scenes)


if __name__ == "__main__":
    sys.exit(main())
