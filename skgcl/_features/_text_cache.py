"""Encoding each text once, across the blocks, folds and fits that read it.

What is kept belongs to the table that first held the text, and ends with it.
"""

import threading
import types
import uuid
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from joblib.hashing import NumpyHasher

from skgcl._columns import Matrix, Table

_MAX_ENTRIES = 16  # For each table. A search may try any number of encoders.
_KEPT: WeakKeyDictionary[Table, list[tuple[Hashable, Any]]] = WeakKeyDictionary()
_FUNCTIONS: WeakKeyDictionary[types.FunctionType, str] = WeakKeyDictionary()
_LOCK = threading.Lock()


def keep(table: Table, key: Hashable, value: object) -> None:
    """Keep a value for as long as a table lives."""
    with _LOCK:
        _KEPT[table] = [*_KEPT.get(table, []), (key, value)][-_MAX_ENTRIES:]


def kept(key: Hashable) -> list[Any]:
    """Return what any living table keeps under a key."""
    with _LOCK:
        return [value for entries in _KEPT.values() for own, value in entries if own == key]


def encoded_once(
    table: Table, key: Hashable, texts: np.ndarray, encode: Callable[[np.ndarray], Matrix]
) -> Matrix:
    """Return a row for each text, and encode only those that no table keeps under this key."""
    codes, distinct = pd.factorize(texts)
    blocks, found, is_new = [], [], np.ones(len(distinct), bool)
    for known, rows in kept(key):
        places = known.get_indexer(pd.Index(distinct, dtype=object))
        found.append(np.flatnonzero(is_new & (places >= 0)))
        blocks.append(rows[places[found[-1]]])
        is_new[found[-1]] = False
    if is_new.any() or not blocks:
        found.append(np.flatnonzero(is_new))
        blocks.append(encode(distinct[is_new]))
        keep(table, key, (pd.Index(distinct[is_new], dtype=object), blocks[-1]))
    if len(blocks) > 1:
        blocks = [sp.vstack(blocks, "csr") if sp.issparse(blocks[0]) else np.vstack(blocks)]
    return blocks[0][np.argsort(np.concatenate(found))[codes]]


def identity_of(*values: object) -> str:
    """Return a name that copies of a user's objects share in this process, if they have one."""
    try:
        return _Hasher().hash(values)
    except Exception:  # Each kind of object that cannot be pickled has its own error.
        return uuid.uuid4().hex


class _Hasher(NumpyHasher):
    def save(self, value: object) -> None:
        # pickle would take a function by its name, and a tensor with its address.
        if isinstance(value, types.FunctionType):
            value = _FUNCTIONS.setdefault(value, uuid.uuid4().hex)
        elif isinstance(value, torch.Tensor) and value.layout == torch.strided:
            value = value.detach().cpu().flatten().view(torch.uint8).numpy()
        super().save(value)
