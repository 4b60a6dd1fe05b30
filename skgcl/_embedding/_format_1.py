"""Fits from before the output was a list of blocks, in model files and in pickles."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from skgcl._embedding._blocks import Block, EncoderBlock, FeatureBlock, OwnBlock
from skgcl._embedding._scaling import GraphScaler

Blend = SimpleNamespace


def current_fields(
    *, output_scaler: Any = None, n_hops: int = 0, blend: Any = None, **state: Any
) -> dict[str, Any]:
    """Return the fields of a :class:`Fitted` that gives the same rows."""
    if "blocks" in state:
        return state
    blocks: dict[str, Block] = {"encoder": EncoderBlock(n_hops=n_hops, scaler=output_scaler)}
    scaler = output_scaler if blend is None else blend.scalers["encoder"]
    state["kind"] = "graphs" if isinstance(scaler, GraphScaler) else "nodes"
    if blend is None:
        return state | {"blocks": [*blocks.values()]}
    blocks.update(own=OwnBlock(), features=FeatureBlock(n_hops=n_hops, projection=blend.projection))
    for name, scaler in blend.scalers.items():
        rooted = replace(scaler, takes_roots=True) if isinstance(scaler, GraphScaler) else scaler
        blocks[name].scaler, blocks[name].axes = rooted, blend.axes[name]
    return state | {"blocks": [blocks[name] for name in blend.axes]}
