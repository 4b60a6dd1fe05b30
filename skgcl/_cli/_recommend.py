"""``skgcl recommend``, and ``skgcl evaluate --task links``."""

from argparse import Namespace
from typing import Any

import pandas as pd
import pyarrow as pa

from skgcl._cli import _input, _method, _output
from skgcl._cli._messages import given, refuse, tell
from skgcl._cli._model import keep, prepare
from skgcl._graph import record_of
from skgcl._samples import NodeSamples
from skgcl._tasks import DEFAULT_WIDTH, Candidates, LinkPredictor
from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_count
from skgcl.data import Graph
from skgcl.datasets import load_dataset
from skgcl.evaluation import link_evaluation, split_edges


def run(arguments: Namespace) -> None:
    """Write the best targets of each node that edges start from."""
    check_count("-k", arguments.k)
    refuse(arguments, ["smiles"], "on links, which lie within one graph")
    model, (nodes, _, _) = prepare(arguments, "recommend")
    graph = nodes.graph
    if "node_type" not in record_of(graph).provenance.reading:
        sides = {each[::2] for each in record_of(graph).types.find_edges(arguments.relation)}
        if len(sides) > 1:
            raise ValueError(
                f"The edges have the types {abridged(graph.edge_types)}. Choose with --relation."
            )
        nodes = nodes.of_type(sides.pop()[0])
    Candidates.of(NodeSamples.of(nodes), arguments.relation)  # Any error comes before the training.
    if arguments.model is None:
        keep(model := _predictor(model, arguments).fit(graph), arguments)
    table = model.recommend(nodes, arguments.k, edge_type=arguments.relation)
    ends = {
        name: _output.id_columns(pd.Index(table.pop(name)), name)[name]
        for name in ("source", "target")
    }
    _output.write_table(arguments.output, pa.table(ends | dict(table.items())), arguments.raw_ids)
    tell(f"wrote {len(table):,} recommendations for {len(nodes):,} nodes to {arguments.output}")


def evaluate(arguments: Namespace) -> None:
    """Print the scores of the predictor and the baselines on held-out edges."""
    refuse(arguments, ["metric", "n_splits", "train_size", "smiles"], "with --task links")
    if arguments.probe != "auto":
        raise ValueError("--probe has no effect with --task links. Leave it out.")
    model = _predictor(_method.make_estimator(arguments), arguments)
    if arguments.dataset is None:
        refuse(arguments, ["data_home", "node_type"], "here")
        graph = _input.read_input(arguments).X.graph
    else:
        refuse(arguments, _input.INPUT_FLAGS, "with --dataset")
        graph = load_dataset(arguments.dataset, arguments.data_home).X
    if arguments.held_out is None:
        options = given(arguments, ["test_size", "by"])
        held_out = split_edges(graph, valid_size=0, random_state=model.random_state, **options)
        tell(f"{held_out.y_test.sum():,} edges are held out")
    else:
        refuse(arguments, ["test_size", "by", "dataset"], "with --held-out")
        held_out = _read_pairs(arguments, graph)
    print(link_evaluation(model, held_out, **given(arguments, ["k"])).round(4).to_string())


def _predictor(embedder: Any, arguments: Namespace) -> LinkPredictor:
    if arguments.method is None and "n_components" not in {
        *given(arguments, ["n_components"]),
        *dict(arguments.set or ()),
    }:
        embedder.set_params(n_components=DEFAULT_WIDTH)
    return LinkPredictor(embedder, random_state=embedder.random_state)


def _read_pairs(arguments: Namespace, graph: Graph) -> Any:
    """Read edges as the graph's own were read, and find their ends in it."""
    names = ("source", "target", "bipartite", "directed", "edge_type", "format")
    reading = record_of(graph).provenance.reading
    options = {name: reading[name] for name in names if reading.get(name)}
    if not isinstance(options.get("source"), str):
        options = {}
    later = (
        Graph.read(arguments.held_out, **options, edge_attr=None)
        if options
        else Graph.read(arguments.held_out)
    )
    # As text, since one id with a letter makes a file's ids all text.
    known, wanted = (each.node_ids.to_flat_index().map(_spelled) for each in (graph, later))
    ends = known.get_indexer(wanted)[record_of(later).edge_rows.ends]
    if not (is_known := ends.min(axis=0) >= 0).all():
        warn(
            f"{(~is_known).sum()} of the {len(is_known)} held-out edges have a node that the graph "
            "lacks, and are left out. To count them, list all nodes with --nodes."
        )
    return graph.pairs(*(graph.nodes[each] for each in ends[:, is_known]))


def _spelled(node_id: Any) -> str:
    return "\0".join(map(str, node_id)) if isinstance(node_id, tuple) else str(node_id)
