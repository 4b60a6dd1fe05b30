"""How much a model's score rests on each column and each type of edge."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.metrics import check_scoring

from skgcl._graph import before
from skgcl._runtime import draw_seed
from skgcl._utils.messages import each_once, silenced
from skgcl._utils.part import check_count
from skgcl._utils.typing import Seed
from skgcl.inspection._columns import chosen_columns, without
from skgcl.inspection._progress import progress_bar
from skgcl.inspection._subject import Subject


@each_once()
def column_importance(
    model: Any,
    X: Any,
    y: Any,
    scoring: Any = None,
    n_repeats: int = 5,
    random_state: Seed = None,
    *,
    columns: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Measure how far a model's score falls when a column is shuffled or a type of edge removed.

    This is permutation importance for the columns inside a graph. A node column is shuffled among
    all nodes of its type, so a sample loses its neighbours' values along with its own. An edge
    column is shuffled among the edges of its type. No later event enters a dated sample's past:
    with several dates an event takes the value of one from before the next cut-off, and times stay
    as they are.

    Parameters
    ----------
    model : fitted estimator
        A pipeline or a search around an skgcl estimator, a fine-tuned model or a ``LinkPredictor``.
    X : Nodes, Pairs, graphs, SMILES strings or table
        Samples that the model was not trained on.
    y : array-like of shape (n_samples,)
        Their labels.
    scoring : str or callable, optional
        One of scikit-learn's, by default the model's ``score``.
    n_repeats : int, default=5
        How often each column is shuffled.
    random_state : int, RandomState or None, default=None
        Seeds the shuffles.
    columns : list of str, or dict of such lists, optional
        What to measure, by the names of the result. A dict names groups that are shuffled together.
        By default everything, with more than 64 sparse or unnamed columns as one group.
    progress : bool, default=True
        Whether a bar appears once the work has taken a few seconds.

    Returns
    -------
    DataFrame
        The mean fall of the score as ``importance``, with the largest first, and its ``std`` over
        the repeats. The index names the columns and the types of edge.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from skgcl import FeaturePropagation, Graph
    >>> from skgcl.inspection import column_importance
    >>> random = np.random.default_rng(0)
    >>> people = pd.DataFrame(random.normal(size=(400, 2)), columns=["age", "height"])
    >>> X, y = Graph(random.integers(400, size=(2, 200)), people).nodes, people["age"] > 0
    >>> model = make_pipeline(FeaturePropagation(), LogisticRegression()).fit(X[:200], y[:200])
    >>> column_importance(model, X[200:], y[200:], random_state=0).index[0]
    'age'
    """
    check_count("n_repeats", n_repeats)
    if scoring is None:  # A search scores as it was told to.
        own = getattr(model, "scorer_", None)
        scoring = own.get(model.refit, own) if isinstance(own, dict) else own
    if isinstance(scoring, list | tuple | set | dict):
        raise ValueError(f"scoring={[*scoring]} names several scores. Pass one of them.")
    subject, seed = Subject.find(model, X), draw_seed(random_state)
    if subject is None or (subject.ends and subject.is_converted):
        return _of_table(model, X, y, scoring, n_repeats, seed, columns)
    scorer, subject = check_scoring(subject.model, scoring), _without_future(subject)
    groups = chosen_columns(subject, columns)
    counts = {
        name: 1 if all(each.place == "edge type" for each in own) else n_repeats
        for name, own in groups.items()
    }
    score, falls = scorer(subject.model, subject.X, y), {}
    with silenced(), progress_bar("shuffling", sum(counts.values()), progress) as advance:
        for name, own in groups.items():
            # A stream for each, so that a figure does not depend on what else is measured.
            random = np.random.default_rng([seed, zlib.crc32(str(name).encode())])
            falls[name] = np.empty(counts[name])
            for repeat in range(counts[name]):
                falls[name][repeat] = score - scorer(
                    subject.model, without(subject, own, random).X, y
                )
                advance(1)
    return _summary(falls)


def _without_future(subject: Subject) -> Subject:
    """Drop the events that no sample sees, so that no shuffle draws on them."""
    if not np.isfinite(latest := subject.cut_offs.max(initial=-np.inf)):
        return subject
    return subject.on(before(subject.packed.graph, latest))


def _of_table(
    model: Any, X: Any, y: Any, scoring: Any, n_repeats: int, seed: int, columns: Any
) -> pd.DataFrame:
    """Shuffle the columns of a plain table, from which the model builds its own graph."""
    if columns is not None:
        raise ValueError(
            "columns= chooses among the columns of a graph, but X is a plain table, of which all "
            "are measured. Leave it out."
        )
    options = {"scoring": scoring, "n_repeats": n_repeats, "random_state": seed}
    falls = permutation_importance(model, X, y, **options).importances
    names = getattr(X, "columns", [f"x{place}" for place in range(len(falls))])
    return _summary(dict(zip(names, falls, strict=True)))


def _summary(falls: dict[Any, np.ndarray]) -> pd.DataFrame:
    rows = [(each.mean(), each.std()) for each in falls.values()]
    table = pd.DataFrame(rows, pd.Index([*falls], name="name"), ["importance", "std"], float)
    return table.sort_values("importance", ascending=False, kind="stable")
