"""A bar for work that turns out to be long."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

_DELAY = 3  # In seconds.


@contextmanager
def progress_bar(title: str, total: int, is_shown: bool) -> Iterator[Callable[[int], object]]:
    """Yield what counts finished trials."""
    options = {"unit": "trial", "delay": _DELAY, "mininterval": 1, "smoothing": 0, "leave": False}
    with tqdm(total=total, desc=title, disable=not is_shown, **options) as bar:
        yield bar.update
