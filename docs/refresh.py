"""Run the manual's examples, and write their output and pictures back into the pages.

    python docs/refresh.py [PAGE ...]

A `text` block right after a `python` block gets what that prints, and an image right after either
gets its figure.
"""

import contextlib
import io
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from matplotlib import pyplot

HERE = Path(__file__).resolve().parent
EXAMPLE = re.compile(
    r"(?P<block>```python\n(?P<code>.*?)```\n)(?P<output>\n```text\n.*?```\n)?"
    r"(?P<image>\n!\[[^\]]*\]\((?P<path>[^)]+)\)\n)?",
    re.DOTALL,
)


def refresh(page: Path) -> None:
    """Run a page's blocks in order, as one program."""
    names: dict[str, Any] = {}

    def rerun(example: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(example["code"], page.name, "exec"), names)
        if example["image"]:
            pyplot.savefig(page.parent / example["path"], dpi=80)
        pyplot.close("all")
        text = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        output = f"\n```text\n{text}```\n" if example["output"] else ""
        return example["block"] + output + (example["image"] or "")

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        page.write_text(EXAMPLE.sub(rerun, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    for each in sys.argv[1:] or [HERE.parent / "README.md", *sorted(HERE.glob("*.md"))]:
        refresh(Path(each).resolve())
