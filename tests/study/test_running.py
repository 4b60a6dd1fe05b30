import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skgcl import GRACE, Graph
from skgcl._study._config import Protocol
from skgcl._study._run import run_trials
from skgcl._study._source import Source, read
from skgcl._study._summary import summarize
from skgcl._study._table import ResultTable
from skgcl._study._trial import prepare_scoring
from skgcl.evaluation import linear_evaluation, random_split
from skgcl.evaluation._splits import fold_split


def test_a_study_scores_as_linear_evaluation_does(study):
    printed = study().out
    rows = pd.read_csv("small.csv")
    baselines = ["raw features", "FeaturePropagation", "untrained GRACE"]
    assert rows["name"].tolist() == [*baselines, "untrained GRACE", *["GRACE"] * 4]
    assert rows["versions"].str.contains("skgcl=.* torch=.* scikit-learn=").all()
    assert json.loads(rows["params"][4]) == {"max_epochs": 2, "n_components": 8, "tau": 0.2}

    graph = Graph.from_csv("edges.csv", "nodes.csv", label="kind")
    expected = linear_evaluation(
        GRACE(n_components=8, max_epochs=2, tau=0.2, random_state=0),
        graph,
        graph.labels,
        splits=random_split(graph, 2, train_size=0.3, test_size=0.4),
        param_grid={"C": [1, 10]},
    )
    columns = ["accuracy_mean", "accuracy_std"]
    usual = expected.loc[[*baselines, "GRACE"], columns]
    assert np.allclose(rows.loc[[0, 1, 2, 4], ["test", "test_std"]], usual, atol=1e-5)
    others = ["hops side by side", "SpectralFeatures"]
    study(f'--reduced -o more.csv --set "baselines={others}"')
    more = pd.read_csv("more.csv", index_col="name")
    assert np.allclose(more["test"][others], expected["accuracy_mean"][others], atol=1e-5)
    assert f"{rows['test'][4:6].mean():.4f} +- " in printed


@pytest.mark.parametrize(("n_cut", "n_again"), [(0, 0), (1, 0), (200, 1)])
def test_a_killed_study_runs_only_what_is_missing(study, trainings, n_cut, n_again):
    study("--reduced")
    whole, content = pd.read_csv("small.csv"), Path("small.csv").read_bytes()
    Path("small.csv").write_bytes(content[: len(content) - n_cut])
    trainings.clear()
    read.cache_clear()  # As in a new process, whose graph remembers no fits.
    assert f"of which {2 - n_again} are in" in study("--reduced").err
    assert len(trainings) == n_again
    resumed = pd.read_csv("small.csv")
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))


def test_changed_settings_or_files_are_new_trials(study):
    study("--reduced")
    assert "of which 1 are" in study("--reduced --set 'grid.tau=[0.5, 0.9]'").err
    assert "of which 0 are" in study("--reduced --set protocol.n_splits=3").err
    with Path("edges.csv").open("a") as file:
        file.write("0,1\n")
    assert "of which 0 are" in study("--reduced").err


def test_a_failed_trial_is_recorded_passed_and_tried_again(study):
    flags = "--reduced --set 'grid={\"learning_rate\": [1e30, 0.01]}' --set params.max_epochs=9"
    output = study(flags, status=1)
    assert "1 of 2 trials failed" in output.err
    assert "+-" in output.out
    assert "diverged" in pd.read_csv("small.csv")["error"][0]
    assert "of which 1 are" in study(flags, status=1).err


def test_other_versions_are_pointed_out(study):
    study("--reduced")
    Path("small.csv").write_text(Path("small.csv").read_text().replace("torch=", "torch=0."))
    assert "2 trials ran with other library versions" in study("--reduced").err


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_table_from_a_spreadsheet_is_continued(study, line_end):
    study("--reduced")
    rows = pd.read_csv("small.csv").assign(note="mine").iloc[:, ::-1]
    rows.loc[0, "test"] = None
    text = rows.to_csv(index=False, quoting=1, lineterminator=line_end)
    Path("small.csv").write_bytes(text.rstrip().encode("utf-8-sig"))
    assert "of which 1 are" in study("--reduced").err
    rows = pd.read_csv("small.csv")
    assert rows["note"].fillna("").tolist() == ["mine", "mine", ""]
    assert rows["trial"][0] == rows["trial"][2]
    assert rows["test"][2] > 0


