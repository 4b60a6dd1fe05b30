"""Text that spells dates in only one way."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?i:{'|'.join(_MONTHS)})[a-z]*"
_TIME = r"(?:[T ]\d\d?:\d\d.*)?"
_ISO = rf"\d{{4}}[-/]\d\d[-/]\d\d{_TIME}"
DATE = (
    rf"{_ISO}|(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
_PARTS = r"^(\d\d?|[A-Za-z]+)[-/. ](\d\d?|[A-Za-z]+),?[-/. ](\d{4})(.*)$"


def parse_dates(texts: pd.Series) -> pd.Series:
    """Return times in UTC, and NaT for what is no date or may be either of two."""
    is_iso = texts.str.fullmatch(_ISO).to_numpy(bool)
    dates = _in_utc(texts.where(is_iso), "ISO8601")
    if not is_iso.all():
        dates = dates.mask(~is_iso, _year_last(texts[~is_iso]))
    return dates.dt.tz_localize(None)


def _in_utc(values: pd.Series, format: str | None) -> pd.Series:
    """Return times in microseconds, since nanoseconds reach only from 1677 to 2262."""
    dates = pd.to_datetime(values, format=format, utc=True, errors="coerce").dt.as_unit("us")
    if (is_left := dates.isna() & values.notna()).any():  # pandas 2 takes those only one by one.
        others = [*map(cache(_one_in_utc), values[is_left])]
        dates = dates.mask(is_left, pd.Series(others, values.index[is_left], dates.dtype))
    return dates


def _one_in_utc(value: Any) -> Any:
    try:
        time = pd.Timestamp(value).as_unit("us")
    except ValueError:
        return pd.NaT
    if pd.Timestamp.min.year < time.year < pd.Timestamp.max.year:  # Such as 2024-13-01.
        return pd.NaT
    return time.tz_localize("UTC") if time.tz is None else time.tz_convert("UTC")


def as_seconds(dates: pd.Series) -> np.ndarray:
    """Return dates or times of any year as seconds since 1970, and NaN for missing ones."""
    times = _in_utc(dates.reset_index(drop=True), None).dt.tz_localize(None).to_numpy()
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def spelled_date(seconds: float) -> str:
    """Spell the day of a time in seconds since 1970."""
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def _year_last(texts: pd.Series) -> pd.Series:
    """Read day and month in the order that fits the whole column."""
    parts = texts.astype(object).str.extract(_PARTS).where(texts.str.fullmatch(DATE))
    numbers = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    first, second = (
        pd.to_numeric(parts[place].fillna("").str[:3].str.lower().replace(numbers), errors="coerce")
        for place in (0, 1)
    )
    is_named = [parts[place].fillna("").str.isalpha().to_numpy(bool) for place in (0, 1)]
    is_open = ~(is_named[0] | is_named[1])
    can_be_month = [not (each[is_open] > 12).any() for each in (first, second)]
    month_leads = is_named[0] | (is_open & can_be_month[0])
    month, day = first.where(month_leads, second), second.where(month_leads, first)
    is_settled = ~is_open | (sum(can_be_month) == 1) | (first == second)[is_open].all()
    month, day = (each.map("-{:02.0f}".format).astype(object) for each in (month, day))
    is_settled &= ~month.isin(["-nan"]) & (month <= "-12") & ~day.isin(["-nan"])
    return _in_utc((parts[2].astype(object) + month + day + parts[3]).where(is_settled), "mixed")


def as_dates(column: pd.Series) -> pd.Series | None:
    """Return a column of text as times, if all that it holds are dates."""
    column = column.reset_index(drop=True)
    texts = column[column.notna() & (column != "")]
    if texts.empty or not texts.iloc[:10].str.fullmatch(DATE).all():
        return None
    dates = parse_dates(texts)
    return dates.reindex(column.index) if dates.notna().all() else None
