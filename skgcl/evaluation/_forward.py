"""Back-tests: splits that learn from earlier dates and test on later ones."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from skgcl._graph import dated_nodes, record_of, times_of
from skgcl._storage import register
from skgcl._utils.part import check_count


class ForwardSplit(BaseCrossValidator):
    """Test on the latest dates in turn, each time after learning from all earlier ones.

    The dates are those of ``as_of``, and the samples of one date stay together.

    Parameters
    ----------
    n_splits : int, default=3
        How many periods are tested.
    gap : str, timedelta or number, default=0
        The time that a label takes to become known, as in ``"60D"``. A sample is learnt from only
        if its date lies at least this far before every tested one. It is a number if the graph's
        times are.
    test_size : int, optional
        The number of distinct dates in each tested period. By default the dates are shared
        equally between the periods and the first training part.

    Examples
    --------
    >>> import pandas as pd
    >>> from skgcl import Graph
    >>> from skgcl.evaluation import ForwardSplit
    >>> rows = pd.DataFrame({"source": ["a"], "target": ["b"], "day": ["2023-12-24"]})
    >>> dates = ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"]
    >>> X = Graph.from_pandas(rows, time="day").nodes.loc[["a"] * 4].as_of(dates)
    >>> [(train.tolist(), test.tolist()) for train, test in ForwardSplit(2, gap="45D").split(X)]
    [([0], [2]), ([0, 1], [3])]
    """

    def __init__(self, n_splits: int = 3, gap: Any = 0, *, test_size: int | None = None) -> None:
        check_count("n_splits", n_splits)
        if test_size is not None:
            check_count("test_size", test_size)
        self.n_splits, self.gap, self.test_size = n_splits, gap, test_size

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each split's training and test positions, the earliest first.

        Parameters
        ----------
        X : Nodes, Pairs, or a table with a column of them
            Samples with dates.
        y : ignored
            Accepted for searches.
        groups : None
            These splits go by the dates alone.
        """
        if groups is not None:
            raise ValueError("ForwardSplit goes by dates, and not by groups. Leave groups out.")
        times, known = _timeline(X, self.gap)
        dates, n_testable = np.unique(times), _count_testable(times, known)
        size = self.test_size or min(len(dates) // (self.n_splits + 1), n_testable // self.n_splits)
        if not 0 < size * self.n_splits <= n_testable:
            raise ValueError(
                f"{self.n_splits} splits need {self.n_splits * (size or 1)} dates to test on, but "
                f"of the {len(dates)} distinct dates in X only {n_testable} lie gap={self.gap!r} "
                "or more after an earlier one. Add samples of further dates, or lower n_splits."
            )
        for period in dates[-size * self.n_splits :].reshape(self.n_splits, size):
            is_known = (known <= period[0]) & (times < period[0])
            yield np.flatnonzero(is_known), np.flatnonzero(np.isin(times, period))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits.

        Parameters
        ----------
        X, y, groups : ignored
            Accepted for searches.
        """
        return self.n_splits


def count_testable(X: object, gap: Any) -> int:
    """Return how many of the dates in X have earlier labels to learn from."""
    return _count_testable(*_timeline(X, gap))


def _count_testable(times: np.ndarray, known: np.ndarray) -> int:
    return int((np.unique(times)[1:] >= known.min(initial=np.inf)).sum())


def _timeline(X: object, gap: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples' dates, and when their labels are known."""
    if (nodes := dated_nodes(X)) is None:
        raise ValueError(
            f"ForwardSplit reads the dates from X, but this {type(X).__name__} has none. Pass "
            "samples such as graph.nodes.loc[ids].as_of(dates), or a table with them."
        )
    clock = record_of(nodes.graph).provenance.clock
    times = clock.on_the_wall(np.asarray(times_of(nodes)))
    return times, times + clock.duration("gap", gap)


def _fields(splitter: ForwardSplit) -> dict[str, Any]:
    gap = splitter.gap
    gap = str(pd.Timedelta(gap)) if isinstance(gap, timedelta | np.timedelta64) else gap
    return {"n_splits": splitter.n_splits, "gap": gap, "test_size": splitter.test_size}


register(ForwardSplit, _fields, ForwardSplit)
