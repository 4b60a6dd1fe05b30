"""A file with a molecule in each row."""

import re
from typing import Any

import pandas as pd

from skgcl._cli._messages import tell
from skgcl._columns import NODE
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
    read_ids,
    read_labels,
    read_tables,
    require_use,
)
from skgcl.data import Graphs
from skgcl.preprocessing import SmilesToGraph

_OWN_ID = (
    "(molecule|mol|compound|cmpd|substance|ligand|drug).*(id|name)|(pubchem)?cid|id|name|title"
)
_OTHER_ID = "(assay|target|doc|document|activity|record|source|src|cell|batch|plate|well).*"
_SMI = re.compile(r"\.(smi|smiles|ism|cxsmiles|cxsmi)(\.gz)?$", re.IGNORECASE)
_SD = re.compile(r"\.(sdf|sd|mol)(\.gz)?$", re.IGNORECASE)


def holds_molecules(path: str) -> bool:
    """Return whether a file's name says that it holds molecules."""
    return bool(_SMI.search(path) or _SD.search(path))


def read_molecules(path: str, options: dict[str, Any]) -> tuple[Graphs, pd.Index, Any]:
    """Return the molecules, their ids and any labels."""
    smiles, labels = options.get("smiles", "smiles"), options.get("label")
    sheet = _read_sheet(path, options, [smiles, *listed(options.get("node_id")), *listed(labels)])
    column = sheet.find(smiles, "smiles")
    roles = Roles.among(options).by_table({}, {NODE: sheet})[NODE]
    id_column = next(iter(found(sheet, "node_id", roles.node_id)), None) or _own_id(sheet, column)
    ids = pd.Index(sheet.frame[column])
    if id_column != column:
        codes, distinct = read_ids(sheet, id_column)
        ids = distinct[codes]
    categorical = found(sheet, "categorical", roles.categorical)
    labels = read_labels(sheet, roles.label, categorical)
    require_use("categorical", categorical, list(labels))
    tell(f"{len(ids):,} molecules from column {column!r}, with ids from {id_column!r}")
    texts = sheet.frame[column].reset_index(drop=True)
    if isinstance(sheet, TextSheet):  # So that a message about a row gives its line.
        texts.index = "line " + sheet.frame.index.astype(str)
    graphs = SmilesToGraph(on_invalid=options.get("on_invalid", "raise")).transform(texts)
    remembered = {
        name: options[name] for name in ("smiles", "on_invalid", *LAYOUT) if name in options
    }
    reading = remembered | {"node_id": [id_column], "label": list(labels)}
    packed = pack(graphs)
    packed = packed._replace(graph=with_provenance(packed.graph, reading=reading))
    return graphs_of(packed, graphs.ids), ids, labels if labels.shape[1] else None


def _read_sheet(path: str, options: dict[str, Any], wanted: list[str]) -> Sheet:
    layout, file = {name: options[name] for name in LAYOUT if name in options}, Opened(path)
    is_smi = _SMI.search(path)
    first = file.content.lstrip().partition(b"\n")[0]
    has_spaces = "sep" not in layout and b"\t" not in first and re.match(rb"[^, ]+ ", first)
    has_header = re.match(rb"(?i)\W*\w*smiles", first)
    # The name is all that follows the first space, unless a header lists further columns.
    if is_smi and has_spaces and (len(first.split()) == 2 or not has_header):
        file.content = re.sub(rb"(?m)^[ \t]*([^\s#]\S*)[ \t]*", rb"\1\t", file.content)
        layout["sep"] = "tab"
    if is_smi and "header" not in layout and not has_header:
        sheet = read_tables({"edges": file}, layout | {"header": False}, {})["edges"]
        names = {"0": "smiles", "1": "name"}
        sheet.frame = sheet.frame.rename(
            columns={k: v for k, v in names.items() if k not in wanted}
        )
        return sheet
    return read_tables({"edges": file}, layout, {"edges": wanted})["edges"]


def _own_id(sheet: Sheet, smiles: str) -> str:
    """Return a column with one id for each molecule, which an export may list many times."""
    names = [name for name in sheet.columns if is_id_name(name) or is_named(name, _OWN_ID)]
    names = [name for name in names if not is_named(name, _OTHER_ID)]
    for name in sorted(names, key=lambda name: not is_named(name, _OWN_ID)):
        ids, molecules = Ids.of(sheet, sheet.frame[name]), sheet.frame[smiles]
        if ids.codes.min() >= 0 and molecules.groupby(ids.codes).nunique().max() <= 1:
            return name
    return smiles
