"""Methods and subclasses that live outside skgcl, written with public names only."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from torch import nn

import skgcl
from skgcl import GCL, GRACE
from skgcl.augment import Identity
from skgcl.base import ContrastiveEstimator, Defaults, Method, parameter, preset
from skgcl.contrast import DualBranchContrast
from skgcl.exceptions import ParameterWarning
from skgcl.objectives import TripletLoss
from tests.helpers import communities
from tests.training.test_checkpoint import assert_resumes

SMALL = {"n_components": 8, "max_epochs": 3, "random_state": 0, "device": "cpu"}


@preset
class Margin(ContrastiveEstimator):
    """Keep two views nearer than the rest.

    Parameters
    ----------
    margin : float
        How much nearer.
    """

    margin: float = parameter(1.0, "non-negative")

    for_nodes = Defaults(augmentation="ER(0.3)")
    for_graphs = Defaults.on_collection(augmentation="ND(0.1)")

    def build(self, recipe):
        model = DualBranchContrast(recipe.new_encoder(), TripletLoss(self.margin), mode=recipe.mode)
        return Method(model, recipe.views)


@preset
class Cold(GRACE):
    tau: float = 0.1


def test_an_own_method_is_checked_and_documented():
    with pytest.raises(ValueError, match="'margin' parameter of Margin"):
        Margin(margin=-1).fit(communities())
    assert list(inspect.signature(Margin).parameters)[:2] == ["augmentation", "margin"]
    assert "margin : float, default=1.0\n    How much nearer." in Margin.__doc__
    assert "tau : float, default=0.1\n    The temperature." in Cold.__doc__


@pytest.mark.parametrize("cls", [Margin, Cold])
def test_it_trains_once_is_stored_and_resumes(cls, graph, labels, trainings, tmp_path):
    cross_val_score(make_pipeline(cls(**SMALL), LogisticRegression()), graph.nodes, labels)
    model = cls(**SMALL).fit(graph)
    assert len(trainings) == 1
    model.save(tmp_path / "model")
    loaded = skgcl.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (cls, model.get_params())
    assert_array_equal(loaded.transform(graph), model.transform(graph))
    assert_resumes(cls(**SMALL), graph, tmp_path / "checkpoints", 2, 1)


def test_only_a_subclass_without_code_is_reused_from_disk(trainings, tmp_path):
    for _ in range(2):
        Cold(**SMALL, memory=tmp_path).fit(communities())
    assert len(trainings) == 1
    with pytest.warns(ParameterWarning, match="memory=.* would not notice a change"):
        Margin(**SMALL, memory=tmp_path).fit(communities())


def test_changed_code_or_defaults_are_a_new_fit(graph, trainings, monkeypatch):
    class TunedModel(Margin):
        scale = 1

    build = Margin.build
    for name, value in [
        ("scale", 2),
        ("build", lambda self, recipe: build(self, recipe)),
        ("build", lambda self, recipe: build(self, recipe)),
        ("for_nodes", Defaults(augmentation="ER(0.3)", concatenate=True)),
    ]:
        TunedModel(**SMALL).fit(graph)
        trainings.clear()
        monkeypatch.setattr(TunedModel, name, value)
        TunedModel(**SMALL).fit(graph)
        assert len(trainings) == 1, name


def test_a_subclass_with_state_of_its_own_is_not_half_stored(graph, tmp_path):
    class Centred(GRACE):
        def fit(self, X, y=None):
            self.centre_ = super().fit(X).transform(X).mean(axis=0)
            return self

    with pytest.raises(ValueError, match=r"your own class Centred.*joblib"):
        Centred(**SMALL).fit(graph).save(tmp_path / "model")


@pytest.mark.integration
def test_loading_names_a_class_that_is_not_there(graph, tmp_path):
    Margin(**SMALL).fit(graph).save(tmp_path / "model")
    code = f"import skgcl; skgcl.load({str(tmp_path / 'model')!r})"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "test_own_methods.Margin. Import that first" in result.stderr


@pytest.mark.parametrize("batch_size", [None, 12])
def test_the_trainer_takes_any_loss_and_a_batch_knows_its_samples(samples, batch_size):
    X, y = samples

    class Supervised(nn.Module):
        def __init__(self, encoder):
            super().__init__()
            self.encoder = encoder

        def forward(self, batch):
            rows = self.encoder.embed_graphs(batch) if batch.n_graphs > 1 else self.encoder(batch)
            index = batch.sample_index
            return nn.functional.cross_entropy(rows[: len(index)], torch.tensor(y)[index])

    class Classes(ContrastiveEstimator):
        def build(self, recipe):
            model = Supervised(recipe.new_encoder(linear_output=True))
            return Method(model, [Identity()], torch.optim.RMSprop)

    model = Classes(**SMALL | {"max_epochs": 80}, batch_size=batch_size, scale_output=False)
    assert np.mean(model.fit_transform(X).argmax(axis=1) == y) > 0.9


def test_help_leads_with_the_design_dimensions():
    names = list(inspect.signature(GCL).parameters)
    assert names[:4] == ["augmentation", "mode", "objective", "mining"]
    section = GCL.__doc__.split("Parameters\n")[1].split("Attributes\n")[0]
    assert [line.split()[0] for line in section.splitlines() if " : " in line] == names


def test_settings_hold_every_choice(graph):
    settings = GCL(**SMALL).fit(graph).settings_
    assert (settings["n_negatives"], settings["memory_budget"]) == (511, 2)


def test_build_sees_the_training_samples_in_public_types(graph):
    seen = []

    class Looking(GRACE):
        def build(self, recipe):
            seen.append((recipe.samples, recipe.bytes_to_train_whole(recipe.samples.graph)))
            return super().build(recipe)

    Looking(max_epochs=0, n_components=4, transductive=False).fit(graph.nodes[10:30])
    ((samples, n_bytes),) = seen
    assert_array_equal(samples.graph.features, graph.features[10:30])
    assert samples.ids.tolist() == samples.nodes.ids.tolist() == list(range(10, 30))
    assert (len(samples), n_bytes > 0) == (20, True)
