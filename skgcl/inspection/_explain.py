"""Which nodes a prediction rests on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._utils.messages import each_once, silenced
from skgcl._utils.part import check_count
from skgcl.data import Graphs
from skgcl.inspection._outputs import Output
from skgcl.inspection._progress import progress_bar
from skgcl.inspection._removal import Members, Neighbors, Trial
from skgcl.inspection._search import Search, search
from skgcl.inspection._subject import Subject

_TRIALS_PER_NODE = 3


def explain(
    model: Any,
    X: Any,
    k: int | None = 10,
    *,
    label: Any = None,
    task: str | int | None = None,
    max_trials: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Name the nodes that each prediction rests on, by taking them away one at a time.

    For a node, these are its neighbours, and for a molecule or another graph its own nodes. For a
    pair, they are the neighbours of both ends, or only those of the source if the ends are of two
    types, such as a customer's past purchases. A dated sample has only its earlier neighbours.

    What is measured is the probability of the predicted class, or without probabilities its
    ``decision_function``; a regressor's prediction; or a link's log odds. For ``KMeans`` it is the
    nearness to the sample's cluster, and for a transformer how far the embedding moves.

    Parameters
    ----------
    model : fitted estimator
        A pipeline or a search around an skgcl estimator, a fine-tuned model or a ``LinkPredictor``.
    X : Nodes, Pairs, graphs, SMILES strings or table
        The samples to explain, as the model takes them.
    k : int or None, default=10
        The most nodes to name for each sample. None tries and names all.
    label : class, optional
        The class to explain for every sample, in place of the predicted one.
    task : str or int, optional
        Which column of y to explain, if the model predicts several.
    max_trials : int, optional
        The most removals to try for one sample. With more nodes than that, the search takes away
        groups and narrows down, so it may miss a node. By default three times `k`, and at least 32
        for neighbours and 256 within a graph. If the samples share so many neighbours that trying
        all of them takes no more trials in total, all are tried.
    progress : bool, default=True
        Whether a bar appears once the work has taken a few seconds.

    Returns
    -------
    DataFrame
        ``sample`` is a position in X. ``node`` is an id, or in a collection the node's position in
        its graph. ``effect`` is how much the output falls without that node. The largest effects
        come first, for a regressor whatever their sign. A sample without neighbours has no rows.

    Examples
    --------
    >>> import networkx as nx
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from skgcl import FeaturePropagation, Graph
    >>> from skgcl.inspection import explain
    >>> club = nx.karate_club_graph()
    >>> X = Graph.from_networkx(club, features=None).nodes
    >>> y = [side for _, side in club.nodes(data="club")]
    >>> model = make_pipeline(FeaturePropagation(), LogisticRegression()).fit(X, y)
    >>> explain(model, X.loc[[11]])[["sample", "node"]]
       sample  node
    0       0     0
    """
    with each_once():
        return find_effects(Subject.of(model, X), k, label, task, max_trials, progress).table


class Effects(NamedTuple):
    """The rows of an explanation, and what they were found from."""

    samples: np.ndarray
    nodes: np.ndarray
    """Positions in the graph."""
    names: np.ndarray
    effects: np.ndarray
    subject: Subject
    output: Output
    n_candidates: list[int]
    """How many nodes each sample has that could be named."""

    @property
    def table(self) -> pd.DataFrame:
        """The rows as users get them."""
        return pd.DataFrame({"sample": self.samples, "node": self.names, "effect": self.effects})


@each_once()
def find_effects(
    subject: Subject,
    k: int | None,
    label: Any = None,
    task: Any = None,
    max_trials: int | None = None,
    progress: bool = True,
) -> Effects:
    """Do the work of :func:`explain`."""
    for name, value in (("k", k), ("max_trials", max_trials)):
        if value is not None:
            check_count(name, value)
    if k and max_trials and max_trials <= k:
        raise ValueError(
            f"max_trials={max_trials} is too few to find and measure k={k} nodes. Raise it, or "
            "lower k."
        )
    output = Output.of(subject.model, subject.X, label, task)
    remover = Members(subject) if isinstance(subject.samples, Graphs) else Neighbors(subject)
    candidates = remover.candidates()
    k = max(map(len, candidates)) if k is None else k
    n_trials = max_trials or max(_TRIALS_PER_NODE * k, remover.least_trials)
    total = sum(min(len(each), n_trials) for each in candidates)
    # One trial serves all samples that have that neighbour.
    if remover.shares_trials and len(set().union(*candidates)) <= total:
        n_trials, total = max(map(len, candidates)), sum(map(len, candidates))
    searches = {
        sample: search(nodes, min(k, max(n_trials - 1, 1)), n_trials, output.merit)
        for sample, nodes in enumerate(candidates)
        if nodes
    }
    with silenced(), progress_bar("explaining", total, progress) as advance:

        def measure(trials: list[Trial]) -> np.ndarray:
            samples, effects = np.array([each for each, _ in trials]), np.empty(len(trials))
            for places, altered in remover.batches(trials):
                effects[places] = output.fall(altered, samples[places])
                advance(len(places))
            return effects

        found = _side_by_side(searches, measure)
    rows = [
        (sample, node, own[node])
        for sample, own in sorted(found.items())
        for node in sorted(own, key=lambda node: -output.merit(own[node]))[:k]
    ]
    samples, nodes, effects = np.array(rows, float).reshape(-1, 3).T
    samples, nodes = samples.astype(np.int64), nodes.astype(np.int64)
    names = remover.names(samples, nodes).to_numpy()
    return Effects(samples, nodes, names, effects, subject, output, [*map(len, candidates)])


def _side_by_side(
    searches: dict[int, Search], measure: Callable[[list[Trial]], np.ndarray]
) -> dict[int, dict[int, float]]:
    """Run all samples' searches in rounds, so that the model is asked about many trials at once."""
    wanted, found = {sample: next(each) for sample, each in searches.items()}, {}
    while wanted:
        effects = iter(measure([(s, group) for s, own in wanted.items() for group in own]).tolist())
        for sample, groups in [*wanted.items()]:
            try:
                wanted[sample] = searches[sample].send([next(effects) for _ in groups])
            except StopIteration as end:
                found[sample] = end.value
                del wanted[sample]
    return found
