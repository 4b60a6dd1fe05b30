"""The study's design space: its parts by name, and which of them go together."""

import copy
from functools import partial
from typing import Any

from skgcl import contrast, objectives
from skgcl._utils.part import check_choice, check_params, is_built_in
from skgcl.contrast._internal import modes_of
from skgcl.exceptions import PairingError
from skgcl.mining import Debiased, HardMixing, Hardness, Mining, Ring

OBJECTIVES: dict[str, type[objectives.Objective]] = {
    "infonce": objectives.InfoNCELoss,
    "jsd": objectives.JSDLoss,
    "triplet": objectives.TripletLoss,
    "bootstrap": objectives.BootstrapLoss,
    "barlow-twins": objectives.BarlowTwinsLoss,
    "vicreg": objectives.VICRegLoss,
}

MINING: dict[str, type[Mining]] = {
    "debiased": Debiased,
    "hardness": Hardness,
    "mixing": HardMixing,
    "ring": Ring,
}

ARCHITECTURES: dict[str, type[contrast.Contrast]] = {
    "single-branch": contrast.SingleBranchContrast,
    "dual-branch": contrast.DualBranchContrast,
    "bootstrap": contrast.BootstrapContrast,
    "within-embedding": contrast.WithinEmbedContrast,
}


def _by_name(parameter: str, classes: dict[str, Any], part: object) -> Any:
    if isinstance(part, str):
        check_choice(parameter, part, classes)
    return classes[part]() if isinstance(part, str) else part


as_objective = partial(_by_name, "objective", OBJECTIVES)
as_mining = partial(_by_name, "mining", MINING)


def make_loss(
    objective: str | objectives.Objective, mining: str | Mining | None
) -> objectives.Objective:
    """Return a copy of the objective, which holds the mining."""
    loss = _with_mining(copy.deepcopy(as_objective(objective)), mining)
    check_params(loss)
    return loss


def choose_cell(
    architecture: str,
    mode: str,
    objective: str | objectives.Objective,
    loss: objectives.Objective,
    sample_mode: str,
) -> tuple[str, str]:
    """Fill in the architecture and the mode, or raise a PairingError that lists the valid ones."""
    subject = f"objective={objective!r}"
    architectures = _architectures_for(loss)
    if architecture == "auto":
        architecture = architectures[0]
    else:
        _require("architecture", architecture, architectures, subject)
        subject += f" and architecture={architecture!r}"

    modes = list(modes_of(ARCHITECTURES[architecture]))
    if getattr(loss, "intra_view", False):
        modes.remove("global-local")
    if sample_mode != "global-global":
        modes = [each for each in modes if each != "global-global"]
        subject += " on one graph"
    if mode == "auto":
        mode = "global-local" if architecture == "single-branch" else sample_mode
    _require("mode", mode, modes, subject)
    return architecture, mode


def _with_mining(loss: objectives.Objective, mining: str | Mining | None) -> objectives.Objective:
    if mining is None:
        return loss
    if not isinstance(loss, objectives.PairObjective):
        raise PairingError(
            f"mining={mining!r} needs negatives, and {type(loss).__name__} has none. Set "
            "mining=None, or choose objective from ['infonce', 'jsd', 'triplet']."
        )
    if loss.mining is not None:
        raise PairingError(
            f"mining={mining!r} would replace the objective's own {loss.mining!r}. Set only one."
        )
    loss.mining = as_mining(mining)
    return loss


def _architectures_for(loss: objectives.Objective) -> list[str]:
    """List the architectures that can hold a loss, the usual one first."""
    if isinstance(loss, objectives.PairObjective):
        return ["dual-branch"] if loss.intra_view else ["dual-branch", "single-branch"]
    if isinstance(loss, objectives.BootstrapLoss):
        return ["bootstrap"]
    # A user's own loss on paired rows may be meant for predictions and targets.
    return ["within-embedding"] if is_built_in(loss) else ["within-embedding", "bootstrap"]


def _require(name: str, value: str, valid: list[str], subject: str) -> None:
    if value not in valid:
        raise PairingError(f"{name}={value!r} makes no sense with {subject}. Choose from {valid}.")
