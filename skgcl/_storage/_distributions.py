"""scipy's distributions, by name. Their own pickled state holds source code, which they run."""

from typing import Any

import scipy.stats

_FAMILIES = (scipy.stats.rv_continuous, scipy.stats.rv_discrete)


def is_distribution(value: object) -> bool:
    """Tell one of scipy's named distributions, with or without its arguments."""
    if not type(value).__module__.startswith("scipy.stats."):
        return False
    family = getattr(value, "dist", value)
    return isinstance(family, _FAMILIES) and type(family) is type(
        vars(scipy.stats).get(family.name)
    )


def distribution_fields(value: Any) -> dict[str, Any]:
    """Return the arguments of :func:`distribution`."""
    if isinstance(value, _FAMILIES):
        return {"name": value.name, "arguments": None}
    return {"name": value.dist.name, "arguments": (value.args, value.kwds)}


def distribution(name: str, arguments: tuple[tuple[Any, ...], dict[str, Any]] | None) -> Any:
    """Look a distribution up, and freeze it if it has arguments."""
    if not isinstance(family := vars(scipy.stats).get(name), _FAMILIES):
        raise ValueError(f"scipy has no distribution {name!r}")
    return family if arguments is None else family(*arguments[0], **arguments[1])
