import io
import sys

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import image, pyplot

from skgcl import plot
from skgcl._cli import _demo, main

# Mathtext cannot parse the first, and a legend would hide the second.
ODD = [r"$\no$", "_hidden"]
TRIALS = pd.DataFrame({ODD[0]: ODD, ODD[1]: ODD, "$^$": [1.0, 2.0]})
DRAWINGS = {
    "map": lambda: plot.EmbeddingDisplay.from_embedding(np.eye(2), pd.Series(ODD, name="$^$")),
    "views": lambda: plot.ViewsDisplay.from_augmentation(nx.path_graph(2), [None], ODD),
    "curve": lambda: plot.SearchDisplay.from_trials(TRIALS, *ODD, score="$^$", kind="curve"),
    "heatmap": lambda: plot.SearchDisplay.from_trials(TRIALS, *ODD, score="$^$"),
    "baselines": lambda: plot.BaselinesDisplay.from_table(pd.DataFrame({"$^$_mean": 1.0}, ODD)),
    "training": lambda: plot.TrainingCurveDisplay(
        times=[1], values=[1], key=ODD[0], name=ODD[1]
    ).plot(),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_labels_are_drawn_as_they_are_spelt(name):
    with mpl.rc_context({"svg.fonttype": "none"}):
        DRAWINGS[name]().figure_.savefig(picture := io.StringIO(), format="svg")
    assert all(f"{label}</text>" in picture.getvalue() for label in ODD)


def test_a_display_draws_again_where_it_is_told(ax):
    display = DRAWINGS["baselines"]()
    assert display.plot(ax).figure_ is ax.figure
    assert len(pyplot.get_fignums()) == 1
    with pytest.raises(TypeError, match="one matplotlib Axes, got list"):
        display.plot([ax])


def test_without_matplotlib_the_extra_is_named(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "skgcl.plot")
    assert main(["demo", "--plots", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert 'pip install "skgcl[plot]"' in err
    assert not out


def test_the_demo_writes_one_of_each(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(_demo, "_N_PAPERS", 48)
    monkeypatch.setattr(_demo, "_EPOCHS", 2)
    assert main(["demo", "--device", "cpu", "--plots", str(tmp_path / "new")]) == 0
    pictures = list((tmp_path / "new").iterdir())
    assert len(pictures) == len(plot.__all__)
    assert all(image.imread(picture).std() > 0 for picture in pictures)
    assert main(["demo", "--plots", str(pictures[0])]) == 1
    assert "must name a folder" in capsys.readouterr().err


def test_pictures_of_classes_refuse_numbers():
    y = np.arange(30) / 7
    with pytest.raises(ValueError, match="30 different numbers"):
        plot.NegativesDisplay.from_embedding(np.eye(30), y)
    with pytest.raises(ValueError, match="30 different numbers"):
        plot.ViewsDisplay.from_augmentation(nx.path_graph(30), "ER", y)
