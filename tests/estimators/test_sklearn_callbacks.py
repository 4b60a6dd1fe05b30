import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Checkpoint

from skgcl import GRACE, FeaturePropagation, load
from tests.helpers import quick

callback = pytest.importorskip("sklearn.callback")


class Recorder:
    def __init__(self, stop_after=None):
        self.stop_after, self.events = stop_after, []

    def setup(self, estimator, context):
        self.events.append("setup")

    def teardown(self, estimator, context):
        self.events.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"<{context.task_name}")

    def on_fit_task_end(self, estimator, context):
        self.events.append(f"{context.task_name}>")
        return context.task_name == "epoch" and context.task_id + 1 == self.stop_after


class Snapshots(Recorder):
    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.events.append(fitted_estimator)


@pytest.mark.parametrize(
    ("model", "n_epochs"),
    [(quick(GRACE, max_epochs=2), 2), (quick(GRACE, max_epochs=0), 0), (FeaturePropagation(), 0)],
)
def test_a_fit_is_a_task_and_an_epoch_a_subtask(model, n_epochs, graph):
    model.set_callbacks(recorder := Recorder()).fit_transform(graph)
    assert recorder.events == [
        "setup",
        "<fit",
        *["<epoch", "epoch>"] * n_epochs,
        "fit>",
        "teardown",
    ]


def test_a_stopped_fit_is_not_taken_for_a_whole_one(graph):
    assert quick(GRACE).set_callbacks(Recorder(stop_after=2)).fit(graph).n_iter_ == 2
    assert quick(GRACE).fit(graph).n_iter_ == 3
    assert quick(GRACE).set_callbacks(Recorder(stop_after=1)).fit(graph).n_iter_ == 1


def test_an_epoch_s_estimator_is_the_fit_that_ends_there(samples):
    X, _ = samples
    watched = quick(GRACE).set_callbacks(snapshots := Snapshots()).fit(X)
    models = [event for event in snapshots.events if isinstance(event, GRACE)]
    assert [model.n_iter_ for model in models] == [1, 2, 3, 3]
    for model in (models[1], watched):
        plain = quick(GRACE, max_epochs=model.n_iter_).fit(X)
        np.testing.assert_array_equal(model.transform(X), plain.transform(X))


def test_a_monitor_scores_each_epoch(graph, labels):
    monitor = callback.ScoringMonitor(scoring={"rank": lambda model, X, y: model.score(X)})
    model = quick(GRACE).set_callbacks(monitor).fit(graph.nodes, labels)
    ranks = [row["rank"] for row in monitor.get_logs().data]
    assert len(ranks) == 4
    assert model.score(graph.nodes) in ranks


def test_a_failed_fit_tears_down(graph):
    class Failing(Recorder):
        def on_fit_task_end(self, estimator, context):
            raise RuntimeError("no")

    model = quick(GRACE).set_callbacks(failing := Failing())
    with pytest.raises(RuntimeError, match="no"):
        model.fit(graph)
    assert failing.events[-1] == "teardown"
    assert not hasattr(model, "encoder_")


@pytest.mark.parametrize("depth", [0, None])
def test_a_search_with_a_progress_bar_still_trains_once(depth, graph, labels, trainings, capsys):
    pipe = make_pipeline(quick(GRACE), LogisticRegression())
    search = GridSearchCV(pipe, {"logisticregression__C": [1, 10]}, cv=2, error_score="raise")
    search.set_callbacks(callback.ProgressBar(max_propagation_depth=depth)).fit(graph.nodes, labels)
    assert len(trainings) == 1
    shown = capsys.readouterr().out
    assert "GridSearchCV" in shown
    assert ("GRACE" in shown) == (depth is None)


def test_a_watched_fit_can_be_stored(graph, tmp_path):
    whole_net = Checkpoint(monitor=None, f_pickle="net.pkl", dirname=tmp_path)
    model = quick(GRACE, callbacks=[whole_net]).set_callbacks(Recorder()).fit(graph)
    model.save(tmp_path / "model.safetensors")
    for copy in (load(tmp_path / "model.safetensors"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.transform(graph), model.transform(graph))
