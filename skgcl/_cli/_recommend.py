"""``skgcl recommend``, and ``skgcl evaluate --task links``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skgcl._cli import _input, _method, _output, _reasons, _targets
from skgcl._cli._dated import as_value
from skgcl._cli._held_out import read_held_out
from skgcl._cli._messages import given, refuse, tell
from skgcl._cli._model import keep, prepare
from skgcl._graph import record_of
from skgcl._samples import NodeSamples
from skgcl._tasks import DEFAULT_WIDTH, Candidates, LinkPredictor
from skgcl._utils.messages import abridged
from skgcl._utils.part import check_count
from skgcl.data import Graph, Pairs
from skgcl.datasets import load_dataset
from skgcl.evaluation import link_evaluation, split_edges


def run(arguments: Namespace) -> None:
    """Write the best targets of each node that edges start from."""
    check_count("-k", arguments.k)
    refuse(arguments, ["smiles"], "on links, which lie within one graph")
    model, (nodes, *_) = prepare(arguments, "recommend", ["horizon", "no_filters"])
    graph, relation = nodes.graph, arguments.relation
    if "node_type" not in record_of(graph).provenance.reading:
        sides = {each[::2] for each in record_of(graph).types.find_edges(relation)}
        if len(sides) > 1:
            raise ValueError(
                f"The edges have the types {abridged(graph.edge_types)}. Choose with --relation."
            )
        nodes = nodes.of_type(sides.pop()[0])
    candidates = Candidates.of(NodeSamples.of(nodes), relation)  # Any error comes before training.
    if len({*(ends := candidates.link.sides)}) > 1:
        tell(f"each {ends[0]!r} is offered nodes of {ends[1]!r}; --node-type chooses who is served")
    nodes = nodes[candidates.can_link(np.searchsorted(candidates.sources, nodes.positions))]
    targets = graph.nodes.of_type(ends[1])
    allowed = None if arguments.candidates is None else _targets.read_candidates(arguments, targets)
    shown = _targets.columns_to_show(arguments.show or [], targets)
    explained = nodes.ids[_reasons.wanted(arguments, nodes.ids)]
    if arguments.model is None:
        keep(model := _predictor(model, graph, arguments).fit(graph), arguments)
    options = {"edge_type": relation, "candidates": allowed, "exclude_known": not arguments.repeats}
    table = model.recommend(nodes, arguments.k, **options)
    rows = targets.ids.get_indexer(table["target"])
    beside = {name: column.take(rows) for name, column in shown.items()}
    if arguments.reasons:
        pairs = (
            Pairs(nodes.loc[table["source"]], targets[rows], edge_type=relation)
            if len(table)
            else None
        )
        is_wanted = table["source"].isin(explained).to_numpy()
        beside |= _reasons.reason_columns(model, pairs, is_wanted, arguments.reasons)
    ids = {
        name: _output.id_columns(pd.Index(table.pop(name)), name)[name]
        for name in ("source", "target")
    }
    _output.write_table(
        arguments.output, pa.table(ids | dict(table.items()) | beside), arguments.raw_ids
    )
    tell(f"wrote {len(table):,} recommendations for {len(nodes):,} nodes to {arguments.output}")


def evaluate(arguments: Namespace) -> None:
    """Print the scores of the predictor and the baselines on held-out edges."""
    refuse(
        arguments, ["metric", "n_splits", "train_size", "smiles", "samples"], "with --task links"
    )
    if arguments.probe != "auto":
        raise ValueError("--probe has no effect with --task links. Leave it out.")
    embedder = _method.make_estimator(arguments)
    if arguments.dataset is None:
        refuse(arguments, ["data_home", "node_type"], "here")
        graph = _input.read_input(arguments).X.graph
    else:
        refuse(arguments, _input.INPUT_FLAGS, "with --dataset")
        graph = load_dataset(arguments.dataset, arguments.data_home).X
    model = _predictor(embedder, graph, arguments)
    if arguments.relation is None and len(graph.edge_types) > 1:
        tell(f"any of {len(graph.edge_types)} relations counts as a link; --relation chooses one")
    if arguments.held_out is None:
        refuse(arguments, ["repeats"], "without --held-out")
        options = given(arguments, ["test_size", "by"])
        options |= {"edge_type": arguments.relation, "random_state": model.random_state}
        held_out: Any = split_edges(graph, valid_size=0, **options)
        tell(f"{held_out.y_test.sum():,} edges are held out")
        if arguments.by is None and record_of(graph).has_times:
            tell("they are chosen at random; --by time tests on the links that came next")
    else:
        refuse(arguments, ["test_size", "by", "dataset"], "with --held-out")
        held_out = read_held_out(arguments, graph)
    options = given(arguments, ["k"]) | {"exclude_known": not arguments.repeats}
    print(link_evaluation(model, held_out, **options).round(4).to_string())


def _predictor(embedder: Any, graph: Graph, arguments: Namespace) -> LinkPredictor:
    if arguments.method is None and "n_components" not in {
        *given(arguments, ["n_components"]),
        *dict(arguments.set or ()),
    }:
        embedder.set_params(n_components=DEFAULT_WIDTH)
    words = {None: "auto", "auto": "auto", "none": None}
    text = arguments.horizon and arguments.horizon.lower()
    horizon = words[text] if text in words else as_value(arguments.horizon, record_of(graph))
    options: dict[str, Any] = {"horizon": horizon, "filters": not arguments.no_filters}
    return LinkPredictor(embedder, random_state=embedder.random_state, **options)
