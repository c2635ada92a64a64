"""The weight that whitening on sentences gives a word, if word vectors are unrelated.

Let a sentence be the mean of n words, drawn independently with frequencies p. Orthogonal word
vectors then come out of whitening with squared lengths n (1 - p) / p, whatever their lengths were.
Where words outnumber dimensions they can only be nearly orthogonal, and that becomes about
n / (p + a). The chapter "What whitening removes" derives both.
"""

import numpy as np
from scipy.optimize import brentq

from whitebook.common import Array


def crowding(frequencies: Array, dimensions: int) -> float:
    """The a at which the words' p / (p + a) sum to ``dimensions``; 0 if every word has room."""
    if len(frequencies) <= dimensions:
        return 0.0

    def excess(a: float) -> float:
        return float(np.sum(frequencies / (frequencies + a)) - dimensions)

    return float(brentq(excess, 0, 1))


def rarity_weights(frequencies: Array, dimensions: int) -> Array:
    """(p + a) ** -1/2 for each word type. The frequencies are positive, and sum to 1."""
    return (frequencies + crowding(frequencies, dimensions)) ** -0.5
