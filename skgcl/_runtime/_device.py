"""The one place where a device is chosen."""

import functools
import math
import os
import re

import torch
from torch.nn import functional as F

from skgcl._runtime._workers import count_workers, is_worker, take_seat
from skgcl._utils.messages import warn
from skgcl.exceptions import ParameterWarning


def resolve_device(device: str | torch.device) -> torch.device:
    """Return the device that a user's setting stands for, or explain why there is none."""
    name = str(device)
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    chosen = _accelerator(name)
    if (fault := _fault_of(chosen)) is None:
        return chosen
    if name != "auto":
        raise ValueError(f"device={name!r} cannot be used: {fault}. Use device='cpu'.")
    warn(
        f"The GPU {chosen} is visible but cannot be used, so the CPU is: {fault}. Mend that, or "
        "pass device='cpu'.",
        ParameterWarning,
    )
    return torch.device("cpu")


def with_float64(device: torch.device) -> torch.device:
    """Return the device, or the CPU if it has no float64."""
    return torch.device("cpu") if device.type == "mps" else device


def share_of_memory(device: torch.device) -> float:
    """Return the bytes of a CUDA device that fall to this process, among its fellow workers."""
    n_sharing = math.ceil(count_workers() / torch.cuda.device_count())
    return torch.cuda.get_device_properties(device).total_memory / n_sharing


def _accelerator(name: str) -> torch.device:
    if name in ("mps", "mps:0"):
        if not torch.backends.mps.is_available():
            raise ValueError(
                f"device={name!r} is not available: it needs a Mac with Apple's GPU, and a torch "
                "that was built for it. Use device='cpu' or device='auto'."
            )
        return torch.device("mps", 0)
    if not (match := re.fullmatch(r"auto|cuda(?::(\d+))?", name)):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda', 'cuda:N' or 'mps', got {name!r}.")
    if not torch.cuda.is_available():
        cause = "no GPU is visible"
        if not torch.backends.cuda.is_built():
            cause = f"torch {torch.__version__} was built without CUDA"
        raise ValueError(
            f"device={name!r} is not available: {cause}. Use device='cpu' or device='auto'."
        )
    if match[1] is None:
        return torch.device("cuda", _own_gpu(may_move=name == "auto"))
    if int(match[1]) >= (count := torch.cuda.device_count()):
        raise ValueError(
            f"device={name!r} is not available: the visible GPUs end at 'cuda:{count - 1}'. "
            "Choose one of them, or use device='auto'."
        )
    return torch.device(name)


def _own_gpu(may_move: bool) -> int:
    """Return the GPU that is picked for this process, or else the current one."""
    count = torch.cuda.device_count()
    if "LOCAL_RANK" in os.environ:  # From torchrun.
        return int(os.environ["LOCAL_RANK"]) % count
    try:
        current = torch.cuda.current_device()
    except RuntimeError:  # CUDA cannot start, which the trial that follows will report.
        return 0
    # A process that has moved on from the first GPU has chosen for itself.
    if current or count == 1 or not may_move or not is_worker():
        return current
    # dask-cuda shows each worker the GPUs in another order, so they go by the machine's names.
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return take_seat(tuple(listed.split(",")[:count] if listed else map(str, range(count))))[0]


def _fault_of(device: torch.device) -> str | None:
    """Say why a GPU cannot work, as one that is too old for this torch, or full."""
    try:
        _try_out(device)
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0].rstrip(".")
    return None


@functools.cache
def _try_out(device: torch.device) -> None:
    rows = torch.ones(2, 2, device=device)
    F.embedding_bag(rows.long(), rows @ rows, mode="sum").sum().item()
