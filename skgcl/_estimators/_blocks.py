"""Which blocks an embedding is made of, under some settings."""

from skgcl._estimators._settings import Settings
from skgcl._output import (
    Block,
    CommunityBlock,
    DescriptorBlock,
    EncoderBlock,
    FeatureBlock,
    GraphFeatureBlock,
    GroupCountBlock,
    HopBlock,
    InputRowBlock,
    MinMaxBlock,
    OwnBlock,
    OwnFeatureBlock,
    ProfileBlock,
    RecencyBlock,
    SubstructureBlock,
    TableBlock,
    WeightedMinMaxBlock,
)
from skgcl._samples import Embeddable, GraphSamples
from skgcl.preprocessing._internal import are_molecules

_SEPARATE_HOPS = 4
_DEPTH, _GROUPS_BESIDE_THE_KERNEL = 5, 0.75
# A rare feature gives a pooled row ten times the usual length of 2, and a regression that has not
# met it is far off. Beside the counts, which tell such a graph apart anyway, the row is cut.
_MAX_POOLED_LENGTH = 3.0


def blocks_of(settings: Settings, samples: Embeddable) -> list[Block]:
    """Return the output's blocks that have a weight, not yet fitted."""
    n_hops, is_collection = int(settings.n_hops), isinstance(samples, GraphSamples)
    limit = _MAX_POOLED_LENGTH if is_collection and settings.structure_weight else None
    features: Block = FeatureBlock(
        weight=float(settings.feature_weight), n_hops=n_hops, max_length=limit
    )
    if samples.graph.provenance.stands_for_dates and samples.graph.n_features:
        features = OwnFeatureBlock(weight=features.weight)
    blocks = [
        EncoderBlock(n_hops=n_hops, max_length=limit),
        OwnBlock(weight=float(settings.own_weight), max_length=limit),
        features,
        HopBlock(weight=float(settings.hop_weight), n_hops=_SEPARATE_HOPS, max_length=limit),
        *_of_structure(settings, is_collection),
        ProfileBlock(weight=float(settings.profile_weight) * settings.relations),
    ]
    if (half_lives := settings.half_lives) is not None:
        blocks.append(RecencyBlock(weight=float(settings.recency_weight), half_lives=half_lives))
    if not is_collection:
        blocks.append(InputRowBlock(weight=float(settings.input_weight)))
        blocks.append(TableBlock(weight=float(settings.kernel_weight)))
    elif settings.descriptor_weight and are_molecules(samples.packed):
        blocks.append(DescriptorBlock(weight=float(settings.descriptor_weight)))
    if samples.features is not None and (weight := float(settings.graph_feature_weight)):
        blocks.append(GraphFeatureBlock.learn(samples.features, settings.text_encoder, weight))
    return [block for block in blocks if block.weight]


def _of_structure(settings: Settings, is_collection: bool) -> list[Block]:
    weight = float(settings.structure_weight)
    if not is_collection:
        return [CommunityBlock(weight=weight, n_hops=int(settings.n_hops))]
    if settings.subtree_kernel == "linear":
        return [SubstructureBlock(weight=weight, n_hops=_DEPTH, keeps_size=False)]
    if settings.subtree_kernel == "minmax":
        return [MinMaxBlock(weight=weight)]
    return [
        WeightedMinMaxBlock(weight=weight),
        GroupCountBlock(weight=_GROUPS_BESIDE_THE_KERNEL * weight, n_hops=1, keeps_size=True),
    ]
