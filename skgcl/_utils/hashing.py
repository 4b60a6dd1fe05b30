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


def random_signs(hashes: np.ndarray, width: int) -> np.ndarray:
    """Return a row of 1 and -1 that depends on nothing but each hash."""
    words = mix(mix(hashes)[:, None] + np.arange(-(-width // 64), dtype=np.uint64))
    bits = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, count=width)
    return bits.view(np.int8) * np.int8(2) - np.int8(1)
