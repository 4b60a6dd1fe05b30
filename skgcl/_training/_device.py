"""The one place where a device is chosen."""

import os
import re

import torch

from skgcl._training._workers import own_gpu


def resolve_device(device: str | torch.device) -> torch.device:
    """Return the device that a user's setting stands for, or explain why there is none."""
    name = str(device)
    if name == "auto" or (
        name == "cuda" and "LOCAL_RANK" in os.environ and torch.cuda.is_available()
    ):
        name = f"cuda:{own_gpu()}" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', got {name!r}.")
    if not torch.cuda.is_available():
        cause = "no GPU is visible"
        if not torch.backends.cuda.is_built():
            cause = f"torch {torch.__version__} was built without CUDA"
        raise ValueError(
            f"device={name!r} is not available: {cause}. Use device='cpu' or device='auto'."
        )
    index = torch.cuda.current_device() if match[1] is None else int(match[1])
    if index >= (count := torch.cuda.device_count()):
        raise ValueError(
            f"device={name!r} is not available: the visible GPUs end at 'cuda:{count - 1}'. "
            "Choose one of them, or use device='auto'."
        )
    return torch.device("cuda", index)
