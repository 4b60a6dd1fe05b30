"""The estimator of links."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.metrics import roc_auc_score
from sklearn.utils.validation import check_is_fitted

from skgcl._columns import EdgeType, EdgeTypeName
from skgcl._estimators import GraphTransformer
from skgcl._features import period_of
from skgcl._methods import GCL
from skgcl._reuse import FitStore, StoreKey
from skgcl._samples import NodeSamples, PairSamples
from skgcl._storage import History, as_skorch, estimator_record
from skgcl._tasks._base import TaskEstimator
from skgcl._tasks.links._input import as_basket, as_nodes, as_pairs, nodes_of_one_graph
from skgcl._tasks.links._link_types import Sides, are_links, linked_sides, warn_of_labels
from skgcl._tasks.links._model import LinkModel, Scorer
from skgcl._tasks.links._recommend import Request, recommend, recommend_for, similar
from skgcl._tasks.links._training import Plan, train_scorers
from skgcl._tasks.links._windows import describe_horizon, resolve_horizon
from skgcl._utils.atomic import atomic_update
from skgcl._utils.messages import each_once, warn
from skgcl._utils.sklearn_compat import HasMethods, Interval, validate_params, wants_pandas
from skgcl._utils.typing import Seed
from skgcl.data import Pairs

DEFAULT_WIDTH = 256


@estimator_record
@dataclass(eq=False, repr=False)
class LinkPredictor(ClassifierMixin, TransformerMixin, TaskEstimator):
    """Score pairs of nodes by how likely an edge between them is, and recommend.

    Where edges have times, it learns from what happened next: InfoNCE trains a small network to
    pick a node's partners in a later window, from the graph as it stood at that window's start.
    Without times, a random part of the edges is hidden in that window's place. The signals are the
    likeness of two nodes' embeddings and columns, the paths between them, and popularity, and with
    times also recency, trend and repeats. There are no per-node parameters, so new nodes are served
    from their edges or columns. Where several relations join the same types, each has its own
    scores, to which the others are evidence.

    Parameters
    ----------
    estimator : skgcl estimator, optional
        Embeds the nodes. One that is fitted already is used as it is. By default
        ``GCL(n_components=256)``.
    horizon : "auto", str, timedelta, float or None, default="auto"
        How far to look ahead, such as ``"28D"``, or a number if the times are numbers. None hides
        edges at random, to find links that are missing today. "auto" takes half of the time in
        which the latest fifth of the links came. It is None without times, with too few later
        links, and on the graph of a random ``split_edges``.
    filters : bool, default=True
        Whether two classic recommenders join the signals: a ridge regression on the busiest nodes
        (EASE), and the likeness of a node's columns to those of the other's partners. Without a
        horizon, they apply only between two types. False is faster.
    max_epochs : int, default=15
        The length of training. An epoch has 10 steps, or 75 with a horizon.
    learning_rate : float, default=0.06
        The optimiser's highest step size.
    random_state : int, RandomState or None, default=None
        Seeds training, and `estimator` if that has no seed. With an integer, equal fits on one
        ``Graph`` train only once.

    Attributes
    ----------
    estimator_ : skgcl estimator
        The fitted estimator, whose device is used.
    horizon_ : str, float or None
        The horizon that was used, for dates in days.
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

    _: KW_ONLY
    horizon: Any = "auto"
    filters: bool = True
    max_epochs: int = 15
    learning_rate: float = 0.06
    random_state: Seed = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "transform"]), None],
        "horizon": [str, Real, timedelta, np.timedelta64, None],
        "filters": ["boolean"],
        "max_epochs": [Interval(Integral, 0, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }
    # What pickles from before 0.5 lack.
    _by_relation = ()  # type: Any
    _n_edges = None  # type: int | None
    _horizon = None  # type: str | float | None
    _last_event = None  # type: tuple[float, bool | None] | None

    @property
    def horizon_(self) -> str | float | None:
        """The length of the windows that were learnt from. None if edges were hidden at random."""
        check_is_fitted(self)
        return self._horizon

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a graph's own edges.

        Parameters
        ----------
        X : graph, Nodes or Pairs
            The graph, or samples that carry it. If those have dates, only the events before the
            latest are learnt from.
        y : ignored
            Accepted for searches, which score on it.
        """
        validate_params(self)
        nodes = nodes_of_one_graph(X)
        samples, dates = NodeSamples.of(nodes), nodes.dates
        graph = samples.graph if dates is None else samples.for_training(True).graph
        horizon = resolve_horizon(graph, self.horizon)
        with atomic_update(self), each_once():
            warn_of_labels(graph)
            seen = nodes.graph if dates is None else nodes.graph.nodes.as_of(dates.max())
            self._fit_estimator(GCL(n_components=DEFAULT_WIDTH), seen)
            self.classes_ = np.array([0, 1])
            self._sides, self._is_directed = linked_sides(graph), graph.is_directed
            embedder = self._embedder
            plan = Plan(
                self.max_epochs, self.learning_rate, self.random_state, horizon, self.filters
            )
            train = partial(train_scorers, embedder, graph, plan)
            if isinstance(self.random_state, Integral) and (start := embedder.model.fingerprint()):
                key = StoreKey(("links", start, embedder.placement.device, plan))
                train = partial(FitStore(graph).get, key, train)
            self._scorers, self._by_relation, self.history_, length = train()
            self._horizon = describe_horizon(graph, self.horizon, length)
            self._n_edges, self._last_event = graph.n_edges, None
            if graph.has_times:
                self._last_event = float(period_of(graph).end), graph.provenance.clock.are_dates
        return self

    def decision_function(self, X: Pairs) -> np.ndarray:
        """Return the log odds that each pair is an edge, and not a random non-edge.

        Parameters
        ----------
        X : Pairs
            They are scored on the graph that they carry, as edges of their ``edge_type``.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        samples = PairSamples.of(X := as_pairs(X))
        scores, graph = link_model_of(self).score_pairs(samples, X.edge_type), samples.graph
        if samples.times is not None:  # A pair's earlier events are no leak.
            return scores
        share = are_links(graph, samples.ends, X.edge_type).mean()
        if share * len(X) >= 5 and share > 0.25 + 2 * graph.n_edges / graph.n_nodes**2:
            _warn_of_known(share, "pairs")
        return scores

    def predict_proba(self, X: Pairs) -> np.ndarray:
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

    def predict(self, X: Pairs) -> np.ndarray:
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

    def score(self, X: Pairs, y: Any, sample_weight: Any = None) -> float:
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
        samples = PairSamples.of(X := as_pairs(X))
        scores = link_model_of(self).score_pairs(samples, X.edge_type)
        area = roc_auc_score(y, scores, sample_weight=sample_weight)
        true = samples.ends[:, np.asarray(y) == 1]
        if samples.times is None and (share := are_links(samples.graph, true, X.edge_type).mean()):
            _warn_of_known(share, "true edges")
        return float(area)

    def transform(self, X: Any) -> np.ndarray | pd.DataFrame:
        """Return the fitted estimator's embeddings.

        Parameters
        ----------
        X : graph, Nodes or Pairs
            The samples.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        embedder = self._embedder
        rows = embedder.embed(samples := embedder.samples(X))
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
    def recommend(
        self,
        X: Any,
        k: int = 10,
        *,
        edge_type: EdgeTypeName = None,
        candidates: Any = None,
        exclude_known: bool = True,
    ) -> pd.DataFrame:
        """Rank every candidate for each node, leaving out itself and the edges that it has.

        Parameters
        ----------
        X : Nodes or graph
            Nodes of one type, on the graph that they carry. With two types, the other is ranked.
        k : int, default=10
            The most targets for a node. One with fewer candidates gets all of them.
        edge_type : tuple or str, optional
            The relation to recommend. Only its own edges are left out, and only nodes that suit it
            are offered. By default an edge of any relation counts.
        candidates : Nodes or array-like of ids, optional
            The only targets that may be offered, such as those in stock. Their scores and their
            order are as among all.
        exclude_known : bool, default=True
            If False, a node's own links may be offered again. Its dislikes never are.

        Returns
        -------
        DataFrame
            The columns ``source``, ``target``, ``score`` and ``rank``, which counts from 1.
            Dated nodes come in the order of their dates, which are in a column ``date``.
        """
        request = Request(k, edge_type, candidates, exclude_known).checked()
        return recommend(link_model_of(self), as_nodes(X, "recommend"), request)

    @torch.no_grad()
    def recommend_for(
        self,
        basket: Any,
        k: int = 10,
        *,
        edge_type: EdgeTypeName = None,
        candidates: Any = None,
        exclude_known: bool = True,
    ) -> pd.DataFrame:
        """Make one list for a visitor who is not in the graph, and has just chosen some nodes.

        The first call on a graph prepares it, and later ones take milliseconds.

        Parameters
        ----------
        basket : Nodes
            What the visitor has chosen, as in ``graph.nodes.of_type("product").loc[ids]``. More
            nodes of that type are offered.
        k : int, default=10
            The most targets.
        edge_type : tuple or str, optional
            The relation by which the visitor has chosen them, and which is recommended.
        candidates : Nodes or array-like of ids, optional
            As for :meth:`recommend`.
        exclude_known : bool, default=True
            If False, the basket's own nodes may be offered, and are scored like any other.

        Returns
        -------
        DataFrame
            The columns ``target``, ``score`` and ``rank``.
        """
        request = Request(k, edge_type, candidates, exclude_known).checked()
        return recommend_for(link_model_of(self), as_basket(basket), request)

    @torch.no_grad()
    def similar(self, X: Any, k: int = 10, *, candidates: Any = None) -> pd.DataFrame:
        """List the nodes of the same type that are most like each of some.

        The score is the mean cosine of two nodes' embeddings, of their links and of any columns.

        Parameters
        ----------
        X : Nodes or graph
            Nodes of one type, on the graph that they carry.
        k : int, default=10
            The most targets for a node, which never include itself.
        candidates : Nodes or array-like of ids, optional
            As for :meth:`recommend`.

        Returns
        -------
        DataFrame
            The same columns as from :meth:`recommend`.
        """
        request = Request(k, candidates=candidates).checked()
        return similar(link_model_of(self), as_nodes(X, "similar"), request)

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
            "by_relation": self._by_relation,
            "n_edges": self._n_edges,
            "horizon": self._horizon,
            "last_event": self._last_event,
        }

    def __skgcl_restore__(
        self,
        estimator: GraphTransformer,
        classes: np.ndarray,
        sides: list[Sides],
        is_directed: bool,
        scorers: list[Scorer],
        history: History,
        by_relation: Sequence[tuple[list[EdgeType], Scorer]] = (),
        n_edges: int | None = None,
        horizon: str | float | None = None,
        last_event: tuple[float, bool | None] | None = None,
    ) -> None:
        self._last_event = last_event
        self._by_relation, self._n_edges, self._horizon = by_relation, n_edges, horizon
        self.estimator_, self.classes_, self.history_ = estimator, classes, as_skorch(history)
        self._sides, self._is_directed, self._scorers = sides, is_directed, scorers


def link_model_of(predictor: LinkPredictor) -> LinkModel:
    """Return the interface of a fitted predictor."""
    embedder = predictor._embedder
    by_sides = dict(zip(predictor._sides, predictor._scorers, strict=True))
    by_relation = {each: scorer for own, scorer in predictor._by_relation for each in own}
    return LinkModel(embedder, by_sides, by_relation, predictor._n_edges, predictor._last_event)


def _warn_of_known(share: float, noun: str) -> None:
    warn(
        f"{share:.0%} of the {noun} in X are edges of the graph that they carry, and score falsely "
        "well. To test a model, hold edges out with skgcl.evaluation.split_edges."
    )
