"""The commands and their flags. This imports nothing slow, so that help comes at once."""

from argparse import ArgumentParser
from pathlib import Path

from skgcl._cli._flag_groups import (
    DATES,
    add_files,
    add_input,
    add_link_options,
    add_reasons,
    add_splits,
    add_training,
)
from skgcl._cli._values import assignment, comma_separated


def _embed(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl embed edges.csv -o vectors.csv
  skgcl embed edges.csv --nodes people.csv --label churned --dimensions 64 \\
      --set n_hops=1 --save-model model.safetensors -o vectors.parquet
  skgcl embed new_edges.csv --nodes new_people.csv --model model.safetensors -o new.csv
  skgcl embed molecules.csv --smiles smiles -o molecules.npy
"""
    add_files(parser, "a .csv, .csv.gz, .parquet or .npy")
    add_training(parser)
    add_input(parser, "--samples", "--date", "--as-of")


def _evaluate(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl evaluate edges.csv --nodes people.csv --label churned --method bgrl
  skgcl evaluate molecules.csv --smiles smiles --label solubility --metric rmse
  skgcl evaluate orders.csv --bipartite --time date --samples churn.csv --gap 60D
  skgcl evaluate orders.csv --bipartite --task links
  skgcl evaluate --dataset Cora --data-home data
"""
    parser.usage = "%(prog)s (EDGES --nodes FILE --label COLUMN | --dataset NAME) [options]"
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("edges", nargs="?", metavar="EDGES", help="a table of edges or a graph's file")
    add("--dataset", metavar="NAME", help="a benchmark, such as Cora, NCI1 or ogbg-molhiv")
    parser.add_argument("--data-home", metavar="FOLDER", help="by default $SKGCL_DATA")
    add = parser.add_argument_group(
        "scoring", "A benchmark's official splits are used, unless you ask for random ones."
    ).add_argument
    add("--task", choices=["labels", "links"], help="links holds out edges, and needs no labels")
    add("--held-out", metavar="FILE", help="for links: true edges that EDGES lacks, as the test")
    add("--relation", metavar="NAME", help="for links: the edges to score, if there are several")
    add("--by", choices=["random", "time", "latest"], help="for links: which edges are held out")
    add("--repeats", action="store_true", default=None, help="with --held-out: known links count")
    add("-k", type=int, metavar="N", help="for links: the length of the lists; by default 20")
    add_link_options(parser)
    add("--metric", action="append", metavar="NAME", help="accuracy, roc_auc, mae, rmse and more")
    add(
        "--probe",
        default="auto",
        metavar="NAME",
        help="the model: logistic, ridge, svm or random-forest",
    )
    add(
        "--splits",
        dest="n_splits",
        type=int,
        metavar="N",
        help="how many; by default 10, or 3 with --samples",
    )
    add(
        "--train-size",
        type=float,
        metavar="SHARE",
        help="of the labels, to learn from; by default 0.1",
    )
    add(
        "--test-size",
        type=float,
        metavar="SHARE",
        help="to test on; by default all but 0.1 for tuning",
    )
    add_splits(parser)
    add_training(parser)
    add_input(parser, "--samples", "--date", "--gap")


def _predict(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl predict edges.csv --nodes people.csv --label churned -o predictions.csv
  skgcl predict molecules.csv --smiles smiles --label solubility --save-model m.skgcl -o rest.csv
  skgcl predict new_molecules.csv --model m.skgcl -o new.csv
  skgcl predict orders.csv --bipartite --time date --samples churn.csv --gap 60D -o risks.csv
"""
    add = add_files(parser, "a .csv, .csv.gz or .parquet")
    add(
        "--task",
        choices=["classes", "numbers"],
        help="what the labels are; by default numbers if they have fractions",
    )
    add(
        "--coverage",
        type=float,
        metavar="SHARE",
        help="how often a number's interval should hold; by default 0.9",
    )
    add_reasons(parser, "neighbours or atoms", "samples")
    add_splits(parser)
    add_training(parser)
    add_input(parser, *DATES)


def _recommend(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl recommend orders.csv --source customer --target product --bipartite -k 20 -o offers.csv
  skgcl recommend friends.csv --nodes people.csv --save-model model.skgcl -o suggestions.csv
"""
    add = add_files(parser, "a .csv, .csv.gz or .parquet")
    add("-k", type=int, default=10, metavar="N", help="targets for each node; by default 10")
    add("--relation", metavar="NAME", help="the edges to recommend, if there are several types")
    add("--candidates", metavar="FILE", help="a table of the only targets to offer, by id")
    add("--repeats", action="store_true", help="also offer the targets that a node already has")
    add(
        "--show",
        action="extend",
        type=comma_separated,
        metavar="COLUMNS",
        help="the targets' columns to add",
    )
    add_reasons(parser, "past links", "sources")
    add_link_options(parser)
    add_training(parser)
    add_input(parser)


def _study(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl study examples/studies/temperature.toml --reduced --jobs 2
  skgcl study my.toml --set dataset=CiteSeer --set params.max_epochs=50 --set 'seeds=[0, 1]'

After a kill or a failure, the same command runs only the trials that are missing.
"""
    add = parser.add_argument
    add("config", type=Path, metavar="CONFIG", help="a TOML file")
    add(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="KEY=VALUE",
        help="change a key of the config, as in params.tau=0.2; may be repeated",
    )
    add("--reduced", action="store_true", help="apply the config's [reduced] table")
    add("-o", "--output", type=Path, metavar="TABLE", help="a CSV file; by default CONFIG's name")
    add("--data-home", metavar="FOLDER", help="by default $SKGCL_DATA")
    add("--plots", type=Path, metavar="FOLDER", help="also write pictures there")
    add("--jobs", type=int, default=1, metavar="N", help="trials at once; -1 for one on each core")


def _demo(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", default="auto", help="auto (the default), cpu, cuda:N or mps")
    add("--seed", type=int, default=0, help="seeds the data and training")
    add("--plots", type=Path, metavar="FOLDER", help="also write pictures there")


# Each has a module of its name, with a function `run`.
COMMANDS = {
    "embed": (_embed, "learn a vector for each node of a graph, or for each molecule of a table"),
    "predict": (_predict, "learn from the labels that a file has, and fill in its blank ones"),
    "recommend": (_recommend, "rank the targets that each node is most likely to link to"),
    "evaluate": (
        _evaluate,
        "score a linear model on a method's embedding, beside simple baselines",
    ),
    "study": (_study, "run the experiment that a config describes, and print means and deviations"),
    "demo": (_demo, "classify generated papers from five labels a class, offline"),
}
