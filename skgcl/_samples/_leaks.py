"""Labels that have slipped in among the columns of whole graphs."""

from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import Table
from skgcl._samples._kinds import Samples
from skgcl._utils.messages import warn

_FEWEST_ROWS = 10  # Fewer may agree by chance.


def warn_if_labels_are_features(samples: Samples, y: Any) -> None:
    """Name a column that equals a column of y."""
    table = getattr(samples.features, "values", None)
    if not isinstance(table, Table) or y is None or np.ndim(y) not in (1, 2):
        return
    if not _FEWEST_ROWS <= len(y) == len(table):
        return
    for labels in np.asarray(y, object).reshape(len(y), -1).T:
        is_known = pd.notna(labels)
        for name, column in table.frame.items():
            if is_known.any() and (column.to_numpy(object)[is_known] == labels[is_known]).all():
                warn(
                    f"The feature {name!r} of the graphs equals y, so every score will be falsely "
                    "good. Drop that column from X."
                )
