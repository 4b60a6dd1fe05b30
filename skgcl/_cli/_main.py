"""The subcommands, and the way from an exception to an exit status."""

import argparse
import warnings
from collections.abc import Sequence
from typing import NoReturn

from skgcl._cli import _demo, _embed, _evaluate, _study
from skgcl._cli._messages import describe, show_warning, tell
from skgcl._version import __version__

_COMMANDS = {"embed": _embed, "evaluate": _evaluate, "study": _study, "demo": _demo}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skgcl: error: {message}. See '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    arguments = _parser().parse_args(argv)
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = show_warning
        try:
            arguments.run(arguments)
        except KeyboardInterrupt:
            tell("interrupted")
            return 130
        except Exception as error:
            if arguments.traceback:
                raise
            # A study's settings are keys of its config, which have no flags.
            tell(f"error: {describe(error, with_flags=arguments.run is not _study.run)}")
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
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            description=f"{module.SUMMARY[0].upper()}{module.SUMMARY[1:]}.",
            epilog=module.EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_argument("--traceback", action="store_true", help="show an error in full")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
