"""The ``skgcl`` command."""

import argparse
import sys
from collections.abc import Sequence

from skgcl._demo import run_demo
from skgcl._version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except ValueError as error:
        print(f"skgcl: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("skgcl: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skgcl", description="Graph contrastive learning as scikit-learn estimators."
    )
    parser.add_argument("--version", action="version", version=f"skgcl {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summary = "classify handwritten digits from five labels a class, with no download"
    demo = commands.add_parser("demo", help=summary, description=f"{summary.capitalize()}.")
    demo.add_argument("--device", default="auto", help="auto (the default), cpu or cuda:N")
    demo.add_argument("--seed", type=int, default=0, help="seeds the labels and training")
    demo.set_defaults(run=lambda arguments: run_demo(arguments.device, arguments.seed))
    return parser
