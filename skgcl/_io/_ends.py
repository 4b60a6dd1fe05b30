"""Which two columns are an edge's ends.

They come from known headers, or from a layout with only one reading. Anything else is an error that
shows the first rows and names what settles it.
"""

from itertools import combinations, permutations
from typing import NoReturn

import numpy as np
import pandas as pd

from skgcl._io import _names
from skgcl._io._cells import ANY_NUMBER, matches
from skgcl._io._sheet import Sheet, TextSheet
from skgcl._utils.messages import warn

_ROWS_TO_COMPARE, _COLUMNS_TO_COMPARE = 20_000, 8
_SMILES = r"(?:Cl|Br|[BCNOPSFIbcnops]|\[[^\]]+\]|[-=#:/\\().%*0-9])+|InChI=.*"
_CHOOSE = "Name the ends with source= and target="


def find_ends(
    edges: Sheet, free: list[str], source: str | None, target: str | None
) -> tuple[str, str]:
    """Fill in the ends that the caller has not named, from the columns without a role."""
    for sources, targets in _names.END_PAIRS:
        pair = _names.named(free, sources), _names.named(free, targets)
        if (source or pair[0]) and (target or pair[1]):
            return source or pair[0][0], target or pair[1][0]
    needed = [source, target].count(None)
    for pattern in (f"{_names.SAVED_INDEX}|(edge)?id", _names.NO_END):
        others = [name for name in free if not _names.is_named(name, pattern)]
        free = others if len(others) >= needed else free
    if len(free) < needed:
        advice = " If they were split wrongly, pass sep=." if isinstance(edges, TextSheet) else ""
        _refuse_molecules(edges, free)
        raise ValueError(
            f"An edge needs a source and a target, but in {edges.title} {edges.excerpt()}.{advice}"
        )
    if needed < 2:
        return source or free[0], target or free[0]
    _refuse_arrays(edges)
    for one, other in permutations(free[: 4 * _COLUMNS_TO_COMPARE], 2):
        if _names.are_paired(one, other):
            return one, other
    if not are_two_kinds(*free[:2]):
        _refuse_molecules(edges, free)
        _refuse_rivals(edges, free[:_COLUMNS_TO_COMPARE])
    return free[0], free[1]


def are_two_kinds(source: str, target: str) -> bool:
    """Tell names such as user and movie."""
    return all(_names.named([source, target], kind) for kind in (_names.ACTOR, _names.OBJECT))


def warn_of_odd_ends(edges: Sheet, source: str, target: str, is_guess: bool) -> None:
    """Warn if two kinds of thing share ids, or if columns that were picked from more share none."""
    if not is_guess and not are_two_kinds(source, target):
        return
    sources = _distinct(edges, source)
    shared = sources[sources.isin(_distinct(edges, target))]
    if are_two_kinds(source, target) and len(shared):
        warn(
            f"The id {shared[0]} is in both {source!r} and {target!r} of {edges.title}, and is one "
            "node. If these are two things, pass bipartite=True."
        )
    elif not are_two_kinds(source, target) and not len(shared):
        warn(
            f"The edges of {edges.title} are taken to run from {source!r} to {target!r}, which "
            f"seem to share no id. {_CHOOSE}."
        )


def _stop(edges: Sheet, doubt: str, advice: str) -> NoReturn:
    raise ValueError(f"In {edges.title}, {edges.excerpt()}, and {doubt}. {advice}.")


def _distinct(edges: Sheet, name: str) -> pd.Index:
    cells = edges.frame[name].head(_ROWS_TO_COMPARE).dropna().astype(str)
    return pd.Index(cells[cells != ""].unique())


def _refuse_rivals(edges: Sheet, names: list[str]) -> None:
    """Stop if another two columns have far more ids in common than the first two."""
    ids = {name: _distinct(edges, name) for name in names} if len(names) > 2 else {}
    shared = {pair: ids[pair[0]].intersection(ids[pair[1]]) for pair in combinations(ids, 2)}
    for (one, other), common in sorted(shared.items(), key=lambda item: -len(item[1])):
        # Two columns of counts share their small numbers by chance.
        is_chance = len(common) < max(10, len(ids[one]) / 4, len(ids[other]) / 4)
        is_chance &= bool(matches(common, f"{ANY_NUMBER}|(?i:true|false|yes|no|na|nan|null)").all())
        if len(common) > 2 * len(shared[names[0], names[1]]) and not is_chance:
            _stop(
                edges,
                f"the ends may be the first two or, as in triples, {one!r} and {other!r}, which "
                "have more ids in common",
                f"For those, pass source={one!r} and target={other!r}",
            )


def _refuse_molecules(edges: Sheet, names: list[str]) -> None:
    """Stop at one column of molecules. Two of them are links between molecules."""
    found = _names.named(edges.columns, _names.MOLECULE) or [
        name
        for name in names[:2]
        if matches(cells := _distinct(edges, name), _SMILES).all()
        and matches(cells, r".*(?:[Cc]1?[Cc][Cc(1NO]|\(=|InChI=).*").any()
    ]
    if (found and not {*names[:2]} <= {*found[:2]}) or found == names:
        _stop(
            edges,
            f"column {found[0]!r} holds molecules",
            f"Give it to SmilesToGraph, or on the command line pass --smiles {found[0]!r}. If the "
            "rows are links, name the ends with source= and target=",
        )


def _refuse_arrays(edges: Sheet) -> None:
    """Stop at numbers whose rows are no edges: an adjacency matrix, or an edge_index."""
    n_rows, n_columns = edges.frame.shape
    block = edges.frame.iloc[:_ROWS_TO_COMPARE, 1 : 1 + 4 * _COLUMNS_TO_COMPARE]
    if n_columns < 3 or not all(
        matches(c.astype(str), f"{ANY_NUMBER}|").all() for _, c in block.items()
    ):
        return
    numbers = block.astype(str).apply(pd.to_numeric, errors="coerce").fillna(0).to_numpy()
    labels, names = edges.frame.iloc[:, 0].astype(str), pd.Index(edges.columns[1:])
    are_numbered = not edges.has_header or names.str.replace(r"\d+", "", regex=True).nunique() == 1
    is_two_rows = n_rows == 2 or (n_rows == 3 and (np.diff(numbers[0]) == 1).all())
    if are_numbered and is_two_rows and n_columns > 3 and (n_columns > 4 or numbers.max() < 1e8):
        _stop(
            edges,
            "this may be an edge_index, with an edge in each column",
            f"Read one with Graph.read(path, format='edge-index'). If not, n{_CHOOSE[1:]}",
        )
    is_square = n_rows == n_columns and not numbers.diagonal(-1).any()
    if n_columns > 3:
        is_square |= abs(n_rows - n_columns) <= 1 and (n_columns > 5 or edges.has_header)
    is_mostly_zero = n_columns > 3 and (numbers[:, :2] == 0).mean(axis=0).min() > 0.3
    if (
        names.isin(labels).all() * edges.has_header
        or (are_numbered and is_square)
        or is_mostly_zero
    ):
        _stop(
            edges,
            "this may be an adjacency matrix",
            f"Read one with Graph.read(path, format='matrix'). If not, n{_CHOOSE[1:]}",
        )
