"""The commands and their flags. This imports nothing slow, so that help comes at once."""

import ast
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from skgcl._cli._actions import StoreAll
from skgcl._utils.catalog import ESTIMATOR_NAMES, short_name

_METHODS = sorted(map(short_name, ESTIMATOR_NAMES))
_OUTER_COMMA = re.compile(r",(?![^(\[]*[)\]])")
_WORDS = {"true": True, "false": False, "none": None}
_DATES = {
    "--samples": ("FILE", "a table of ids, cut-off dates and any labels; needs --time"),
    "--date": ("COLUMN", "the cut-offs in --samples; by default its one column of dates"),
    "--gap": ("TIME", "how long a label takes to become known, as in 60D"),
    "--as-of": ("DATE", "write a row for each node as it stood at this date"),
}


def _embed(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl embed edges.csv -o vectors.csv
  skgcl embed edges.csv --nodes people.csv --label churned --dimensions 64 \\
      --set n_hops=1 --save-model model.safetensors -o vectors.parquet
  skgcl embed new_edges.csv --nodes new_people.csv --model model.safetensors -o new.csv
  skgcl embed molecules.csv --smiles smiles -o molecules.npy
"""
    _add_files(parser, "a .csv, .csv.gz, .parquet or .npy")
    _add_training(parser)
    _add_input(parser, "--samples", "--date", "--as-of")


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
    _add_link_options(parser)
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
    _add_splits(parser)
    _add_training(parser)
    _add_input(parser, "--samples", "--date", "--gap")


def _predict(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl predict edges.csv --nodes people.csv --label churned -o predictions.csv
  skgcl predict molecules.csv --smiles smiles --label solubility --save-model m.skgcl -o rest.csv
  skgcl predict new_molecules.csv --model m.skgcl -o new.csv
  skgcl predict orders.csv --bipartite --time date --samples churn.csv --gap 60D -o risks.csv
"""
    add = _add_files(parser, "a .csv, .csv.gz or .parquet")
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
    _add_reasons(parser, "neighbours or atoms", "samples")
    _add_splits(parser)
    _add_training(parser)
    _add_input(parser, *_DATES)


def _recommend(parser: ArgumentParser) -> None:
    parser.epilog = """examples:
  skgcl recommend orders.csv --source customer --target product --bipartite -k 20 -o offers.csv
  skgcl recommend friends.csv --nodes people.csv --save-model model.skgcl -o suggestions.csv
"""
    add = _add_files(parser, "a .csv, .csv.gz or .parquet")
    add("-k", type=int, default=10, metavar="N", help="targets for each node; by default 10")
    add("--relation", metavar="NAME", help="the edges to recommend, if there are several types")
    add("--candidates", metavar="FILE", help="a table of the only targets to offer, by id")
    add("--repeats", action="store_true", help="also offer the targets that a node already has")
    add(
        "--show",
        action="extend",
        type=_split,
        metavar="COLUMNS",
        help="the targets' columns to add",
    )
    _add_reasons(parser, "past links", "sources")
    _add_link_options(parser)
    _add_training(parser)
    _add_input(parser)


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


def _add_files(parser: ArgumentParser, formats: str) -> Callable[..., Any]:
    parser.usage = "%(prog)s EDGES [--nodes FILE] [options] -o OUT"
    add = parser.add_argument
    add("edges", metavar="EDGES", help="a table of edges or a graph's file; may be gzipped")
    add("-o", "--output", metavar="OUT", required=True, help=formats)
    add("--raw-ids", action="store_true", help="in CSV, leave ids such as =1+1 unescaped")
    add("--save-model", metavar="FILE", help="also write the trained model")
    add("--model", metavar="FILE", help="apply a saved model, with no training")
    return add


def _add_reasons(parser: ArgumentParser, parts: str, rows: str) -> None:
    add = parser.add_argument_group(
        "reasons", "The model runs again for each node that is tried."
    ).add_argument
    add("--reasons", type=int, metavar="N", help=f"also write the N {parts} that matter most")
    add(
        "--reasons-for",
        action="extend",
        type=_split,
        metavar="IDS",
        help=f"only for these {rows}, which is faster",
    )


def _add_splits(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("splits", "By default, labels are held out at random.")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--by-scaffold",
        action="store_true",
        default=None,
        help="test on molecules with new ring systems",
    )
    add("--by-group", metavar="COLUMN", help="test on rows with new values in this column")
    add("--by-time", metavar="COLUMN", help="test on the rows that are latest in this column")


def _add_link_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--horizon", metavar="TIME", help="for links: how far to look ahead, as in 28D, or none")
    add("--no-filters", action="store_true", default=None, help="for links: fewer, faster signals")


def _add_training(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add(
        "--method",
        type=short_name,
        choices=_METHODS,
        metavar="NAME",
        help=f"{', '.join(_METHODS)}; by default gcl",
    )
    add(
        "--dimensions",
        dest="n_components",
        type=int,
        metavar="N",
        help="the number of columns in the embedding",
    )
    add(
        "--epochs",
        dest="max_epochs",
        type=int,
        metavar="N",
        help="passes of training; by default the method's own",
    )
    add(
        "--seed",
        dest="random_state",
        type=int,
        metavar="N",
        help="makes the run repeatable; by default 0",
    )
    add("--device", help="auto (the default), cpu, cuda:N or mps")
    add("--checkpoint", metavar="FOLDER", help="keep progress here, and resume from it")
    add(
        "--set",
        action="append",
        type=assignment,
        metavar="KEY=VALUE",
        help="any parameter of the estimator, as in n_hops=1; may be repeated",
    )


def _add_input(parser: ArgumentParser, *dates: str) -> None:
    group = parser.add_argument_group("input", "COLUMNS are separated by commas.")
    add = group.add_argument
    columns: dict[str, Any] = {"action": "extend", "type": _split, "metavar": "COLUMNS"}
    add(
        "--nodes",
        action=StoreAll,
        metavar="FILE",
        help="a table with a row for each node; repeat it for each type, as FILE or TYPE=FILE",
    )
    add("--sparse-features", metavar="FILE", help="rows of node id, feature id and maybe value")
    add(
        "--format", metavar="NAME", help="graphml, matrix, edge-index and more; by default detected"
    )
    add(
        "--source",
        metavar="COLUMN",
        help="where edges start; by default source, src, from, or the first column",
    )
    add(
        "--target",
        metavar="COLUMN",
        help="where edges end; by default target, dst, to, or the second column",
    )
    add(
        "--weight",
        metavar="COLUMN",
        help="the edges' strengths, or none; by default a column named weight",
    )
    add("--edge-attr", **columns, help="the edges' columns to use, or none; by default all others")
    add("--node-id", "--id", metavar="COLUMN", help="the ids of the nodes or molecules")
    add(
        "--features",
        **columns,
        help="the nodes' columns to use, or none; by default all but ids, labels and constants, "
        "and for molecules none",
    )
    add("--label", **columns, help="what you predict, which is kept out of the features")
    add("--categorical", **columns, help="categories that look like numbers or ids")
    add("--text", **columns, help="columns of free text; long distinct phrases are detected")
    add("--time", metavar="COLUMN", help="the edges' dates")
    add("--edge-type", metavar="COLUMN", help="each edge's type, such as viewed or bought")
    either = group.add_mutually_exclusive_group().add_argument
    sides: dict[str, Any] = {"dest": "bipartite", "default": None}
    either("--bipartite", action="store_true", **sides, help="the two ends are two types of node")
    either("--no-bipartite", action="store_false", **sides, help="they are one type")
    add("--node-type", metavar="TYPE", help="take only this type's nodes as samples")
    add(
        "--directed",
        action="store_true",
        default=None,
        help="an edge from a to b is not one from b to a",
    )
    add("--duplicates", choices=["sum", "first", "error"], help="repeated edges; by default sum")
    add("--no-self-loops", action="store_true", default=None, help="drop edges like a,a")
    add("--smiles", metavar="COLUMN", help="read the file as molecules, one in each row")
    add("--on-invalid", choices=["raise", "placeholder"], help="what an invalid SMILES gives")
    add("--strip-salts", action="store_true", default=None, help="drop counter-ions and solvents")

    parser.set_defaults(**{name[2:].replace("-", "_"): None for name in _DATES})
    if dates:
        group = parser.add_argument_group("dates", "A sample sees only the events before its date.")
        for name in dates:
            group.add_argument(name, metavar=_DATES[name][0], help=_DATES[name][1])

    add = parser.add_argument_group(
        "file layout",
        "Detected unless given. A value is for every file or, after edges=, nodes=, samples=\n"
        "or sparse-features=, for that one: --header edges=no --header nodes=yes.",
    ).add_argument
    add("--sep", action="append", type=_for_table(str), help="such as ; or ::, tab or whitespace")
    add("--decimal", action="append", type=_for_table(str), metavar="MARK", help="'.' or ','")
    add("--encoding", action="append", type=_for_table(str), metavar="NAME", help="as in cp1251")
    add("--header", action="append", type=_for_table(_yes_or_no), metavar="{yes,no}")


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "no"):
        raise ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text.lower() == "yes"


def _for_table(convert: Callable[[str], Any]) -> Callable[[str], tuple[str | None, Any]]:
    def parse(text: str) -> tuple[str | None, Any]:
        table, _, value = text.partition("=")
        if value and table[:1].isalpha():  # A separator may be "=>".
            return table.replace("-", "_"), convert(value)
        return None, convert(text)

    return parse


def assignment(text: str) -> tuple[str, Any]:
    """Read ``KEY=VALUE``, where the value is a Python literal, a list, or else a string."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, _value(value)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        if text.startswith("[") and text.endswith("]"):  # A shell may have taken the quotes.
            return [_value(item.strip()) for item in _OUTER_COMMA.split(text[1:-1])]
        return _WORDS.get(text.lower(), text)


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
