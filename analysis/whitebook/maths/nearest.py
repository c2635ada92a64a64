"""Exact search by cosine."""

import numpy as np

from whitebook.common import Array

BLOCK_SCORES = 1 << 24  # the cosines that are held at once


def unit(X: Array) -> Array:
    """Rows of length 1, in float32. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))[:, None]
    scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return np.multiply(X, scales, out=np.empty(X.shape, np.float32), casting="same_kind")


def top(queries: Array, documents: Array, count: int, own: Array | None = None) -> Array:
    """For each query, the rows of the ``count`` documents with the largest products, best first.

    A query never finds its ``own`` document; -1 there means that it has none. Ties, which bits
    give in plenty, are broken by a fixed shuffle, so the order of a sorted file cannot help.
    """
    shuffle = np.random.default_rng(0).permutation(len(documents))
    place_of, shuffled = np.argsort(shuffle), documents[shuffle]
    own = np.full(len(queries), -1) if own is None else own
    count = min(count, len(documents) - int((own >= 0).any()))
    size, found = max(BLOCK_SCORES // len(documents), 1), []
    for start in range(0, len(queries), size):
        scores, skipped = queries[start : start + size] @ shuffled.T, own[start : start + size]
        (rows,) = np.nonzero(skipped >= 0)
        scores[rows, place_of[skipped[rows]]] = -np.inf
        found.append(shuffle[_largest(scores, count)])
    return np.vstack(found)


def _largest(scores: Array, count: int) -> Array:
    """The columns of each row's ``count`` largest scores, best first. A tie goes to the left.

    ``np.argpartition`` would settle a tie differently on each kind of processor.
    """
    least = np.partition(scores, -count, axis=1)[:, [-count]]
    rows, columns = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
    ranked = columns[np.lexsort((-scores[rows, columns], rows))]
    starts = np.searchsorted(rows, np.arange(len(scores)))
    return ranked[starts[:, None] + np.arange(count)]
