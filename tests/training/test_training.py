import signal

import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from skorch.callbacks import (
    Callback,
    Checkpoint,
    EarlyStopping,
    EpochScoring,
    GradientNormClipping,
    LRScheduler,
    PrintLog,
    ProgressBar,
)

from skgcl import BGRL, DGI, GRACE, Graph, GraphCL
from skgcl.augment import Views
from tests.helpers import communities, quick


class Rates(Callback):
    def initialize(self):
        self.rates = []

    def on_grad_computed(self, net, **kwargs):
        self.rates.append(net.optimizer_.param_groups[0]["lr"])


class CtrlC(Callback):
    def on_batch_end(self, net, **kwargs):
        signal.default_int_handler(signal.SIGINT, None)


def test_silent_unless_verbose(graph, capfd):
    quick(GRACE).fit(graph)
    assert capfd.readouterr() == ("", "")
    quick(GRACE, verbose=True, random_state=1).fit(graph)
    bar = capfd.readouterr().err
    assert all(piece in bar for piece in ("GRACE", "3/3", "loss=", "<00:00"))


def test_watching_the_loss_does_not_change_it(graph):
    unwatched, watched = (
        quick(GRACE, max_epochs=40, callbacks=callbacks).fit(graph).history_
        for callbacks in (None, [Callback()])
    )
    for key in ("train_loss", "train_loss_best", "batches"):
        assert unwatched[:, key] == watched[:, key]


def test_early_stopping_ends_on_the_best_epoch_s_weights(graph):
    stopped = quick(GRACE, max_epochs=500, patience=3).fit(graph)
    best_epoch = int(np.argmin(stopped.history_[:, "train_loss"])) + 1
    assert stopped.n_iter_ == best_epoch + 3 < 500
    # A full-batch epoch scores the weights that the epoch before it left.
    expected = quick(GRACE, max_epochs=best_epoch - 1).fit_transform(graph)
    assert_array_equal(stopped.transform(graph), expected)


def test_a_flat_negative_loss_is_no_progress(graph, monkeypatch):
    monkeypatch.setattr("skgcl.objectives.BootstrapLoss.forward", lambda _, p, t: p.sum() * 0 - 1)
    assert quick(BGRL, max_epochs=50, patience=4).fit(graph).n_iter_ == 5


def test_skorch_s_early_stopping_stops_the_fit_and_no_more(graph):
    stopping = EarlyStopping("train_loss", patience=2, load_best=True)
    model = quick(GRACE, max_epochs=500, callbacks=[stopping]).fit(graph)
    assert model.n_iter_ == stopping.best_epoch_ + 2


def test_ctrl_c_stops_a_whole_search(graph, labels, trainings):
    embedder = quick(GRACE, patience=5, callbacks=[CtrlC(), EarlyStopping("train_loss")])
    search = GridSearchCV(make_pipeline(embedder, LogisticRegression()), {"grace__tau": [0.1, 1]})
    with pytest.raises(KeyboardInterrupt):
        search.fit(graph.nodes, labels)
    assert len(trainings) == 1


def test_skorch_s_callbacks_work(graph, tmp_path, capfd):
    callbacks = [
        ("save", Checkpoint("train_loss_best", dirname=tmp_path, f_pickle="net.pkl")),
        GradientNormClipping(1e-12),
        PrintLog(),
        ProgressBar(),
    ]
    clipped = quick(GRACE, callbacks=callbacks).fit_transform(graph)
    assert {"params.pt", "history.json", "net.pkl"} <= {path.name for path in tmp_path.iterdir()}
    assert "train_loss" in capfd.readouterr().out
    assert not np.allclose(clipped, quick(GRACE).fit_transform(graph))


def test_bgrl_warms_up_and_decays_unless_the_user_schedules(graph):
    recorder = Rates()
    quick(BGRL, max_epochs=20, learning_rate=0.1, callbacks=[recorder]).fit(graph)
    decay = 0.05 * (1 + np.cos(np.pi * np.arange(18) / 18))
    assert recorder.rates == pytest.approx([0.05, 0.1, *decay])
    halving = LRScheduler(torch.optim.lr_scheduler.ExponentialLR, gamma=0.5)
    quick(BGRL, learning_rate=0.1, callbacks=[recorder, halving]).fit(graph)
    assert recorder.rates == pytest.approx([0.1, 0.05, 0.025])
    assert halving.lr_scheduler_ is None  # It would carry device tensors into a pickle.


def test_torch_s_global_settings_do_not_change_a_fit():
    expected = quick(GRACE).fit_transform(communities())
    for context in (torch.no_grad, torch.inference_mode):
        with context():
            assert_array_equal(quick(GRACE).fit_transform(communities()), expected)
    torch.set_default_dtype(torch.float64)
    try:
        assert quick(GRACE).fit_transform(communities()).dtype == np.float32
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (quick(GRACE, callbacks=[EarlyStopping()]), "monitor='train_loss'"),
        (quick(GRACE, callbacks=[EpochScoring("accuracy")]), "on_train=True, use_caching=False"),
        (quick(GRACE, callbacks=[print]), "skorch callbacks"),
        (quick(GRACE, device="gpu"), "'auto', 'cpu', 'cuda', 'cuda:N' or 'mps'"),
        (quick(DGI, augmentation=Views("ER", "FM")), "one view"),
    ],
)
def test_unusable_settings_are_refused(graph, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(graph)


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [(GraphCL, "tau", 0.9), (GRACE, "fanout", 8), (DGI, "hidden_dim", 4)],
)
def test_a_setting_without_effect_is_reported(graph, cls, name, value):
    with pytest.warns(UserWarning, match=f"{name}={value} has no effect"):
        quick(cls, **{name: value}).fit(graph)


def test_changing_edges_that_no_layer_reads_is_reported(graph):
    with pytest.warns(UserWarning, match="augmentation='EA' has no effect"):
        quick(GRACE, encoder="mlp", augmentation="EA").fit(graph)


def test_unused_edge_attributes_are_reported():
    data = communities()
    data.edge_attr = torch.ones(data.num_edges, 2)
    with pytest.warns(UserWarning, match="edge attributes are not used"):
        quick(GRACE, encoder="gcn").fit(data)


@pytest.mark.parametrize(("n_epochs", "counts"), [(1.5, [6, 3]), (0.01, [1]), (2.0, [6, 6])])
def test_a_fraction_cuts_the_last_epoch_short(n_epochs, counts):
    graph = Graph.from_networkx(nx.path_graph(60))
    model = quick(GRACE, batch_size=10, max_epochs=n_epochs).fit(graph)
    assert model.history_[:, "train_batch_count"] == counts
    assert [len(each) for each in model.history_[:, "batches"]] == counts
    whole = quick(GRACE, batch_size=10, max_epochs=2).fit(graph)
    assert (
        model.history_[0, "batches", 0, "train_loss"]
        == whole.history_[0, "batches", 0, "train_loss"]
    )
