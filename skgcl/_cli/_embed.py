"""``skgcl embed``."""

from argparse import Namespace

import numpy as np

from skgcl._cli import _output
from skgcl._cli._messages import refuse, tell
from skgcl._cli._model import keep, prepare


def run(arguments: Namespace) -> None:
    """Check all that can be checked, then read, train or load, and write."""
    if arguments.samples is not None:
        refuse(arguments, ["as_of"], "with --samples, which has the dates")
    model, samples = prepare(arguments, "transform")
    if arguments.model is None:
        keep(model.fit(samples.X), arguments)
    embedding = np.asarray(model.transform(samples.X))
    names, raw_ids = model.get_feature_names_out(), arguments.raw_ids
    keys = _output.key_columns(samples.ids, samples.X)
    _output.write_embedding(arguments.output, keys, embedding, names, raw_ids)
    tell(f"wrote {len(embedding):,} rows of {embedding.shape[1]} numbers to {arguments.output}")
