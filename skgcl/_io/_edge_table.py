"""One table of edges: its ends, types, weights, times and attributes."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from skgcl._columns import LINK, NODE, Clock, EdgeType, Table, category_name
from skgcl._io import _names
from skgcl._io._doubts import clear_ends, require_one_type, warn_of_other_ends, warn_of_shared_names
from skgcl._io._ends import find_ends, warn_of_odd_ends
from skgcl._io._headers import Header, dates_among
from skgcl._io._ids import Ids, read_ids
from skgcl._io._roles import (
    Attributes,
    Preferred,
    Roles,
    Undecided,
    found,
    is_auto,
    read_attributes,
)
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn

_EARLY_UNIX_TIME = 1e8
_ROLES = ("source", "target", "weight", "time", "edge_type")


class EdgeTable(NamedTuple):
    """A sheet whose columns have their roles."""

    sheet: Sheet
    roles: Roles
    """With the sheet's own names for the ends, the weight, the time and the relation."""
    edge_type: EdgeType
    ends: tuple[Ids, Ids]

    @classmethod
    def read(cls, sheet: Sheet, roles: Roles, edge_type: EdgeType | None) -> Self:
        """Find the columns. Without an `edge_type`, the options or the headers give it."""
        named: dict[str, Any] = {
            role: next(iter(found(sheet, role, _single(role, getattr(roles, role)))), None)
            for role in _ROLES
        }
        taken = [*named.values(), *found(sheet, "edge_attr", roles.edge_attr)]
        free = [name for name in sheet.columns if name not in taken]
        if is_auto(roles.weight):
            named["weight"] = next(iter(_names.named(free, _names.WEIGHT)), None)
        free = [name for name in free if name != named["weight"]]
        given = named["source"], named["target"]
        if edge_type is not None and given == (None, None):
            given = _ends_by_type(sheet, free, edge_type)
        source, target = find_ends(sheet, [name for name in free if name not in given], *given)
        if edge_type is None and None in given:
            if isinstance(roles.source, Undecided) or isinstance(roles.target, Undecided):
                guess = source, target
                source, target = clear_ends(sheet, free, guess, given, bool(roles.bipartite))
            elif roles.bipartite and given == (None, None):
                warn_of_other_ends(sheet, free, (source, target))
        is_third = not sheet.has_header and sheet.columns == [source, target, *free[-1:]]
        if is_auto(roles.weight) and is_third and free[-1] not in (source, target):
            named["weight"] = free[-1]
        named.update(source=source, target=target)
        if len({*filter(None, named.values())}) < sum(map(bool, named.values())):
            raise ValueError(
                "source=, target=, weight=, time= and edge_type= name one column twice. Give each "
                "its own."
            )
        with ThreadPoolExecutor(1) as beside:  # Hashing ids takes longest, and frees the GIL.
            targets = beside.submit(read_ids, sheet, target)
            ends = read_ids(sheet, source), targets.result()
        if edge_type is None:
            edge_type = _own_type(sheet, source, target, roles.bipartite)
            is_guess = None in given and [source, target] == free[:2] and len(free) > 2
            if edge_type[0] == edge_type[2] and isinstance(roles.bipartite, Undecided):
                require_one_type(sheet, (source, target), ends)
            elif edge_type[0] == edge_type[2]:
                is_guess &= sheet.has_header and not _names.are_ends(source, target)
                warn_of_odd_ends(sheet, source, target, is_guess)
            elif roles.bipartite and sheet.sides is None:
                warn_of_shared_names(sheet, (source, target), ends)
        return cls(sheet, roles._replace(**named), edge_type, ends)

    def weights(self) -> np.ndarray:
        """Return each row's weight."""
        sheet, column = self.sheet, self.roles.weight
        if column is None:
            return np.ones(len(sheet.frame), np.float32)
        weights = sheet.numbers(column, ", or pass weight=None")
        if not sheet.has_header and weights.size and weights.min() > _EARLY_UNIX_TIME:
            warn(
                f"The weights in column {column} of {sheet.title} look like Unix times. If they "
                f"are, pass time={column!r}."
            )
        elif not sheet.has_header and not weights.all() and not (weights % 1).any():
            warn(
                f"Column {column} of {sheet.title} is taken for weights, and a weight of 0 is no "
                f"edge. If it numbers the relations of triples, pass edge_type={column!r}."
            )
        return weights

    def times(self) -> tuple[np.ndarray, Clock | None]:
        """Return each row's time as a number, or NaN without a column, and what they count."""
        if (column := self.roles.time) is None or self.sheet.frame.empty:
            return np.full(len(self.sheet.frame), np.nan), None
        values = self.sheet.values(column)
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(values.cat.categories.dtype if values.notna().all() else object)
        table = Table.from_frame(values.to_frame())
        if (is_faulty := np.isnan(table.cells[:, 0]) | bool(table.categories)).any():
            raise ValueError(
                f"{self.sheet.cell(int(is_faulty.argmax()), column)} is no time. Give every row a "
                "number, or every row a date such as 2024-01-31."
            )
        clock = Clock.of_dates(self.sheet.frame[column]) if table.dates else Clock(are_dates=False)
        return table.cells[:, 0], clock

    def relations(self) -> tuple[np.ndarray, list[EdgeType]]:
        """Return each row's place among this table's edge types, and those."""
        if self.roles.edge_type is None:
            return np.zeros(len(self.sheet.frame), np.int32), [self.edge_type]
        codes, distinct = read_ids(self.sheet, self.roles.edge_type)
        places, names = pd.factorize(pd.Index(map(category_name, distinct)), sort=True)
        source, _, target = self.edge_type
        return places.astype(np.int32)[codes], [(source, name, target) for name in names]

    def header(self, attributes: Attributes) -> Header:
        """Return what it takes to read more rows of this table."""
        roles = {role: getattr(self.roles, role) for role in _ROLES}
        dates = [*filter(None, [self.roles.time]), *dates_among(attributes.frame)]
        return Header.of(self.sheet, roles | {"edge_attr": list(attributes.frame)}, dates)

    def attributes(self) -> Attributes:
        """Return the other columns."""
        taken = {getattr(self.roles, role): f"the {role.replace('_', ' ')}" for role in _ROLES}
        return read_attributes(self.sheet, "edge_attr", self.roles, taken)


