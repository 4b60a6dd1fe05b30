"""The study's design space: its parts by name, and which of them go together."""

import copy
from typing import NamedTuple

from skgcl._part import PairingError, check_choice, is_built_in
from skgcl.contrast._modes import GLOBAL_GLOBAL, GLOBAL_LOCAL, LOCAL_LOCAL, MODES
from skgcl.mining import Debiased, HardMixing, Hardness, Mining, Ring
from skgcl.objectives import (
    BarlowTwinsLoss,
    BootstrapLoss,
    InfoNCELoss,
    JSDLoss,
    Objective,
    PairObjective,
    TripletLoss,
    VICRegLoss,
)

OBJECTIVES: dict[str, type[Objective]] = {
    "infonce": InfoNCELoss,
    "jsd": JSDLoss,
    "triplet": TripletLoss,
    "bootstrap": BootstrapLoss,
    "barlow-twins": BarlowTwinsLoss,
    "vicreg": VICRegLoss,
}

MINING: dict[str, type[Mining]] = {
    "debiased": Debiased,
    "hardness": Hardness,
    "mixing": HardMixing,
    "ring": Ring,
}

# Each architecture's modes.
ARCHITECTURES: dict[str, tuple[str, ...]] = {
    "single-branch": (GLOBAL_LOCAL,),
    "dual-branch": MODES,
    "bootstrap": MODES,
    "within-embedding": (LOCAL_LOCAL, GLOBAL_GLOBAL),
}


class Design(NamedTuple):
    """A valid cell. The objective is a copy of the user's, and holds the mining."""

    architecture: str
    mode: str
    objective: Objective


def as_objective(objective: str | Objective) -> Objective:
    """Resolve an objective's name."""
    if not isinstance(objective, str):
        return objective
    check_choice("objective", objective, OBJECTIVES)
    return OBJECTIVES[objective]()


def as_mining(mining: str | Mining) -> Mining:
    """Resolve a mining strategy's name."""
    if not isinstance(mining, str):
        return mining
    check_choice("mining", mining, MINING)
    return MINING[mining]()


def resolve(
    architecture: str,
    mode: str,
    objective: str | Objective,
    mining: str | Mining | None,
    on_collection: bool,
) -> Design:
    """Fill in what is "auto", or raise a PairingError that lists the valid choices."""
    loss = _with_mining(copy.deepcopy(as_objective(objective)), mining)
    loss._check_params()
    subject = f"objective={objective!r}"
    architectures = _architectures_for(loss)
    if architecture == "auto":
        architecture = architectures[0]
    else:
        _require("architecture", architecture, architectures, subject)
        subject += f" and architecture={architecture!r}"

    modes = list(ARCHITECTURES[architecture])
    if getattr(loss, "intra_view", False):
        modes.remove(GLOBAL_LOCAL)
    if not on_collection:
        modes = [each for each in modes if each != GLOBAL_GLOBAL]
        subject += " on one graph"
    if mode == "auto":
        mode = GLOBAL_GLOBAL if on_collection else LOCAL_LOCAL
        if architecture == "single-branch":
            mode = GLOBAL_LOCAL
    _require("mode", mode, modes, subject)
    return Design(architecture, mode, loss)


def _with_mining(loss: Objective, mining: str | Mining | None) -> Objective:
    if mining is None:
        return loss
    if not isinstance(loss, PairObjective):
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


def _architectures_for(loss: Objective) -> list[str]:
    """List the architectures that can hold a loss, the usual one first."""
    if isinstance(loss, PairObjective):
        return ["dual-branch"] if loss.intra_view else ["dual-branch", "single-branch"]
    if isinstance(loss, BootstrapLoss):
        return ["bootstrap"]
    # A user's own loss on paired rows may be meant for predictions and targets.
    return ["within-embedding"] if is_built_in(loss) else ["within-embedding", "bootstrap"]


def _require(name: str, value: str, valid: list[str], subject: str) -> None:
    if value not in valid:
        raise PairingError(f"{name}={value!r} makes no sense with {subject}. Choose from {valid}.")
