"""Whether a table leaves no doubt about its ends, and about their being one type of node.

An embedding survives a poor guess about these, but predicted links would be of the wrong things.
"""

from typing import NoReturn

import numpy as np
import pandas as pd

from skgcl._columns import DATE
from skgcl._io import _ids, _names
from skgcl._io._cells import ANY_NUMBER, MISSING, matches
from skgcl._io._ids import Ids
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn

_KEY = "s?(id|idx|key|no|nr|num|number|code|name)?"
ACTOR = f"({_names.ACTOR}|shopper|cust|player|reviewer|subscriber|household|e?mail){_KEY}|uid"
_ITEM = f"((line)?item|product|prod|\\w*sku|variant|article|good|stock|asin|isbn){_KEY}|iid"
_OBJECT = f"{_ITEM}|({_names.OBJECT}|anime|restaurant|hotel|poi){_KEY}"
# What numbers the rows, or groups them.
_RECORD = (
    "(order|invoice|receipt|transaction|txn|purchase|sale|basket|cart|session|visit|event|review"
    f"|line|row|record|booking|ticket|impression|interaction)(line|item)?{_KEY}"
)
_MEASURE = (
    f"({_names.NO_END}|star|play|click|label|total|action|status|duration)s?"
    "|.*(date|time|timestamp|price|amount|rating|count|quantity|type)"
)
_ROWS_TO_JUDGE, _COLUMNS_TO_JUDGE = 20_000, 32
_MOST_GRADES = 11
_SHARED_BY_CHANCE = 0.05


def clear_ends(
    edges: Sheet,
    free: list[str],
    guess: tuple[str, str],
    given: tuple[str | None, str | None],
    bipartite: bool,
) -> tuple[str, str]:
    """Return the only reading of the ends that are not `given`, or else stop."""
    if _names.are_ends(*guess) or _names.are_ends(*guess[::-1]):
        return guess
    names = [name for name in free[:_COLUMNS_TO_JUDGE] if name not in given]
    names = [name for name in names if _may_be_end(edges, name)]
    if given != (None, None):
        kind = _OBJECT if given[0] else ACTOR
        if len(choices := _names.named(names, kind) or names) == 1:
            return given[0] or choices[0], given[1] or choices[0]
        return _stop(edges, guess, choices) if choices else guess
    if len(names) > 1 and (pair := _actor_and_object(names)):
        # A paper's authors are as likely to be wanted as an author's papers.
        is_either = len(names) == 2 and _names.is_named(pair[0], f"author{_KEY}")
        return (
            (names[0], names[1])
            if is_either or [*pair] == names[:2]
            else _stop(edges, guess, [*pair])
        )
    is_first_offered = _names.is_named(guess[0], _OBJECT) > _names.is_named(guess[1], _OBJECT)
    is_second_served = _names.is_named(guess[1], ACTOR) > _names.is_named(guess[0], ACTOR)
    if bipartite and (is_first_offered or is_second_served):
        return _stop(edges, guess, names)
    others = [name for name in names if name not in guess]
    if not others:
        return guess
    # Without a header, numbers after the ends are their weights.
    is_third = not edges.has_header and others == edges.columns[2:3]
    are_weights = is_third and matches(_cells(edges, others[0]), ANY_NUMBER).all()
    if [*guess] == names[:2] and (are_weights or (not bipartite and _are_one_kind(edges, *guess))):
        return guess
    return _stop(edges, guess, names)


def warn_of_other_ends(edges: Sheet, free: list[str], guess: tuple[str, str]) -> None:
    """Warn if an order's number or a rating is taken for one of two types."""
    pair = _actor_and_object(free)
    if pair and any(_names.is_named(name, f"{_RECORD}|{_MEASURE}") for name in guess):
        warn(
            f"The edges of {edges.title} are taken to run from {guess[0]!r} to {guess[1]!r}. Pass "
            f"source={pair[0]!r} and target={pair[1]!r} if those are the ends, or else name these."
        )


