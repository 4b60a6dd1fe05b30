"""A fit's own random numbers, which leave the generators of its process alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

T = TypeVar("T")

_GENERATORS: ContextVar[dict[str, torch.Generator] | None] = ContextVar("own", default=None)
_TAKE_A_GENERATOR = {
    *("rand", "randn", "randint", "randperm", "bernoulli", "multinomial", "normal", "poisson"),
    *("bernoulli_", "cauchy_", "exponential_", "geometric_", "log_normal_", "normal_", "random_"),
    *("uniform_", "kaiming_uniform_", "binomial", "_standard_gamma", "_sample_dirichlet"),
}
_TAKE_NONE = ("dropout", "rrelu", "rand", "gumbel", "attention")


def generator(device: torch.device | str) -> torch.Generator | None:
    """Return the running fit's generator for a device. Outside a fit, None stands for torch's."""
    return (_GENERATORS.get() or {}).get(torch.device(device).type)


def generators() -> list[torch.Generator]:
    """Return all of the running fit's generators, the CPU's first."""
    return list((_GENERATORS.get() or {}).values())


def rand(*shape: int, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Draw uniform numbers below 1."""
    return torch.rand(*shape, **_options(device), dtype=dtype)


def randint(high: int, *shape: int, device: torch.device | str) -> Tensor:
    """Draw whole numbers below `high`."""
    return torch.randint(high, shape, **_options(device))


def randperm(count: int, device: torch.device | str) -> Tensor:
    """Draw an order."""
    return torch.randperm(count, **_options(device))


def _options(device: torch.device | str) -> dict[str, Any]:
    return {"device": device} | ({} if (own := generator(device)) is None else {"generator": own})


@contextmanager
def drawing_from(own: dict[str, torch.Generator]) -> Iterator[None]:
    """Give this thread a generator for each type of device."""
    token = _GENERATORS.set(own)
    try:
        yield
    finally:
        _GENERATORS.reset(token)


def replayable(function: Callable[..., T]) -> Callable[..., T]:
    """Return a function whose later calls, in any thread, repeat the draws of its first."""
    own = _GENERATORS.get() or {}
    states: dict[str, Tensor] = {}

    def call(*arguments: Any) -> T:
        if not states:
            states.update({kind: each.get_state() for kind, each in own.items()})
            return function(*arguments)
        copies = {kind: torch.Generator(own[kind].device).set_state(states[kind]) for kind in own}
        with drawing_from(copies), Redirected():
            return function(*arguments)

    return call


class Redirected(TorchFunctionMode):
    """Within this, code that asks for torch's generators gets the fit's. It slows every call."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        is_random = name in _TAKE_A_GENERATOR or any(word in name for word in _TAKE_NONE)
        if not is_random or kwargs.get("generator") is not None:
            return function(*args, **kwargs)
        devices = (each.device for each in (*args, *kwargs.values()) if isinstance(each, Tensor))
        device = torch.device(kwargs.get("device") or next(devices, torch.get_default_device()))
        if (own := generator(device)) is None:
            return function(*args, **kwargs)
        if name in _TAKE_A_GENERATOR:
            return function(*args, **kwargs | {"generator": own})
        with _lent(own):
            return function(*args, **kwargs)


@contextmanager
def _lent(own: torch.Generator) -> Iterator[None]:
    """Put a generator's state into torch's for one call that takes no generator."""
    read: Any = torch.get_rng_state
    write: Any = torch.set_rng_state
    if own.device.type != "cpu":
        module = torch.get_device_module(own.device)
        read = partial(module.get_rng_state, own.device)
        write = partial(module.set_rng_state, device=own.device)
    before = read()
    write(own.get_state())
    try:
        yield
    finally:
        own.set_state(read())
        write(before)
