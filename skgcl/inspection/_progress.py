"""A bar for work that turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm.auto import tqdm

_DELAY = 3  # In seconds.


class _Bar(tqdm):
    monitor_interval = 0  # Or a thread would outlive it.


@contextmanager
def progress_bar(title: str, total: int, is_shown: bool) -> Iterator[Callable[[int], None]]:
    """Yield what counts finished trials. Short work makes no bar at all."""
    start, n_done, bar = time.monotonic(), 0, None

    def advance(count: int) -> None:
        nonlocal n_done, bar
        n_done += count
        if bar is not None:
            bar.update(count)
        elif is_shown and time.monotonic() - start >= _DELAY:
            options = {"unit": "trial", "mininterval": 1, "miniters": 1, "smoothing": 0}
            made = _Bar(total=total, initial=n_done, desc=title, leave=False, **options)
            bar = closing.enter_context(made)

    with ExitStack() as closing:
        yield advance
