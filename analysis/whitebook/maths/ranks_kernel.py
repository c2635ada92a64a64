"""Spearman's correlation of many samples of the same pairs, as one compiled loop."""

import numba
import numpy as np

from whitebook.common import Array

_compiled = numba.njit(cache=True)


@_compiled  # type: ignore[untyped-decorator]
def _rank(ties: Array, counts: Array, ranks: Array) -> float:
    """Fill in the centred rank of each group of ties. Return the ranks' sum of squares."""
    ranks[:] = 0
    total = squares = 0.0
    for j in range(len(ties)):
        ranks[ties[j]] += counts[j]
        total += counts[j]
    below = -total / 2
    for group in range(len(ranks)):
        size = ranks[group]
        ranks[group] = below + size / 2
        squares += size * ranks[group] ** 2
        below += size
    return squares


@_compiled  # type: ignore[untyped-decorator]
def correlations(first: Array, second: Array, counts: Array) -> Array:
    """One for each row of ``counts``. Values are given as 0, 1, 2, ... in rising order."""
    a, b = np.empty(first.max() + 1), np.empty(second.max() + 1)
    found = np.zeros(len(counts))
    for row in range(len(counts)):
        squares = _rank(first, counts[row], a) * _rank(second, counts[row], b)
        if squares > 0:
            products = 0.0
            for j in range(len(first)):
                products += counts[row, j] * a[first[j]] * b[second[j]]
            found[row] = products / np.sqrt(squares)
    return found
