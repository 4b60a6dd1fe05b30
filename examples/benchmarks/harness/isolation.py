"""Work in a fresh process, under limits of memory and time."""

import contextlib
import multiprocessing
import resource
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import psutil

# Children are forked from a server that has only imported: they start at once, and alike.
_CONTEXT = multiprocessing.get_context("forkserver")
_POLL_SECONDS = 0.1


def preload(modules: list[str]) -> None:
    """Name the modules that are imported once for all processes."""
    _CONTEXT.set_forkserver_preload(modules)


def run_isolated(
    work: Callable[[], dict[str, Any]], max_gigabytes: float, max_seconds: float
) -> dict[str, Any]:
    """Return the work's figures with its peak resident memory, or a status that says why not."""
    receiver, sender = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_report, args=(work, sender))
    with receiver:
        with sender:
            process.start()
        deadline = time.monotonic() + max_seconds
        try:
            while not receiver.poll(_POLL_SECONDS):
                if _resident_bytes(process.pid) > max_gigabytes * 1e9:
                    return {"status": f"over {max_gigabytes:g} GB"}
                if time.monotonic() > deadline:
                    return {"status": f"over {max_seconds:g} s"}
            return receiver.recv()
        except EOFError:
            process.join()
            return {"status": f"failed: exit code {process.exitcode}"}
        finally:
            process.kill()
            process.join()


def _resident_bytes(pid: int) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).memory_info().rss
    return 0


def _report(work: Callable[[], dict[str, Any]], sender: Connection) -> None:
    try:
        figures = work()
    except ModuleNotFoundError as error:
        sender.send({"status": f"{error.name} not installed"})
    except Exception as error:
        traceback.print_exc()
        sender.send({"status": f"failed: {type(error).__name__}"})
    else:
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        sender.send(figures | {"status": "ok", "peak_mb": round(peak / 1e6)})
