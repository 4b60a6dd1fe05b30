"""``skgcl embed``."""

from argparse import Namespace

import numpy as np

from skgcl._cli import _input, _method, _output
from skgcl._cli._messages import given, refuse, tell
from skgcl._loading import load


def run(arguments: Namespace) -> None:
    """Check all that can be checked, then read, train or load, and write."""
    _output.check_format(arguments.output)
    _output.check_destinations(
        given(arguments, ["output", "save_model"]).values(),
        (_input.input_paths(arguments) | given(arguments, ["model", "checkpoint"])).values(),
    )
    if arguments.model is None:
        model = _method.make_estimator(arguments)
        samples = _input.read_input(arguments)
        model.fit(samples.X)
    else:
        refuse(arguments, [*_method.TRAINING_FLAGS, "save_model"], "with --model, which is trained")
        model = load(arguments.model, device=arguments.device)
        samples = _input.read_input(arguments, model)
    if arguments.save_model is not None:
        model.save(arguments.save_model)
        tell(f"saved {type(model).__name__} to {arguments.save_model}")
    embedding = np.asarray(model.transform(samples.X))
    names, raw_ids = model.get_feature_names_out(), arguments.raw_ids
    _output.write_embedding(arguments.output, samples.ids, embedding, names, raw_ids)
    tell(f"wrote {len(embedding):,} rows of {embedding.shape[1]} numbers to {arguments.output}")