def _single(role: str, name: object) -> Any:
    if isinstance(name, list | tuple) and len(name) > 1:
        raise ValueError(f"{role}={name!r} names several columns. Name one.")
    return name


def _ends_by_type(sheet: Sheet, free: list[str], edge_type: EdgeType) -> tuple[Any, Any]:
    """Take the columns that are named after the two types, or as ends, or else the first two."""
    by_name = [_names.named(free, f"{re.escape(_names.plain(end))}(id)?") for end in edge_type[::2]]
    if edge_type[0] != edge_type[2] and any(by_name):
        return next(iter(by_name[0]), None), next(iter(by_name[1]), None)
    is_named = any(_names.are_ends(*pair) for pair in itertools.permutations(free[:8], 2))
    free = [name for name in free if not _names.is_named(name, _names.SAVED_INDEX)]
    return (None, None) if is_named or len(free) < 2 else (free[0], free[1])


def _own_type(sheet: Sheet, source: str, target: str, bipartite: object) -> EdgeType:
    spaces = _names.id_space(source), _names.id_space(target)
    sides = sheet.sides or (spaces if spaces[0] != spaces[1] else None)
    if sides is None and bipartite:
        sides = (source, target) if sheet.has_header else ("left", "right")
    if sides is not None and isinstance(bipartite, Preferred):
        spellings = {_names.plain(name): name for name in bipartite}
        sides = (
            spellings.get(_names.plain(sides[0] or ""), sides[0]),
            spellings.get(_names.plain(sides[1] or ""), sides[1]),
        )
    return LINK if sides is None else (sides[0] or NODE, LINK[1], sides[1] or NODE)
