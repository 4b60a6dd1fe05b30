"""Filling in "auto", from nothing but parameters and facts."""

import copy
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from skgcl import GCL, GRACE, FeaturePropagation, Graph, SpectralFeatures
from skgcl._estimators import Facts, request_of, resolve
from skgcl._estimators._planning import compromises
from skgcl._features import Agreement
from skgcl._samples import GraphSize, NodeSamples
from skgcl._training._train import count_steps
from skgcl.exceptions import PairingError
from tests.helpers import METHODS, payments, quick

MANUAL = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8")


def nodes(n_nodes=1000, width=100, r=0.5, is_local=False, **others):
    return Facts(
        n_samples=n_nodes,
        size=GraphSize(n_nodes, 10 * n_nodes, 4 * n_nodes * width),
        feature_width=width,
        agreement=lambda is_few: Agreement(r, is_local),
        **others,
    )


def settings_of(estimator, facts):
    return resolve(request_of(estimator, "cpu"), facts)


TYPES = {"n_node_types": 2, "has_relations": True, "is_typed": True}
INPUTS = {
    "Over 128 features": nodes(width=129),
    "32 to 128": nodes(width=32),
    "Fewer": nodes(width=31),
    "Fewer, and local": nodes(width=31, is_local=True),
    "No features": nodes(width=0),
    "Several types, 32 features or more": nodes(width=32, r=0, **TYPES),
    "Several types, fewer": nodes(width=31, **TYPES),
    "Several types, no features": nodes(width=0, **TYPES),
    "A collection": Facts(kind="graphs", n_samples=500),
}


def manual_s_row(start):
    line = next(line for line in MANUAL.splitlines() if line.startswith(f"| {start} |"))
    return [cell.strip(" `") for cell in line.split("|")[2:-1]]


@pytest.mark.parametrize("name", INPUTS)
def test_gcl_s_recipe_is_the_manual_s_table(name):
    settings = settings_of(GCL(), INPUTS[name])
    (_, structure), *cells = zip(manual_s_row("Input"), manual_s_row(name), strict=True)
    assert settings.structure == ("degree" if '"' not in structure else structure.split('"')[1])
    for column, cell in cells:
        assert getattr(settings, column) == float(cell.split()[0]), column


@pytest.mark.parametrize(("r", "weight"), [(0.1, 0), (0.05, 0.5), (0.01, 1.5), (-0.2, 1.5)])
def test_communities_weigh_more_as_features_say_less(r, weight):
    assert settings_of(GCL(), nodes(r=r)).structure_weight == weight
    assert settings_of(GCL(transductive=False), nodes(r=r)).structure_weight == 0


@pytest.mark.parametrize(
    ("edges", "weights"),
    [
        ({"has_times": True}, (3, 1)),
        ({"is_signed": True}, (3, 1)),
        ({"is_directed": True}, (0.7, 0)),
        ({"n_edge_types": 2}, (0.7, 0)),
        ({}, (0, 0)),
    ],
)
def test_the_profile_weighs_by_what_the_edges_have(edges, weights):
    both = [nodes(width=width, has_relations=True, **edges) for width in (5, 50)]
    assert tuple(settings_of(GCL(), facts).profile_weight for facts in both) == weights
    assert settings_of(GCL(relations=False), both[0]).profile_weight == 0


@given(
    cls=st.sampled_from(METHODS),
    facts=st.builds(
        nodes,
        st.integers(2, 10**7),
        st.sampled_from([0, 5, 500]),
        has_constant_features=st.booleans(),
        has_edge_attr=st.booleans(),
    ),
    params=st.fixed_dictionaries(
        {}, optional={"n_layers": st.integers(1, 3), "max_epochs": st.integers(0, 9)}
    ),
)
def test_resolving_is_pure_leaves_nothing_open_and_keeps_what_was_asked(cls, facts, params):
    estimator = cls(**params)
    before = copy.copy(vars(estimator))
    settings = settings_of(estimator, facts)
    assert vars(estimator) == before
    assert repr(settings_of(estimator, facts)) == repr(settings)
    assert [name for name, value in vars(settings).items() if value == "auto"] == [
        "feature_scaling"
    ]
    assert {name: getattr(settings, name) for name in params} == params
    assert (settings.batch_size is None) == (settings.fanout is None)


def test_a_large_graph_is_sampled_and_says_what_that_costs():
    small, large = (settings_of(GCL(), nodes(size)) for size in (4096, 4097))
    assert (small.batch_size, small.fanout, small.n_negatives) == (None, None, 511)
    assert (large.batch_size, large.fanout, large.n_negatives) == (512, (32,), 511)
    request, facts = request_of(GRACE(n_negatives=None), "cpu"), nodes(10**6)
    (message,) = compromises(request, facts, resolve(request, facts))
    assert "cut to the 1023 other nodes" in message


@pytest.mark.parametrize(
    ("size", "n_steps"), [(4097, 100), (34_493, 100), (100_000, 196), (10**6, 500), (10**8, 500)]
)
def test_gcl_s_mini_batches_go_through_one_epoch_within_bounds(size, n_steps):
    settings = settings_of(GCL(), nodes(size))
    assert count_steps(settings.max_epochs, -(-size // 512)) == settings.max_steps == n_steps


@pytest.mark.parametrize(
    "params", [{"batch_size": 1024}, {"max_steps": 100}, {"max_epochs": 3}, {"mining": "ring"}]
)
def test_whoever_sets_the_length_or_the_batches_gets_whole_epochs_of_1024(params):
    settings = settings_of(GCL(**params), nodes(34_493))
    assert (settings.batch_size, settings.max_epochs, settings.n_negatives) == (1024, 3, 1023)


def test_constant_features_give_way_unless_they_are_asked_for():
    facts = nodes(width=1, has_constant_features=True)
    assert settings_of(GCL(), facts).ignores_features
    assert settings_of(GCL(), facts).feature_weight == 0
    assert not settings_of(GCL(structure="degree"), facts).ignores_features
    assert not settings_of(FeaturePropagation(), facts).ignores_features


def test_a_warm_start_keeps_the_model_and_shortens_the_run(graph):
    model = (
        quick(GCL, n_hops=1).fit(graph).set_params(n_hops="auto", max_epochs=30, warm_start=True)
    )
    settings = settings_of(model, nodes(width=5))
    assert (settings.n_hops, settings.max_epochs, settings.learning_rate) == (1, 3, 0.001)
    with pytest.raises(PairingError, match="model of nodes, but X holds graphs"):
        settings_of(model, INPUTS["A collection"])


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SpectralFeatures(), "X is a collection"),
        (GRACE(structure="both"), "Use structure='roles'"),
        (GRACE(encoder="gine"), "needs edge attributes"),
        (GCL(scale_output=False, own_weight=1), "joined only once scaled"),
    ],
)
def test_what_makes_no_sense_is_refused(estimator, message):
    with pytest.raises(PairingError, match=message):
        settings_of(estimator, INPUTS["A collection"])


def test_facts_are_measured_from_the_samples():
    graph = Graph.from_pandas(
        payments(20), directed=True, weight="amount", time="when", edge_type="kind"
    )
    facts = Facts.of(NodeSamples.of(graph.nodes[:7]))
    assert (facts.kind, facts.n_samples, facts.n_edge_types) == ("nodes", 7, 2)
    assert facts.size[:2] == (graph.n_nodes, graph.n_edges)
    assert (facts.is_directed, facts.is_signed, facts.has_times, facts.has_text) == (1, 1, 1, 0)