def test_another_file_is_never_written_to(study):
    before = Path("nodes.csv").read_bytes()
    assert "not a study's table" in study("-o nodes.csv", status=1).err
    assert Path("nodes.csv").read_bytes() == before


def test_senseless_cells_are_left_out_and_two_augmentations_are_views(study):
    grid = {"objective": ["jsd", "vicreg"], "mining": ["none", "ring"]}
    views = '--set \'params.augmentation=["ER(0.1)", "none"]\''
    output = study(f'--reduced --set estimator=gcl --set "grid={grid}" {views}')
    assert "1 cells make no sense" in output.err
    assert len(pd.read_csv("small.csv")) == 3


def test_pictures_are_written(study):
    study("--set seeds=0 --plots pictures")
    assert sorted(os.listdir("pictures")) == ["towns-baselines.png", "towns-grid.png"]


def test_molecules_and_a_regression_over_folds(study):
    smiles = ["C" * size + end for size in range(1, 9) for end in ("O", "N", "")]
    table = pd.DataFrame({"smiles": smiles, "length": [len(each) + 0.5 for each in smiles]})
    table.to_csv("chains.csv", index=False)
    Path("small.toml").write_text(
        'dataset = "chains"\nestimator = "FeaturePropagation"\ngrid.n_hops = [0, 9]\n'
        'baselines = []\nprotocol = { splits = "folds", n_splits = 4, refit = true }\n'
        'data.chains = { molecules = "chains.csv", label = "length" }\n'
    )
    pytest.importorskip("rdkit")
    output = study()
    lines = output.out.splitlines()
    assert "optimistic" in output.err
    assert "n_hops" in lines[1]
    rows = pd.read_csv("small.csv")
    assert lines[0] == "chains, mae"
    assert rows["test"].max() < 0.5
    assert lines[2 + rows["valid"].argmin()].endswith("*")


def test_folds_test_each_sample_once_and_keep_their_parts_apart():
    splits = fold_split(np.arange(50) % 2, 5, stratify=True)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(50))
    assert all(sorted(np.concatenate(split)) == list(range(50)) for split in splits)


def test_the_deviation_is_over_all_seeds_and_splits():
    scores = np.array([[0.5, 0.7, 0.9], [0.1, 0.2, 0.6]])
    same = dict.fromkeys(["dataset", "metric", "name", "params", "valid", "epochs", "seconds"], 0)
    trials = pd.DataFrame({"test": scores.mean(axis=1), "test_std": scores.std(axis=1)} | same)
    assert summarize(trials)["test_std"].item() == pytest.approx(scores.std())


@pytest.mark.slow
def test_a_trial_that_kills_its_worker_costs_no_other(tmp_path):
    class Fake:  # Local, so that a worker gets it by value and need not import this file.
        def __init__(self, name):
            self.description = {"trial": name}

        def run(self):
            return os._exit(1) if self.description["trial"] == "deadly" else self.description

    table = ResultTable(tmp_path / "table.csv")
    list(run_trials([Fake(name) for name in ("a", "deadly", "b")], table, n_jobs=2))
    assert table.read()["error"].str.contains("died").to_dict() == {
        "a": False,
        "deadly": True,
        "b": False,
    }


@pytest.mark.parametrize("splits", ["random", "folds"])
def test_a_user_s_molecules_are_split_with_their_copies(splits, tmp_path):
    pytest.importorskip("rdkit")
    rows = [f"{'C' * size}O,{size / 7}\nO{'C' * size},{size / 7}\n" for size in range(1, 31)]
    (tmp_path / "in.csv").write_text("smiles,y\n" + "".join(rows))
    source = Source.locate("own", {"molecules": "in.csv", "label": "y"}, tmp_path, str(tmp_path))
    for train, _, test in prepare_scoring(read(source), Protocol(splits=splits))[1]:
        assert {*train // 2}.isdisjoint(test // 2)
