"""Writing a command's embeddings and pictures, and checking beforehand that it can."""

import importlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from skgcl._utils.atomic import atomic_write
from skgcl._utils.messages import warn
from skgcl._utils.spreadsheet import escaped
from skgcl.exceptions import StorageWarning

_FORMATS = (".csv", ".csv.gz", ".parquet", ".npy")


def check_format(path: str) -> str:
    """Return the suffix that decides how the file is written."""
    for suffix in _FORMATS:
        if path.lower().endswith(suffix):
            return suffix
    raise ValueError(f"The name {path} gives no format. End it in one of {', '.join(_FORMATS)}.")


def check_destinations(outputs: Iterable[str], inputs: Iterable[str | Path]) -> None:
    """Require each file to be writable, and to be none of the others."""
    others = [Path(each).expanduser() for each in inputs]
    for name in outputs:
        path = Path(name).resolve()
        for other in others:
            are_linked = path.exists() and other.exists() and path.samefile(other)
            if are_linked or path == other.resolve():
                raise ValueError(f"Writing {name} would overwrite {other}. Choose another name.")
        if not path.parent.is_dir():
            raise ValueError(f"Cannot write {name}: its folder does not exist. Create it first.")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"Cannot write {name}: it is a folder, a device or read-only.")
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise ValueError(f"Cannot write {name}: {error.strerror}.") from error
        others.append(path)


def prepare_plots(folder: Path) -> None:
    """Fail now, and not after the training, if pictures cannot be drawn or written there."""
    importlib.import_module("skgcl.plot")
    if folder.is_file():
        raise ValueError(f"--plots {folder} is a file, but must name a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def write_figure(figure: Any, path: Path) -> None:
    """Write a matplotlib figure, whole or not at all."""
    with atomic_write(path) as temporary:
        figure.savefig(temporary, dpi=110)


def write_embedding(
    path: str, keys: dict[str, pa.Array], embedding: np.ndarray, names: np.ndarray, raw_ids: bool
) -> None:
    """Write a row for each sample, with its id first unless the file is an array."""
    if check_format(path) == ".npy":
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            np.save(file, embedding)
        return
    columns = dict(zip(names, np.ascontiguousarray(embedding.T), strict=True))
    write_table(path, pa.table(keys | columns), raw_ids)


def key_columns(ids: pd.Index, X: object) -> dict[str, pa.Array]:
    """Return the columns that say which sample a row is for."""
    dates = getattr(X, "dates", None)
    return id_columns(ids, "id") | ({} if dates is None else {"date": date_column(dates)})


def date_column(dates: pd.Index) -> pa.Array:
    """Return cut-offs as days, or seconds, where they are no finer."""
    column = pa.array(dates)
    if not isinstance(dates, pd.DatetimeIndex) or dates.microsecond.any():
        return column
    is_daily = dates.tz is None and dates.equals(dates.normalize())
    return column.cast(pa.date32() if is_daily else pa.timestamp("s", column.type.tz))


def id_columns(ids: pd.Index, name: str) -> dict[str, pa.Array]:
    """Return ids as a column, after one of their types if they have any."""
    if isinstance(ids, pd.MultiIndex):
        types = {f"{name}_type".removeprefix("id_"): pa.array(ids.get_level_values(0))}
        return types | id_columns(ids.get_level_values(1).infer_objects(), name)
    return {name: pa.array(ids.map(str) if ids.dtype == object else ids)}


def write_table(path: str, table: pa.Table, raw_ids: bool) -> None:
    """Write Parquet, or CSV in which no text is a formula."""
    suffix = check_format(path)
    with atomic_write(path) as temporary:
        if suffix == ".parquet":
            parquet.write_table(table, temporary)
            return
        quoting = "none"  # Arrow quotes all text or none.
        for place, name in enumerate(table.column_names):
            if table[name].type in (pa.string(), pa.large_string()):
                texts = table[name].to_pandas().fillna("")
                quoting = "needed" if texts.str.contains('[,;"\r\n]').any() else quoting
                texts = texts if raw_ids else _as_text(texts, path)
                table = table.set_column(place, name, pa.array(texts))
        with pa.output_stream(temporary, "gzip" if suffix.endswith(".gz") else None) as file:
            file.write(
                pd.DataFrame(columns=table.column_names)
                .to_csv(index=False, lineterminator="\n")
                .encode()
            )
            csv.write_csv(
                table, file, csv.WriteOptions(include_header=False, quoting_style=quoting)
            )


def _as_text(ids: pd.Series, path: str) -> pd.Series:
    safe = ids.map(escaped)
    if len(formulas := ids[safe != ids]):
        warn(
            f"A spreadsheet would run ids such as {formulas.iloc[0]!r} ({len(formulas)} in all) as "
            f"formulas, so they get an apostrophe in {path}. To keep them as they are, pass "
            "--raw-ids or write Parquet.",
            StorageWarning,
        )
    return safe
