"""A file with a molecule in each row or record."""

import re
from typing import Any

import numpy as np
import pandas as pd

from skgcl._cli._messages import flag, tell
from skgcl._cli._sd_file import read_records
from skgcl._columns import NODE, ColumnSet, Table
from skgcl._graph import graphs_of, pack, with_provenance
from skgcl._io import (
    LAYOUT,
    Ids,
    Opened,
    Roles,
    Sheet,
    TextSheet,
    found,
    is_id_name,
    is_named,
    listed,
    read_attributes,
    read_ids,
    read_labels,
    read_tables,
    require_use,
)
from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_choice
from skgcl.data import Graphs
from skgcl.evaluation._internal import are_valid
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import copies_among

_OWN_ID = (
    "(molecule|mol|compound|cmpd|substance|ligand|drug).*(id|name)|(pubchem)?cid|id|name|title"
)
_OTHER_ID = "(assay|target|doc|document|activity|record|source|src|cell|batch|plate|well).*"
_SMI = re.compile(r"\.(smi|smiles|ism|cxsmiles|cxsmi)(\.gz)?$", re.IGNORECASE)
_FIRST_CELL = rb"(?m)^[ \t]*([^\s#]\S*(?: \|[^|\n]*\|)?)[ \t]*"
_SD = re.compile(r"\.(sdf|sd|mol)(\.gz)?$", re.IGNORECASE)


def holds_molecules(path: str) -> bool:
    """Return whether a file's name says that it holds molecules."""
    return bool(_SMI.search(path) or _SD.search(path))


def read_molecules(path: str, options: dict[str, Any]) -> tuple[Graphs, pd.Index, Any, np.ndarray]:
    """Return the molecules' graphs, their ids, any labels, and the molecules as they were given."""
    read = _read_sd_file if _SD.search(path) else _read_table
    sheet, molecules, structure = read(path, options)
    roles = Roles.among(options).by_table({}, {NODE: sheet})[NODE]
    parsing = {name: options[name] for name in ("on_invalid", "strip_salts") if name in options}
    graphs = SmilesToGraph(**parsing).transform(molecules)
    id_column = next(iter(found(sheet, "node_id", roles.node_id)), None)
    id_column = id_column or _own_id(sheet, graphs) or structure
    ids = _ids(sheet, id_column, structure)
    categorical = found(sheet, "categorical", roles.categorical)
    labels = read_labels(sheet, roles.label, categorical)
    source = f"column {structure!r}" if structure else "the records' structures"
    naming = repr(id_column) if id_column else "their titles or numbers"
    tell(f"{len(ids):,} molecules from {source}, with ids from {naming}")
    taken: dict[Any, str] = dict.fromkeys([id_column or sheet.columns[0]], "the ids")
    taken |= {structure: "the molecules"} | dict.fromkeys(labels, "a label")
    features = _features(sheet, roles, taken, options)
    require_use("categorical", categorical, [*labels, *features.names])
    require_use("text", found(sheet, "text", roles.text), [*features.names])
    reading = parsing | {name: options[name] for name in LAYOUT if name in options}
    reading |= {"smiles": options.get("smiles", structure or "smiles")}
    reading |= {"node_id": listed(id_column), "label": list(labels)}
    if features.names:
        tell(f"features of each molecule: {abridged([*features.names], 50)}")
        categories = [name for name in features.categories if name not in features.texts]
        reading |= {"features": [*features.names], "text": [*features.texts]}
        reading |= {"categorical": categories}
    packed = pack(graphs)
    packed = packed._replace(graph=with_provenance(packed.graph, reading=reading))
    graphs = graphs_of(packed, graphs.ids, ColumnSet(features) if features.names else None)
    return graphs, ids, labels if labels.shape[1] else None, molecules.to_numpy(object)


def _features(sheet: Sheet, roles: Roles, taken: dict[Any, str], options: dict[str, Any]) -> Table:
    """Return the columns that are asked for. Others are often measurements, and would leak."""
    if options.get("features") is not None:
        frame, texts, _, dates = read_attributes(sheet, "features", roles, taken)
        return Table.from_frame(frame, texts=texts, dates=dates)
    others = [name for name in sheet.columns if name not in taken and _is_filled(sheet, name)]
    if others and "features" not in options:
        warn(
            f"Left out of {sheet.title}: {abridged(others, 50)}. Rows that differ only in such "
            "columns get the same result. Name conditions such as a temperature with --features, "
            "or pass --features none."
        )
    return Table((), np.empty((len(sheet.frame), 0)))


