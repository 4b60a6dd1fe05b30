"""Matching labels to tasks, samples and types of node by their names."""

from typing import Any

import numpy as np
import pandas as pd

from skgcl._samples import NodeSamples, Samples
from skgcl._utils.messages import warn
from skgcl.data import Graphs, Nodes


def in_order_of(fitted: list[str] | None, given: list[str] | None, y: np.ndarray) -> np.ndarray:
    """Return several named tasks' labels in the order of the fit."""
    if fitted is None or given is None or given == fitted or len(fitted) == 1:
        return y
    if sorted(given) != sorted(fitted):
        raise ValueError(f"y has the columns {given}, but fit had {fitted}. Pass the same ones.")
    return y[:, [given.index(name) for name in fitted]]


def warn_if_misaligned(X: object, y: Any) -> None:
    """Mention labels that are indexed by the samples' ids, but in another order."""
    if not isinstance(X, Nodes | Graphs) or not isinstance(y, pd.Series | pd.DataFrame):
        return
    ids, index = X.ids, y.index
    # Row numbers may equal the ids by chance, but not under the name of the ids' column.
    are_ids = index.dtype.kind not in "iu" or (index.name is not None and index.name == ids.name)
    if are_ids and index.nlevels == ids.nlevels and not index.equals(ids) and index.isin(ids).all():
        warn(
            "y is indexed by the samples' ids in another order, but labels are matched to samples "
            "by position. Pass y.loc[X.ids], or y.to_numpy()."
        )


def labelled_types(samples: Samples, codes: np.ndarray) -> list[list[str]] | None:
    """Return the types of node that have labels in each task, if the graph has several."""
    if (types := _types_of(samples)) is None:
        return None
    return [np.unique(types[~np.isnan(column)]).tolist() for column in codes.T]


def warn_of_other_types(samples: Samples, learnt: list[list[str]] | None, user: str) -> None:
    """Mention nodes of a type that no label was on."""
    if learnt is None or (types := _types_of(samples)) is None:
        return
    labelled = sorted({name for names in learnt for name in names})
    if others := np.setdiff1d(types, labelled).tolist():
        warn(
            f"{user} has learnt from labels on {labelled} alone, so its predictions for {others} "
            f"mean nothing. Pass graph.nodes.of_type({labelled[0]!r})."
        )


def _types_of(samples: Samples) -> np.ndarray | None:
    if not isinstance(samples, NodeSamples) or len(samples.graph.node_types) < 2:
        return None
    return np.array(samples.graph.node_types)[samples.graph.type_codes[samples.positions]]
