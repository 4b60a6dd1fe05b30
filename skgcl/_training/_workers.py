"""Sharing a machine's cores and GPUs among the worker processes of a search."""

import functools
import itertools
import multiprocessing
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import joblib
import torch
from filelock import BaseFileLock, FileLock, Timeout
from skorch.callbacks import Callback

_LOANS: ContextVar[Path | None] = ContextVar("loans", default=None)
_count_cores = functools.cache(joblib.cpu_count)


def own_gpu() -> int:
    """Return the GPU for ``device="auto"``: one picked for this process, or the current one."""
    count, current = torch.cuda.device_count(), torch.cuda.current_device()
    if "LOCAL_RANK" in os.environ:  # From torchrun.
        return int(os.environ["LOCAL_RANK"]) % count
    is_worker = multiprocessing.parent_process() is not None or _dask_worker() is not None
    # A process that has moved on from the first GPU has chosen for itself.
    return _seat()[0] % count if is_worker and count > 1 and current == 0 else current


@contextmanager
def own_threads() -> Iterator[None]:
    """In a Dask worker, run torch on the cores that it was given. joblib caps its own workers."""
    before, worker = torch.get_num_threads(), _dask_worker()
    if worker is None:
        yield
        return
    torch.set_num_threads(worker.state.nthreads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Hold a lock, lending this process's cores to the holder for as long as it has to wait.

    A search hands one encoder's folds to all workers at once, and only one of them trains it.
    """
    lock, loans = FileLock(path), Path(f"{path}.{platform.node()}")
    n_threads, worker = torch.get_num_threads(), _dask_worker()
    loan = loans / f"{os.getpid()}-{worker.state.nthreads if worker else n_threads}"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        loans.mkdir(exist_ok=True)
        loan.touch()
        try:
            lock.acquire()
        finally:
            loan.unlink(missing_ok=True)
    token = _LOANS.set(loans)
    try:
        yield
    finally:
        _LOANS.reset(token)
        lock.release()
        if torch.get_num_threads() != n_threads:
            torch.set_num_threads(n_threads)


class BorrowCores(Callback):
    """Inside :func:`taking_turns`, also train on the cores of this machine's waiting workers."""

    def on_train_begin(self, net: Any, *args: Any, **kwargs: Any) -> None:
        """Note this process's own share."""
        self.own_, self.loans_ = torch.get_num_threads(), _LOANS.get()

    def on_batch_begin(self, net: Any, *args: Any, **kwargs: Any) -> None:
        """Take up new loans."""
        if self.loans_ is not None and self.loans_.is_dir():
            lent = sum(int(loan.name.split("-")[1]) for loan in self.loans_.glob("*-*"))
            wanted = max(min(self.own_ + lent, _count_cores()), self.own_)
            if wanted != torch.get_num_threads():
                torch.set_num_threads(wanted)


def _dask_worker() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_worker()
    return None


@functools.cache
def _seat() -> tuple[int, BaseFileLock]:
    """Take the lowest number that no living worker holds, and the lock that holds it."""
    folder = Path(tempfile.gettempdir(), f"skgcl-workers-{Path.home().name}")
    folder.mkdir(mode=0o700, exist_ok=True)
    for number in itertools.count():
        lock = FileLock(folder / f"{number}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return number, lock
