"""``--reasons``: the nodes that each row of a command's output rests on."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skgcl._cli._messages import refuse
from skgcl._graph import cut
from skgcl._utils.messages import abridged, silenced
from skgcl._utils.part import check_count
from skgcl._utils.spreadsheet import escaped_header
from skgcl.inspection._internal import Effects, Subject, find_effects
from skgcl.preprocessing._internal import as_given


def wanted(arguments: Namespace, ids: pd.Index) -> np.ndarray:
    """Mark the ids that get reasons. Any error comes before training."""
    if arguments.reasons is None:
        refuse(arguments, ["reasons_for"], "without --reasons")
        return np.zeros(len(ids), bool)
    check_count("--reasons", arguments.reasons)
    if arguments.reasons_for is None:
        return np.ones(len(ids), bool)
    texts = ids.get_level_values(-1).map(str)
    if unknown := [each for each in arguments.reasons_for if each not in texts]:
        raise ValueError(
            f"--reasons-for names {abridged(unknown)}, for which no row is written. Choose among "
            f"the ids that get one, which begin {texts[:3].tolist()}."
        )
    return texts.isin(arguments.reasons_for)


def reason_columns(
    model: Any,
    X: Any,
    is_wanted: np.ndarray,
    count: int,
    task: int | None = None,
    suffix: str = "",
    molecules: np.ndarray | None = None,
) -> dict[str, pa.Array]:
    """Return a column of nodes and one of effects for each rank, blank in the other rows."""
    names = np.full((count, len(is_wanted)), None, object)
    effects = np.full(names.shape, np.nan)
    if (rows := np.flatnonzero(is_wanted)).size:
        with silenced():  # Predicting has said it.
            subject = Subject.of(model, X[rows])
            if molecules is not None:
                subject = replace(subject, molecules=[*molecules[rows]])
            found = find_effects(subject, count, task=task)
        cells = found.table.groupby("sample").cumcount().to_numpy(), rows[found.samples]
        spelled = _spelled(found) if molecules is None else _atoms(found, molecules[rows])
        names[cells], effects[cells] = spelled, found.effects
    suffix, columns = escaped_header(suffix), {}
    for rank in range(count):
        columns[f"reason_{rank + 1}{suffix}"] = pa.array(names[rank], pa.string())
        columns[f"effect_{rank + 1}{suffix}"] = pa.array(
            effects[rank], pa.float32(), from_pandas=True
        )
    return columns


def _spelled(found: Effects) -> list[str]:
    return [": ".join(map(str, e)) if isinstance(e, tuple) else str(e) for e in found.names]


def _atoms(found: Effects, molecules: np.ndarray) -> list[str]:
    """Name each atom by its element and its number in the file's own molecule."""
    names, packed = [], found.subject.packed
    for sample, places in pd.Series(found.names).groupby(found.samples):
        molecule = as_given(molecules[sample], cut(packed, np.array([sample])))
        names += [f"{molecule.GetAtomWithIdx(each).GetSymbol()}{each}" for each in places.tolist()]
    return names