def require_one_type(edges: Sheet, columns: tuple[str, str], ends: tuple[Ids, Ids]) -> None:
    """Stop if the sources and the targets may be two kinds of thing."""
    sources, targets = (each.distinct for each in ends)
    n_shared = len(sources) + len(targets) - len(_ids.all_ids(*ends))
    fewer, more = sorted([len(sources), len(targets)])
    if _actor_and_object([*columns]):
        sign = "are named as two kinds of thing"
    elif fewer and n_shared <= _SHARED_BY_CHANCE * fewer:
        sign = f"share {'hardly any' if n_shared else 'no'} id"
    elif fewer < 0.8 * more and _are_serial(sources) and _are_serial(targets):
        sign = f"each seem to number their own things, {len(sources):,} and {len(targets):,}"
    else:
        return
    refuse_one_type(f"The columns {columns[0]!r} and {columns[1]!r} of {edges.title} {sign}")


def warn_of_shared_names(edges: Sheet, columns: tuple[str, str], ends: tuple[Ids, Ids]) -> None:
    """Warn if two types have most of their names in common. Numbers may well repeat."""
    one, other = (each.distinct for each in ends)
    if one.dtype.kind in "iuf" or other.dtype.kind in "iuf":
        return
    shared = one[one.isin(other)]
    shared = shared[~matches(shared.astype(str), r"\d+")]
    if 2 * len(shared) > max(min(len(one), len(other)), _MOST_GRADES):
        warn(
            f"{len(shared):,} ids, such as {shared[0]!r}, are in both {columns[0]!r} and "
            f"{columns[1]!r} of {edges.title}, and each becomes two nodes. If the rows list their "
            "ends in either order, put one type in each column, or leave out bipartite=True."
        )


def refuse_one_type(sign: str) -> NoReturn:
    """Stop at a sign of two types."""
    raise ValueError(
        f"{sign}. Pass bipartite=True if the edges join two types of node, such as customers and "
        "products, or bipartite=False if any node may link to any other."
    )


def _stop(edges: Sheet, guess: tuple[str, str], names: list[str]) -> NoReturn:
    names = names if len(names) > 1 else [*dict.fromkeys([*guess, *names])]
    raise ValueError(
        f"In {edges.title}, {edges.excerpt()}, and it is not clear which of {names} a link starts "
        "from and which it leads to. Name them with source= and target=."
    )


def _actor_and_object(names: list[str]) -> tuple[str, str] | None:
    """Return the columns such as user and item, unless more could be either."""
    actors = _names.named(names, ACTOR)
    objects = _names.named(names, _ITEM) or _names.named(names, _OBJECT)
    if actors == names[:1] and objects[:1] == names[1:2] and _names.named(objects, _ITEM):
        return names[0], names[1]  # Such as product_id, which product_name may follow.
    return (actors[0], objects[0]) if len(actors) == len(objects) == 1 else None


def _cells(edges: Sheet, name: str) -> pd.Series:
    cells = edges.frame[name]
    cells = cells.iloc[:: len(cells) // _ROWS_TO_JUDGE + 1].dropna().astype(str)
    return cells[~cells.str.lower().isin(MISSING)]


def _may_be_end(edges: Sheet, name: str) -> bool:
    """Rule out what numbers or measures the rows, by its name or else by its cells."""
    if _names.is_named(name, f"{ACTOR}|{_OBJECT}"):
        return True
    if _names.is_named(name, f"{_RECORD}|{_MEASURE}|{_names.SAVED_INDEX}|id"):
        return False
    cells = _cells(edges, name)
    if cells.nunique() <= min(_MOST_GRADES, len(cells) / 3):
        return False
    fraction, unix_time = r"-?\d*[.,]\d*[1-9]\d*", r"(?:[6-9]\d{8}|1\d{9})(?:\d{3})?"
    is_time = matches(cells, DATE).all() or (
        name not in edges.columns[:2] and matches(cells, unix_time).all()
    )
    return not is_time and matches(cells, fraction).mean() < 0.2


def _are_one_kind(edges: Sheet, source: str, target: str) -> bool:
    """Tell columns that have most of their ids in common."""
    one, other = ({*_cells(edges, name)} for name in (source, target))
    return 2 * len(one & other) > max(len(one), len(other))


def _are_serial(ids: pd.Index) -> bool:
    """Tell numbers that start at 0 or 1, and leave few out."""
    if not matches(spelled := ids.astype(str), r"\d{1,18}").all():
        return False
    numbers = spelled.to_numpy(object).astype(np.int64)
    return bool(numbers.min() <= 1 and len(numbers) >= max(0.9 * numbers.max(), _MOST_GRADES))
