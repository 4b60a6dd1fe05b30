"""One way of timing repeated work."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

import numpy as np


@dataclass(kw_only=True)
class Clock:
    """Times laps from end to end, so that nothing between two epochs goes uncounted."""

    min_seconds: float = 0.0
    min_laps: int = 2
    warmup_laps: int = 1
    wait_for_device: Callable[[], None] = lambda: None
    _ends: list[float] = field(default_factory=list, init=False)

    def lap(self) -> bool:
        """End a lap, and tell whether enough of them have been timed."""
        self.wait_for_device()
        self._ends.append(time.perf_counter())
        return len(self._laps) >= self.min_laps and sum(self._laps) >= self.min_seconds

    def repeat(self, work: Callable[[], object]) -> dict[str, float]:
        """Do the work until enough laps have been timed."""
        work()
        while not self.lap():
            work()
        return self.result

    @property
    def result(self) -> dict[str, float]:
        """The median lap, and how many there were."""
        return {"seconds": median(self._laps), "n_timed": len(self._laps)}

    @property
    def _laps(self) -> list[float]:
        return np.diff(self._ends[self.warmup_laps - 1 :]).tolist()
