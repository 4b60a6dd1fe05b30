"""PyG, imported without a warning that is meant for its own developers."""

import warnings

import torch  # noqa: F401  # Outside the block, which would undo the filters that it sets.

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    import torch_geometric  # noqa: F401
