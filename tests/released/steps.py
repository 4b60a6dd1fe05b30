"""What the first steps of a fit do, in a form that another processor's rounding leaves alone.

Trained rows do not compare between processors. Adam moves a weight by the whole learning rate in
the direction of its gradient, also where that gradient is nothing but rounding. Weights whose
gradient is clearly not zero move alike everywhere.
"""

from contextlib import contextmanager

import numpy as np
import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

N_STEPS, N_WEIGHTS = 2, 48
# Relative errors. The second step starts from weights of which a few have moved by rounding.
TOLERANCES = {"gradient 1": 0.01, "update 1": 0.01, "gradient 2": 0.1, "update 2": 0.1}


@contextmanager
def recording():
    """Yield a list that gets the gradient and the change of all weights, for each step."""
    steps, before = [], []

    def flat(optimizer, of):
        weights = [each for group in optimizer.param_groups for each in group["params"]]
        return torch.cat([of(each).detach().flatten() for each in weights]).numpy()

    def begin(optimizer, *_):
        before[:] = [flat(optimizer, lambda each: each)]

    def end(optimizer, *_):
        gradient = flat(optimizer, lambda each: 0 * each if each.grad is None else each.grad)
        steps.append([gradient, flat(optimizer, lambda each: each) - before[0]])

    with register_optimizer_step_pre_hook(begin), register_optimizer_step_post_hook(end):
        yield steps


def pinned(steps):
    """Return the positions of some weights with a clear gradient, and their first steps."""
    steps = np.array(steps[:N_STEPS])
    sizes = np.abs(steps[0, 0])
    clear = np.flatnonzero(sizes > 0.02 * sizes.max())
    chosen = clear[:: len(clear) // N_WEIGHTS + 1]
    return np.vstack([chosen, *steps[:, :, chosen]], dtype=np.float32)


def assert_same_steps(steps, released, leaving_out=()):
    released = released[:, ~np.isin(released[0], leaving_out)]
    chosen, expected = released[0].astype(int), released[1:]
    actual = np.vstack(np.array(steps[:N_STEPS])[:, :, chosen])
    for (name, tolerance), now, then in zip(TOLERANCES.items(), actual, expected, strict=True):
        assert np.linalg.norm(now - then) <= tolerance * np.linalg.norm(then), name
