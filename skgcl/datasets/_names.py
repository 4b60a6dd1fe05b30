"""From a name as a user writes it to a data set's source."""

import re
from difflib import get_close_matches
from pathlib import Path

from skgcl.datasets._molecules import molecule_sources
from skgcl.datasets._nodes import node_sources
from skgcl.datasets._ogb import UNSUPPORTED, ogb_sources
from skgcl.datasets._source import Source
from skgcl.datasets._tu import TU_NAME, WELL_KNOWN, tu_source


def look_up(name: str, home: Path) -> Source:
    """Find a source by its name, with or without its family before it."""
    if not isinstance(name, str):
        raise TypeError(f"name must be a string such as 'Cora', got {name!r}.")
    at_hand = [path.parent.name for path in sorted(home.glob("TU/*/raw"))]
    tu = [tu_source(each) for each in (*WELL_KNOWN, *at_hand) if TU_NAME.fullmatch(each)]
    # Later entries win, so a folder under TU never takes another family's name.
    known = {
        _plain(family + spelling): source
        for source in (*tu, *node_sources(), *molecule_sources(), *ogb_sources())
        for family in ("", source.family)
        for spelling in _spellings(source)
    }
    if (key := _plain(name)) in known:
        return known[key]
    for other, reason in UNSUPPORTED.items():
        if key in (_plain(other), _plain(f"OGB/{other}")):
            raise ValueError(f"{other} is not supported: {reason}.")
    family, _, member = name.strip().partition("/")
    if family.upper() == "TU" and TU_NAME.fullmatch(member):
        return tu_source(member)
    near = [source for source in known.values() if _plain(source.family) == key]
    near = near or [known[match] for match in get_close_matches(key, known, n=4)]
    choices = ", ".join(dict.fromkeys(repr(source.name) for source in near))
    families = ", ".join(dict.fromkeys(source.family for source in known.values()))
    hint = f"Did you mean {choices}?" if near else f"A family's name lists its sets: {families}."
    raise ValueError(
        f"No data set is called {name!r}. {hint} For any other TU set, write 'TU/NAME' in TU's "
        "own spelling."
    )


def _spellings(source: Source) -> list[str]:
    return [source.name, "lipo"] if source.name == "Lipophilicity" else [source.name]


def _plain(name: str) -> str:
    return re.sub(r"[\s/_-]", "", name.lower())
