"""64-bit hashes of whole arrays. Model files rely on their values."""

import numpy as np


def mix(values: np.ndarray) -> np.ndarray:
    """Scramble each integer with SplitMix64's finaliser, so that sums of results seldom collide."""
    bits = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def sum_by_row(hashes: np.ndarray, pointers: np.ndarray) -> np.ndarray:
    """Hash each row of a CSR layout as a multiset. Sums wrap, and so are exact in any order."""
    return np.diff(np.append(np.uint64(0), hashes.cumsum())[pointers])
