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


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


@pytest.mark.parametrize(
    "page",
    list(filter(code_of, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])),
    ids=lambda page: page.name,
)
def test_the_manual_s_code_runs(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code_of(page), names)
    assert any("skgcl" in repr(value) for value in names.values())
