"""Means and deviations over a study's seeds and splits."""

import json

import numpy as np
import pandas as pd

from skgcl._study._config import BASELINES
from skgcl.evaluation._internal import as_metrics


def summarize(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each setting, in which ``test_std`` is over all seeds and splits."""
    keys = ["dataset", "metric", "name", "params"]
    trials = trials.assign(square=trials["test"] ** 2 + trials["test_std"] ** 2)
    groups = trials.groupby(keys, sort=False)
    table = groups[["valid", "test", "square", "epochs", "seconds"]].mean()
    table["test_std"] = np.sqrt((table.pop("square") - table["test"] ** 2).clip(lower=0))
    return table.assign(seeds=groups.size()).reset_index()


def is_trained(rows: pd.DataFrame) -> pd.Series:
    """Tell the grid's rows from the baselines'."""
    return ~(rows["name"].isin(BASELINES) | rows["name"].str.startswith("untrained "))


def merits(rows: pd.DataFrame) -> pd.Series:
    """Return the validation scores, negated where lower is better."""
    signs = [as_metrics(name, is_regression=False)[name].sign for name in rows["metric"]]
    return rows["valid"] * signs


def varying_params(rows: pd.DataFrame) -> pd.DataFrame:
    """Return, as text, a column for each parameter in which the grid's rows differ."""
    cells = [json.loads(text) for text in rows["params"]]
    texts = [{key: _as_text(value) for key, value in cell.items()} for cell in cells]
    table = pd.DataFrame(texts, rows.index)[is_trained(rows)]
    return table.loc[:, table.nunique(dropna=False) > 1].reindex(rows.index).fillna("")


def format_summary(summary: pd.DataFrame) -> str:
    """Lay out a table for each data set, with a star on the best validation score."""
    parts = []
    for (dataset, metric), rows in summary.groupby(["dataset", "metric"], sort=False):
        merit = merits(rows)
        pairs = zip(rows["test"], rows["test_std"], strict=True)
        table = varying_params(rows).assign(
            valid=[f"{value:.4f}" for value in rows["valid"]],
            test=[f"{mean:.4f} +- {std:.4f}" for mean, std in pairs],
            seeds=rows["seeds"],
            seconds=rows["seconds"].round(1),
            best=np.where(merit == merit.max(), "*", ""),
        )
        parts.append(f"{dataset}, {metric}\n{table.set_axis(list(rows['name'])).to_string()}")
    return "\n\n".join(parts)


def _as_text(value: object) -> str:
    return " / ".join(map(_as_text, value)) if isinstance(value, list) else str(value)
