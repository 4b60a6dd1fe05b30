import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

import skgcl
from skgcl import GRACE, Graph
from skgcl._cli import main
from skgcl.evaluation import random_split

QUICK = "--epochs 2 --dimensions 6 --device cpu"
PEOPLE = "edges.csv --nodes nodes.csv --label group"


def write_people(n_nodes, towns, prefix=""):
    """Write two rings of people; those of one ring are older."""
    numbers = np.arange(n_nodes)
    ids = np.char.add("p", numbers.astype(str))
    pd.DataFrame({"from": ids, "to": np.roll(ids, 2)}).to_csv(f"{prefix}edges.csv", index=False)
    nodes = {"id": ids, "age": numbers % 2 * 40 + numbers % 7, "town": np.resize(towns, n_nodes)}
    nodes = pd.DataFrame(nodes | {"group": np.resize(["young", "old"], n_nodes)})[::-1]
    nodes.to_csv(f"{prefix}nodes.csv", index=False)
    return nodes


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_people(60, ["Bern", "Oslo", "Rome"])

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def run_python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(skgcl.__file__).parents[1])}
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=environment)


def test_training_plainly_wins_the_demo(capsys):
    assert main(["demo"]) == 0
    rows = re.findall(r"^  (\S.*?) +([\d.]+)%", capsys.readouterr().out, re.MULTILINE)
    scores = {name: float(score) for name, score in rows}
    assert len(scores) == 5
    assert scores.pop("GCL") > max(scores.values()) + 10


def test_an_error_is_one_line(capsys):
    assert main(["demo", "--device", "cuda:99"]) == 1
    assert re.fullmatch(r"skgcl: error: --device 'cuda:99' is not .*\n", capsys.readouterr().err)


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out.split() == ["skgcl", skgcl.__version__]


@pytest.mark.integration
def test_importing_is_silent_and_needs_neither_network_nor_ogb():
    result = run_python(
        "-c",
        "import sys; events = set(); sys.addaudithook(lambda event, _: events.add(event));"
        "import skgcl; skgcl.GCL;"
        "print('ogb' in sys.modules, bool(events & {'socket.connect', 'socket.getaddrinfo'}))",
    )
    assert (result.stdout, result.stderr) == ("False False\n", "")


@pytest.mark.parametrize("name", ["out.csv", "out.CSV.gz", "out.parquet", "out.npy"])
def test_embed_writes_what_the_estimator_returns(name, run):
    method = "--method GRACE --set tau=0.2 --set encoder=gin"
    told = run(f"embed {PEOPLE} {QUICK} --seed 3 {method} -o {name}").err
    graph = Graph.from_csv("edges.csv", "nodes.csv", label="group")
    model = GRACE(
        n_components=6, max_epochs=2, tau=0.2, encoder="gin", random_state=3, device="cpu"
    )
    if name.endswith("npy"):
        written = np.load(name)
    else:
        table = (pd.read_parquet if name.endswith("parquet") else pd.read_csv)(name)
        assert table.iloc[:, 0].tolist() == graph.node_ids.tolist()
        written = table.iloc[:, 1:].to_numpy(np.float32)
    np.testing.assert_array_equal(written, model.fit_transform(graph))
    assert "skgcl: features: age, town (categories)\n" in told
    assert sorted(os.listdir()) == ["edges.csv", "nodes.csv", name]


@pytest.mark.integration
def test_a_saved_model_embeds_a_larger_graph_in_a_new_process(run):
    run(f"embed {PEOPLE} {QUICK} --save-model model.safetensors -o old.csv")
    newcomers = pd.DataFrame({"id": ["q1", "q2"], "age": [30, None], "town": ["Lima", "Bern"]})
    nodes = pd.concat([newcomers, pd.read_csv("nodes.csv")]).rename(columns=str.upper)
    nodes.iloc[:, ::-1].to_csv("more_nodes.csv", index=False, sep=";")
    Path("more_edges.csv").write_text(Path("edges.csv").read_text() + "q1,q2\n")
    command = "embed more_edges.csv --nodes more_nodes.csv --model model.safetensors -o new.csv"
    assert (
        "does not use the columns ['GROUP']" in run_python("-m", "skgcl", *command.split()).stderr
    )
    old, new = (pd.read_csv(name, index_col="id") for name in ("old.csv", "new.csv"))
    assert new.index.tolist() == ["q1", "q2", *old.index]
    np.testing.assert_allclose(new.loc[old.index], old, atol=1e-4)
    assert np.isfinite(new.to_numpy()).all()
    assert not np.allclose(new.loc["q1"], new.loc["p0"])


def test_a_saved_model_reads_its_columns_as_in_fit(run):
    write_people(12, ["0150", "1234", "NA"])
    run(f"embed {PEOPLE} {QUICK} --save-model model.safetensors -o old.csv")
    write_people(30, ["1234", "1234", "Oslo"], "new_")
    told = run("embed new_edges.csv --nodes new_nodes.csv --model model.safetensors -o new.csv").err
    assert "town (categories)" in told


def test_the_reader_s_flags(run):
    Path("links.txt").write_text("1.250;a;b\n1.250;a;b\n2;b;b\n3;b;c\n")
    flags = "--source 1 --target 2 --weight 0 --directed --duplicates first --no-self-loops"
    method = "--method feature-propagation --set scale_output=false"
    run(f"embed links.txt {flags} --decimal , --header edges=no {method} -o out.npy")
    graph = Graph([[0, 1], [1, 2]], edge_weight=[1250, 3], directed=True)
    expected = skgcl.FeaturePropagation(scale_output=False).fit_transform(graph)
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-6)


