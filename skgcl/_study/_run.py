"""Running the trials that a table lacks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from joblib import Parallel, delayed

from skgcl._study._table import ResultTable
from skgcl._study._trial import Trial


def unfinished(trials: Sequence[Trial], table: ResultTable) -> list[Trial]:
    """Return the trials that have no row, or whose latest run failed."""
    rows = table.read()
    done = set(rows.index[rows["error"] == ""])
    return [trial for trial in trials if trial.description["trial"] not in done]


def run_trials(
    trials: Sequence[Trial], table: ResultTable, n_jobs: int
) -> Iterator[dict[str, Any]]:
    """Yield each trial's row once it is in the table."""
    waiting = {trial.description["trial"]: trial for trial in trials}
    alone = False
    while waiting:
        # After a worker's death, trials run one by one until the one that kills it is found.
        batch = list(waiting.values())[: 1 if alone else None]
        run = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        try:
            for row in run(delayed(trial.run)() for trial in batch):
                table.append(row)
                del waiting[row["trial"]]
                yield row
        except BrokenExecutor:
            if alone:
                row = batch[0].description | {"error": "Its process died, perhaps out of memory."}
                table.append(row)
                del waiting[row["trial"]]
                yield row
            alone = not alone
