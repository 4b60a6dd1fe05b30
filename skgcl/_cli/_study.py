"""``skgcl study``."""

from argparse import Namespace
from pathlib import Path

from sklearn.model_selection import ParameterGrid
from tqdm import tqdm

from skgcl._cli._actions import by_key
from skgcl._cli._messages import tell
from skgcl._cli._output import prepare_plots
from skgcl._study import (
    Config,
    ResultTable,
    format_summary,
    library_versions,
    plan,
    run_trials,
    summarize,
    unfinished,
)


def run(arguments: Namespace) -> None:
    """Run the missing trials, and print the summary of all."""
    if arguments.jobs == 0:
        raise ValueError("--jobs 0 would run nothing. Pass 1 or more, or -1 for every core.")
    if arguments.plots is not None:
        prepare_plots(arguments.plots)
    changes = list(by_key(arguments.set, "--set").items())
    config = Config.read(arguments.config, changes, reduced=arguments.reduced)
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
