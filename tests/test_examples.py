import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_example(name, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.parametrize("name", ["grace_from_parts.py", "custom_parts.py"])
def test_examples_on_digits(name, monkeypatch, capsys):
    accuracy = re.search(r"0\.\d+", run_example(name, monkeypatch, capsys))[0]
    assert float(accuracy) > 0.9


@pytest.mark.real_data
def test_the_search_on_cora(monkeypatch, capsys):
    output = run_example("search_design_space.py", monkeypatch, capsys, "--max-epochs", "3")
    assert output.count("-local") == 18
    assert float(output.split()[-1]) > 0.6


@pytest.mark.parametrize(
    "page", ["README.md", "docs/input.md", "docs/design-space.md", "docs/evaluation.md"]
)
def test_the_manual_s_code_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
