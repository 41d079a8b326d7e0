"""Checks `anyray info --json` against a corpus's expected.tsv: triangle counts, and bounds to 1e-4 of their diagonal.
Then renders every file that has triangles, with its materials and textures.

usage: check_corpus.py ANYRAY CORPUS
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR  # type: ignore[import-not-found]

BOUNDS_COLUMNS = ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z")
BOUNDS_TOLERANCE = 1e-4
# The least mean radiance, summed over three channels, of a scene in the default studio.
DARKEST = 0.03


def fault(anyray: str, corpus: Path, row: dict[str, str]) -> str | None:
    """What is wrong with the result for one file, if anything."""
    command = [anyray, "info", "--json", str(corpus / row["path"])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return result.stderr.strip() or f"exit status {result.returncode}"
    info = json.loads(result.stdout)
    if info["triangles"] != int(row["triangles"]):
        return f"{info['triangles']} triangles, not {row['triangles']}"
    bounds = [value for corner in info["bounds"] or [] for value in corner]
    expected = [float(row[column]) for column in BOUNDS_COLUMNS if row[column] != "-"]
    tolerance = BOUNDS_TOLERANCE * math.dist(expected[:3], expected[3:])
    if len(bounds) != len(expected) or not all(abs(a - b) <= tolerance for a, b in zip(bounds, expected, strict=True)):
        return f"bounds {bounds}, not {expected}"
    return None


def shows_something(picture: Path) -> bool:
    """Whether the pixels that the scene covers are finite and have light."""
    pixels = OpenEXR.File(str(picture)).channels()["RGBA"].pixels
    return bool(np.isfinite(pixels).all() and pixels[..., :3].sum() > DARKEST * pixels[..., 3].sum() > 0)


def renders_all(anyray: str, paths: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--size", "24x18", "--spp", "2", "--transparent", "--format", "exr"]
        subprocess.run([anyray, "render", *paths, "-o", folder, *options], check=True)
        pictures = list(Path(folder).glob("*.exr"))
        blank = [picture.name for picture in pictures if not shows_something(picture)]
        print(*blank, f"renders: {len(pictures) - len(blank)} of {len(paths)} show their scene", sep="\n")
        return len(pictures) == len(paths) and not blank


def main() -> int:
    anyray, corpus = sys.argv[1], Path(sys.argv[2])
    with (corpus / "expected.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    faults = [f"{row['path']}: {message}" for row in rows if (message := fault(anyray, corpus, row))]
    print(*faults, f"corpus: {len(rows) - len(faults)} passed, {len(faults)} failed", sep="\n")
    solid = [corpus / row["path"] for row in rows if row["triangles"] != "0"]
    return 0 if rows and not faults and renders_all(anyray, solid) else 1


if __name__ == "__main__":
    sys.exit(main())
