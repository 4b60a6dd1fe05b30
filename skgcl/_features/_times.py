"""How old each event is, by a clock that no stray time can set."""

from typing import NamedTuple, Self

import numpy as np

from skgcl._columns import DAY, spelled_date
from skgcl._graph import GraphRecord, memoized

# Databases write 9999-12-31 for what has not ended yet.
_YEAR_9999 = (253_370_764_800, 253_402_387_200)
# Strays lie beyond a gap. The more they are, the longer it must be, since shops close for holidays.
# Each rule has their share of all times, and the gap as a share of the period and in seconds.
_RULES = ((0.001, 0.1, 20 * DAY), (0.1, 2.0, 180 * DAY))
_FEW = 2
_TYPICAL_GAPS = 10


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
        # What grows has few early events, and those set no clock.
        return cls(-_last(-ordered[::-1], least_share=2), _last(ordered, least_share=0))

    def ages(self, times: np.ndarray) -> np.ndarray:
        """Count back from the end. A stray counts as the nearest end of the period."""
        return self.end - np.clip(times, *self)

    def strays(self, times: np.ndarray) -> np.ndarray:
        """Return the times outside the period, other than those that stand for an open end."""
        return times[((times < self.start) | (times > self.end)) & ~_are_open(times)]


@memoized()
def period_of(graph: GraphRecord) -> Period:
    """Return the period of a graph's events."""
    return Period.of(graph.event_times)


@memoized()
def event_ages(graph: GraphRecord) -> np.ndarray:
    """Count back from the graph's cut-off, or else from its latest event. NaN is no time."""
    times, period, now = graph.event_times, period_of(graph), graph.provenance.as_of
    return period.ages(times) if now is None else now - np.maximum(times, period.start)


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


def _last(ordered: np.ndarray, least_share: float) -> float:
    """Return the last time before any gap that is at least this share of the period."""
    n_suspects = max(int(_RULES[-1][0] * len(ordered)), 1)
    gaps = np.diff(ordered[n_suspects:-n_suspects])
    if not gaps.any():
        return float(ordered[-1])
    tail, period = ordered[-n_suspects - 1 :], gaps.sum()
    n_beyond, limits = np.arange(n_suspects, 0, -1), np.full(n_suspects, np.inf)
    for share, of_period, seconds in reversed(_RULES):
        limit = seconds * may_be_seconds(tail[0])
        limits[n_beyond <= max(share * len(ordered), _FEW)] = max(limit, of_period * period)
    least = max(least_share * period, _TYPICAL_GAPS * np.median(gaps[gaps > 0]))
    is_far = np.diff(tail) > np.maximum(limits, least)
    return float(tail[is_far.argmax()] if is_far.any() else tail[-1])
