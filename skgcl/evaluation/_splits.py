"""Three-way splits of samples."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from skgcl._columns import from_tensor
from skgcl._graph import PYG_BATCH, PYG_DATA, as_graph, dated_nodes, is_graph, times_of
from skgcl._storage import register
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn
from skgcl._utils.part import check_count, check_range
from skgcl.evaluation._forward import ForwardSplit
from skgcl.preprocessing._internal import as_labels, find_copies

_TO_TUNE = 0.2


class Split(NamedTuple):
    """One division of the samples into three parts.

    Parameters
    ----------
    train : ndarray of int
        The positions of the samples to fit on.
    valid : ndarray of int
        Those to choose settings on.
    test : ndarray of int
        Those to report on.
    """

    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray


class Splits:
    """A sequence of :class:`Split`, which also serves as ``cv=``.

    As ``cv=``, it fits on each training part and scores on the validation part, so that a search
    never sees a test label.

    Parameters
    ----------
    splits : iterable
        Each is a (train, valid, test) triple or a dict with those keys, of positions or masks.
    n_samples : int
        The number of samples that they refer to.
    """

    def __init__(self, splits: Iterable[Any], n_samples: int) -> None:
        self.n_samples = n_samples
        self._splits = [_check_split(split, n_samples) for split in splits]
        if not self._splits:
            raise ValueError("Got no splits. Pass at least one.")

    def split(
        self, X: object = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each split's training and validation positions."""
        if groups is not None:
            raise ValueError("These splits are fixed and cannot respect groups. Leave groups out.")
        if X is not None:
            self._check_size(count_samples(X))
        for each in self:
            yield each.train, each.valid

    def get_n_splits(self, X: object = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return len(self)

    def _check_size(self, n_samples: int) -> None:
        if n_samples != self.n_samples:
            raise ValueError(
                f"The splits were made for {self.n_samples} samples, but X has {n_samples}. Pass "
                "all samples, and let the splits choose among them."
            )

    def __len__(self) -> int:
        return len(self._splits)

    def __iter__(self) -> Iterator[Split]:
        return iter(self._splits)

    def __getitem__(self, number: int) -> Split:
        return self._splits[number]

    def __repr__(self) -> str:
        return f"Splits({len(self)} of {self.n_samples} samples)"


def random_split(
    X: Any,
    n_splits: int = 10,
    *,
    train_size: float = 0.1,
    test_size: float = 0.8,
    random_state: int | np.random.RandomState | None = 0,
    groups: Any = "auto",
) -> Splits:
    """Draw disjoint training, validation and test parts; by default ten of 10%, 10% and 80%.

    Parameters
    ----------
    X : int, or anything that an estimator takes
        The samples, or their number.
    n_splits : int, default=10
        How many independent splits to draw.
    train_size : float, default=0.1
        The share to fit on.
    test_size : float, default=0.8
        The share to report on. What remains is for validation.
    random_state : int, RandomState or None, default=0
        The seed; None for a fresh one.
    groups : "auto", array-like of shape (n_samples,) or None, default="auto"
        Samples of one group stay in one part, so the shares are met only roughly. ``"auto"``
        groups the copies and other spellings of a molecule, and equal graphs that have features.
        None draws each sample on its own, as published protocols do.

    Examples
    --------
    >>> from skgcl.evaluation import random_split
    >>> [len(part) for part in random_split(200)[0]]
    [20, 20, 160]
    """
    check_count("n_splits", n_splits)
    check_range("train_size", train_size, 0, 1, ends="()")
    check_range("test_size", test_size, 0, 1, ends="()")
    n_samples = int(X) if isinstance(X, Integral) else count_samples(X)
    n_train, n_test = round(train_size * n_samples), round(test_size * n_samples)
    if min(n_train, n_test, n_valid := n_samples - n_train - n_test) < 1:
        raise ValueError(
            f"train_size={train_size} and test_size={test_size} of {n_samples} samples leave "
            f"{n_train} for training, {n_valid} for validation and {n_test} for testing. Choose "
            "shares that give each part at least 1."
        )
    if not isinstance(random_state, np.random.RandomState):
        # RandomState's streams are frozen, so a seed names the same splits in every numpy.
        random_state = np.random.RandomState(random_state)
    groups, ends = _as_groups(groups, X, n_samples), np.array([n_train, n_train + n_valid])
    splits = Splits((_draw(groups, ends, random_state) for _ in range(n_splits)), n_samples)
    return _warn_if_shuffled(splits, X)


def _warn_if_shuffled(splits: Splits, X: object) -> Splits:
    if (nodes := dated_nodes(X)) is None or not np.ptp(times := np.asarray(times_of(nodes))):
        return splits
    if any(
        times[np.append(train, valid)].max() >= times[test].min() for train, valid, test in splits
    ):
        warn(
            "The samples have dates, but these splits learn from samples that are no older than "
            "the tested ones. That shows the future, and flatters the scores. Back-test with "
            "ForwardSplit(gap=...), where gap is the time that a label takes to become known."
        )
    return splits


def _forward(splitter: ForwardSplit, X: object) -> Iterator[Split]:
    """Tune on some nodes of the training part. Its latest date is too valuable to set aside."""
    for seen, test in splitter.split(X):
        nodes = dated_nodes(X).positions[seen]  # type: ignore[union-attr]
        groups = (
            pd.factorize(nodes)[0] if len(np.unique(nodes)) > 1 / _TO_TUNE else np.arange(len(seen))
        )
        ranks = np.random.RandomState(0).permutation(groups.max() + 1)
        is_valid = ranks[groups] < _TO_TUNE * len(ranks)
        yield Split(seen[~is_valid], seen[is_valid], test)


def _as_groups(groups: Any, X: object, n_samples: int) -> np.ndarray:
    """Return each sample's group, numbered as they first appear."""
    if is_auto := isinstance(groups, str) and groups == "auto":
        groups = find_copies(X)
    if groups is None:
        return np.arange(n_samples)
    groups = as_labels(groups)
    if groups.shape != (n_samples,) or pd.isna(groups).any():
        raise ValueError(
            f"groups must be 'auto', None or a value for each of the {n_samples} samples, got "
            f"{np.array2string(groups, threshold=6)}."
        )
    groups, distinct = pd.factorize(groups)
    if len(distinct) < len(Split._fields):
        raise ValueError(
            f"The {n_samples} samples are {'copies of' if is_auto else 'in'} only {len(distinct)} "
            f"{'graphs' if is_auto else 'groups'}, too few for three parts that share none. Add "
            "others, or call random_split with groups=None."
        )
    return groups


def _draw(groups: np.ndarray, ends: np.ndarray, random: np.random.RandomState) -> list[np.ndarray]:
    """Shuffle the groups, and cut between those that are nearest to these two positions."""
    sizes = np.bincount(groups)
    order = random.permutation(len(sizes))
    stops = sizes[order].cumsum()
    return np.split(
        order.argsort()[groups].argsort(kind="stable"), stops[nearest_cuts(stops, ends)]
    )


def nearest_cuts(stops: np.ndarray, ends: np.ndarray) -> list[int]:
    """Return the two groups whose stops are nearest to these ends, and leave no part empty."""
    first, second = np.abs(stops[:, None] - ends).argmin(axis=0)
    first = min(first, len(stops) - 3)
    return [first, np.clip(second, first + 1, len(stops) - 2)]


def fold_split(
    y: np.ndarray, n_splits: int = 10, *, stratify: bool, random_state: int = 0, X: object = None
) -> Splits:
    """Test on each fold in turn, with the one before it for validation.

    The copies among the samples X stay in one fold.
    """
    check_count("n_splits", n_splits, minimum=3)
    groups = find_copies(X)
    cutters = (KFold, StratifiedKFold) if groups is None else (GroupKFold, StratifiedGroupKFold)
    cutter = cutters[stratify](n_splits, shuffle=True, random_state=random_state)
    parts = list(cutter.split(y, y, groups))
    pairs = zip(parts, [parts[-1], *parts[:-1]], strict=True)
    splits = ((np.setdiff1d(rest, valid), valid, test) for (rest, test), (_, valid) in pairs)
    return Splits(splits, len(y))


def from_pyg_split(data: Any) -> Splits:
    """Read a PyG graph's own splits.

    Parameters
    ----------
    data : torch_geometric.data.Data
        With ``train_mask``, ``val_mask`` and ``test_mask``. A 2-D mask has a column for each
        split, and a 1-D mask serves them all.
    """
    names = ("train_mask", "val_mask", "test_mask")
    if missing := [name for name in names if getattr(data, name, None) is None]:
        raise ValueError(
            f"This {type(data).__name__} has no {missing[0]}. Pass a graph that has its own "
            "splits, such as dataset[0], or use random_split."
        )
    masks = [np.asarray(from_tensor(getattr(data, name)), dtype=bool) for name in names]
    try:
        columns = np.broadcast_arrays(*(mask.reshape(len(mask), -1).T for mask in masks))
    except ValueError:
        raise ValueError(
            f"The masks have shapes {[mask.shape for mask in masks]}. Give each a row per node, "
            "and one column or a column per split."
        ) from None
    return Splits(zip(*columns, strict=True), len(masks[0]))


def as_splits(splits: Any, X: object) -> Splits:
    """Resolve None, a back-test, one split or several. Given ones stay as they are."""
    if splits is None:
        return random_split(X)
    if isinstance(splits, ForwardSplit):
        splits = Splits(_forward(splits, X), count_samples(X))
    elif isinstance(splits, Splits):
        splits._check_size(count_samples(X))
    else:
        is_one = isinstance(splits, Split | Mapping)
        splits = Splits([splits] if is_one else splits, count_samples(X))
    if (groups := find_copies(X)) is not None:
        n_seen = max(np.isin(groups[each.test], groups[each.train]).sum() for each in splits)
        if n_seen:
            warn(
                f"In these splits, up to {n_seen:,} test samples have a copy in the training part, "
                "which flatters the scores. random_split(X) keeps copies together."
            )
    return _warn_if_shuffled(splits, X)


def count_samples(X: Any) -> int:
    """Count the rows that an estimator would return for X."""
    if is_a(X, PYG_BATCH):
        return X.num_graphs
    if is_graph(X):
        return X.num_nodes if is_a(X, PYG_DATA) else as_graph(X).n_nodes
    return X.shape[0] if hasattr(X, "shape") else len(X)


def _check_split(split: Any, n_samples: int) -> Split:
    if isinstance(split, Mapping):
        split = [split[name] for name in Split._fields if name in split]
    if len(split) != len(Split._fields):
        raise ValueError(
            "A split must be a (train, valid, test) triple or a dict with those keys, but has "
            f"{len(split)} of these parts. Put a single triple in a list."
        )
    parts = []
    for name, given in zip(Split._fields, split, strict=True):
        part = np.asarray(from_tensor(given))
        if part.dtype == bool and part.shape == (n_samples,):
            part = np.flatnonzero(part)
        is_positions = part.ndim == 1 and part.size > 0 and part.dtype.kind in "iu"
        if not is_positions or part.min() < 0 or part.max() >= n_samples:
            raise ValueError(
                f"A split's {name} part must be a mask or positions that choose at least 1 of "
                f"{n_samples} samples, got {np.array2string(part, threshold=6)}."
            )
        parts.append(part)
    if (shared := np.flatnonzero(np.bincount(np.concatenate(parts)) > 1)).size:
        raise ValueError(
            f"Sample {shared[0]} occurs twice in one split, which would leak its label. Make the "
            "parts disjoint."
        )
    return Split(*parts)


register(Split, Split._asdict, Split)
register(Splits, lambda splits: {"splits": list(splits), "n_samples": splits.n_samples}, Splits)
