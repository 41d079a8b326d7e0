"""Checks `anyray info --json` against a corpus's expected.tsv: triangle counts, and bounds to 1e-4 of their diagonal.
Then renders every file, with its materials and textures.

usage: check_corpus.py ANYRAY CORPUS
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

BOUNDS_COLUMNS = ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z")
BOUNDS_TOLERANCE = 1e-4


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


def renders_all(anyray: str, paths: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.call([anyray, "render", *paths, "-o", folder, "--size", "16x12", "--spp", "1"])
        return status == 0 and len(list(Path(folder).glob("*.png"))) == len(paths)


def main() -> int:
    anyray, corpus = sys.argv[1], Path(sys.argv[2])
    with (corpus / "expected.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    faults = [f"{row['path']}: {message}" for row in rows if (message := fault(anyray, corpus, row))]
    print(*faults, f"corpus: {len(rows) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 0 if rows and not faults and renders_all(anyray, [corpus / row["path"] for row in rows]) else 1


if __name__ == "__main__":
    sys.exit(main())
