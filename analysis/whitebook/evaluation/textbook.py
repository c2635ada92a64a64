"""The standard transforms that `reduce` and `bits` must beat, with no refinement of ours.

Each is fitted on (n, d) rows, and keeps k dimensions.
"""

from collections.abc import Callable

import numpy as np

from whitebook.common import Array
from whitebook.maths.compression import sample_rows
from whitebook.maths.moments import Moments
from whitebook.maths.principal import diagonal_signs, eigen
from whitebook.maths.whitening import Transform

Fit = Callable[[Array, int], Transform]
ITQ_ROUNDS = 50


def pca(rows: Array, k: int) -> Transform:
    """Centre, and keep the directions of most variance at their own sizes."""
    moments = Moments.of(rows)
    _, axes = eigen(moments.covariance)
    return Transform(moments.mean, axes[:, :k])


def svd(rows: Array, k: int) -> Transform:
    """The same with no centring, which best preserves the rows' products."""
    exact = rows.astype(np.float64)
    _, axes = eigen(exact.T @ exact)
    return Transform(np.zeros(len(axes)), axes[:, :k])


def random_rotation(rows: Array, k: int) -> Transform:
    """PCA, and then a rotation that spreads the variance over all the axes.

    Rounding can flip a component, or mix two of equal variance. So the new axes are drawn in the
    rows' own space, and depend only on what the components span.
    """
    first = pca(rows, k)
    drawn = np.random.default_rng(0).normal(size=first.matrix.shape)
    rotation, triangle = np.linalg.qr(first.matrix.T @ drawn)
    return Transform(first.mean, first.matrix @ rotation * diagonal_signs(triangle))


def itq(rows: Array, k: int) -> Transform:
    """From a random rotation, learn one that brings rows near their signs (Gong and Lazebnik)."""
    first = random_rotation(rows, k)
    turned = first(rows[sample_rows(len(rows))], np.float32)
    rotation = np.eye(k, dtype=np.float32)
    for _ in range(ITQ_ROUNDS):
        left, _, right = np.linalg.svd(turned.T @ np.sign(turned @ rotation))
        rotation = left @ right
    return Transform(first.mean, first.matrix @ rotation)
