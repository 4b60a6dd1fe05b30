import math
from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings, strategies as st
from torch.nn import functional as F

from skgcl.mining import Debiased, HardMixing, Hardness, Ring
from skgcl.objectives import InfoNCELoss, JSDLoss, TripletLoss, _pairs
from tests.formulas import both_ways, plain_infonce, plain_jsd, plain_triplet, two_views
from tests.helpers import assert_same_value_and_gradient

reweightings = st.builds(Debiased, st.sampled_from([0, 0.1, 0.9])) | st.builds(
    Hardness, beta=st.sampled_from([0, 0.5, 2]), tau_plus=st.sampled_from([0, 0.1, 0.9])
)
STRATEGIES = [Debiased(), Hardness(), HardMixing(), Ring()]

# Each objective, its plain loss, and the similarity by which it ranks negatives.
OBJECTIVES = [
    (InfoNCELoss, plain_infonce(0.5), F.cosine_similarity),
    (JSDLoss, plain_jsd, lambda anchor, rows: rows @ anchor),
    (TripletLoss, plain_triplet, lambda anchor, rows: -(rows - anchor).norm(dim=1)),
]


@settings(max_examples=60)
@given(two_views(), reweightings, st.sampled_from([0.05, 0.5]), st.booleans())
def test_reweighted_infonce_matches_its_formula(views, mining, tau, intra_view):
    def plain(anchor, positive, negatives):
        hit = (F.cosine_similarity(anchor, positive, dim=0) / tau).exp()
        logits, count = F.cosine_similarity(anchor, negatives) / tau, len(negatives)
        weights = (getattr(mining, "beta", 0) * logits).exp()
        mass = (weights / weights.mean() * logits.exp()).sum()
        mass = (mass - count * mining.tau_plus * hit) / (1 - mining.tau_plus)
        return -(hit / (hit + mass.clamp(min=count * math.exp(-1 / tau)))).log()

    ours = InfoNCELoss(tau, intra_view=intra_view, mining=mining)
    assert_same_value_and_gradient(ours, both_ways(plain, intra_view), views)
    if not intra_view:
        pairs = torch.eye(len(views[0]), dtype=torch.bool)
        assert_same_value_and_gradient(
            lambda a, b: (ours(a, b, pairs) + ours(b, a, pairs)) / 2, ours, views
        )


@given(two_views(), reweightings, st.booleans())
def test_reweighted_jsd_matches_its_formula(views, mining, intra_view):
    def plain(anchor, positive, negatives):
        hit, misses = anchor @ positive, negatives @ anchor
        weights = (getattr(mining, "beta", 0) * misses).exp()
        repulsion = (weights / weights.mean() * F.softplus(misses)).mean()
        repulsion = (repulsion - mining.tau_plus * F.softplus(hit)) / (1 - mining.tau_plus)
        return F.softplus(-hit) + repulsion.clamp(min=0)

    ours = JSDLoss(intra_view=intra_view, mining=mining)
    assert_same_value_and_gradient(ours, both_ways(plain, intra_view), views)


@pytest.mark.parametrize("cls", [InfoNCELoss, JSDLoss])
def test_each_strategy_has_a_setting_that_changes_nothing_and_hardness_is_harder(cls):
    views = torch.randn(2, 12, 4).double()
    for neutral in (Debiased(0), Hardness(beta=0, tau_plus=0), Ring(0, 100)):
        torch.testing.assert_close(cls(mining=neutral)(*views), cls()(*views))
    assert cls(mining=Hardness(beta=1, tau_plus=0))(*views) > cls()(*views)


@pytest.mark.parametrize(("cls", "plain", "similarity"), OBJECTIVES)
@given(two_views(), st.sampled_from([(50, 95), (0, 1), (99, 100), (20, 60)]), st.booleans())
def test_ring_matches_its_formula(cls, plain, similarity, views, band, intra_view):
    def in_band(anchor, positive, negatives):
        ranked = negatives[similarity(anchor, negatives).argsort()]
        lower, upper = (len(ranked) * percent / 100 for percent in band)
        return plain(anchor, positive, ranked[math.floor(lower) : math.ceil(upper)])

    ours = cls(intra_view=intra_view, mining=Ring(*band))
    with patch.object(_pairs, "_BLOCK_SCORES", 60):
        assert_same_value_and_gradient(ours, both_ways(in_band, intra_view), views)


@pytest.mark.parametrize(("cls", "plain", "similarity"), OBJECTIVES)
@given(two_views(), st.sampled_from([1, 3, 50]), st.booleans())
def test_mixing_matches_its_formula(cls, plain, similarity, views, n_mixed, intra_view):
    def with_mixtures(anchor, positive, negatives):
        ranked = negatives[similarity(anchor, negatives).argsort(descending=True)]
        ranked = F.normalize(ranked) if cls is InfoNCELoss else ranked
        count = min(n_mixed, len(ranked) // 2)
        harder, easier = ranked[:count], ranked[count : 2 * count]
        lengths = 0.3 * harder.norm(dim=1) + 0.7 * easier.norm(dim=1)
        mixtures = F.normalize(0.3 * harder + 0.7 * easier) * lengths[:, None]
        return plain(anchor, positive, torch.cat([negatives, mixtures]))

    ours = cls(intra_view=intra_view, mining=HardMixing(n_mixed))
    with patch("torch.rand", lambda *shape, **options: torch.full(shape, 0.3, **options)):
        assert_same_value_and_gradient(ours, both_ways(with_mixtures, intra_view), views)


def test_recomputed_blocks_mix_as_they_did_the_first_time():
    def loss(views):
        torch.manual_seed(0)
        return InfoNCELoss(mining=HardMixing(2))(*views)

    with patch.object(_pairs, "_BLOCK_SCORES", 40):
        assert torch.autograd.gradcheck(loss, torch.randn(2, 7, 3).double().requires_grad_())


@pytest.mark.parametrize("mining", STRATEGIES, ids=repr)
def test_low_temperatures_and_empty_masks_stay_finite(mining):
    views = torch.randn(2, 6, 4, requires_grad=True)
    positives = torch.eye(6, dtype=torch.bool)
    positives[0], positives[1] = True, False
    for objective in (InfoNCELoss(0.01, mining=mining), JSDLoss(mining=mining)):
        loss = objective(*views) + objective(views[0], views[0]) + objective(*views, positives)
        assert loss.isfinite()
        assert torch.autograd.grad(loss, views)[0].isfinite().all()


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (TripletLoss(mining=Hardness()), "InfoNCE and JSD only"),
        (JSDLoss(mining=Ring(60, 40)), r"upper must be a number in \(60, 100\]"),
        (JSDLoss(mining=Debiased(1)), "tau_plus"),
        (JSDLoss(mining="ring"), "skgcl.mining"),
    ],
)
def test_bad_mining_is_refused(objective, message):
    with pytest.raises(ValueError, match=message):
        objective(*torch.ones(2, 3, 2))
