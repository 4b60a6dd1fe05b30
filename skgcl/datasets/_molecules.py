"""Benchmarks that come as tables of SMILES: MoleculeNet and samples of PCQM4M."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch_geometric.datasets import MoleculeNet

from skgcl._graph import cut, graphs_of
from skgcl.datasets._source import OptionError, Source, find
from skgcl.preprocessing._internal import import_ogb, read_smiles

_METRICS = dict.fromkeys(("esol", "freesolv", "lipo"), "rmse")
_METRICS |= dict.fromkeys(("pcba", "muv"), "average_precision")
_ORIGINS = {
    "esol": "Delaney 2004; ",
    "freesolv": "Mobley and Guthrie 2014; ",
    "bbbp": "Martins et al. 2012; ",
    "hiv": "NCI DTP AIDS Antiviral Screen; ",
}
_LSC_URL = "https://dgl-data.s3-accelerate.amazonaws.com/dataset/OGB-LSC"
_PCQM_FOLDERS = {"PCQM4M": "pcqm4m_kddcup2021", "PCQM4Mv2": "pcqm4m-v2"}


def molecule_sources() -> Iterator[Source]:
    """Yield MoleculeNet's sets, and both versions of PCQM4M."""
    for key, (name, remote, stem, _, _) in MoleculeNet.names.items():
        files = {f"{stem}.csv": MoleculeNet.url.format(remote)}
        credit = f"{_ORIGINS.get(key, '')}Wu et al. 2018 (MoleculeNet)"
        read = partial(_read_moleculenet, key)
        yield Source("MoleculeNet", name, credit, f"MoleculeNet/{key}/raw", files, read)
    for version, folder in _PCQM_FOLDERS.items():
        files = {"raw/data.csv.gz": f"{_LSC_URL}/{folder}.zip"}
        credit, read = "Nakata and Shimazaki 2017; Hu et al. 2021", partial(_read_pcqm, version)
        source = Source("OGB", version, credit, f"OGB/{folder}", files, read)
        yield source._replace(options=("n_samples", "random_state"))
        yield source._replace(name=f"{version}-10K", options=("random_state",))


def _read_moleculenet(key: str, folder: Path) -> dict[str, Any]:
    _, _, stem, smiles_column, target_columns = MoleculeNet.names[key]
    table = pd.read_csv(find(folder / f"{stem}.csv"))
    targets = pd.DataFrame(table.iloc[:, target_columns])
    return _parsed(table.iloc[:, smiles_column], targets) | {"metric": _METRICS.get(key, "roc_auc")}


def _read_pcqm(
    version: str, folder: Path, n_samples: int = 10_000, random_state: int = 0
) -> dict[str, Any]:
    table = pd.read_csv(folder / "raw/data.csv.gz", usecols=["smiles", "homolumogap"])
    table = table.dropna(subset="homolumogap")  # The test molecules' gaps are withheld.
    if n_samples > len(table):
        raise OptionError(
            f"n_samples={n_samples}, but {version} has only {len(table)} labelled molecules. "
            f"Call load_dataset({version!r}, n_samples=...) with at most that many."
        )
    # RandomState's streams are frozen, so a seed names the same sample in every numpy.
    order = np.random.RandomState(random_state).permutation(len(table))
    sample = table.iloc[np.sort(order[:n_samples])]
    parsed = _parsed(sample["smiles"], sample[["homolumogap"]])
    evaluator = getattr(import_ogb("ogb.lsc"), f"{version}Evaluator")()
    return parsed | {"metric": "mae", "evaluator": evaluator}


def _parsed(smiles: pd.Series, targets: pd.DataFrame) -> dict[str, Any]:
    """Return the valid molecules under their row numbers, and the others as `dropped`."""
    packed, faults = read_smiles(smiles.tolist())
    valid = np.delete(np.arange(len(smiles)), list(faults))
    kept = cut(packed, valid) if faults else packed
    dropped = smiles.iloc[list(faults)].to_frame("smiles").assign(reason=list(faults.values()))
    return {
        "X": graphs_of(kept, ids=smiles.index[valid]),
        "y": targets.apply(pd.to_numeric).to_numpy()[valid],
        "target_names": targets.columns.tolist(),
        "smiles": smiles.iloc[valid].str.strip(),
        "dropped": dropped,
    }
