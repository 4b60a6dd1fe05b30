"""``skgcl study``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sklearn.model_selection import ParameterGrid
from tqdm import tqdm

from skgcl._cli._messages import tell
from skgcl._cli._method import assignment
from skgcl._cli._output import prepare_plots
from skgcl._study._config import Config
from skgcl._study._plan import plan
from skgcl._study._run import run_trials, unfinished
from skgcl._study._summary import format_summary, summarize
from skgcl._study._table import ResultTable, library_versions

SUMMARY = "run the experiment that a config describes, and print means and deviations"
EXAMPLES = """examples:
  skgcl study examples/studies/temperature.toml --reduced --jobs 2
  skgcl study my.toml --set dataset=CiteSeer --set params.max_epochs=50 --set 'seeds=[0, 1]'

After a kill or a failure, the same command runs only the trials that are missing.
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's flags."""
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


def run(arguments: Namespace) -> None:
    """Run the missing trials, and print the summary of all."""
    if arguments.jobs == 0:
        raise ValueError("--jobs 0 would run nothing. Pass 1 or more, or -1 for every core.")
    if arguments.plots is not None:
        prepare_plots(arguments.plots)
    config = Config.read(arguments.config, arguments.set, reduced=arguments.reduced)
    trials, refusals = plan(config, arguments.config.parent, arguments.data_home)
    if refusals:
        tell(f"{len(refusals)} cells make no sense and are left out. The first: {refusals[0]}")
    if config.protocol.splits == "folds" and len(ParameterGrid(config.grid)) > 1:
        tell(
            "warning: every fold both validates and tests, so the best cell's test score is "
            "optimistic. Choose among cells on other data."
        )
    table = ResultTable(arguments.output or Path(f"{arguments.config.stem}.csv"))
    missing = unfinished(trials, table)
    if config.description:
        tell(config.description)
    tell(f"{len(trials)} trials, of which {len(trials) - len(missing)} are in {table.path}")
    said = {""}
    rows = run_trials(missing, table, arguments.jobs)
    for row in tqdm(rows, total=len(missing), unit="trial", leave=False, disable=None):
        subject = f"{row['name']} on {row['dataset']} with {row['params']}, seed {row['seed']}"
        if "error" in row:
            tell(f"failed: {subject}: {row['error']}")
        elif row["warnings"] not in said:
            said.add(row["warnings"])
            tell(f"warning: {subject}: {row['warnings']}")

    results = table.read().loc[[trial.description["trial"] for trial in trials]]
    if n_old := (results["versions"] != library_versions()).sum():
        tell(f"warning: {n_old} trials ran with other library versions. See {table.path}.")
    has_failed = results["test"].isna()
    print(format_summary(summarize(results[~has_failed])))
    if arguments.plots is not None:
        from skgcl._cli._study_plots import write_plots

        names = write_plots(results[~has_failed], arguments.plots)
        tell(f"wrote {len(names)} pictures in {arguments.plots}")
    if has_failed.any():
        raise ValueError(
            f"{has_failed.sum()} of {len(trials)} trials failed, and {table.path} says why. The "
            "same command tries them again."
        )
