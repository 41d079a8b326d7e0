"""Running the examples of docs/python.md."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "python.md"


def run_examples(fence, names):
    """Runs each block that opens with this fence, in one namespace. Returns how many there were."""
    text = GUIDE.read_text(encoding="utf-8")
    blocks = list(re.finditer(rf"^```{fence}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    for block in blocks:
        # The blank lines make a traceback point at the guide's own line.
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], GUIDE, "exec"), names)  # noqa: S102
    return len(blocks)
