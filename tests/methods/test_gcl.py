import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline

from skgcl import GCA, GCL, GRACE, MVGRL
from skgcl.augment import EdgeRemoving, Views
from skgcl.evaluation import valid_grid
from skgcl.mining import Ring
from skgcl.objectives import InfoNCELoss, Objective, PairObjective
from tests.design_space import assert_every_cell_differs
from tests.helpers import molecules, quick


def test_every_valid_cell_trains_to_an_embedding_of_its_own(samples):
    # 13 pairs of objective and mining in each of 4 branch modes, 3 bootstraps and 2 x 2 within.
    assert_every_cell_differs(samples[0], 59 if isinstance(samples[0], list) else 43)


def test_every_augmentation_and_encoder_gives_an_embedding_of_its_own():
    augmentations = [
        None,
        "EA",
        "ER",
        "EF",
        "ND",
        "RWS",
        "PPR",
        "MDK",
        "FM(0.5)",
        "FD",
        "EAD",
        "NS",
    ]
    models = [quick(GCL, augmentation=each) for each in [*augmentations, "EAM(0.5)"]]
    embeddings = [model.fit_transform(molecules()) for model in models]
    for encoder in ("gcn", "gin", "sage", "gat", "mlp"):
        with pytest.warns(UserWarning, match="edge attributes are not used"):
            embeddings.append(quick(GCL, encoder=encoder).fit_transform(molecules()))
    assert len({embedding.round(3).tobytes() for embedding in embeddings}) == len(embeddings)


def test_a_preset_is_a_cell_of_the_general_estimator(graph):
    shared = {"activation": "relu", "encoder_norm": None, "augmentation": "ER+FM"}
    shared |= {
        "n_layers": 2,
        "learning_rate": 1e-3,
        "n_hops": 1,
        "own_weight": 0,
        "feature_weight": 1,
        "hop_weight": 1,
        "structure_weight": 1,
        "structure": "both",
    }
    general = quick(GCL, objective=InfoNCELoss(0.7, intra_view=True), projector_layers=2, **shared)
    assert_array_equal(general.fit_transform(graph), quick(GRACE, **shared).fit_transform(graph))


def test_gca_is_grace_with_centrality_in_each_step_that_leaves_it_open(graph):
    step = EdgeRemoving(0.3)
    gca = quick(GCA, centrality="pagerank", augmentation=Views(step, "FM(0.3, 'degree')+ER"))
    views = Views("ER(0.3, 'pagerank')", "FM(0.3, 'degree')+ER(centrality='pagerank')")
    assert_array_equal(
        gca.fit_transform(graph), quick(GRACE, augmentation=views).fit_transform(graph)
    )
    assert step.centrality is None
    with pytest.warns(UserWarning, match="centrality='pagerank' has no effect"):
        gca.set_params(augmentation="ND").fit(graph)


def test_a_search_reaches_into_parts_given_by_name(graph, labels):
    pipe = make_pipeline(quick(GCL, augmentation="ER", mining="ring"), LogisticRegression())
    grid = {
        "gcl__objective__tau": [0.1, 1],
        "gcl__objective__intra_view": [False, True],
        "gcl__augmentation__p": [0.1, 0.6],
        "gcl__mining__lower": [0, 80],
    }
    search = GridSearchCV(pipe, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert len(set(search.fit(graph.nodes, labels).cv_results_["mean_test_score"])) == 16
    assert (pipe[0].objective, search.best_estimator_[0].objective.mining) == ("infonce", None)
    with pytest.raises(ValueError, match="while augmentation='auto'"):
        GCL().set_params(augmentation__p=0.1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"mode": "global-global"}, r"on one graph. Choose from \['local-local', 'global-local'\]"),
        ({"mode": "global-local", "objective": "vicreg"}, r"Choose from \['local-local'\]"),
        ({"mode": "global-local", "objective": InfoNCELoss(intra_view=True)}, "local-local"),
        ({"architecture": "bootstrap"}, r"Choose from \['dual-branch', 'single-branch'\]"),
        ({"architecture": "single-branch", "augmentation": Views("ER", "FM")}, "one view"),
        ({"objective": "bootstrap", "mining": "ring"}, "needs negatives"),
        ({"objective": "triplet", "mining": "debiased"}, r"\[None, 'mixing', 'ring'\]"),
        ({"objective": InfoNCELoss(mining=Ring()), "mining": "mixing"}, "Set only one"),
        ({"objective": InfoNCELoss(tau=-1)}, "tau must be"),
        ({"objective": "infonse"}, "'objective' parameter"),
        ({"encoder": "gine"}, "needs edge attributes"),
        ({"augmentation": "ER+EAM"}, "masks edge attributes"),
    ],
)
def test_a_senseless_pairing_is_refused_before_training(graph, trainings, params, message):
    with pytest.raises(ValueError, match=message):
        quick(GCL, **params).fit(graph)
    assert not trainings


def test_attributes_cannot_be_masked_after_a_diffusion(trainings):
    for model in (quick(GCL, augmentation="PPR+EAM"), quick(MVGRL, augmentation="EAD")):
        with pytest.raises(ValueError, match="no diffusion may come first"):
            model.fit(molecules())
    assert not trainings


def test_valid_grid_drops_senseless_cells_but_not_mistakes(graph):
    pipe = make_pipeline(GCL(), LogisticRegression())
    grid = {"gcl__objective": ["infonce", "jsd"], "gcl__objective__tau": [0.1]}
    (cell,) = ParameterGrid(valid_grid(pipe, grid))
    assert cell == {"gcl__objective": "infonce", "gcl__objective__tau": 0.1}
    modes = {"gcl__mode": ["local-local", "global-global"]}
    assert [len(valid_grid(pipe, modes, X)) for X in (None, graph.nodes, [graph] * 2)] == [2, 1, 2]
    for wrong, message in (
        ({"gcl__objective": ["jsd", "infonse"]}, "infonse"),
        ({"gcl__augmentation": ["ER", "ER(3)"]}, "got 3"),
        ([modes, {"gcl__objective__tua": [0.1]}], "No cell .* 'tua'"),
    ):
        with pytest.raises(ValueError, match=message):
            valid_grid(pipe, wrong)


class Distance(Objective):
    def forward(self, first, second):
        return (first - second).square().mean()


class HardestNegative(PairObjective):
    def anchor_losses(self, scores, positives, negatives):
        return (scores * negatives).amax(dim=1) - (scores * positives).amax(dim=1)


@pytest.mark.parametrize(
    "params",
    [
        {"objective": Distance()},
        {"objective": Distance(), "architecture": "bootstrap"},
        {"objective": HardestNegative(), "mining": "mixing", "mode": "global-local"},
    ],
)
def test_a_user_s_own_objective_is_minimised(graph, params):
    losses = quick(GCL, max_epochs=30, **params).fit(graph).history_[:, "train_loss"]
    assert np.mean(losses[-5:]) < np.mean(losses[:5])
