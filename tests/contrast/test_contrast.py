import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from skgcl.augment import NodeShuffling, Views
from skgcl.contrast import (
    BootstrapContrast,
    DualBranchContrast,
    SingleBranchContrast,
    WithinEmbedContrast,
)
from skgcl.data import GraphBatch
from skgcl.nn import GCN, MLPHead
from skgcl.objectives import BootstrapLoss, InfoNCELoss, JSDLoss, VICRegLoss
from tests.helpers import small_graphs


@pytest.fixture
def batch(graph):
    return GraphBatch.from_graphs(graph)


@pytest.fixture
def collection():
    return GraphBatch.from_graphs(small_graphs(5, n_features=12)[0])


def test_single_branch_is_dgi_s_cross_entropy(batch):
    encoder = GCN(12, 4, readout="mean")
    torch.manual_seed(1)
    loss = SingleBranchContrast(encoder, JSDLoss(), graph_head=nn.Sigmoid())(batch)
    torch.manual_seed(1)
    real, false = encoder(batch), encoder(NodeShuffling()(batch))
    scores = torch.cat([real, false]) @ real.mean(dim=0).sigmoid()
    targets = (torch.arange(120) < 60).float()
    assert_close(loss, 2 * F.binary_cross_entropy_with_logits(scores, targets))


def test_real_and_corrupted_nodes_share_batch_statistics(batch):
    encoder, sizes = GCN(12, 4, n_layers=1, norm="batch"), []
    encoder.finishes[0][0].register_forward_pre_hook(lambda _, args: sizes.append(len(args[0])))
    SingleBranchContrast(encoder, JSDLoss())(batch)
    assert sizes == [120]


def test_global_local_crosses_views_and_encoders_and_skips_dropped_nodes(collection):
    first, second = Views("ND(0.4)", "PPR")(collection)
    near, far = GCN(12, 4), GCN(12, 4)
    model = DualBranchContrast(near, JSDLoss(), mode="global-local", second_encoder=far)
    losses = []
    for summaries, nodes, view in (
        (near.embed_graphs(first), far(second), second),
        (far.embed_graphs(second), near(first), first),
    ):
        for number, summary in enumerate(summaries):
            scores, own = (
                (nodes @ summary)[view.node_mask],
                view.graph_index[view.node_mask] == number,
            )
            losses.append(F.softplus(-scores[own]).mean() + F.softplus(scores[~own]).mean())
    assert_close(model(first, second), torch.stack(losses).mean())


def test_sampled_nodes_are_aligned_and_chosen_before_the_projector(batch):
    head, seen = MLPHead(4), []
    head.register_forward_pre_hook(lambda _, args: seen.append(args[0]))
    model = DualBranchContrast(GCN(12, 4), InfoNCELoss(), node_head=head, n_negatives=9)
    for _ in range(2):
        model(batch, batch)
    assert [len(rows) for rows in seen] == [10] * 4
    assert torch.equal(seen[0], seen[1])
    assert not torch.equal(seen[0], seen[2])


@pytest.mark.parametrize("mode", ["local-local", "global-local", "global-global"])
def test_the_target_starts_apart_and_gets_no_gradient(collection, mode):
    model = BootstrapContrast(GCN(12, 4), BootstrapLoss(), predictor=MLPHead(4), mode=mode)
    model(collection, collection).backward()
    assert all(weight.grad is None for weight in model.target.parameters())
    assert all(weight.grad is not None for weight in model.encoder.parameters())
    assert not torch.allclose(model.target.encoder(collection), model.encoder(collection))


@pytest.mark.parametrize(("progress", "momentum"), [(0, 0.9), (0.5, 0.95), (1, 1)])
def test_the_target_s_momentum_rises_along_a_cosine(progress, momentum):
    model = BootstrapContrast(GCN(12, 4), BootstrapLoss(), predictor=MLPHead(4), momentum=0.9)
    online, before = (
        parameters_to_vector(net.parameters()) for net in (model.encoder, model.target)
    )
    model.after_step(progress)
    after = parameters_to_vector(model.target.parameters())
    assert_close(after, momentum * before + (1 - momentum) * online)


def test_senseless_setups_are_refused(batch, collection):
    encoder = GCN(12, 4)
    with pytest.raises(ValueError, match=r"one of \['local-local', 'global-global'\]"):
        WithinEmbedContrast(encoder, VICRegLoss(), mode="global-local")
    with pytest.raises(ValueError, match="would never run"):
        DualBranchContrast(encoder, JSDLoss(), graph_head=MLPHead(4))
    with pytest.raises(ValueError, match="only 1 graph"):
        DualBranchContrast(encoder, JSDLoss(), mode="global-global")(batch, batch)
    with pytest.raises(ValueError, match="one batch"):
        DualBranchContrast(encoder, JSDLoss())(batch, collection)
