"""All that a graph says about the pairs between two types, on a device."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from skgcl._tasks.links._paths import Paths, Walk
from skgcl._tasks.links._ranking import BlockScores
from skgcl._tasks.links._scorer import End, LinkScorer


@dataclass(eq=False)
class LinkSignals:
    """Paths, and each node's row, for the pairs between two types."""

    paths: Paths
    rows: np.ndarray
    device: torch.device

    def end(self, side: int, nodes: np.ndarray | slice) -> End:
        """Return some sources, or with `side` 1 some targets."""
        paths = self.paths
        positions = (paths.targets if side else paths.sources)[nodes]
        arrays = self.rows[positions], paths.spectrum[side][nodes], paths.degrees[side][nodes]
        return End(*(torch.from_numpy(each).to(self.device) for each in arrays))

    def walks(
        self, compute: Callable[[Walk], torch.Tensor]
    ) -> tuple[torch.Tensor | None, torch.Tensor]:
        """Return what `compute` takes from the paths of two hops, if any exist, and of three."""
        paths = self.paths
        two = compute(paths.common_neighbors).to(self.device) if paths.share_neighbors else None
        return two, compute(paths.three_hops).to(self.device)

    def score_pairs(
        self, scorer: LinkScorer, sources: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return the log odds of some pairs."""
        if len(scorer.by_degree) == 1:  # Rounding must not tell a pair from its reverse.
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        ends = scorer.prepare(self.end(0, sources), 0), scorer.prepare(self.end(1, targets), 1)
        walks = self.walks(lambda walk: walk.of_pairs(sources, targets))
        return scorer.log_odds(scorer(*ends, *walks)).cpu().numpy()

    def block_scores(self, scorer: LinkScorer, is_turned: bool) -> BlockScores:
        """Return what scores some sources with all targets, or turned the other way round."""
        own, other = (1, 0) if is_turned else (0, 1)
        everyone = scorer.prepare(self.end(other, slice(None)), other)
        oriented = replace(self, paths=self.paths.turned()) if is_turned else self

        def score(nodes: np.ndarray) -> torch.Tensor:
            walks = oriented.walks(lambda walk: walk.between(nodes, None))
            scores = scorer(scorer.prepare(self.end(own, nodes), own), everyone, *walks)
            return scorer.log_odds(scores).T.contiguous()

        return score