def _read_sd_file(path: str, options: dict[str, Any]) -> tuple[Sheet, pd.Series, None]:
    layout = {name: options[name] for name in LAYOUT if name in options}
    layout = {k: v.get("edges", "auto") if isinstance(v, dict) else v for k, v in layout.items()}
    if unused := sorted(options.keys() & {"smiles", "sep", "header"}):
        # No error, since a saved model remembers these from a table.
        flags = " or ".join(map(flag, unused))
        tell(f"{path} holds its own structures, so a table's {flags} does not apply")
    decimal = layout.get("decimal", "auto")
    check_choice("decimal=", decimal, ["auto", ".", ","])
    sheet = read_records(
        path, layout.get("encoding", "auto"), None if decimal == "auto" else decimal
    )
    molecules = sheet.with_placeholders(options.get("on_invalid", "raise"))
    return sheet, pd.Series(molecules, _numbered("record", sheet.frame.index + 1)), None


def _read_table(path: str, options: dict[str, Any]) -> tuple[Sheet, pd.Series, str]:
    smiles = options.get("smiles", "smiles")
    wanted = [smiles, *listed(options.get("node_id")), *listed(options.get("label"))]
    wanted += listed(options.get("features"))
    sheet = _read_sheet(path, options, wanted)
    is_first = "smiles" not in options and not sheet.has(smiles)
    column = sheet.columns[0] if is_first else sheet.find(smiles, "smiles")
    texts = sheet.frame[column].reset_index(drop=True)
    if isinstance(sheet, TextSheet):  # So that a message about a row gives its line.
        texts.index = _numbered("line", sheet.frame.index)
    return sheet, texts, column


def _numbered(noun: str, numbers: pd.Index) -> pd.Index:
    return f"{noun} " + numbers.astype(str)


def _is_filled(sheet: Sheet, name: str) -> bool:
    return bool((sheet.frame[name].dropna().astype(str) != "").any())


def _ids(sheet: Sheet, column: str | None, structure: str | None) -> pd.Index:
    if column is None:  # Titles that are blank or shared would not tell the records apart.
        titles = sheet.frame.iloc[:, 0]
        is_own = (titles != "") & ~titles.duplicated(keep=False)
        return pd.Index(titles.where(is_own, _numbered("record", titles.index + 1)))
    if column == structure:
        return pd.Index(sheet.frame[column])
    codes, distinct = read_ids(sheet, column)
    return distinct[codes]


def _read_sheet(path: str, options: dict[str, Any], wanted: list[str]) -> Sheet:
    layout, file = {name: options[name] for name in LAYOUT if name in options}, Opened(path)
    is_smi = _SMI.search(path)
    first = file.content.lstrip().partition(b"\n")[0]
    has_spaces = "sep" not in layout and b"\t" not in first and re.match(rb"[^, ]+ ", first)
    has_header = re.match(rb"(?i)\W*\w*smiles", first)
    # The name is all that follows the first space, unless a header lists further columns.
    if is_smi and has_spaces and (len(first.split()) == 2 or not has_header):
        file.content = re.sub(_FIRST_CELL, rb"\1\t", file.content)
        layout["sep"] = "tab"
    elif is_smi and not has_header and re.search(rb" \|.*\|", file.content):
        layout.setdefault("sep", "tab")  # CXSMILES have bars and commas of their own.
    if is_smi and "header" not in layout and not has_header:
        sheet = read_tables({"edges": file}, layout | {"header": False}, {})["edges"]
        names = {"0": "smiles", "1": "name"}
        sheet.frame = sheet.frame.rename(
            columns={k: v for k, v in names.items() if k not in wanted}
        )
        return sheet
    return read_tables({"edges": file}, layout, {"edges": wanted})["edges"]


def _own_id(sheet: Sheet, graphs: Graphs) -> str | None:
    """Return a column with one id for each molecule, which an export may list many times."""
    names = [name for name in sheet.columns if is_id_name(name) or is_named(name, _OWN_ID)]
    names = [name for name in names if not is_named(name, _OTHER_ID)]
    molecules = pd.Series(np.where(are_valid(graphs), copies_among(pack(graphs)), np.nan))
    for name in sorted(names, key=lambda name: not is_named(name, _OWN_ID)):
        ids = Ids.of(sheet, sheet.frame[name])
        if ids.codes.min() >= 0 and molecules.groupby(ids.codes).nunique().max() <= 1:
            return name
    return None
