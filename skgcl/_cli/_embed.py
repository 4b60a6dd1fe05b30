"""``skgcl embed``."""

from argparse import ArgumentParser, Namespace

import numpy as np

from skgcl._cli import _input, _method, _output
from skgcl._cli._messages import given, refuse, tell
from skgcl._estimators._loading import load

SUMMARY = "learn a vector for each node of a graph, or for each molecule of a table"
EXAMPLES = """examples:
  skgcl embed edges.csv -o vectors.csv
  skgcl embed edges.csv --nodes people.csv --label churned --dimensions 64 \\
      --set n_hops=1 --save-model model.safetensors -o vectors.parquet
  skgcl embed new_edges.csv --nodes new_people.csv --model model.safetensors -o new.csv
  skgcl embed molecules.csv --smiles smiles -o molecules.npy
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's flags."""
    parser.usage = "%(prog)s EDGES [--nodes FILE] [options] -o OUT"
    add = parser.add_argument
    add("edges", metavar="EDGES", help="a CSV, TSV, edge list or Parquet file; may be gzipped")
    add("-o", "--output", metavar="OUT", required=True, help="a .csv, .csv.gz, .parquet or .npy")
    add("--save-model", metavar="FILE", help="also write the trained model")
    add("--model", metavar="FILE", help="apply a saved model, with no training")
    _method.add_arguments(parser)
    _input.add_arguments(parser)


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
    _output.write_embedding(arguments.output, samples.ids, embedding, model.get_feature_names_out())
    tell(f"wrote {len(embedding):,} rows of {embedding.shape[1]} numbers to {arguments.output}")
