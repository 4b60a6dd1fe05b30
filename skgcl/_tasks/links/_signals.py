"""All that a graph says about the links of one type, on a device."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._tasks.links._evidence import Evidence
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._ranking import Ranker
from skgcl._tasks.links._scorer import End, LinkScorer
from skgcl._tasks.links._walk import Walk
from skgcl._tensors import sent
from skgcl._utils.sparse import entries


@dataclass(eq=False)
class LinkSignals:
    """Paths and each node's row, and for one of several relations what the others say."""

    paths: Paths
    rows: np.ndarray
    device: torch.device
    evidence: Evidence | None = None
    filters: dict[str, tuple[Walk, Walk]] = field(default_factory=dict)
    """Those that the scorer has learnt, in its order."""

    def end(self, side: int, nodes: np.ndarray | slice) -> End:
        """Return some sources, or with `side` 1 some targets."""
        paths = self.paths
        positions = (paths.targets if side else paths.sources)[nodes]
        arrays = [
            self.rows.take(positions, axis=0),
            paths.spectrum(side, nodes),
            paths.degrees[side][nodes],
        ]
        arrays += [] if self.evidence is None else [self.evidence.affinities[side][nodes]]
        return End(*(sent(each, self.device) for each in arrays))

    def walks(self, compute: Callable[[Walk], Tensor]) -> tuple[Tensor | None, ...]:
        """Apply `compute` to the paths of two hops, if any exist, of three, and of all others."""
        paths = self.paths
        walks = [paths.common_neighbors if paths.share_neighbors else None, paths.three_hops]
        walks += self.evidence.walks if self.evidence else ()
        walks += [each[0] for each in self.filters.values()]
        return tuple(None if each is None else sent(compute(each), self.device) for each in walks)

    def score_pairs(
        self, scorer: LinkScorer, sources: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return the log odds of some pairs."""
        if len(scorer.by_degree) == 1:
            sources, targets = self.paths.in_one_order(sources, targets)
        ends = scorer.prepare(self.end(0, sources), 0), scorer.prepare(self.end(1, targets), 1)
        walks = self.walks(lambda walk: walk.of_pairs(sources, targets))
        scores = scorer.log_odds(scorer(*ends, *walks)).cpu()
        if self.evidence is not None:
            direct = torch.from_numpy(entries(self.evidence.direct, sources, targets))
            scores = torch.where(direct != 0, _settled(scores, direct), scores)
        return scores.numpy()

    def ranker(self, scorer: LinkScorer, is_turned: bool, targets: np.ndarray | None) -> Ranker:
        """Return what scores sources with all or some targets, or the other way round."""
        own, other = (1, 0) if is_turned else (0, 1)
        chosen = slice(None) if targets is None else targets
        everyone, oriented = scorer.prepare(self.end(other, chosen), other), self
        if is_turned:
            evidence = self.evidence and self.evidence.turned
            filters = {name: each[::-1] for name, each in self.filters.items()}
            oriented = replace(self, paths=self.paths.turned, evidence=evidence, filters=filters)

        def score(end: End, follow: Callable[[Walk], Tensor]) -> Tensor:
            scores = scorer(scorer.prepare(end, own), everyone, *oriented.walks(follow))
            return scorer.log_odds(scores).T.contiguous()

        def of_visitor(links: sp.csr_array) -> Tensor:
            row = oriented.paths.rows_of_visitors(links, self.rows)
            arrays = row, self.paths.spectrum_of_visitor(own, links), [[links.nnz] * 2], [0]
            end = End(*(torch.tensor(e, dtype=torch.float32, device=self.device) for e in arrays))
            return score(end, lambda walk: walk.of_visitors(links, targets, self.device))

        def of_nodes(nodes: np.ndarray) -> Tensor:
            scores = score(
                self.end(own, nodes), lambda walk: walk.between(nodes, targets, self.device)
            )
            if oriented.evidence is not None:
                direct = oriented.evidence.direct[nodes][:, chosen].tocoo()
                cells = tuple(torch.from_numpy(np.array([direct.row, direct.col], np.int64)))
                odds = sent(direct.data, self.device)
                scores[cells] = _settled(scores[cells], odds)
            return scores

        return Ranker(of_nodes, of_visitor)


def _settled(scores: Tensor, direct: Tensor) -> Tensor:
    """Let the scores only order the pairs that another relation joins.

    That edge inflates a pair's paths and likeness, which training has never met.
    """
    return direct + scores / (4 + scores.abs())
