import multiprocessing
import os
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skorch.callbacks import Callback, EarlyStopping, LRScheduler
from torch_geometric.nn.models import GCN

from skgcl import BGRL, GRACE
from skgcl._output._model import FittedModel
from skgcl._training import _checkpoint
from tests.helpers import communities, quick, small_graphs


class Crash(Callback):
    def __init__(self, step):
        self.step = step

    def on_batch_end(self, net, **kwargs):
        if net.step_ == self.step:
            self.crash()

    def crash(self):
        raise KeyboardInterrupt


class Steps(Callback):
    def on_train_begin(self, net, **kwargs):
        self.count_ = 0

    def on_batch_end(self, net, **kwargs):
        self.count_ += 1


@pytest.fixture(autouse=True)
def _write_after_every_epoch(monkeypatch):
    monkeypatch.setattr(_checkpoint, "_WORK_PER_WRITE", 0)


def assert_resumes(model, X, folder, crash_step, n_kept_steps):
    given, steps = model.callbacks or [], Steps()
    expected = model.set_params(callbacks=[*given, steps]).fit_transform(X)
    losses, n_steps = model.history_[:, "train_loss"], steps.count_
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callbacks=[*given, Crash(crash_step)], checkpoint=folder).fit(X)
    assert_array_equal(model.set_params(callbacks=[*given, steps]).fit_transform(X), expected)
    assert model.history_[:, "train_loss"] == losses
    assert steps.count_ == n_steps - n_kept_steps
    assert not list(folder.iterdir())


def test_every_method_resumes_to_the_same_weights(method, graph, tmp_path):
    assert_resumes(quick(method, max_epochs=5), graph, tmp_path, 3, 2)


def test_batches_of_graphs_resume_from_the_last_whole_epoch(tmp_path):
    assert_resumes(quick(BGRL, batch_size=8), small_graphs(24)[0], tmp_path, 5, 3)


@pytest.mark.parametrize(
    "params",
    [
        {"patience": 3},
        {"callbacks": [EarlyStopping("train_loss", patience=3, load_best=True, sink=len)]},
        {"callbacks": [LRScheduler("CosineAnnealingLR", T_max=9)]},
        {"callbacks": [LRScheduler("ReduceLROnPlateau", patience=1)]},
    ],
)
def test_schedules_and_early_stopping_resume(params, graph, tmp_path):
    model = quick(GRACE, max_epochs=25, learning_rate=1e-4, **params)
    last = model.fit(graph).n_iter_
    assert_resumes(model, graph, tmp_path, last, last - 1)


def test_another_fit_leaves_the_file_alone(graph, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        quick(GRACE, checkpoint=tmp_path, callbacks=[Crash(3)]).fit(graph)
    for params, X in [({"tau": 0.1}, communities()), ({}, communities(seed=1))]:
        resumable = quick(GRACE, checkpoint=tmp_path, **params).fit_transform(X)
        assert_array_equal(resumable, quick(GRACE, **params).fit_transform(X))
    (kept,) = tmp_path.iterdir()
    with pytest.raises(ValueError, match="must name a folder"):
        quick(GRACE, checkpoint=kept).fit(graph)


def test_training_is_kept_if_embedding_runs_out_of_memory(graph, tmp_path, monkeypatch):
    model = quick(GRACE, checkpoint=tmp_path, callbacks=[steps := Steps()])
    with monkeypatch.context() as patch:
        patch.setattr(FittedModel, "calibrate", lambda *_: bytearray(2**60))
        with pytest.raises(MemoryError, match="Training has ended"):
            model.fit(graph)
    resumed = model.set_params(memory_budget=1).fit_transform(graph)
    assert steps.count_ == 0
    assert_array_equal(resumed, quick(GRACE).fit_transform(graph))


@pytest.mark.parametrize(
    ("name", "make"),
    [("random_state", np.random.RandomState), ("encoder", lambda p: GCN(12, 8, 2, dropout=p / 2))],
)
def test_generators_and_modules_are_told_apart(name, make, graph, tmp_path):
    for setting in (0, 1, 1):
        with pytest.raises(KeyboardInterrupt):
            quick(GRACE, checkpoint=tmp_path, callbacks=[Crash(2)], **{name: make(setting)}).fit(
                graph
            )
    assert len(list(tmp_path.iterdir())) == 2


class Kill(Crash):
    def crash(self):
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.integration
def test_a_killed_process_is_resumed(tmp_path):
    graph, steps = communities(), Steps()
    model = quick(GRACE, max_epochs=9, checkpoint=tmp_path, callbacks=[Kill(6)])
    process = multiprocessing.get_context("spawn").Process(target=model.fit, args=(graph,))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    resumed = model.set_params(callbacks=[steps]).fit_transform(graph)
    assert steps.count_ < 9
    assert_array_equal(resumed, quick(GRACE, max_epochs=9).fit_transform(graph))
