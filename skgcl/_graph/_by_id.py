"""What goes by the nodes' ids, so that their order and unlinked nodes change nothing."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import category_name
from skgcl._graph._record import GraphRecord, memoized
from skgcl._utils.hashing import mix


@memoized()
def hashed_ids(graph: GraphRecord) -> np.ndarray:
    """Return a hash of each node's type and id. Model files rely on the values."""

    # As text, since one new id with a letter makes a file's ids all text.
    def hashed(ids: pd.Index) -> np.ndarray:
        texts = np.array([*map(category_name, ids.tolist())], dtype=object)
        return pd.util.hash_array(texts, categorize=False)

    if (ids := graph.ids).names != ["type", "id"]:
        return hashed(ids).view(np.int64)
    types, own = (hashed(level)[codes] for level, codes in zip(ids.levels, ids.codes, strict=True))
    return (mix(types) + own).view(np.int64)


def linked_by_id(hashes: np.ndarray, links: sp.csr_array) -> np.ndarray:
    """Return the rows of a matrix that have an entry, in the order of their nodes' hashes.

    An iterative solver's last digits follow the order of its rows, and a tie magnifies them.
    """
    linked = np.flatnonzero(abs(links).sum(axis=1))
    return linked[np.argsort(hashes[linked], kind="stable")]
