"""Running the trials that a table lacks."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs

from skgcl._study._table import ResultTable
from skgcl._study._trial import Trial


def unfinished(trials: Sequence[Trial], table: ResultTable) -> list[Trial]:
    """Return the trials whose latest row has no score."""
    done = set(table.read().dropna(subset="test").index)
    return [trial for trial in trials if trial.description["trial"] not in done]


def run_trials(
    trials: Sequence[Trial], table: ResultTable, n_jobs: int
) -> Iterator[dict[str, Any]]:
    """Yield each trial's row once it is in the table."""
    waiting = {trial.description["trial"]: trial for trial in trials}
    n_suspects = 0
    while waiting:
        # After a worker's death, the trials that were under way run one by one.
        is_suspect, n_suspects = n_suspects > 0, max(n_suspects - 1, 0)
        batch = list(waiting.values())[: 1 if is_suspect else None]
        run = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        try:
            for row in run(delayed(_run)(trial, os.getpid()) for trial in batch):
                table.append(row)
                del waiting[row["trial"]]
                yield row
        except BrokenExecutor:
            if not is_suspect:
                n_suspects = effective_n_jobs(n_jobs)
                continue
            row = batch[0].description | {"error": "Its process died, perhaps out of memory."}
            table.append(row)
            del waiting[row["trial"]]
            yield row


def _run(trial: Trial, study: int) -> dict[str, Any]:
    if study in (each.pid for each in psutil.Process().parents()):
        _end_with(study)
    return trial.run()


@cache
def _end_with(parent: int) -> None:
    """End this worker once its study is killed, or it would take cores from the resumed one."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            study = psutil.Process(parent)
            while study.is_running() and study.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
