"""What the commands that train or load a model, and write a file, have in common."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from skgcl._cli import _input, _method, _output
from skgcl._cli._messages import given, refuse, tell
from skgcl._estimators import our_steps
from skgcl._storage import load, save


def prepare(
    arguments: Namespace, method: str, own_flags: Sequence[str] = ()
) -> tuple[Any, _input.Input]:
    """Check the destinations. Return the input, with a new embedder or a model with `method`.

    `own_flags` are those of the command's that concern training.
    """
    if _output.check_format(arguments.output) == ".npy" and method != "transform":
        raise ValueError(f"{arguments.output} could hold no ids. End it in .csv or .parquet.")
    others = [name for name in ("model", "checkpoint", "candidates") if name in arguments]
    _output.check_destinations(
        given(arguments, ["output", "save_model"]).values(),
        [*_input.input_files(arguments), *given(arguments, others).values()],
    )
    if arguments.model is None:
        return _method.make_estimator(arguments), _input.read_input(arguments)
    flags = [*_method.TRAINING_FLAGS, "save_model", *own_flags]
    refuse(arguments, flags, "with --model, which is trained")
    model = load(arguments.model, device=arguments.device)
    embedders = our_steps(getattr(model, "estimator_", model))
    if not hasattr(model, method) or len(embedders) != 1:
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, which cannot {method} a graph's "
            f"file. Pass one that 'skgcl {arguments.command} --save-model' wrote."
        )
    return model, _input.read_input(arguments, *embedders.values())


def keep(model: object, arguments: Namespace) -> None:
    """Save a model that has been trained, if that is asked for."""
    if arguments.save_model is not None:
        save(model, arguments.save_model)
        tell(f"saved {type(model).__name__} to {arguments.save_model}")
