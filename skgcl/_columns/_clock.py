"""What a graph's times are counted in, and dates and durations in those terms."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from skgcl._columns._dates import as_seconds, parse_dates
from skgcl._columns._validation import from_tensor

DAY = 86_400
_OFFSET = r":\d\d(?:[.,]\d+)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Clock:
    """Dates are held as seconds since 1970, in UTC if they came with a time zone."""

    are_dates: bool | None = None
    """None if the tables disagree, or the graph was pickled before 0.6."""
    zones: tuple[tzinfo | None, ...] = ()
    """Those that the dates came with, and None if some had none."""

    @classmethod
    def of_dates(cls, column: pd.Series) -> Self:
        """Find the zones in a column of dates, or of their text."""
        if column.dtype.kind == "M":
            return cls(True, (column.dt.tz,))
        return cls(True, _distinct(_zones(pd.Series(column.dropna().unique()))))

    @classmethod
    def common(cls, clocks: Sequence[Self]) -> Self:
        """Return the clock of several tables' times."""
        kinds = {each.are_dates for each in clocks}
        zones = _distinct(zone for each in clocks for zone in each.zones)
        return cls(kinds.pop() if len(kinds) == 1 else None, zones)

    @property
    def is_mixed(self) -> bool:
        """Whether some tables had dates, and others numbers."""
        return self.are_dates is None and bool(self.zones)

    def read(self, dates: Any) -> np.ndarray:
        """Return some cut-off dates as times."""
        dates = from_tensor(dates)
        given = pd.Series(dates if hasattr(dates, "dtype") else list(dates))
        if (is_missing := given.isna() | (given.dtype.kind == "O" and given.isin([""]))).any():
            raise ValueError(
                f"The date of sample {is_missing.argmax()} is missing ({is_missing.sum()} in all). "
                "Give each sample a date, or leave those samples out."
            )
        places, distinct = pd.factorize(given)
        values = pd.Series(np.asarray(distinct, dtype=object), dtype=object)
        is_number = np.array([_is_number(each) for each in values], bool)
        if (is_wrong := is_number == (self.are_dates or False)).any() and (
            self.are_dates is not None or not is_wrong.all()
        ):
            kind = "dates. Give a date such as '2024-01-31'"
            if not self.are_dates:
                kind = (
                    "plain numbers. Give a number in their unit, or read them as dates, after "
                    "pd.to_datetime(column, unit='s') if they are Unix times"
                )
            raise ValueError(
                f"Got the cut-off {values[is_wrong.argmax()]!r}, but the graph's times are {kind}."
            )
        times = values.to_numpy(float) if is_number.all() else self._seconds(values)
        if not np.isfinite(times).all():
            raise ValueError(
                f"The cut-off {values[np.isfinite(times).argmin()]!r} is no whole date with only "
                "one reading. Write it with year, month and day, as in 2024-01-31."
            )
        return times[places]

    def show(self, times: np.ndarray) -> pd.Index:
        """Return times as users gave them: dates in the events' zone, or numbers."""
        if not self.are_dates:
            return pd.Index(times)
        dates = pd.DatetimeIndex(np.round(times * 1e6).astype("datetime64[us]"))
        if not any(self.zones):
            return dates
        return dates.tz_localize("UTC").tz_convert(self.zones[0] if len(self.zones) == 1 else "UTC")

    def spell(self, time: float) -> str:
        """Name a time in a message."""
        shown = self.show(np.array([time]))[0]
        return str(shown).removesuffix(" 00:00:00") if self.are_dates else f"{shown:.15g}"

    def on_the_wall(self, times: np.ndarray) -> np.ndarray:
        """Return local times, between whose midnights lie whole days, whatever the season."""
        if not any(self.zones) or not self.are_dates:
            return times
        return as_seconds(pd.Series(self.show(times).tz_localize(None)))

    def duration(self, name: str, value: Any) -> float:
        """Return a parameter's length of time, in the unit of the times."""
        length = np.nan
        if _is_number(value):
            length = float(value) if not self.are_dates or value == 0 else length
        elif self.are_dates is not False and _has_unit(value):
            with suppress(ValueError):
                length = pd.Timedelta(value) / pd.Timedelta(seconds=1)
        if not 0 <= length < np.inf:
            wanted = "a number in the unit of the graph's times, which are no dates"
            if self.are_dates:
                wanted = (
                    "a length of time with its unit, such as '60D', '12h' or '5min' (no months)"
                )
            raise ValueError(f"{name} must be {wanted}, and not negative. Got {value!r}.")
        return length

    def _seconds(self, values: pd.Series) -> np.ndarray:
        """Take a date without a zone as local to the events, as pandas' comparisons do."""
        is_known = values.map(lambda each: isinstance(each, str | date | np.datetime64))
        texts = values.astype(str).str.strip().where(is_known, "")
        dates, is_naive = parse_dates(texts), pd.isna(_zones(texts))
        if self.zones == (None,) and not is_naive.all():
            raise ValueError(
                f"The cut-off {texts[is_naive.argmin()]} has a time zone, and the graph's times "
                "have none, so they may be hours apart. Give both a zone, or neither."
            )
        if any(self.zones) and is_naive.any():
            if len(self.zones) > 1:
                raise ValueError(
                    f"The cut-off {texts[is_naive.argmax()]} has no time zone, and the graph's "
                    "times have several. Give it one, as in '2024-01-31 00:00+01:00'."
                )
            # Of an hour that comes twice, the first lets nothing later in.
            local = dates.dt.tz_localize(self.zones[0], np.ones(len(dates), bool), "shift_forward")
            dates = dates.mask(is_naive, local.dt.tz_convert(None))
        return as_seconds(dates)


def _distinct(zones: Iterable[tzinfo | None]) -> tuple[tzinfo | None, ...]:
    """Go by name, since pytz has an object for each season."""
    return tuple({str(zone): zone for zone in zones}.values())


def _zones(values: pd.Series) -> np.ndarray:
    """Return the zone of each date or text, or None."""
    if pd.api.types.infer_dtype(values) != "string":
        return np.array([getattr(each, "tzinfo", None) for each in values], object)
    places, offsets = pd.factorize(values.str.strip().str.extract(_OFFSET)[0])
    return np.array([*(pd.Timestamp(f"2000-01-01 00:00 {o}").tz for o in offsets), None])[places]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)


def _has_unit(value: object) -> bool:
    if isinstance(value, str):  # To pandas, "60" is nanoseconds, and "2m" and "2MS" are no months.
        return any(map(str.isalpha, value)) and not re.search(r"(?i)\d\s*ms?\b", value)
    return isinstance(value, timedelta | np.timedelta64)
