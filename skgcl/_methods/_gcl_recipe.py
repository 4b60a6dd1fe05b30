"""What "auto" stands for in GCL on one graph. The manual has the same tables."""

from dataclasses import replace
from typing import Any

from skgcl._estimators import Defaults, Facts, keeps_relations
from skgcl._output import WIDEST_TABLE

_MANY_FEATURES = 32
_KERNEL_OF_A_TABLE, _INPUT_BESIDE_COMMUNITIES = 2.5, 0.7
_COLUMNS = (
    "structure",
    "learning_rate",
    "n_hops",
    "own_weight",
    "feature_weight",
    "hop_weight",
    "structure_weight",
)
# By the features, and by whether several types of node are kept apart. None keeps the class's own.
# fmt: off
_ROWS = {
    #                  structure  rate  hops  own   feature  hop   structure
    ("many",  False): (None,      None, None, None, None,    None, None),
    ("few",   False): ("both",    0.01, 6,    None, None,    1.0,  1.0),
    ("local", False): ("roles",   0.01, None, None, None,    3.0,  None),
    ("none",  False): ("both",    0.01, 6,    0.0,  0.0,     0.5,  0.5),
    ("many",  True):  (None,      None, 6,    None, 0.75,    None, None),
    ("few",   True):  ("both",    0.01, 6,    None, None,    1.0,  2.0),
    ("local", True):  ("roles",   0.01, None, None, None,    3.0,  None),
    ("none",  True):  ("both",    0.01, 6,    0.0,  0.0,     0.5,  2.0),
}
# Amounts and times say what a node does. Mere counts say less, and least beside many features.
_PROFILE_WEIGHTS = {
    # What the edges have: the weight beside fewer features, and beside many
    "times, attributes or signs":     (3.0, 1.0),
    "direction or several relations": (0.7, 0.0),
    "neither":                        (0.0, 0.0),
}
# fmt: on
# For dated samples. Training adds nothing to the summaries, and each block costs time at each date.
_DATED: dict[str, Any] = {"max_epochs": 0, "n_hops": 0, "own_weight": 0.0, "feature_weight": 0.0}
_DATED_WITH_FEATURES = {"feature_weight": 2.0}
_DATED_WITH_RELATIONS = {"profile_weight": 1.0, "recency_weight": 3.0}
# Below a correlation of the features along edges, communities weigh a constant over it.
_STRONG_CORRELATION, _WEIGHT_TIMES_CORRELATION, _MAX_WEIGHT = 0.1, 0.025, 1.5


def recipe_for_nodes(
    defaults: Defaults,
    facts: Facts,
    structure: str,
    structure_weight: float | str,
    relations: bool | str,
    transductive: bool,
) -> Defaults:
    """Return a class's defaults, with the row for these facts and parameters in force."""
    has_relations = keeps_relations(relations, facts)
    features, has_types = _features(facts, structure), has_relations and facts.n_node_types > 1
    cells = zip(_COLUMNS, _ROWS[features, has_types], strict=True)
    row: dict[str, Any] = {name: value for name, value in cells if value is not None}
    may_have_communities = transductive and structure in ("auto", "both", "communities")
    if not may_have_communities and "structure_weight" in row:
        row["structure_weight"] = 0.0
    if (
        may_have_communities
        and structure_weight == "auto"
        and (features, has_types) == ("many", False)
    ):
        row["structure_weight"] = _community_weight(facts.agreement(False).correlation)
    if has_relations:
        row["profile_weight"] = _PROFILE_WEIGHTS[_edges(facts)][features == "many"]
        row["recency_weight"] = row["profile_weight"] if facts.has_times else 0.0
    return replace(defaults, **row)


def with_own_features(
    defaults: Defaults,
    facts: Facts,
    own_weight: float | str,
    structure_weight: float | str,
    input_weight: float | str,
) -> Defaults:
    """Guard the nodes' own features where they are at risk.

    Training drops what neighbours do not share, which in a table is much. And communities, which
    are added where wide features do not follow the edges, would drown those.
    """
    own = defaults.own_weight if isinstance(own_weight, str) else own_weight
    if not own or not facts.feature_width or facts.n_node_types > 1:
        return defaults
    if facts.feature_width <= WIDEST_TABLE:
        kernel_weight = _KERNEL_OF_A_TABLE if input_weight == "auto" else 0.0
        return replace(defaults, kernel_weight=kernel_weight, hop_weight=defaults.hop_weight or 1.0)
    communities = (
        defaults.structure_weight if isinstance(structure_weight, str) else structure_weight
    )
    return replace(defaults, input_weight=round(_INPUT_BESIDE_COMMUNITIES * communities, 2))


def recipe_for_dates(
    defaults: Defaults, facts: Facts, relations: bool | str, trains: bool
) -> Defaults:
    """Return a class's defaults for samples with cut-offs."""
    row: dict[str, Any] = _DATED | (_DATED_WITH_FEATURES if facts.feature_width else {})
    if keeps_relations(relations, facts):
        # The summaries describe the partners too, so untrained messages would add only time.
        row |= _DATED_WITH_RELATIONS | ({} if trains else {"encoder": "mlp"})
    return replace(defaults, **row)


def _features(facts: Facts, structure: str) -> str:
    if not 0 < facts.feature_width < _MANY_FEATURES:
        return "many" if facts.feature_width else "none"
    may_be_local = structure != "degree" and not facts.has_features_by_type
    return "local" if may_be_local and facts.agreement(True).is_local else "few"


def _edges(facts: Facts) -> str:
    if facts.has_times or facts.size.edge_width or facts.is_signed:
        return "times, attributes or signs"
    if facts.is_directed or facts.n_edge_types > 1:
        return "direction or several relations"
    return "neither"


def _community_weight(correlation: float) -> float:
    # The less the features say about a node's neighbours, the more its communities weigh.
    if correlation >= _STRONG_CORRELATION:
        return 0.0
    weakest = _WEIGHT_TIMES_CORRELATION / _MAX_WEIGHT
    return round(_WEIGHT_TIMES_CORRELATION / max(correlation, weakest), 1)
