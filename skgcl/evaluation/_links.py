"""Scoring predicted links and recommendations, beside what needs no training."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score

from skgcl._columns import EdgeTypeName
from skgcl._graph import GraphRecord, neighbors_of, record_of
from skgcl._samples import PairSamples
from skgcl._tasks import Candidates, LinkPredictor, are_links, by_link_type, link_model_of
from skgcl._utils.messages import warn
from skgcl._utils.part import check_choice, check_count
from skgcl.data import Nodes, Pairs
from skgcl.evaluation._edge_split import EdgeSplit
from skgcl.evaluation._link_baselines import Contender, baselines
from skgcl.evaluation._non_edges import classes_of, non_edges
from skgcl.evaluation._ranking import ranking_metrics

_NEARLY_ALL = 0.98


def link_evaluation(
    estimator: Any,
    held_out: EdgeSplit | Pairs,
    *,
    k: int = 20,
    edge_type: EdgeTypeName = None,
    exclude_known: bool = True,
) -> pd.DataFrame:
    """Score a link predictor beside popularity, Adamic-Adar, SVD and the item-item filter.

    ROC-AUC and average precision tell the held-out edges from as many non-edges. The other metrics
    score the lists that ``recommend`` gives on the same graph, as a mean over the sources.

    Between two types with up to 10,000 targets, EASE joins the baselines. With times, so do recent
    popularity and EASE with decay, and with ``exclude_known=False`` "buy again".

    Parameters
    ----------
    estimator : LinkPredictor, a fitted search over one, or None
        Unless it is fitted, a clone is fitted on the graph of the pairs. None gives the baselines.
    held_out : EdgeSplit or Pairs
        A split, whose test part is scored, or true edges on a graph that lacks them.
    k : int, default=20
        The length of the lists for recall and NDCG.
    edge_type : tuple or str, optional
        The relation to score, by default that of `held_out`. The baselines see its edges alone.
    exclude_known : bool, default=True
        If False, the lists may repeat a source's own links, and so may the pairs of `held_out`.

    Returns
    -------
    DataFrame
        A row for each method, with ``roc_auc``, ``average_precision``, ``recall@k``, ``ndcg@k`` and
        ``mrr``, the mean reciprocal rank of a source's first hit. A *newcomer* is a node without
        any edge in the graph. If held-out edges have one, other than by a random split, ROC-AUC
        and recall also come with ``_known`` for the pairs without one, and with ``_newcomers``.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.evaluation import link_evaluation, split_edges
    >>> link_evaluation(None, split_edges(nx.les_miserables_graph())).index.tolist()
    ['popularity', 'Adamic-Adar', 'SVD', 'item-item']
    """
    check_count("k", k)
    check_choice("exclude_known", exclude_known, [True, False])
    if isinstance(held_out, EdgeSplit) and not exclude_known:
        raise ValueError(
            "exclude_known=False scores repeats, but a split holds out only new pairs. Pass the "
            "later rows as graph.pairs(sources, targets).as_of(date)."
        )
    X, y = _labelled(held_out, edge_type, exclude_known)
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, LinkPredictor | None):
        raise ValueError(
            f"estimator is a {type(estimator).__name__}, which ranks no targets. Pass a "
            "LinkPredictor, such as LinkPredictor(GCL()), or a fitted search over one."
        )
    if estimator is not None and not hasattr(estimator, "estimator_"):
        estimator = clone(estimator).fit(X.graph)
    samples, parts = PairSamples.of(X), {"": np.ones(len(y), bool)}
    graph, ends = samples.graph, samples.ends
    if estimator is not None:
        _warn_if_fitted_later(estimator, graph)
    is_new = (np.diff(neighbors_of(graph).indptr) == 0)[ends].any(axis=0)
    if graph.provenance.split_by != "random" and is_new[y == 1].any():
        parts |= {"_known": ~is_new, "_newcomers": is_new}
    scores: dict[str, np.ndarray] = {}
    ranked: dict[tuple[str, str], list[np.ndarray]] = {}
    for link, chosen in by_link_type(graph, ends, X.edge_type):
        candidates = Candidates.between(graph, link, exclude_known)
        sources = np.searchsorted(candidates.sources, ends[0, chosen])
        targets = np.searchsorted(candidates.targets, ends[1, chosen])
        is_symmetric = link.sides[0] == link.sides[1] and not graph.is_directed
        truths = [
            _matrix(sources, targets, (part & (y == 1))[chosen], candidates, is_symmetric)
            for part in parts.values()
        ]
        contenders = baselines(graph, link, with_repeats=not exclude_known)
        if estimator is not None:
            model = link_model_of(estimator)
            own = model.score_pairs(samples.take(chosen), X.edge_type)
            contenders[type(estimator).__name__] = Contender(
                lambda *_, own=own: own, model.ranker(graph, link).of_sources
            )
        for name, contender in contenders.items():
            scores.setdefault(name, np.empty(len(y)))[chosen] = contender.of_pairs(sources, targets)
            results = ranking_metrics(candidates, contender.of_sources, truths, k)
            for suffix, result in zip(parts, results, strict=True):
                ranked.setdefault((name, suffix), []).append(result)
    table: dict[str, dict[str, float]] = {name: {} for name in scores}
    for (name, suffix), results in ranked.items():
        true, own = y[parts[suffix]], scores[name][parts[suffix]]
        area = roc_auc_score(true, own) if len({*true}) == 2 else np.nan
        recall, ndcg, mrr = pd.DataFrame(np.vstack(results)).mean()
        row = {f"roc_auc{suffix}": area, f"recall@{k}{suffix}": recall}
        if not suffix:
            row = {"roc_auc": area, "average_precision": average_precision_score(true, own)} | row
            row |= {f"ndcg@{k}": ndcg, "mrr": mrr}
        table[name] |= row
    return pd.DataFrame.from_dict(table, orient="index")


def _warn_if_fitted_later(estimator: LinkPredictor, graph: GraphRecord) -> None:
    last, cut_off = link_model_of(estimator).last_event, graph.provenance.as_of
    if last is not None and cut_off is not None and last[0] >= cut_off:
        spell = graph.provenance.clock.spell
        warn(
            f"LinkPredictor was fitted on events up to {spell(last[0])}, and is tested on those "
            f"from {spell(cut_off)}, so it may score falsely well. Pass an unfitted one."
        )


def _labelled(
    held_out: Any, edge_type: EdgeTypeName, exclude_known: bool
) -> tuple[Pairs, np.ndarray]:
    if not isinstance(held_out, EdgeSplit) and not (isinstance(held_out, Pairs) and len(held_out)):
        raise ValueError(
            f"held_out is {held_out!r:.80}, which holds no pairs. Pass split_edges(graph), or "
            "graph.pairs(sources, targets) of true edges that the graph lacks."
        )
    pairs = held_out.X_test if isinstance(held_out, EdgeSplit) else held_out
    if (dates := pairs.dates) is not None:
        if dates.nunique() > 1:
            raise ValueError(
                f"The pairs have {dates.nunique()} dates, but lists are ranked on one graph. "
                "Evaluate each date's pairs in turn, as in pairs[pairs.dates == date]."
            )
        past = pairs.graph.as_of(dates[0]).nodes
        pairs = Pairs(*(past[end] for end in pairs.positions.T), edge_type=pairs.edge_type)
        held_out = pairs
    graph, ends = record_of(pairs.graph), pairs.positions.T
    edge_type = pairs.edge_type if edge_type is None else edge_type
    is_open = pairs is held_out and pairs.edge_type is None
    if not is_open and graph.types.find_edges(edge_type) != graph.types.find_edges(pairs.edge_type):
        raise ValueError(
            f"edge_type={edge_type!r}, but the held-out edges are of "
            f"{'any relation' if pairs.edge_type is None else repr(pairs.edge_type)}. Give the "
            "same edge_type= to split_edges or graph.pairs."
        )
    if isinstance(held_out, EdgeSplit):
        return pairs, held_out.y_test
    if (known := are_links(graph, ends, edge_type)).any() and exclude_known:
        warn(
            f"{known.sum()} of the {len(known)} held-out pairs are edges of their graph, such as "
            f"{pairs[known].ids.tolist()[0]}, so the scores are false. Build the graph without "
            "them. If they are later repeats, leave them out, or pass exclude_known=False."
        )
    if not exclude_known and graph.provenance.as_of is None and known.mean() > _NEARLY_ALL:
        warn(
            f"{known.mean():.0%} of the held-out pairs are edges of their graph. If it holds these "
            "very events, the scores are false: give it only the earlier ones."
        )
    classes = classes_of(graph, edge_type, by_history=True)
    others = non_edges(graph, ends, False, np.random.RandomState(0), ends, classes)
    sources, targets = (Nodes(pairs.graph, each) for each in np.hstack([ends, others]))
    return Pairs(sources, targets, edge_type=edge_type), np.repeat([1, 0], len(known))


def _matrix(
    sources: np.ndarray,
    targets: np.ndarray,
    chosen: np.ndarray,
    candidates: Candidates,
    is_symmetric: bool,
) -> sp.csr_array:
    cells = chosen[chosen], (sources[chosen], targets[chosen])
    matrix = sp.csr_array(cells, candidates.known.shape)
    return sp.csr_array(matrix + matrix.T) if is_symmetric else matrix
