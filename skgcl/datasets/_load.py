"""One loader for every benchmark."""

import lzma
import os
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_count
from skgcl.datasets._names import look_up
from skgcl.datasets._source import OptionError, Source, fetch

# What the readers of text, archives and pickles raise on a cut or foreign file.
_DAMAGE = (ValueError, LookupError, EOFError, OSError, pickle.UnpicklingError)
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def load_dataset(
    name: str,
    data_home: str | os.PathLike[str] | None = None,
    *,
    download_if_missing: bool = True,
    use_attributes: bool = False,
    n_samples: int | None = None,
    random_state: int | None = None,
) -> Bunch:
    """Load a benchmark, with its official splits and metric.

    Raw files are read from the folders that PyG and ogb use, and only a download writes there.
    Molecules that rdkit cannot read are left out, with a warning.

    Parameters
    ----------
    name : str
        Such as "Cora", "WikiCS", "Amazon-Photo", "Coauthor-CS", "Airports-USA", "tolokers",
        "NCI1", "BBBP", "ogbn-arxiv", "ogbg-molhiv" or "PCQM4M-10K", in any case. "TU/NAME" is any
        set of the TU collection.
    data_home : path, optional
        The folder of all data sets. By default ``$SKGCL_DATA``, or else ``skgcl`` under
        ``$XDG_CACHE_HOME`` or ``~/.cache``.
    download_if_missing : bool, default=True
        If False, missing files are an error that says where to get and put them.
    use_attributes : bool, default=False
        For TU sets, whether continuous node and edge attributes come before the one-hot labels.
    n_samples : int, optional
        For "PCQM4M" and "PCQM4Mv2", how many labelled molecules to draw; by default 10,000.
    random_state : int, optional
        The seed of that draw; by default 0.

    Returns
    -------
    Bunch
        X : Nodes or Graphs
            The samples.
        y : ndarray of shape (n_samples,) or (n_samples, n_tasks)
            Their targets. With several tasks, NaN marks a missing one.
        splits : Splits or None
            The official splits, if there are any.
        metric : str
            The usual metric, as :func:`~skgcl.evaluation.linear_evaluation` names it.
        name, DESCR : str
            The proper name, and a description with the credit.
        evaluator : object or None
            ogb's own evaluator, for its sets.
        smiles, target_names, dropped : Series, list and DataFrame
            For MoleculeNet and PCQM4M only. ``dropped`` has the invalid SMILES with the reasons.
            The tables' indices and ``X.ids`` are row numbers in the file.

    Examples
    --------
    >>> from skgcl import GRACE
    >>> from skgcl.datasets import load_dataset
    >>> from skgcl.evaluation import linear_evaluation
    >>> cora = load_dataset("Cora")  # doctest: +SKIP
    >>> linear_evaluation(GRACE(), cora.X, cora.y, splits=cora.splits)  # doctest: +SKIP
    >>> load_dataset("Kora")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: No data set is called 'Kora'. Did you mean 'Cora'? ...
    """
    home = resolve_home(data_home)
    source = look_up(name, home)
    options = _check_options(source, use_attributes, n_samples, random_state)
    folder = fetch(source, home, download_if_missing)
    try:
        dataset = Bunch(**{"splits": None, "evaluator": None} | source.read(folder, **options))
        dataset.y = _check_targets(dataset.y, len(dataset.X))
    except (OptionError, PermissionError):
        raise
    except (*_DAMAGE, *_DAMAGED_ARCHIVE) as error:
        raise ValueError(
            f"The files of {source.name} in {folder} cannot be read: {str(error).rstrip('.')}. If "
            "they are cut or damaged, delete them and load again."
        ) from error
    dataset.update(name=source.name, DESCR=_describe(source, dataset))
    if len(dropped := dataset.get("dropped", ())):
        warn(
            f"{source.name} has {len(dropped)} invalid SMILES, which are left out of X and y: "
            f"rows {abridged(dropped.index.tolist())}. The result's `dropped` gives the reasons."
        )
    return dataset


def resolve_home(data_home: str | os.PathLike[str] | None) -> Path:
    """Return the folder of all data sets."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "skgcl")
    return Path(data_home or os.environ.get("SKGCL_DATA") or cache).expanduser().absolute()


def _check_options(
    source: Source, use_attributes: bool, n_samples: int | None, random_state: int | None
) -> dict[str, Any]:
    options = {
        "use_attributes": (use_attributes or None, "the TU sets"),
        "n_samples": (n_samples, "'PCQM4M' and 'PCQM4Mv2'"),
        "random_state": (random_state, "the samples of PCQM4M"),
    }
    for option, (value, takers) in options.items():
        if value is not None and option not in source.options:
            raise ValueError(
                f"{option}={value!r} has no effect on {source.name}, only on {takers}. Omit it."
            )
    if n_samples is not None:
        check_count("n_samples", n_samples)
    if random_state is not None:
        check_count("random_state", random_state, minimum=0)
    return {option: value for option, (value, _) in options.items() if value is not None}


def _check_targets(y: np.ndarray, n_samples: int) -> np.ndarray:
    if len(y) != n_samples:
        raise ValueError(f"there are {len(y)} targets for {n_samples} samples")
    return np.array(y[:, 0] if y.shape[1:] == (1,) else y)


def _describe(source: Source, dataset: Bunch) -> str:
    n_tasks = 1 if dataset.y.ndim == 1 else dataset.y.shape[1]
    return (
        f"{source.name} ({source.family}): {dataset.X!r}\n"
        f"Tasks: {n_tasks}. Metric: {dataset.metric}. "
        f"Official splits: {len(dataset.splits or ()) or 'none'}.\n"
        f"Credit: {source.credit}. The authors' terms of use apply.\n"
        f"From: {next(iter(source.files.values())).rpartition('/')[0]}"
    )
