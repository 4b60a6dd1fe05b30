"""The columns of labels."""

import pandas as pd

from skgcl._io._roles import ColumnNames, found, read_column
from skgcl._io._sheet import Sheet


def read_labels(nodes: Sheet, option: ColumnNames, categorical: list[str]) -> pd.DataFrame:
    """Return the label columns, under the table's own names."""
    columns = found(nodes, "label", option)
    return pd.DataFrame({name: read_column(nodes, name, categorical, "") for name in columns})
