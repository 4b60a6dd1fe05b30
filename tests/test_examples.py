import doctest
import re
import runpy
import sys
from pathlib import Path

import pytest

from skgcl._training._net import Net

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted(path.stem for path in ROOT.glob("examples/*.py"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ARGUMENTS = {"optuna_search": ["--trials", "2", "--max-epochs", "2"]}


def run_example(name, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def scores(output):
    """Map the name that starts each line of a table to the first number after it."""
    rows = re.findall(r"^([A-Za-z ]+?) {2,}(-?\d+\.\d+)", output, re.MULTILINE)
    return {name: float(value) for name, value in rows}


def check_node_classification(output):
    accuracy = scores(output)
    assert accuracy["GCL"] > 0.85 > accuracy["raw features"] + 0.2
    assert accuracy["FeaturePropagation"] > 0.8


def check_graph_classification(output):
    accuracy = scores(output)
    assert list(accuracy) == [
        "raw features",
        "FeaturePropagation",
        "WeisfeilerLehman",
        "constant guess",
        "trees on plain features",
        "untrained GCL",
        "GCL",
    ]
    assert accuracy["GCL"] > 0.75


def check_churn(output):
    auc = scores(output)
    assert auc["GCL"] > max(auc["boosting on windows"], 0.85)
    assert "most at risk" in output


def check_molecules(output):
    # Always predicting the mean would be off by about 0.9.
    assert max(scores(output)["GCL"], scores(output)["raw features"]) < 0.4
    predicted, computed = map(float, re.search(r"predicted (.+), RDKit (.+)", output).groups())
    assert predicted == pytest.approx(computed, abs=1)


def check_csv_to_embeddings(output):
    summary, header, _, *rows = output.splitlines()
    assert "feature_names=['age', 'town', 'joined']" in summary
    assert len(header.split()) == 4
    assert [row.split()[0] for row in rows] == ["ann", "bob", "cy", "dee", "eli", "fay", "gil"]
    assert "NaN" not in output


def check_clustering_and_similarity(output):
    assert scores(output)["GCL"] > 0.68 > scores(output)["raw features"] > 0.5
    assert "is a 7, and the five most like it are [7 7 7 7 7]" in output


def check_link_prediction(output):
    auc = scores(output.replace("-", " "))
    assert auc["LinkPredictor"] > auc["Adamic Adar"] > auc["popularity"] > 0.5


def check_recommender(output):
    recalls = scores(output)
    assert recalls["LinkPredictor"] > 1.2 * max(recalls["EASE"], recalls["SVD"])
    assert len(re.findall(r" 300 +3\d[02468] ", output)) == 3
    assert len(re.findall(r" 199 +1\d\d ", output)) == 3


def check_three_tables(output):
    assert scores(output)["accuracy"] > 0.85
    assert "customer 7 tomorrow" in output


def check_new_nodes(output):
    accuracy = scores(output)
    assert accuracy["GCL"] > 0.9 > accuracy["raw features"]


def check_search_design_space(output):
    assert output.count("-local") == 18
    assert float(output.split()[-1]) > 0.85


def check_optuna_search(output):
    assert "edge_rate=" in output
    assert float(output.split()[-1]) > 0.8


def check_custom_parts(output):
    assert float(output.split()[2]) > 0.9
    assert "gcl__objective__repulsion" in output


def check_grace_from_parts(output):
    assert scores(output)["embedding"] > 0.9


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.integration
def test_an_example_prints_a_sound_result(name, monkeypatch, capsys, tmp_path):
    check = globals().get(f"check_{name}")
    assert check is not None, f"Write check_{name} for the new example."
    monkeypatch.chdir(tmp_path)
    check(run_example(f"{name}.py", monkeypatch, capsys, *ARGUMENTS.get(name, [])))
    assert not list(tmp_path.iterdir())


@pytest.mark.real_data
def test_the_search_takes_a_benchmark(monkeypatch, capsys):
    arguments = ["--dataset", "Cora", "--dimensions", "16", "--max-epochs", "1"]
    output = run_example("search_design_space.py", monkeypatch, capsys, *arguments)
    assert output.count("-local") == 18
    assert float(output.split()[-1]) > 0.6


def test_the_gallery_shows_every_example():
    gallery = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert sorted(re.findall(r"^\[.+\]\(\.\./examples/(\w+)\.py\)$", gallery, re.M)) == EXAMPLES


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, each) for each in languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def briefly(train):
    def two_epochs(net, *arguments, **options):
        net.max_epochs = min(net.max_epochs, 2)
        return train(net, *arguments, **options)

    return two_epochs


@pages_with("python")
def test_the_manual_s_code_runs(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # The pages show the defaults, whose length is no part of this test.
    monkeypatch.setattr(Net, "partial_fit", briefly(Net.partial_fit))
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks(page, "python")), "utf-8")
    names = runpy.run_path(str(script))
    modules = [getattr(value, "__module__", None) or repr(value) for value in names.values()]
    assert any("skgcl" in module for module in modules)


@pages_with("py", "pycon")
def test_code_that_needs_a_cluster_or_a_download_compiles(page):
    sessions = map(doctest.script_from_examples, blocks(page, "pycon"))
    for code in [*blocks(page, "py"), *sessions]:
        assert compile(code, page.name, "exec").co_names


def test_the_index_lists_every_page_and_the_readme_links_to_nothing_absent():
    listed = re.findall(r"^- \[.+?\]\((.+?)\)", (ROOT / "docs/index.md").read_text("utf-8"), re.M)
    assert sorted([*listed, "index.md"]) == [page.name for page in PAGES[1:]]
    links = set(re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[0].read_text("utf-8")))
    assert [link for link in links if not (ROOT / link).exists()] == []
