"""Which blocks an embedding is made of, under some settings."""

from skgcl._estimators._settings import Settings
from skgcl._output import (
    Block,
    CommunityBlock,
    DescriptorBlock,
    EncoderBlock,
    FeatureBlock,
    GraphFeatureBlock,
    HopBlock,
    InputRowBlock,
    MinMaxBlock,
    OwnBlock,
    OwnFeatureBlock,
    ProfileBlock,
    RecencyBlock,
    SubstructureBlock,
)
from skgcl._samples import Embeddable, GraphSamples
from skgcl.preprocessing._internal import are_molecules

_SEPARATE_HOPS = 4
_DEPTH = 5
# A rare feature gives a pooled row ten times the usual length of 2, and a regression that has not
# met it is far off. Beside the counts, which tell such a graph apart anyway, the row is cut.
_MAX_POOLED_LENGTH = 3.0


def blocks_of(settings: Settings, samples: Embeddable) -> list[Block]:
    """Return the output's blocks that have a weight, not yet fitted."""
    n_hops, structure_weight = int(settings.n_hops), float(settings.structure_weight)
    structure: Block = CommunityBlock(weight=structure_weight, n_hops=n_hops)
    limit = None
    if isinstance(samples, GraphSamples) and structure_weight:
        structure = SubstructureBlock(weight=structure_weight, n_hops=_DEPTH, keeps_size=False)
        if settings.subtree_kernel == "minmax":
            structure = MinMaxBlock(weight=structure_weight)
        limit = _MAX_POOLED_LENGTH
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
        structure,
        ProfileBlock(weight=float(settings.profile_weight) * settings.relations),
    ]
    if (half_lives := settings.half_lives) is not None:
        blocks.append(RecencyBlock(weight=float(settings.recency_weight), half_lives=half_lives))
    if not isinstance(samples, GraphSamples):
        blocks.append(InputRowBlock(weight=float(settings.input_weight)))
    elif settings.descriptor_weight and are_molecules(samples.packed):
        blocks.append(DescriptorBlock(weight=float(settings.descriptor_weight)))
    if samples.features is not None and (weight := float(settings.graph_feature_weight)):
        blocks.append(GraphFeatureBlock.learn(samples.features, settings.text_encoder, weight))
    return [block for block in blocks if block.weight]
