"""The subcommands, and the way from an exception to an exit status."""

import argparse
import importlib
import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NoReturn

from skgcl._cli._actions import StoreOnce
from skgcl._cli._flags import COMMANDS
from skgcl._version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skgcl: error: {message}. See '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    arguments = _parser().parse_args(argv)
    from skgcl._cli._messages import describe, show_warning, tell

    with warnings.catch_warnings(), ExitStack() as undo:
        if "SKGCL_KEEP_MEMORY" not in os.environ:  # This process is ours, and so are its workers.
            os.environ["SKGCL_KEEP_MEMORY"] = "1"
            undo.callback(os.environ.pop, "SKGCL_KEEP_MEMORY")
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = partial(show_warning, set())
        try:
            importlib.import_module(f"skgcl._cli._{arguments.command}").run(arguments)
        except KeyboardInterrupt:
            tell("interrupted")
            return 130
        except Exception as error:
            if arguments.traceback:
                raise
            # A study's settings are keys of its config, which have no flags.
            tell(f"error: {describe(error, with_flags=arguments.command != 'study')}")
            return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="skgcl",
        description="Graph contrastive learning as scikit-learn estimators.",
        epilog="'skgcl COMMAND --help' lists a command's options, with examples.",
    )
    parser.add_argument("--version", action="version", version=f"skgcl {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (add_flags, summary) in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.register("action", None, StoreOnce)
        command.add_argument("--traceback", action="store_true", help="show an error in full")
        add_flags(command)
        command.set_defaults(command=name)
    return parser
