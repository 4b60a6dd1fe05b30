"""A row for each pair of nodes, from a graph that lacks the pair's own edge."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from skgcl._features import Relations, event_ages
from skgcl._graph import GraphRecord, neighbors_of
from skgcl._output._model import FittedModel
from skgcl._samples import PairSamples
from skgcl._utils.sparse import entries, row_products

_COUNTED_AT_ONCE = 2**13
_COUNT_SCALE = 2.0


def embed_pairs(
    samples: PairSamples,
    model: FittedModel,
    rows_without: Callable[[int, np.ndarray], np.ndarray],
) -> np.ndarray:
    """Join counts of the ends' edges, the product of their rows, and the rows themselves.

    `rows_without` gives some nodes' rows on the graph without a fold of all pairs. Every pair is
    embedded without its own fold, so a row shows neither whether it is an edge nor its weight.
    """
    ends = model.ends_of(samples)
    is_symmetric, has_sides = _symmetry(samples.graph, ends, model)
    counts, rows = _counts(samples.graph, ends, model.encoding.weighting.relations), None
    for fold, chosen in samples.by_fold(model.fold_by).items():
        nodes, places = np.unique(ends[:, chosen], return_inverse=True)
        known = rows_without(fold, nodes)
        rows = np.empty((len(samples), known.shape[1]), np.float32) if rows is None else rows
        for piece in np.array_split(np.arange(len(chosen)), len(chosen) // _COUNTED_AT_ONCE + 1):
            own, sides = chosen[piece], known[places.reshape(2, -1)[:, piece]]
            rows[own] = _joined(sides, counts[:, own], is_symmetric[own, None], has_sides)
    return np.asarray(rows)


def embed_dated_pairs(
    samples: PairSamples, model: FittedModel, rows_of: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Join the same, for pairs on a graph that ends before their labels.

    Nothing has to be hidden there, and the pair's own earlier events join the counts.
    """
    graph, ends = samples.graph, model.ends_of(samples)
    is_symmetric, has_sides = _symmetry(graph, ends, model)
    history = _history(graph, ends, model)
    counts = _counts(graph, ends, model.encoding.weighting.relations)
    counts = np.concatenate([np.stack([history] * 2), counts], axis=2)
    nodes, places = np.unique(ends, return_inverse=True)
    sides = rows_of(nodes)[places.reshape(2, -1)]
    return _joined(sides, counts, is_symmetric[:, None], has_sides, 2 + history.shape[1])


def _history(graph: GraphRecord, ends: np.ndarray, model: FittedModel) -> np.ndarray:
    """Return the logs of each pair's counts of events: all, and at each half-life; each way."""
    events, relations = graph.edge_rows, model.encoding.weighting.relations
    ages = np.nan_to_num(event_ages(graph))
    weights = [np.ones(len(ages)), *np.exp2(-ages / model.half_lives[:, None])]
    if relations is not None and relations.signed:
        weights += [each * (events.weights < 0) for each in weights]
    is_ordered = graph.is_directed if relations is None else relations.directed
    columns: list[np.ndarray] = []
    for each in weights:
        totals = sp.csr_array((each, tuple(events.ends)), (graph.n_nodes,) * 2)
        forth, back = entries(totals, *ends), entries(totals, *ends[::-1])
        columns += [forth, back] if is_ordered else [forth + back]
    return np.log1p(np.column_stack(columns)).astype(np.float32)


def _symmetry(graph: GraphRecord, ends: np.ndarray, model: FittedModel) -> tuple[np.ndarray, bool]:
    """Tell which pairs' order says nothing, and whether any pair's could."""
    types, relations = graph.type_codes, model.encoding.weighting.relations
    is_ordered = graph.is_directed if relations is None else relations.directed
    is_symmetric = (types[ends[0]] == types[ends[1]]) & (not is_ordered)
    return is_symmetric, is_ordered or (relations is not None and len(relations.node_types) > 1)


def _joined(
    sides: np.ndarray,
    counts: np.ndarray,
    is_symmetric: np.ndarray,
    has_sides: bool,
    n_shared: int = 2,
) -> np.ndarray:
    width = sides.shape[2]
    shared, own = counts[0, :, :n_shared], counts[..., n_shared:]
    own = np.where(is_symmetric, np.sort(own, axis=0), own)
    counted = np.hstack([shared, own.transpose(1, 2, 0).reshape(len(shared), -1)])[:, : width // 4]
    n_own = (width - counted.shape[1]) // 4
    # Rows have a length of about 2.5, which this gives their product too.
    product = (
        _narrowed(sides[0] * sides[1], width - counted.shape[1] - 2 * n_own) * width**0.5 / 2.5
    )
    sides = np.where(is_symmetric, sides.mean(axis=0), sides)
    parts = (
        [_narrowed(each, n_own) for each in sides]
        if has_sides
        else [_narrowed(sides[0], 2 * n_own)]
    )
    return np.hstack([_COUNT_SCALE * counted, product, *parts])


def _narrowed(rows: np.ndarray, width: int) -> np.ndarray:
    """Add up neighbouring columns, which keeps their total."""
    return np.add.reduceat(rows, np.arange(width) * rows.shape[1] // max(width, 1), axis=1)


def _counts(graph: GraphRecord, ends: np.ndarray, relations: Relations | None) -> np.ndarray:
    """Return, for each end, the pair's common neighbours and then its edges of each kind, as logs.

    These leave out the pair's own edges alone, and so say more than the rows can.
    """
    links = neighbors_of(graph)
    degrees = np.diff(links.indptr)
    weights = np.column_stack([np.ones(graph.n_nodes), 1 / np.log(np.maximum(degrees, 2))])
    shared = row_products(links, links, ends[0], ends[1], weights)
    kinds = [links]
    if relations is not None:
        _, receivers, senders, message_kinds = relations.messages(graph)
        # By direction and sign, as far as fit has met them.
        for kind in np.flatnonzero(
            [True, relations.directed, relations.signed, relations.directed and relations.signed]
        ):
            chosen = (message_kinds % 4 if relations.directed else message_kinds % 4 & 2) == kind
            kinds.append(
                sp.csr_array(
                    (np.ones(chosen.sum()), (receivers[chosen], senders[chosen])), links.shape
                )
            )
    sides = [
        np.column_stack(
            [shared, *(each.sum(axis=1)[one] - entries(each, one, other) for each in kinds)]
        )
        for one, other in (ends, ends[::-1])
    ]
    return np.log1p(sides).astype(np.float32)
