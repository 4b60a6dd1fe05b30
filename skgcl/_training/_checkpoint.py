"""Resuming a fit that was killed."""

import copy
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from skorch.callbacks import Callback, EarlyStopping, LRScheduler

from skgcl._storage import Archive, as_skorch, pack_history, unpack_history
from skgcl._training._callbacks import KeepBest
from skgcl._training._net import Net
from skgcl._training._parallel import from_first_process
from skgcl._utils.messages import warn
from skgcl._utils.random import generators
from skgcl.exceptions import StorageWarning, UnreadableFileError

_ARCHIVE = Archive("checkpoint", format=2, typed_since=2)
# Training goes on for at least this many times as long as the last write took.
_WORK_PER_WRITE = 10
_SECONDS_UNTIL_ABANDONED = 60

_NET_STATE = ("step_", "should_stop_", "lowest_loss_")
_CALLBACK_STATE = {
    KeepBest: ("best_epoch_", "best_weights_"),
    EarlyStopping: ("best_epoch_", "best_model_weights_", "misses_", "dynamic_threshold_"),
    LRScheduler: ("batch_idx_",),
}


class Resume(Callback):
    """Keep all that the next epoch depends on in a file, and begin from that file if it exists.

    It has to be the last callback, so that it sees and overrides what the others did.
    """

    def __init__(self, path: Path, writes: bool) -> None:
        self.path = path
        self.writes = writes  # Of several processes, one does.

    def on_train_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        """Restore an earlier run."""
        self.next_write_ = 0.0
        self.has_failed_ = False
        state = self._read() if self.writes else None
        if net.data_parallel:  # The others may be on machines without the folder.
            state = from_first_process(state, net.device)
        if state is None:
            return
        untrained = copy.deepcopy(_state_of(net))
        try:
            _restore(net, state)
        except (LookupError, RuntimeError, ValueError):  # A user's own code may have changed.
            _restore(net, untrained)
            warn(f"{self.path} does not fit this model, so the fit starts afresh.", StorageWarning)

    def on_epoch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Write the file, unless that would take much of the time."""
        if (start := time.monotonic()) >= self.next_write_:
            self._write(net)
            self.next_write_ = start + (1 + _WORK_PER_WRITE) * (time.monotonic() - start)

    def on_train_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Write the result, since embedding it may yet fail."""
        self._write(net)

    def _read(self) -> dict[str, Any] | None:
        try:
            return _ARCHIVE.read(self.path, lambda _: {}, expected=dict)
        except FileNotFoundError:
            return None
        except (OSError, UnreadableFileError) as error:
            cause = str(error).partition(". Replace it")[0]
            warn(
                f"The checkpoint is passed over, and the fit starts afresh. {cause}", StorageWarning
            )
            return None

    def _write(self, net: Net) -> None:
        if not self.writes:
            return
        net.read_losses()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            _ARCHIVE.write(self.path, _state_of(net))
        except (OSError, ValueError) as error:
            if not self.has_failed_:
                warn(f"The fit goes on without a new checkpoint: {error}", StorageWarning)
            self.has_failed_ = True


def remove_checkpoint(path: Path) -> None:
    """Remove the file, and any part of one that a killed run was writing."""
    with suppress(OSError):  # What is left behind only lets an equal fit end at once.
        path.unlink()
    for part in path.parent.glob(f".*.{path.name}"):
        with suppress(OSError):  # An equal fit may be writing it right now.
            if time.time() - part.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                part.unlink()


def _state_of(net: Net) -> dict[str, Any]:
    return {
        "history": pack_history(net.history),
        "net": {name: getattr(net, name) for name in _NET_STATE},
        "state_dicts": [owner.state_dict() for owner in _with_state_dicts(net)],
        "callbacks": [
            {name: value for name, value in vars(callback).items() if name in names}
            for callback, names in _stateful(net)
        ],
        "generators": [each.get_state() for each in generators()],
    }


def _restore(net: Net, state: dict[str, Any]) -> None:
    net.history = as_skorch(unpack_history(**state["history"]))
    for name in _NET_STATE:
        setattr(net, name, state["net"][name])
    for owner, own_state in zip(_with_state_dicts(net), state["state_dicts"], strict=True):
        owner.load_state_dict(own_state)
    for (callback, _), values in zip(_stateful(net), state["callbacks"], strict=True):
        vars(callback).update(values)
    for each, own_state in zip(generators(), state["generators"], strict=True):
        each.set_state(own_state)


def _with_state_dicts(net: Net) -> list[Any]:
    schedulers = [each.lr_scheduler_ for _, each in net.callbacks_ if isinstance(each, LRScheduler)]
    return [net.module_, net.optimizer_, *schedulers]


def _stateful(net: Net) -> list[tuple[Callback, tuple[str, ...]]]:
    return [
        (callback, names)
        for _, callback in net.callbacks_
        for kind, names in _CALLBACK_STATE.items()
        if isinstance(callback, kind)
    ]
