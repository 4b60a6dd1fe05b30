import shlex

import pandas as pd
import pytest

from skgcl._cli import main
from tests.helpers import communities

CONFIG = """
dataset = "towns"
estimator = "GRACE"
seeds = [0, 1]

[data.towns]
edges = "edges.csv"
nodes = "nodes.csv"
label = "kind"

[params]
n_components = 8
max_epochs = 2

[grid]
tau = [0.2, 0.5]

[protocol]
n_splits = 2
train_size = 0.3
test_size = 0.4
param_grid = { C = [1, 10] }

[reduced]
seeds = [0]
baselines = false
params.max_epochs = 1
"""


@pytest.fixture
def study(tmp_path, monkeypatch, capsys):
    """Runs the command on a small config, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    data = communities()
    pd.DataFrame(data.edge_index.T, columns=["from", "to"]).to_csv("edges.csv", index=False)
    nodes = pd.DataFrame(data.x).add_prefix("x").assign(kind=data.y.numpy().astype(str))
    nodes.rename_axis("id").to_csv("nodes.csv")
    (tmp_path / "small.toml").write_text(CONFIG)

    def run(flags="", status=0):
        assert main(["study", "small.toml", *shlex.split(flags)]) == status, capsys.readouterr()
        return capsys.readouterr()

    return run
