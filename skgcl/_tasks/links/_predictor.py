"""The estimator of links."""

import copy
import os
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import roc_auc_score
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators import GraphTransformer, clone_with_start, fit_start, train_further
from skgcl._graph import are_linked, plain_ids
from skgcl._methods import GCL
from skgcl._samples import NodeSamples, PairSamples, as_samples
from skgcl._storage import estimator_record, save
from skgcl._tasks.links._batches import EdgeBatches
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._ranking import BlockScores, Candidates
from skgcl._tasks.links._scorer import EdgeContrast, LinkScorer
from skgcl._tasks.links._signals import LinkSignals
from skgcl._utils.atomic import atomic_update
from skgcl._utils.messages import abridged, each_once, silenced, warn
from skgcl._utils.part import check_count
from skgcl._utils.sklearn_compat import HasMethods, Interval, validate_params, wants_pandas
from skgcl.data import Graph, Pairs

DEFAULT_WIDTH = 256
_PAIRS_AT_ONCE = 2**14


@estimator_record
@dataclass(eq=False, repr=False)
class LinkPredictor(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Score pairs of nodes by how likely an edge between them is, and recommend.

    An estimator embeds the nodes. A part of the edges is then hidden, and InfoNCE with each node's
    hidden neighbours as its positives learns to add up four signals: the likeness of two rows,
    common neighbours, longer paths, and popularity. Nothing is learnt by node, so new nodes are
    served from their edges or features.

    Parameters
    ----------
    estimator : skgcl estimator, optional
        Embeds the nodes. One that is fitted already is used as it is. By default
        ``GCL(n_components=256)``.
    max_epochs : int, default=15
        The length of training, in tens of steps.
    learning_rate : float, default=0.06
        The optimiser's highest step size.
    random_state : int, RandomState or None, default=None
        Seeds training, and `estimator` if that has no seed. With an integer, equal fits on one
        ``Graph`` train only once.

    Attributes
    ----------
    estimator_ : skgcl estimator
        The fitted estimator, whose device is used.
    history_ : skorch.history.History
        A dict for each epoch.
    classes_ : ndarray
        0 for a non-edge and 1 for an edge.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import FeaturePropagation, Graph, LinkPredictor
    >>> graph = Graph.from_networkx(nx.les_miserables_graph())
    >>> model = LinkPredictor(FeaturePropagation(), max_epochs=3, random_state=0).fit(graph)
    >>> model.recommend(graph.nodes.loc[["Cosette"]], k=2).columns.tolist()
    ['source', 'target', 'score', 'rank']
    """

    estimator: Any = None
    _: KW_ONLY
    max_epochs: int = 15
    learning_rate: float = 0.06
    random_state: Any = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "transform"]), None],
        "max_epochs": [Interval(Integral, 0, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }
    __sklearn_clone__ = clone_with_start

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a graph's own edges.

        Parameters
        ----------
        X : graph, Nodes or Pairs
            The graph, or samples that carry it.
        y : ignored
            Accepted for searches, which score on it.
        """
        validate_params(self)
        graph = _one_graph(X).graph
        with atomic_update(self), each_once():
            self.estimator_ = fit_start(
                self.estimator, GCL(n_components=DEFAULT_WIDTH), self.random_state, graph
            )
            self.classes_ = np.array([0, 1])
            self._sides = sorted({each[::2] for each in graph.edge_types})
            if not graph._is_directed:  # Either order is then one link.
                self._sides = [
                    each
                    for each in self._sides
                    if each[::-1] not in self._sides or each[0] <= each[1]
                ]
            self._is_directed = graph._is_directed
            if isinstance(self.random_state, Integral):
                key = (
                    self.estimator_._fitted.digest(),
                    self.estimator_.device_,
                    self.max_epochs,
                    self.learning_rate,
                    int(self.random_state),
                )
                self._scorers, self.history_ = graph._cache.get_copy(
                    key, lambda: self._train(graph)
                )
            else:
                self._scorers, self.history_ = self._train(graph)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds that each pair is an edge, and not a random non-edge.

        Parameters
        ----------
        X : Pairs
            They are scored on the graph that they carry.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        scores, graph = self._score(X), X.graph
        share = are_linked(graph, X.positions.T).mean()
        if share * len(X) >= 5 and share > 0.25 + 2 * graph.n_edges / graph.n_nodes**2:
            _warn_of_known(share, "pairs")
        return scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of a non-edge and an edge, where both are equally common.

        Parameters
        ----------
        X : Pairs
            As for :meth:`decision_function`.

        Returns
        -------
        ndarray of shape (n_pairs, 2)
        """
        return expit(self.decision_function(X)[:, None].astype(np.float64) * [-1, 1])

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 for each pair that is more like an edge than like a random non-edge, else 0.

        Parameters
        ----------
        X : Pairs
            As for :meth:`decision_function`.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        return (self.decision_function(X) > 0).astype(int)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the area under the ROC curve.

        Parameters
        ----------
        X : Pairs
            Held-out edges and non-edges.
        y : array-like of shape (n_pairs,)
            1 for an edge and 0 for a non-edge.
        sample_weight : array-like of shape (n_pairs,), optional
            Each pair's weight.

        Returns
        -------
        float
        """
        area = roc_auc_score(y, self._score(X), sample_weight=sample_weight)
        if share := are_linked(X.graph, X.positions[np.asarray(y) == 1].T).mean():
            _warn_of_known(share, "true edges")
        return float(area)

    def transform(self, X: Any) -> Any:
        """Return the fitted estimator's rows.

        Parameters
        ----------
        X : graph, Nodes or Pairs
            The samples.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        check_is_fitted(self)
        samples = self.estimator_._as_fitted_samples(X)
        rows = self.estimator_._embed(samples)
        return (
            pd.DataFrame(rows, samples.ids, self.get_feature_names_out())
            if wants_pandas(self)
            else rows
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of :meth:`transform`.

        Parameters
        ----------
        input_features : array-like of str, optional
            Only checked.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out(input_features)

    @torch.no_grad()
    def recommend(self, X: Any, k: int = 10, *, edge_type: Any = None) -> pd.DataFrame:
        """Rank every candidate for each node, leaving out itself and the edges that it has.

        Parameters
        ----------
        X : Nodes or graph
            Nodes of one type, on the graph that they carry. With two types, the other is ranked.
        k : int, default=10
            The most targets for a node. One with fewer candidates gets all of them.
        edge_type : tuple or str, optional
            The edges to recommend, which with more types has to be said.

        Returns
        -------
        DataFrame
            The columns ``source``, ``target``, ``score`` and ``rank``, which counts from 1.
        """
        check_count("k", k)
        if isinstance(X, Pairs):
            raise ValueError("recommend takes nodes, but X holds pairs. Pass X.sources.")
        nodes = _one_graph(X).nodes
        candidates = Candidates.of(nodes, edge_type)
        score = self._block_scores(nodes.graph, candidates.sides)
        scores, targets = candidates.best(
            score, np.searchsorted(candidates.sources, nodes.positions), k
        )
        rows, ranks = np.nonzero(np.isfinite(scores))
        target_ids = plain_ids(nodes.graph.nodes[candidates.targets])[targets[rows, ranks]]
        columns = {"source": plain_ids(nodes)[rows], "target": target_ids}
        return pd.DataFrame(columns | {"score": scores[rows, ranks], "rank": ranks + 1})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which :func:`skgcl.load` opens.

        Parameters
        ----------
        path : str or path
            Where to write.
        """
        save(self, path)

    def __skgcl_state__(self) -> dict[str, Any]:
        if not hasattr(self, "estimator_"):
            return {}
        return {
            "estimator": self.estimator_,
            "classes": self.classes_,
            "sides": self._sides,
            "is_directed": self._is_directed,
            "scorers": self._scorers,
            "history": self.history_,
        }

    def __skgcl_restore__(
        self,
        estimator: GraphTransformer,
        classes: np.ndarray,
        sides: list[tuple[str, str]],
        is_directed: bool,
        scorers: list[LinkScorer],
        history: Any,
    ) -> None:
        self.estimator_, self.classes_, self.history_ = estimator, classes, history
        self._sides, self._is_directed, self._scorers = sides, is_directed, scorers

    def _train(self, graph: Graph) -> tuple[list[LinkScorer], Any]:
        device = torch.device(self.estimator_.device_)
        with silenced():
            batches = EdgeBatches(graph, self._sides, self._embed, device)
        scorers = [LinkScorer(one == other and not self._is_directed) for one, other in self._sides]
        history = train_further(
            EdgeContrast(scorers), batches, self.max_epochs, self.learning_rate, self.random_state
        )
        return [scorer.cpu().requires_grad_(False) for scorer in scorers], history

    def _embed(self, graph: Graph) -> np.ndarray:
        """Return all nodes' rows, which a graph keeps for later calls."""
        start = self.estimator_
        samples = start._as_fitted_samples(graph)
        key = ("rows", start._fitted.digest(), start.device_)
        return graph._cache.get(key, lambda: start._embed(samples), lambda rows: rows.nbytes)

    def _scorer_for(
        self, graph: Graph, sides: tuple[str, str]
    ) -> tuple[LinkScorer, LinkSignals, bool]:
        """Also tell whether the links that were learnt run the other way."""
        check_is_fitted(self)
        rows, is_turned = self._embed(graph), sides not in self._sides
        if (learnt := sides[::-1] if is_turned else sides) not in self._sides:
            raise ValueError(
                f"No edge that LinkPredictor was fitted on joins the types {sides}. Choose pairs "
                f"of {abridged(self._sides)}."
            )
        device = torch.device(self.estimator_.device_)
        scorer = copy.deepcopy(self._scorers[self._sides.index(learnt)]).to(device)
        return scorer, LinkSignals(Paths.of(graph, learnt), rows, device), is_turned

    @torch.no_grad()
    def _score(self, X: Any) -> np.ndarray:
        if not isinstance(X, Pairs):
            raise ValueError(
                f"X is a {type(X).__name__}, but links are pairs. Pass graph.pairs(sources, "
                "targets)."
            )
        graph, ends = PairSamples.of_pairs(X).graph, X.positions.T
        types, scores = graph._types.of_nodes(graph.n_nodes)[ends], np.empty(len(X), np.float32)
        for one, other in np.unique(types, axis=1).T:
            chosen = np.flatnonzero((types[0] == one) & (types[1] == other))
            scorer, signals, is_turned = self._scorer_for(
                graph, (graph.node_types[one], graph.node_types[other])
            )
            own = ends[::-1, chosen] if is_turned else ends[:, chosen]
            sources = np.searchsorted(signals.paths.sources, own[0])
            targets = np.searchsorted(signals.paths.targets, own[1])
            for piece in np.array_split(np.arange(len(chosen)), len(chosen) // _PAIRS_AT_ONCE + 1):
                scores[chosen[piece]] = signals.score_pairs(scorer, sources[piece], targets[piece])
        return scores

    def _block_scores(self, graph: Graph, sides: tuple[str, str]) -> BlockScores:
        scorer, signals, is_turned = self._scorer_for(graph, sides)
        return signals.block_scores(scorer, is_turned)


def _one_graph(X: Any) -> NodeSamples:
    def refuse(_: Any = None) -> NoReturn:
        raise ValueError(
            f"Links lie within one graph, but X is a {type(X).__name__}. Pass a Graph."
        )

    samples = as_samples(X, refuse)
    return samples if isinstance(samples, NodeSamples) else refuse()


def _warn_of_known(share: float, noun: str) -> None:
    warn(
        f"{share:.0%} of the {noun} in X are edges of the graph that they carry, and score falsely "
        "well. To test a model, hold edges out with skgcl.evaluation.split_edges."
    )
