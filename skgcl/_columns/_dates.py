"""Text that spells dates in only one way."""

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
    dates = pd.to_datetime(texts.where(is_iso), format="ISO8601", utc=True, errors="coerce")
    if not is_iso.all():
        dates = dates.dt.as_unit("us").mask(~is_iso, _year_last(texts[~is_iso]))
    return dates.dt.tz_localize(None)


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
    days = pd.DataFrame({"year": parts[2].astype(float), "month": month, "day": day})
    iso = pd.to_datetime(days[np.asarray(is_settled)], errors="coerce").dt.strftime("%Y-%m-%d")
    return pd.to_datetime(iso.astype(object) + parts[3], format="mixed", utc=True, errors="coerce")


def as_dates(column: pd.Series) -> pd.Series | None:
    """Return a column of text as times, if all that it holds are dates."""
    column = column.reset_index(drop=True)
    texts = column[column.notna() & (column != "")]
    if texts.empty or not texts.iloc[:10].str.fullmatch(DATE).all():
        return None
    dates = parse_dates(texts)
    return dates.reindex(column.index) if dates.notna().all() else None