def test_awkward_ids_are_written_as_typed_and_formulas_as_text(run):
    Path("odd.csv").write_text('from,to\n=1+1,007\n007,"a,b"\n"a,b",-5\n')
    told = run(f"embed odd.csv {QUICK} -o out.csv").err
    assert "warning: A spreadsheet would run ids such as '=1+1' (1 in all)" in told
    assert pd.read_csv("out.csv", dtype=str)["id"].tolist() == ["-5", "007", "'=1+1", "a,b"]
    assert "warning" not in run(f"embed odd.csv {QUICK} -o out.csv --raw-ids").err
    assert pd.read_csv("out.csv", dtype=str)["id"].tolist() == ["-5", "007", "=1+1", "a,b"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed absent.csv -o out.csv", "absent.csv: No such file"),
        ("embed edges.csv -o out.xlsx", "gives no format"),
        ("embed edges.csv -o absent/out.csv", "folder does not exist"),
        ("embed edges.csv -o ./edges.csv", "would overwrite edges.csv"),
        ("embed edges.csv -o out.csv --save-model out.csv", "would overwrite"),
        ("embed edges.csv -o out.csv --dimensions 0", "--dimensions must be"),
        ("embed edges.csv -o out.csv --set moed=1", "no such parameter. Choose from ['mode'"),
        ("embed edges.csv -o out.csv --set mode__x=1", "has no parts"),
        ("embed edges.csv -o out.csv --set augmentation=XX", "Cannot read the augmentation"),
        ("embed edges.csv -o out.csv --epochs 1 --set max_epochs=2", "already set"),
        ("embed edges.csv -o out.csv --method featurepropagation --epochs 1", "--epochs has no"),
        ("embed edges.csv -o out.csv --model nodes.csv --seed 1", "--seed has no effect"),
        ("embed edges.csv -o out.csv --model nodes.csv", "nodes.csv"),
        ("embed edges.csv -o out.csv --source who", "--source 'who' is not a column"),
        ("embed edges.csv -o out.csv --smiles from --directed", "--directed has no effect"),
        ("embed edges.csv -o out.csv --on-invalid raise", "without --smiles"),
        ("evaluate edges.csv --nodes nodes.csv", "--label"),
        (f"evaluate {PEOPLE} --metric luck", "Unknown metric 'luck'"),
        ("evaluate --dataset Cora --label group", "--label has no effect with --dataset"),
    ],
)
def test_a_mistake_is_one_line_before_any_training(command, message, run):
    (line,) = run(command, status=1).err.splitlines()
    assert line.startswith("skgcl: error: ")
    assert message in line
    assert sorted(os.listdir()) == ["edges.csv", "nodes.csv"]


def test_wrong_usage_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["embed", "edges.csv"])
    assert re.fullmatch(r"skgcl: error: .*--output.*\n", capsys.readouterr().err)


def test_a_failed_write_keeps_the_old_file(run, monkeypatch):
    def fail(file, array):
        file.write(b"half")
        raise MemoryError

    Path("out.npy").write_text("old")
    monkeypatch.setattr(np, "save", fail)
    assert "error: Out of memory" in run(f"embed edges.csv {QUICK} -o out.npy", status=1).err
    assert (Path("out.npy").read_text(), len(os.listdir())) == ("old", 3)


def test_a_terminal_gets_a_progress_bar_and_the_checkpoint_folder_is_used(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "GCL: " in run(f"embed edges.csv {QUICK} --checkpoint progress -o out.csv").err
    assert Path("progress").is_dir()


def test_molecules(run):
    pytest.importorskip("rdkit")
    Path("drugs.csv").write_text("name,SMILES\nethanol,CCO\n\nbad,C(\nnitrile,CC#N\n")
    command = f"embed drugs.csv --smiles smiles {QUICK} -o out.csv"
    assert re.search(r"'C\(' .*line 4.* --on-invalid", run(command, status=1).err)
    run(f"{command} --on-invalid placeholder")
    table = pd.read_csv("out.csv", index_col="id")
    assert (table.index.tolist(), table.columns[0]) == (["ethanol", "bad", "nitrile"], "gcl0")


def test_evaluate_scores_the_labelled_nodes_beside_the_baselines(run):
    nodes = pd.read_csv("nodes.csv")
    nodes.assign(group=nodes["group"][10:]).to_csv("nodes.csv", index=False)
    scores, told = run(f"evaluate {PEOPLE} {QUICK} --splits 2 --train-size 0.5")
    rows = dict(re.findall(r"^(\w.*?) +(\d\.\d+) ", scores, re.MULTILINE))
    assert list(rows) == [
        "raw features",
        "FeaturePropagation",
        "hops side by side",
        "SpectralFeatures",
        "constant guess",
        "trees on plain features",
        "untrained GCL",
        "GCL",
    ]
    assert float(rows["FeaturePropagation"]) > 0.9
    assert "60 nodes" in told
    assert "25 samples to train the probe, 5 to tune it and 20 to test it" in told


def test_evaluate_takes_a_benchmark_s_splits_and_metric(run, monkeypatch):
    graph = Graph.from_csv("edges.csv", "nodes.csv", label="age")
    splits = random_split(60, 1, train_size=0.6, test_size=0.2)
    dataset = Bunch(X=graph.nodes, y=graph.labels, splits=splits, metric="mae")
    monkeypatch.setattr("skgcl._cli._evaluate.load_dataset", lambda name, home: dataset)
    scores, told = run(f"evaluate --dataset people {QUICK}")
    assert scores.split()[0] == "mae"
    assert "1 official split: 36 samples" in told
