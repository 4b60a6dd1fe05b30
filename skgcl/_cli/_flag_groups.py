"""The flags that several commands share. This imports nothing slow."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from skgcl._cli._actions import StoreAll
from skgcl._cli._values import assignment, comma_separated, for_table, yes_or_no
from skgcl._utils.catalog import ESTIMATOR_NAMES, short_name

_METHODS = sorted(map(short_name, ESTIMATOR_NAMES))
DATES = {
    "--samples": ("FILE", "a table of ids, cut-off dates and any labels; needs --time"),
    "--date": ("COLUMN", "the cut-offs in --samples; by default its one column of dates"),
    "--gap": ("TIME", "how long a label takes to become known, as in 60D"),
    "--as-of": ("DATE", "write a row for each node as it stood at this date"),
}


def add_files(parser: ArgumentParser, formats: str) -> Callable[..., Any]:
    """Add the input, the output and the model. Return what adds further flags."""
    parser.usage = "%(prog)s EDGES [--nodes FILE] [options] -o OUT"
    add = parser.add_argument
    add("edges", metavar="EDGES", help="a table of edges or a graph's file; may be gzipped")
    add("-o", "--output", metavar="OUT", required=True, help=formats)
    add("--raw-ids", action="store_true", help="in CSV, leave ids such as =1+1 unescaped")
    add("--save-model", metavar="FILE", help="also write the trained model")
    add("--model", metavar="FILE", help="apply a saved model, with no training")
    return add


def add_reasons(parser: ArgumentParser, parts: str, rows: str) -> None:
    """Add the flags that explain each row of the output."""
    add = parser.add_argument_group(
        "reasons", "The model runs again for each node that is tried."
    ).add_argument
    add("--reasons", type=int, metavar="N", help=f"also write the N {parts} that matter most")
    add(
        "--reasons-for",
        action="extend",
        type=comma_separated,
        metavar="IDS",
        help=f"only for these {rows}, which is faster",
    )


def add_splits(parser: ArgumentParser) -> None:
    """Add the ways to hold labels out."""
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


def add_link_options(parser: ArgumentParser) -> None:
    """Add the parameters of a link predictor."""
    add = parser.add_argument
    add("--horizon", metavar="TIME", help="for links: how far to look ahead, as in 28D, or none")
    add("--no-filters", action="store_true", default=None, help="for links: fewer, faster signals")


def add_training(parser: ArgumentParser) -> None:
    """Add the choice of a method and its parameters."""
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


def add_input(parser: ArgumentParser, *dates: str) -> None:
    """Add the readers' options, and these of the flags for dates."""
    group = parser.add_argument_group("input", "COLUMNS are separated by commas.")
    add = group.add_argument
    columns: dict[str, Any] = {"action": "extend", "type": comma_separated, "metavar": "COLUMNS"}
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

    parser.set_defaults(**{name[2:].replace("-", "_"): None for name in DATES})
    if dates:
        group = parser.add_argument_group("dates", "A sample sees only the events before its date.")
        for name in dates:
            group.add_argument(name, metavar=DATES[name][0], help=DATES[name][1])

    add = parser.add_argument_group(
        "file layout",
        "Detected unless given. A value is for every file or, after edges=, nodes=, samples=\n"
        "or sparse-features=, for that one: --header edges=no --header nodes=yes.",
    ).add_argument
    add("--sep", action="append", type=for_table(str), help="such as ; or ::, tab or whitespace")
    add("--decimal", action="append", type=for_table(str), metavar="MARK", help="'.' or ','")
    add("--encoding", action="append", type=for_table(str), metavar="NAME", help="as in cp1251")
    add("--header", action="append", type=for_table(yes_or_no), metavar="{yes,no}")
