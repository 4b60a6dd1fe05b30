"""Each node's best targets, as a table."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._columns import EdgeTypeName
from skgcl._graph import graph_of, hashed_ids, plain_ids, record_of, without_later_nodes
from skgcl._samples import NodeSamples
from skgcl._tasks.links._link_types import relations_between
from skgcl._tasks.links._model import LinkModel
from skgcl._tasks.links._ranking import Candidates
from skgcl._utils.messages import abridged, warn
from skgcl.data import Graph, Nodes


class Request(NamedTuple):
    """The arguments of :meth:`LinkPredictor.recommend`."""

    k: int
    edge_type: EdgeTypeName
    candidates: Any
    exclude_known: bool


def recommend(model: LinkModel, nodes: Nodes[Graph], request: Request) -> pd.DataFrame:
    """Rank the targets of some nodes, each on the graph as it stood at any date that it has."""
    samples, allowed = NodeSamples.of(nodes), None
    if request.candidates is not None:
        target_type = Candidates.of(samples, request.edge_type).link.sides[1]
        allowed = _positions(request.candidates, nodes.graph, target_type)
    if (dates := nodes.dates) is None:
        return _lists(model, nodes, allowed, request)
    model.check_dates(samples)
    lists = []
    for chosen, own in samples.by_date():
        graph, left = without_later_nodes(own.graph, own.positions)
        past = Nodes(graph_of(graph), np.searchsorted(left, own.positions), ids=nodes.ids[chosen])
        then = None if allowed is None else np.flatnonzero(np.isin(left, allowed))
        lists.append(_lists(model, past, then, request).assign(date=dates[chosen[0]]))
    return pd.concat(lists, ignore_index=True)


def _positions(candidates: Any, graph: Graph, target_type: str) -> np.ndarray:
    """Find a user's nodes or ids among the nodes of the targets' type."""
    if isinstance(candidates, Nodes):
        record = record_of(candidates.graph)
        types = {
            record.node_types[code] for code in np.unique(record.type_codes[candidates.positions])
        }
        if others := sorted(types - {target_type}):
            raise ValueError(
                f"candidates holds nodes of {others}, but these nodes are offered {target_type!r}. "
                f"Pass some of graph.nodes.of_type({target_type!r})."
            )
        candidates = plain_ids(candidates.graph.nodes[candidates.positions])
    ids = list(candidates) if pd.api.types.is_list_like(candidates) else [candidates]
    if not ids:
        raise ValueError("candidates is empty, so there is nothing to offer. List some targets.")
    if isinstance(ids[0], bool | np.bool_):
        raise ValueError("candidates is a mask. Pass the nodes or ids that it selects.")
    try:
        return graph.nodes.of_type(target_type).loc[ids].positions
    except KeyError as error:
        raise ValueError(f"candidates must be ids of {target_type!r}. {error.args[0]}") from None


def _lists(
    model: LinkModel, nodes: Nodes[Graph], allowed: np.ndarray | None, request: Request
) -> pd.DataFrame:
    samples, places = NodeSamples.of(nodes), None
    graph, candidates = (
        samples.graph,
        Candidates.of(samples, request.edge_type, request.exclude_known),
    )
    sources = np.searchsorted(candidates.sources, nodes.positions)
    _warn_of_doubts(nodes, candidates, sources, request.edge_type)
    if allowed is not None:
        candidates = candidates.among(
            places := np.flatnonzero(np.isin(candidates.targets, allowed))
        )
    scores, targets = np.zeros((0, 0), np.float32), np.zeros((0, 0), int)
    if len(candidates.targets):
        keys = None if model.n_edges is None else hashed_ids(graph)[candidates.targets]
        score = model.block_scores(graph, candidates.link, places)
        scores, targets = candidates.best(score, sources, request.k, keys)
    rows, ranks = np.nonzero(np.isfinite(scores))
    target_ids = plain_ids(nodes.graph.nodes[candidates.targets])[targets[rows, ranks]]
    columns = {"source": plain_ids(nodes)[rows], "target": target_ids}
    return pd.DataFrame(columns | {"score": scores[rows, ranks], "rank": ranks + 1})


def _warn_of_doubts(
    nodes: Nodes[Graph], candidates: Candidates, sources: np.ndarray, edge_type: EdgeTypeName
) -> None:
    graph, sides = record_of(nodes.graph), candidates.link.sides
    rivals = relations_between(graph, sides) or relations_between(graph, sides[::-1])
    if edge_type is None and len(rivals) > 1:
        warn(
            f"These types have the relations {abridged([each[1] for each in rivals])}, and the "
            "lists mix them all. Say which to recommend with edge_type=."
        )
    if (is_unsuited := ~candidates.can_link(sources)).any():
        first = plain_ids(nodes)[is_unsuited].tolist()[0]
        warn(
            f"{is_unsuited.sum()} nodes, such as {first!r}, have no role in common with any "
            f"source of {edge_type!r}, and get no list."
        )
