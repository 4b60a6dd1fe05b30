from functools import partial
from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings, strategies as st
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode

from skgcl.mining import HardMixing, Hardness, Ring
from skgcl.objectives import (
    BarlowTwinsLoss,
    BootstrapLoss,
    CCALoss,
    InfoNCELoss,
    JSDLoss,
    TripletLoss,
    VICRegLoss,
    _logsumexp,
    _pairs,
)
from tests.formulas import both_ways, plain_infonce, plain_jsd, plain_triplet, two_views
from tests.helpers import assert_same_value_and_gradient


@settings(max_examples=80)
@given(
    two_views(),
    st.sampled_from([0.01, 0.05, 0.5]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1, 3, 512]),
    st.sampled_from([0, 200, 2**20]),
)
def test_infonce_is_exact_however_it_is_tiled(views, tau, intra_view, decoupled, tile, kept):
    with patch.multiple(_logsumexp, _CPU_TILE=tile, _KEPT_BYTES=kept):
        assert_same_value_and_gradient(
            InfoNCELoss(tau, intra_view=intra_view, decoupled=decoupled),
            both_ways(plain_infonce(tau, decoupled), intra_view),
            views,
        )


@pytest.mark.parametrize("tau", [0.01, 0.034])
@pytest.mark.parametrize("sign", [1, -1])
def test_infonce_holds_in_float32_at_low_temperatures(tau, sign):
    first = 1 + 0.1 * torch.randn(20, 8)
    assert_same_value_and_gradient(
        InfoNCELoss(tau),
        lambda a, b: both_ways(plain_infonce(tau), False)(a.double(), b.double()).float(),
        [first, sign * first + 0.1 * torch.randn(20, 8)],
        rtol=1e-3,
        atol=1e-4,
    )


def test_a_kept_graph_can_be_differentiated_twice_over():
    first = torch.randn(9, 3, requires_grad=True)
    loss = InfoNCELoss(intra_view=True)(first, torch.randn(9, 3))
    torch.testing.assert_close(*(torch.autograd.grad(loss, first, retain_graph=True) for _ in "ab"))


@given(two_views(), st.booleans(), st.sampled_from([20, 2**22]))
def test_jsd_matches_its_formula(views, intra_view, block):
    with patch.object(_pairs, "_BLOCK_SCORES", block):
        ours = JSDLoss(intra_view=intra_view)
        assert_same_value_and_gradient(ours, both_ways(plain_jsd, intra_view), views)


@pytest.mark.parametrize(
    ("ours", "plain"),
    [
        (InfoNCELoss(0.3), plain_infonce(0.3)),
        (JSDLoss(), plain_jsd),
        (TripletLoss(9), partial(plain_triplet, margin=9)),
    ],
)
def test_masks_choose_the_pairs(ours, plain):
    positives = torch.tensor([[1, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0] * 5, [1] * 5]).bool()
    negatives = torch.tensor([[0, 0, 1, 1, 0], [1, 0, 0, 1, 1], [1] * 5, [0] * 5]).bool()

    def expected(anchors, samples):
        def mean_loss(row):
            rest = samples[negatives[row]]
            losses = [plain(anchors[row], hit, rest) for hit in samples[positives[row]]]
            return torch.stack(losses).mean()

        return (mean_loss(0) + mean_loss(1)) / 2

    assert_same_value_and_gradient(
        lambda anchors, samples: ours(anchors, samples, positives, negatives),
        expected,
        [torch.randn(4, 3).double(), torch.randn(5, 3).double()],
    )


