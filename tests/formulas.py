"""The losses with negatives, written plainly for one anchor."""

import torch
from hypothesis import strategies as st
from torch.nn import functional as F


@st.composite
def two_views(draw):
    shape = (2, draw(st.integers(2, 14)), draw(st.integers(2, 6)))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**16)))
    return list(torch.randn(shape, generator=generator, dtype=torch.float64))


def both_ways(anchor_loss, intra_view):
    """Average ``anchor_loss(anchor, positive, negatives)`` over every row of both views."""

    def loss(first, second):
        losses = []
        for own, other in ((first, second), (second, first)):
            for row in range(len(own)):
                rest = torch.arange(len(own)) != row
                negatives = torch.cat([other[rest], own[rest]]) if intra_view else other[rest]
                losses.append(anchor_loss(own[row], other[row], negatives))
        return torch.stack(losses).mean()

    return loss


def plain_infonce(tau, decoupled=False):
    def loss(anchor, positive, negatives):
        hit = (F.cosine_similarity(anchor, positive, dim=0) / tau).exp()
        misses = (F.cosine_similarity(anchor, negatives) / tau).exp().sum()
        return -(hit / (misses if decoupled else hit + misses)).log()

    return loss


def plain_jsd(anchor, positive, negatives):
    return -(anchor @ positive).sigmoid().log() - (-negatives @ anchor).sigmoid().log().mean()


def plain_triplet(anchor, positive, negatives, margin=1):
    return F.relu((anchor - positive).norm() - (anchor - negatives).norm(dim=1).mean() + margin)
