"""How old each event is, by a clock that no stray time can set."""

from typing import NamedTuple, Self

import numpy as np

from skgcl._columns import spelled_date

# Databases write 9999-12-31 for what has not ended yet.
_YEAR_9999 = (253_370_764_800, 253_402_387_200)
_MAX_SHARE_OF_STRAYS = 0.1
# Strays lie beyond a gap of so many typical gaps, and of so many times their due of the period.
_TYPICAL_GAPS, _TIMES_THEIR_SHARE = 10, 20
_LEAST_GAP = 0.05  # As a share of the period. A shorter one hardly changes an age.


class Period(NamedTuple):
    """The first and the last of some times, apart from a few that lie far from all others."""

    start: float
    end: float

    @classmethod
    def of(cls, times: np.ndarray) -> Self:
        """Find it. NaN is a missing time."""
        ordered = np.sort(times[~np.isnan(times) & ~_are_open(times)])
        if not ordered.size:
            return cls(0.0, 0.0)
        return cls(-_last(-ordered[::-1]), _last(ordered))

    def ages(self, times: np.ndarray) -> np.ndarray:
        """Count back from the end. A stray counts as the nearest end of the period."""
        return self.end - np.clip(times, *self)

    def strays(self, times: np.ndarray) -> np.ndarray:
        """Return the times outside the period, other than those that stand for an open end."""
        return times[((times < self.start) | (times > self.end)) & ~_are_open(times)]


def may_be_seconds(value: float) -> bool:
    """Tell seconds since 1970 from years, serial days and milliseconds. It settles no kind."""
    return 1e8 < abs(value) < _YEAR_9999[1]


def describe_strays(strays: np.ndarray, period: Period, noun: str, are_ignored: bool) -> str:
    """Return the warning about some strays."""
    # time= also takes plain numbers, and only a message has to guess which these were.
    stray, start, end = (
        spelled_date(each) if may_be_seconds(period.end) and abs(each) < 1e12 else f"{each:g}"
        for each in (strays[0], *period)
    )
    effect = "They count as the nearest of those"
    if not are_ignored:
        effect = "This model counts all ages from the latest, so fit it again"
    return (
        f"{len(strays)} of {noun}, such as {stray}, lie far outside all others, which run from "
        f"{start} to {end}. {effect}. Correct them if they are slips."
    )


def _are_open(times: np.ndarray) -> np.ndarray:
    return (times >= _YEAR_9999[0]) & (times < _YEAR_9999[1])


def _last(ordered: np.ndarray) -> float:
    n_suspects = max(int(_MAX_SHARE_OF_STRAYS * len(ordered)), 1)
    gaps = np.diff(ordered[n_suspects:-n_suspects])
    if not gaps.any():
        return float(ordered[-1])
    tail, period = ordered[-n_suspects - 1 :], gaps.sum()
    shares = np.arange(n_suspects, 0, -1) / len(ordered)
    limits = np.maximum(_TIMES_THEIR_SHARE * shares, _LEAST_GAP) * period
    is_far = np.diff(tail) > np.maximum(limits, _TYPICAL_GAPS * np.median(gaps[gaps > 0]))
    return float(tail[is_far.argmax()] if is_far.any() else tail[-1])
