"""The one place where "auto" is filled in. It warns of nothing and changes nothing."""

import math
from dataclasses import replace
from typing import Any

from torch import nn

from skgcl._estimators._facts import Facts
from skgcl._estimators._planning import plan
from skgcl._estimators._request import Request, Rules, Training, WarmStart
from skgcl._estimators._settings import BLOCK_WEIGHTS, Settings
from skgcl.augment import Views
from skgcl.augment._internal import check_edge_attr
from skgcl.exceptions import PairingError
from skgcl.nn._internal import carried_encoding, reads_edge_attr

_WARM_SHARE = 10
_KEPT_WHEN_WARM = (
    *("n_components", "encoder", "n_layers", "hidden_dim", "activation", "encoder_norm", "readout"),
    *("structure", "edge_scaling", "relations", "n_hops", "half_lives", *BLOCK_WEIGHTS),
    "subtree_kernel",
)


def resolve(request: Request, facts: Facts) -> Settings:
    """Return the settings of a fit, or raise a PairingError if the parameters make no sense."""
    may_drop = request.drops_constant_features and request.is_auto("structure")
    if ignores_features := may_drop and facts.has_constant_features:
        facts = facts.without_features()  # They say nothing, so the structure stands in.
    rules = request.rules(facts)
    if rules.refusal is not None:
        raise PairingError(rules.refusal)
    settings = _parts(request, facts, rules)
    chosen: dict[str, Any] = {
        "structure": _structure(request, facts, rules, settings),
        "relations": keeps_relations(request.params["relations"], facts),
        "ignores_features": ignores_features,
    }
    applies = {
        "descriptor_weight": facts.are_molecules,
        "graph_feature_weight": facts.has_graph_features,
    }
    if request.training is not None:
        chosen |= {n: 0.0 for n, is_so in applies.items() if not is_so and request.is_auto(n)}
    settings = replace(settings, **chosen | dict(rules.fixed))
    if request.training is None:
        return settings
    settings = _with_half_lives(facts, plan(request, facts, rules, settings))
    if (start := request.training.start) is not None:
        return _briefly(plan(request, facts, rules, _as_fitted(request, facts, start, settings)))
    return _for_own_encoder(request, facts, settings)


def resolve_parts(request: Request, facts: Facts) -> Settings:
    """Do the part of :func:`resolve` that needs only the kind of input, not its size."""
    return _parts(request, facts, request.rules(facts))


def keeps_relations(relations: bool | str, facts: Facts) -> bool:
    """Resolve the parameter ``relations``."""
    return facts.has_relations if relations == "auto" else bool(relations)


def _parts(request: Request, facts: Facts, rules: Rules) -> Settings:
    names = request.params.keys() & Settings.__dataclass_fields__
    given = {name: request.params[name] for name in names if not request.is_auto(name)}
    settings = Settings(**vars(rules.defaults) | given)
    if request.training is None:
        return settings
    settings = _with_encoder(request, facts, _with_scaled_blocks(request, settings))
    return _with_views(request, facts, request.training, settings)


def _with_scaled_blocks(request: Request, settings: Settings) -> Settings:
    if settings.scale_output:
        return settings
    for name in BLOCK_WEIGHTS:
        if (weight := request.params[name]) not in (0, "auto"):
            raise PairingError(
                f"{name}={weight} adds a block to the embedding, and blocks are joined only once "
                "scaled. Set it to 0, or leave scale_output at True."
            )
    no_blocks: dict[str, Any] = dict.fromkeys(BLOCK_WEIGHTS, 0.0)
    return replace(settings, **no_blocks)


def _with_half_lives(facts: Facts, settings: Settings) -> Settings:
    if not (facts.has_times and settings.relations and (facts.is_dated or settings.recency_weight)):
        return replace(settings, half_lives=None)
    return replace(settings, half_lives=facts.half_lives(settings.half_lives))


def _with_encoder(request: Request, facts: Facts, settings: Settings) -> Settings:
    # For dated samples the summaries read the attributes, at a fraction of the cost for each date.
    is_due = facts.has_edge_attr and request.is_auto("encoder") and not facts.is_dated
    encoder = "gine" if is_due else settings.encoder
    if encoder == "gine" and not facts.has_edge_attr:
        raise PairingError("encoder='gine' needs edge attributes, and X has none. Use 'gin'.")
    return replace(settings, encoder=encoder, n_components=int(settings.n_components))


def _with_views(request: Request, facts: Facts, training: Training, settings: Settings) -> Settings:
    if training.n_views == 1 and isinstance(settings.augmentation, Views):
        raise PairingError(
            f"This {request.name} has one view, but got {settings.augmentation}. Pass one "
            "augmentation."
        )
    views = training.views(settings.augmentation)
    for view in views:
        check_edge_attr(view, facts.has_edge_attr and reads_edge_attr(settings.encoder))
    return replace(settings, views=views)


def _structure(request: Request, facts: Facts, rules: Rules, settings: Settings) -> str:
    structure = settings.structure or ("degree" if facts.feature_width else "both")
    is_for_one_graph = facts.kind == "nodes" and request.params["transductive"]
    if facts.is_dated and request.is_auto("structure"):  # Each date would need its own communities.
        is_for_one_graph = False
    is_for_one_graph = is_for_one_graph or rules.fixed.get("structure") == "communities"
    if is_for_one_graph or structure not in ("communities", "both"):
        return structure
    if not request.is_auto("structure"):
        raise PairingError(
            f"structure={structure!r} places nodes in the one graph that a model is for, but X is "
            "a collection or transductive is False. Use structure='roles'."
        )
    return "roles"


def _for_own_encoder(request: Request, facts: Facts, settings: Settings) -> Settings:
    """Give a module the input that it was built for."""
    if not isinstance(encoder := request.params["encoder"], nn.Module):
        return settings
    if (learnt := carried_encoding(encoder)) is not None:
        return replace(settings, structure=learnt.structure, relations="profiles" in learnt.slices)
    # That is the features alone, unless its width says otherwise.
    structure = "degree" if request.is_auto("structure") else settings.structure
    plain = replace(settings, structure=structure, relations=request.params["relations"] is True)
    width = facts.input_width(plain)
    return plain if getattr(encoder, "in_dim", width) == width else settings


def _as_fitted(request: Request, facts: Facts, start: WarmStart, settings: Settings) -> Settings:
    """Keep what the fitted model is made of."""
    kept = {name: start.settings[name] for name in _KEPT_WHEN_WARM if name in start.settings}
    for name, value in kept.items():
        asked = settings.half_lives if name == "half_lives" else request.params[name]
        if not request.is_auto(name) and asked != value and not isinstance(value, nn.Module):
            raise PairingError(
                f"{name}={request.params[name]!r}, but warm_start continues a model that has "
                f"{value!r}. Set it back, or set warm_start=False."
            )
    if facts.kind != start.kind:
        raise PairingError(
            f"warm_start continues a model of {start.kind}, but X holds {facts.kind}. Set "
            "warm_start=False."
        )
    return replace(settings, **kept)


def _briefly(settings: Settings) -> Settings:
    n_epochs = min(math.ceil(settings.max_epochs / _WARM_SHARE), settings.max_epochs)
    return replace(
        settings, max_epochs=n_epochs, learning_rate=settings.learning_rate / _WARM_SHARE
    )
