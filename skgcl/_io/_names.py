"""What the name of a table's column says about its role."""

import re
from collections.abc import Iterable
from functools import lru_cache

_FIELD_TYPE = re.compile(r"(?<=\w):(token|float)(_seq)?$", re.IGNORECASE)
_SUFFIX = "(node|vertex)?(id|name)?"
# In order of preference, since a table with a source and a target may run from and to a date.
END_PAIRS = [
    (f"(source|src){_SUFFIX}", f"(target|tgt|dst|dest|destination){_SUFFIX}"),
    (f"from{_SUFFIX}", f"to{_SUFFIX}"),
    ("(id|(node|vertex)(id)?)[1a]", "(id|(node|vertex)(id)?)[2b]"),
    (f"sender{_SUFFIX}", f"(receiver|recipient){_SUFFIX}"),
    (f"origin{_SUFFIX}", f"(dest|destination){_SUFFIX}"),
    (f"head{_SUFFIX}", f"tail{_SUFFIX}"),
    ("start(node)?id.*", "end(node)?id.*"),
    (f"subject{_SUFFIX}", f"object{_SUFFIX}"),
]
# Two kinds of thing, each of which is commonly numbered from 1.
ACTOR = (
    "(user|customer|client|buyer|visitor|member|reader|listener|viewer|author|account|person"
    "|student|patient)(id)?"
)
OBJECT = (
    "(item|product|sku|article|movie|film|video|book|song|track|album|artist|game|app|recipe|paper"
    "|business|merchant|shop|store|venue|place|location|course|group)(id)?"
)
NODE_ID = "id|name|(node|vertex)(id|name)?"
WEIGHT = "(edge)?weights?"
LABEL = "(ml|node|true)?(labels?|target|class|y|outcome|groundtruth)"
FEATURE_ID = "(feature|feat)(id|name)?"
VALUE = "value|weight|count"
# What measures or sorts an edge, and is never one of its ends.
NO_END = (
    "(edge)?(weights?|type|id)|rel(ation)?(type)?|predicate|interaction|sign|value|amount|count|score"
    "|rating|price|qty|quantity|distance|time(stamp)?|ts|date(time)?|day|month|year"
)
# What groups the rows of a shop's export. A bare "order" may be a bond's.
RECEIPT = "(order|invoice|receipt|basket|cart)(id|key|no|nr|num|number)|invoice|receipt"
MOLECULE = ".*smiles.*|(std|standard)?inchi"
SAVED_INDEX = r"unnamed\d+|index|level0|indexlevel0|"  # The last is for "#".
# Words that head columns of ids far more often than they are ids.
ENTITY = (
    "(user|friend|follower|followee|sender|receiver|recipient|parent|child|author|paper|citing"
    "|cited|origin|head|tail|item|product|customer|account|person|employee|gene|protein|smiles)"
    "(id|name)?[12ab]?"
)
_HEADINGS = "|".join([*sum(END_PAIRS[:-1], ()), NODE_ID, WEIGHT, FEATURE_ID, ENTITY, "label"])


@lru_cache(maxsize=2**12)
def plain(name: str) -> str:
    """Return a name without its letter case, spaces, punctuation and any type of RecBole's."""
    return re.sub(r"[\W_]", "", _FIELD_TYPE.sub("", name).casefold())


def is_named(name: str, pattern: str) -> bool:
    """Tell whether a name, however it is spelled, matches a pattern."""
    return re.fullmatch(pattern, plain(name)) is not None


def named(names: Iterable[str], pattern: str) -> list[str]:
    """Return the names that match a pattern."""
    return [name for name in names if is_named(name, pattern)]


def is_id_name(name: str) -> bool:
    """Tell names such as id, user_id and userId from those such as age and paid."""
    name = _FIELD_TYPE.sub("", name)
    return is_named(name, NODE_ID) or bool(re.search(r"[\W_](?i:id)$|[a-z]I[dD]$|ID\(.*\)$", name))


def names_ends(cells: list[str]) -> bool:
    """Tell whether a row holds both a source and a target, or both from and to."""
    pairs = [*END_PAIRS[:2], *END_PAIRS[-2:]]
    return any(named(cells, sources) and named(cells, targets) for sources, targets in pairs)


def id_space(name: str) -> str | None:
    """Return the type of node in a header of Neo4j's, such as ``:START_ID(Person)``."""
    return space[1] if (space := re.search(r":(?:START_|END_)?ID\((.+)\)", name, re.I)) else None


def are_paired(first: str, second: str) -> bool:
    """Tell names such as city1 and city2, or src_ip and dst_ip."""
    both = f"{plain(first)} {plain(second)}"
    return bool(
        re.fullmatch(r"(\D{3,})[1a] \1[2b]|(?:source|src|from)(.+) (?:target|dst|dest|to)\2", both)
    )


def are_ends(first: str, second: str) -> bool:
    """Tell any two names that are known to head an edge's ends."""
    is_known = any(is_named(first, one) and is_named(second, other) for one, other in END_PAIRS)
    return is_known or are_paired(first, second)


def is_heading(cell: str) -> bool:
    """Tell whether a cell holds a name that graph tables commonly give a column."""
    return is_named(cell, _HEADINGS) or is_id_name(cell)


def lists_edges(columns: list[str]) -> bool:
    """Tell whether a table has a source and a target among its columns."""
    return any(named(columns, one) and named(columns, other) for one, other in END_PAIRS[:3])


def names_molecules(columns: list[str]) -> bool:
    """Tell whether one of a table's columns holds SMILES or InChI."""
    return bool(named(columns, MOLECULE))
