"""Each node's best targets, as a table."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import EdgeTypeName
from skgcl._graph import (
    GraphRecord,
    graph_of,
    hashed_ids,
    plain_ids,
    record_of,
    without_later_nodes,
)
from skgcl._samples import NodeSamples
from skgcl._tasks.links._link_types import LinkType, Sides, relations_between
from skgcl._tasks.links._model import LinkModel
from skgcl._tasks.links._ranking import BlockScores, Candidates, only_type
from skgcl._tasks.links._roles import Suitability, marks
from skgcl._tasks.links._similar import Likeness
from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_choice, check_count
from skgcl.data import Graph, Nodes


class Request(NamedTuple):
    """The arguments of :meth:`LinkPredictor.recommend` and its kin."""

    k: int
    edge_type: EdgeTypeName = None
    candidates: Any = None
    exclude_known: bool = True

    def checked(self) -> "Request":
        """Refuse what is wrong whatever the graph."""
        check_count("k", self.k)
        check_choice("exclude_known", self.exclude_known, [True, False])
        return self


# From a model, undated nodes, the positions of the allowed targets and the request, to a table.
_Lists = Callable[[LinkModel, Nodes[Graph], np.ndarray | None, Request], pd.DataFrame]


def recommend(model: LinkModel, nodes: Nodes[Graph], request: Request) -> pd.DataFrame:
    """Rank the targets of some nodes."""
    link = Candidates.of(NodeSamples.of(nodes), request.edge_type, request.exclude_known).link
    return _by_date(_of_sources, model, nodes, link.sides[1], request)


def recommend_for(model: LinkModel, basket: Nodes[Graph], request: Request) -> pd.DataFrame:
    """Rank more nodes of a basket's type, for a source that has links to these alone."""
    if not len(basket):
        raise ValueError(
            "The basket is empty, so nothing tells what this visitor likes. Pass at least one "
            "node, or show the best sellers."
        )
    if (dates := basket.dates) is not None and dates.nunique() > 1:
        raise ValueError(f"The basket has {dates.nunique()} dates. Give all of its nodes the same.")
    return _by_date(
        _of_visitor, model, basket, only_type(NodeSamples.of(basket), "The basket"), request
    )


def similar(model: LinkModel, nodes: Nodes[Graph], request: Request) -> pd.DataFrame:
    """Rank the other nodes of the same type."""
    return _by_date(_of_peers, model, nodes, only_type(NodeSamples.of(nodes), "X"), request)


def _by_date(
    lists: _Lists, model: LinkModel, nodes: Nodes[Graph], target_type: str, request: Request
) -> pd.DataFrame:
    """Make the lists, each on the graph as it stood at any date that its node has."""
    wanted = request.candidates
    allowed = None if wanted is None else _positions(wanted, nodes.graph, target_type)
    if (dates := nodes.dates) is None:
        return lists(model, nodes, allowed, request)
    model.check_dates(samples := NodeSamples.of(nodes))
    tables = []
    for chosen, own in samples.by_date():
        graph, left = without_later_nodes(own.graph, own.positions)
        past = Nodes(graph_of(graph), np.searchsorted(left, own.positions), ids=nodes.ids[chosen])
        then = None if allowed is None else np.flatnonzero(np.isin(left, allowed))
        tables.append(lists(model, past, then, request).assign(date=dates[chosen[0]]))
    return pd.concat(tables, ignore_index=True)


def _positions(candidates: Any, graph: Graph, target_type: str) -> np.ndarray:
    """Find a user's nodes or ids among the nodes of the targets' type."""
    if isinstance(candidates, Nodes):
        record = record_of(candidates.graph)
        types = {
            record.node_types[code] for code in np.unique(record.type_codes[candidates.positions])
        }
        if others := sorted(types - {target_type}):
            raise ValueError(
                f"candidates holds nodes of {others}, but the lists are of {target_type!r}. "
                f"Pass some of graph.nodes.of_type({target_type!r})."
            )
        candidates = plain_ids(candidates.graph.nodes[candidates.positions])
    if getattr(candidates, "ndim", 1) > 1:
        raise ValueError("candidates is a table. Pass its column of ids, as in stock['product'].")
    ids = list(candidates) if pd.api.types.is_list_like(candidates) else [candidates]
    if not ids:
        raise ValueError("candidates is empty, so there is nothing to offer. List some targets.")
    if isinstance(ids[0], bool | np.bool_):
        raise ValueError("candidates is a mask. Pass the nodes or ids that it selects.")
    try:
        return graph.nodes.of_type(target_type).loc[ids].positions
    except KeyError as error:
        raise ValueError(f"candidates must be ids of {target_type!r}. {error.args[0]}") from None


