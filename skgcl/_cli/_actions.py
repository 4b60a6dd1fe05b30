"""What a repeated flag does. argparse's own answer is that the last one wins in silence."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace
from typing import Any


class StoreOnce(Action):
    """Store a flag's value, and refuse a second one that differs."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None
    ) -> None:
        first = vars(namespace).setdefault("first_values", {}).setdefault(self.dest, value)
        if first != value:
            raise ArgumentError(
                self, f"takes one value, but got {str(first)!r} and {str(value)!r}. Give it once"
            )
        setattr(namespace, self.dest, value)


class StoreAll(Action):
    """Collect the values of a flag that is usually given once."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None
    ) -> None:
        setattr(namespace, self.dest, [*(getattr(namespace, self.dest) or ()), value])


def by_key(pairs: list[tuple[Any, Any]], flag: str) -> dict[Any, Any]:
    """Turn the pairs of a flag that may be repeated into a dict, with one value for each key."""
    values: dict[Any, Any] = {}
    for key, value in pairs:
        if values.setdefault(key, value) != value:
            subject = flag if key is None else f"{flag} {key}"
            raise ValueError(f"{subject} is given as {values[key]!r} and {value!r}. Give it once.")
    return values
