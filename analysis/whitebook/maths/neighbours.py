"""How far a word's nearest neighbours share its frequency.

No rotation changes this, and whitening puts no cap on it: words can be sorted into
neighbourhoods by frequency while every direction has the same variance.
"""

import numpy as np
from scipy.stats import t

from whitebook.common import Array
from whitebook.maths.sts import spearman

NEIGHBOURS = 10
SPARES = 10  # further neighbours, to replace those that the jackknife leaves out
GROUPS = 50
BLOCK = 1000  # words whose cosines with all the others are held at once


def nearest(words: Array) -> Array:
    """The rows of the words with the highest cosines to each of ``words`` (n, d), nearest first."""
    lengths = np.linalg.norm(words, axis=1, keepdims=True)
    unit = (words / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    count = min(NEIGHBOURS + SPARES, len(words) - 1)
    found = []
    for start in range(0, len(unit), BLOCK):
        distances = -unit[start : start + BLOCK] @ unit.T
        np.fill_diagonal(distances[:, start:], np.inf)  # a word is not its own neighbour
        close = np.argpartition(distances, count, axis=1)[:, :count]
        order = np.take_along_axis(distances, close, axis=1).argsort(axis=1)
        found.append(np.take_along_axis(close, order, axis=1))
    return np.vstack(found)


def agreement(neighbours: Array, ranks: Array, seed: int = 0) -> Array:
    """Spearman's correlation of a word's log rank with its neighbours' mean log rank.

    The first number is for all the words. Each of the others leaves out one random group of
    them, both as words and as neighbours. Results with the same seed can be subtracted.
    """
    groups = np.random.default_rng(seed).permutation(len(ranks)) % GROUPS
    samples = [np.ones(len(ranks), bool), *(groups != group for group in np.unique(groups))]
    return np.array([_among(kept, neighbours, np.log(ranks)) for kept in samples])


def _among(kept: Array, neighbours: Array, log_ranks: Array) -> float:
    available = kept[neighbours]
    used = available & (available.cumsum(axis=1) <= NEIGHBOURS)
    means = (log_ranks[neighbours] * used).sum(axis=1) / used.sum(axis=1).clip(1)
    return spearman(log_ranks[kept], means[kept]) / 100


def jackknife(estimates: Array) -> dict[str, float]:
    """The value and its 95% interval, from what ``agreement`` gives.

    A bootstrap will not do here, since a word that was drawn twice would be its own neighbour.
    """
    value, others = float(estimates[0]), estimates[1:]
    freedom = len(others) - 1
    reach = float(t.ppf(0.975, freedom) * np.sqrt(freedom * others.var()))
    return {"value": value, "low": value - reach, "high": value + reach}