def _of_sources(
    model: LinkModel, nodes: Nodes[Graph], allowed: np.ndarray | None, request: Request
) -> pd.DataFrame:
    samples = NodeSamples.of(nodes)
    candidates = Candidates.of(samples, request.edge_type, request.exclude_known)
    sources = np.searchsorted(candidates.sources, nodes.positions)
    _warn_of_rivals(samples.graph, candidates.link.sides, request.edge_type)
    if (is_unsuited := ~candidates.can_link(sources)).any():
        first = plain_ids(nodes)[is_unsuited].tolist()[0]
        warn(
            f"{is_unsuited.sum()} nodes, such as {first!r}, have no role in common with any "
            f"source of {request.edge_type!r}, and get no list."
        )

    def score(places: np.ndarray | None) -> BlockScores:
        return model.ranker(samples.graph, candidates.link, places).of_sources

    return _table(model, nodes, candidates, sources, allowed, score, request.k)


def _of_visitor(
    model: LinkModel, basket: Nodes[Graph], allowed: np.ndarray | None, request: Request
) -> pd.DataFrame:
    samples = NodeSamples.of(basket)
    graph, back = samples.graph, Candidates.of(samples, request.edge_type)
    link = LinkType.between(graph, back.link.sides[::-1], request.edge_type)
    _warn_of_rivals(graph, link.sides, request.edge_type)
    places = np.searchsorted(targets := back.sources, np.unique(basket.positions))
    links = marks(np.zeros_like(places), places, (1, len(targets)))
    if not (suits := Suitability.of(graph, link).at_end(1, targets))[places].all():
        first = plain_ids(basket.graph.nodes[targets[places[~suits[places]]]]).tolist()[0]
        raise ValueError(
            f"The basket holds {first!r}, which has no role in common with any target of "
            f"{request.edge_type!r}. Pass nodes that this relation leads to."
        )
    known = sp.csr_array((links.toarray() * request.exclude_known > 0) | ~suits)

    def score(places: np.ndarray | None) -> BlockScores:
        return lambda _: model.ranker(graph, link, places).of_visitor(links)

    visitor = np.zeros(1, int)
    candidates = Candidates(link, visitor, targets, known)
    table = _table(model, basket, candidates, visitor, allowed, score, request.k)
    return table.drop(columns="source")


def _of_peers(
    model: LinkModel, nodes: Nodes[Graph], allowed: np.ndarray | None, request: Request
) -> pd.DataFrame:
    graph, name = record_of(nodes.graph), only_type(NodeSamples.of(nodes), "X")
    link = LinkType((name, name))
    peers = link.nodes(graph)[0]
    candidates = Candidates(link, peers, peers, sp.eye_array(len(peers), dtype=bool, format="csr"))
    compute = partial(Likeness.of, model.embedder, graph, peers)
    likeness = model.embedder.kept(graph, ("likeness", name), compute, False)
    sources = np.searchsorted(peers, nodes.positions)
    return _table(model, nodes, candidates, sources, allowed, likeness.block_scores, request.k)


def _table(
    model: LinkModel,
    nodes: Nodes[Graph],
    candidates: Candidates,
    sources: np.ndarray,
    allowed: np.ndarray | None,
    score: Callable[[np.ndarray | None], BlockScores],
    k: int,
) -> pd.DataFrame:
    """List the best of the allowed targets. `score` gets their places among all."""
    places = None if allowed is None else np.flatnonzero(np.isin(candidates.targets, allowed))
    candidates = candidates if places is None else candidates.among(places)
    scores, targets = np.zeros((0, 0), np.float32), np.zeros((0, 0), int)
    if len(candidates.targets):
        hashes = hashed_ids(record_of(nodes.graph))
        keys = None if model.n_edges is None else hashes[candidates.targets]
        scores, targets = candidates.best(score(places), sources, k, keys)
    rows, ranks = np.nonzero(np.isfinite(scores))
    offered, which = np.unique(candidates.targets[targets[rows, ranks]], return_inverse=True)
    columns = {
        "source": plain_ids(nodes)[rows],
        "target": plain_ids(nodes.graph.nodes[offered])[which],
    }
    return pd.DataFrame(columns | {"score": scores[rows, ranks], "rank": ranks + 1})


def _warn_of_rivals(graph: GraphRecord, sides: Sides, edge_type: EdgeTypeName) -> None:
    rivals = relations_between(graph, sides) or relations_between(graph, sides[::-1])
    if edge_type is None and len(rivals) > 1:
        warn(
            f"These types have the relations {abridged([each[1] for each in rivals])}, and the "
            "lists mix them all. Say which to recommend with edge_type=."
        )