@pytest.mark.parametrize(
    "objective",
    [
        InfoNCELoss(intra_view=True),
        JSDLoss(mining=Hardness()),
        InfoNCELoss(mining=Hardness()),
        InfoNCELoss(mining=Ring()),
        TripletLoss(mining=HardMixing()),
    ],
    ids=repr,
)
def test_no_tensor_has_a_score_for_every_pair(objective, monkeypatch):
    monkeypatch.setattr(_pairs, "_BLOCK_SCORES", 2**18)
    sizes = []

    class Sizes(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    first, second = torch.randn(2, 1500, 4, requires_grad=True)
    with Sizes():
        objective(first, second).backward()
    assert 0 < max(sizes) < 1500**2 / 4


@given(two_views())
def test_bootstrap_matches_its_formula_and_spares_the_target(views):
    assert_same_value_and_gradient(
        BootstrapLoss(), lambda a, b: -F.cosine_similarity(a, b.detach()).mean(), views
    )


def off_diagonal(matrix):
    return matrix[~torch.eye(len(matrix), dtype=torch.bool)]


@given(two_views(), st.sampled_from([None, 0.01]))
def test_barlow_twins_matches_its_formula(views, weight):
    def plain(first, second):
        a, b = ((z - z.mean(0)) / (z.var(0, correction=0) + 1e-5).sqrt() for z in (first, second))
        c = a.T @ b / len(a)
        return ((1 - c.diag()) ** 2).sum() + (weight or 1 / len(c)) * (off_diagonal(c) ** 2).sum()

    assert_same_value_and_gradient(BarlowTwinsLoss(weight), plain, views)


@given(two_views())
def test_vicreg_matches_its_formula(views):
    def plain(first, second):
        variance = sum(F.relu(1 - (z.var(0) + 1e-4).sqrt()).mean() for z in (first, second))
        covariance = sum((off_diagonal(z.T.cov()) ** 2).sum() / z.shape[1] for z in (first, second))
        return 2 * ((first - second) ** 2).mean() + 3 * variance + 5 * covariance

    loss = VICRegLoss(invariance_weight=2, variance_weight=3, covariance_weight=5)
    assert_same_value_and_gradient(loss, plain, views)


@given(two_views())
def test_cca_matches_its_formula(views):
    def plain(first, second):
        a, b = ((z - z.mean(0)) / (z.var(0, correction=0) + 1e-5).sqrt() for z in (first, second))
        apart = sum(((z.T @ z / len(z) - torch.eye(z.shape[1])) ** 2).sum() for z in (a, b))
        return -(a.T @ b / len(a)).trace() + 0.2 * apart

    assert_same_value_and_gradient(CCALoss(0.2), plain, views)


@given(two_views(), st.booleans())
def test_triplet_matches_its_formula(views, intra_view):
    ours = TripletLoss(intra_view=intra_view)
    assert_same_value_and_gradient(ours, both_ways(plain_triplet, intra_view), views)


ALL = [
    TripletLoss(),
    CCALoss(),
    InfoNCELoss(),
    JSDLoss(),
    BootstrapLoss(),
    BarlowTwinsLoss(),
    VICRegLoss(),
]


@pytest.mark.parametrize("objective", ALL, ids=repr)
def test_constant_columns_and_zero_rows_have_bounded_gradients(objective):
    views = torch.randn(2, 16, 4)
    views[:, :, 0] = views[:, 0] = 0
    views.requires_grad_()
    objective(*views).backward()
    assert views.grad.abs().max() < 100


@pytest.mark.parametrize("objective", ALL, ids=repr)
def test_nan_is_never_hidden(objective):
    views = torch.randn(2, 4, 3)
    views[0, 0, 0] = torch.nan
    assert objective(*views).isnan()


def test_bad_calls_are_explained():
    rows = torch.ones(3, 2)
    with pytest.raises(ValueError, match=r"tau must be a number in \(0, inf\), got 0"):
        InfoNCELoss(0)(rows, rows)
    with pytest.raises(ValueError, match=r"\(3, 2\) and \(2, 2\)"):
        VICRegLoss()(rows, rows[:2])
    with pytest.raises(ValueError, match="at least 2 samples"):
        BarlowTwinsLoss()(rows[:1], rows[:1])
    with pytest.raises(ValueError, match=r"boolean mask of shape \(3, 3\)"):
        JSDLoss()(rows, rows, torch.eye(3))
