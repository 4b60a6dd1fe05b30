"""Rebuild the tables of the manual from the runner's tables in results/.

    python examples/studies/report.py

Each table stands between two comments that name it, and the text around them is left as it is.
"""

import json
import re
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
PAGES = [HERE.parents[1] / "docs" / name for name in ("results.md", "empirical-study.md")]
KINDS = ["raw features", "FeaturePropagation", "hops side by side", "SpectralFeatures"]
KINDS += ["WeisfeilerLehman", "untrained"]
ERRORS = ("mae", "rmse")
METRICS = {"accuracy": "", "roc_auc": " (ROC-AUC)", "mae": " (MAE)", "rmse": " (RMSE)"}

PUBLISHED = {
    "bgrl": {"Computers": 89.81, "CS": 93.29, "Physics": 95.31},
    "grace": {"Cora": 81.9, "CiteSeer": 71.2, "PubMed": 80.6},
    "dgi": {"Cora": 82.3},
    "mvgrl": {"Cora": 83.5},
    "barlow-twins": {"Cora": 81.0},
    "vicreg": {"Cora": 81.1},
    "graphcl": {"NCI1": 77.9, "PROTEINS": 74.4, "COLLAB": 71.4},
    "infograph": {"IMDB-MULTI": 49.7},
    "molhiv": {"ogbg-molhiv": 65.18},
}
# The supplement's figures, in the order of the configs' grids.
STUDY = {
    "table-s8": [55.86, 63.21, 65.18, 63.36, 57.82, 56.79, 56.88, 56.78],
    "table-s9": [65.22, 62.02, 60.56, 62.08, 62.98, 60.12, 64.12, 61.51, 60.46],
    "table-s10": [89.81, 87.42, 88.64, 87.97, 87.45, 57.80, 88.32, 62.88],
}


def read(name: str) -> pd.DataFrame:
    """Return a row for each setting, with its mean and deviation over seeds and splits."""
    trials = pd.read_csv(HERE / "results" / f"{name}.csv").drop_duplicates("trial", keep="last")
    trials = trials[trials["error"].isna()]
    trials["square"] = trials["test"] ** 2 + trials["test_std"] ** 2
    groups = trials.groupby(["dataset", "metric", "name", "params"], sort=False)
    means = groups[["test", "square", "epochs"]].mean()
    rows = means.assign(seeds=groups.size()).reset_index()
    # In the config's order, whichever data set happened to run first.
    path = HERE / f"{name.replace('published-', 'published/')}.toml"
    config = tomllib.loads(path.read_text("utf-8"))
    order = np.atleast_1d(config.get("reduced", {}).get("dataset", config["dataset"])).tolist()
    rows = rows.sort_values("dataset", key=lambda names: names.map(order.index), kind="stable")
    scale = np.where(rows["metric"].isin(ERRORS), 1, 100)
    rows["std"] = scale * np.sqrt((rows["square"] - rows["test"] ** 2).clip(lower=0))
    rows["test"] *= scale
    rows["title"] = rows["dataset"] + rows["metric"].map(METRICS)
    rows["kind"] = rows["name"].str.replace(r"untrained .*", "untrained", regex=True)
    rows["is_trained"] = ~rows["kind"].isin(KINDS)
    rows["mean"] = [number(row.test, row.metric) for row in rows.itertuples()]
    spreads = [f" ± {number(row.std, row.metric)}" * (row.std > 1e-4) for row in rows.itertuples()]
    rows["score"] = rows["mean"] + spreads
    return rows


def number(value: float, metric: str) -> str:
    return f"{value:.3f}" if metric in ERRORS else f"{value:.1f}"


def with_best_in_bold(rows: pd.DataFrame) -> pd.DataFrame:
    merit = rows["mean"].astype(float) * np.where(rows["metric"].isin(ERRORS), -1, 1)
    is_best = merit == merit.groupby(rows["dataset"]).transform("max")
    return rows.assign(score=rows["score"].mask(is_best, "**" + rows["score"] + "**"))


def pivot(rows: pd.DataFrame, index: str, columns: str, values: str = "score") -> pd.DataFrame:
    table = rows.pivot(index=index, columns=columns, values=values)
    return table.loc[rows[index].unique(), rows[columns].unique()]


def defaults(name: str) -> pd.DataFrame:
    rows = with_best_in_bold(read(name))
    table = pivot(rows, "title", "kind")
    table = table[[kind for kind in [*KINDS, "GCL"] if kind in table]]
    trained = rows[rows["is_trained"]].set_index("title")
    return table.assign(seeds=trained["seeds"])


def methods() -> pd.DataFrame:
    rows = read("methods")
    before, after = rows[~rows["is_trained"]], rows[rows["is_trained"]]
    before = before.assign(name=before["name"].str.removeprefix("untrained "))
    return pivot(before, "name", "title", "mean") + " → " + pivot(after, "name", "title", "mean")


def published() -> pd.DataFrame:
    lines = {}
    for config, scores in PUBLISHED.items():
        for dataset, rows in read(f"published-{config}").groupby("dataset", sort=False):
            ours, means = rows[rows["is_trained"]].iloc[0], rows.set_index("kind")["mean"]
            gap = ours["test"] - scores[dataset]
            lines[f"{ours['name']}, {ours['title']}"] = {
                "FeaturePropagation": means.get("FeaturePropagation"),
                "untrained": means.get("untrained"),
                "trained": ours["score"],
                "published": scores[dataset],
                "gap": f"{gap:+.2f}",
                "epochs": round(ours["epochs"]),
                "seeds": ours["seeds"],
            }
    return pd.DataFrame.from_dict(lines, orient="index")


def grid(name: str, with_keys: bool = False) -> pd.DataFrame:
    """Return a row for each cell, named by the values that vary, and a column for each data set."""
    rows = with_best_in_bold(read(name))
    cells = rows[rows["is_trained"]]
    settings = [{k: str(v) for k, v in json.loads(text).items()} for text in cells["params"]]
    table = pd.DataFrame(settings, cells.index)
    varies = table.groupby(cells["dataset"]).nunique(dropna=False).max() > 1

    def label(values: Any) -> str:
        pairs = values.dropna().items()
        return ", ".join(f"`{k}={v}`" if with_keys else v for k, v in pairs) or "defaults"

    labels = table.loc[:, varies].apply(label, axis=1)
    result = pivot(
        rows.assign(label=labels.reindex(rows.index).fillna(rows["kind"])), "label", "title"
    )
    if name in STUDY:
        result["published"] = pd.Series(STUDY[name], labels.unique()).map("{:.2f}".format)
    return result.rename_axis("" if with_keys else ", ".join(varies.index[varies]))


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "ablation": partial(grid, "ablation", with_keys=True),
    "methods": methods,
    "published": published,
}


def as_markdown(table: pd.DataFrame) -> str:
    corner = "" if table.index.name in (None, "title", "name") else table.index.name
    lines = [[corner, *table.columns], ["---"] * (table.shape[1] + 1)]
    lines += [list(row) for row in table.astype(object).fillna("").itertuples()]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rebuilt(page: str) -> str:
    """Return the page with each table made anew."""

    def fill(match: re.Match[str]) -> str:
        usual = defaults if match[1].startswith("defaults-") else grid
        table = TABLES.get(match[1], partial(usual, match[1]))()
        return f"<!-- table: {match[1]} -->\n\n{as_markdown(table)}\n<!-- end -->"

    return re.sub(r"<!-- table: ([\w-]+) -->.*?<!-- end -->", fill, page, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rebuilt(page.read_text("utf-8")), "utf-8")
