"""Whitening as linear algebra. Rows are vectors, so a transform is ``(X - mean) @ matrix``."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from whitebook.common import Array, InputError
from whitebook.maths.arrays import (
    MAX_DIMENSIONS,
    as_array,
    as_matrix,
    chunks,
    column_names,
    column_order,
)
from whitebook.maths.moments import Moments
from whitebook.maths.principal import decompose, diagonal_signs, eigen, rank, unit_scales

__all__ = [
    "MAX_DIMENSIONS",
    "METHODS",
    "Moments",
    "Transform",
    "WhiteningWarning",
    "as_matrix",
    "eigen",
    "mahalanobis",
    "objectives",
    "rank",
    "whitener",
]

METHODS = ("zca", "pca", "cholesky", "zca-cor", "pca-cor")
ALL_THE_SAME = "all the vectors are the same, but for rounding, so there is nothing to whiten"


class WhiteningWarning(UserWarning):
    """The fit succeeded, but the data could not support all that was asked."""


@dataclass(frozen=True)
class Transform:
    """The affine map ``(X - mean) @ matrix``, with ``matrix`` of shape (d, k)."""

    mean: Array
    matrix: Array
    dropped: int = 0  # directions that had no variance to scale

    def blocks(self, vectors: ArrayLike) -> Iterator[Array]:
        """Transform (n, d) vectors in float64, a few rows at a time."""
        X = as_matrix(vectors)
        if X.shape[1] != len(self.mean):
            raise InputError(
                f"these vectors have {X.shape[1]} dimensions, "
                f"but the transform was fitted on {len(self.mean)}"
            )
        for _, chunk in chunks(X, self.mean):
            yield chunk @ self.matrix

    def __call__(self, vectors: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
        """All the ``blocks`` in one array."""
        X = as_matrix(vectors)
        out = np.empty((len(X), self.matrix.shape[1]), dtype)
        start = 0
        for block in self.blocks(X):
            out[start : start + len(block)] = block
            start += len(block)
        return out


def whitener(
    moments: Moments, method: str = "pca", n_components: int | None = None, shrinkage: float = 0.0
) -> Transform:
    """Fit one of the five whitenings of Kessy et al. (2018); ``pca`` is the paper's Eq. 1.

    A direction with no variance maps to zero. ``n_components`` keeps the first columns of the
    output. ``shrinkage`` is applied to the covariance first.
    """
    d = len(moments.mean)
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    k = check_components(n_components, d)
    covariance = shrink(moments.covariance, shrinkage)

    # The -cor methods first give each column variance 1, and so decompose the correlation.
    scales = np.ones(d)
    if method.endswith("-cor"):
        scales = unit_scales(covariance, moments.steps)
        correlation = covariance * scales * scales[:, None]
        principal = decompose(correlation, moments.steps * scales, moments.count)
    elif shrinkage:
        principal = decompose(covariance, moments.steps, moments.count)
    else:
        principal = moments.principal
    if not principal.rank:
        raise InputError(ALL_THE_SAME)

    # PCA whitening. The other methods follow it with a rotation.
    matrix = np.zeros((d, d))
    matrix[:, : principal.rank] = principal.white
    if method.startswith("zca"):
        matrix = matrix @ principal.vectors.T
    elif method == "cholesky":
        # QR gives the L with L L' = W W' without inverting anything, so also at low rank.
        lower = np.linalg.qr(matrix.T).R.T
        matrix = lower * diagonal_signs(lower)

    dropped = d - principal.rank
    if not shrinkage:
        _warn_if_equidistant(moments, k, dropped)
    return Transform(moments.mean, scales[:, None] * matrix[:, :k], dropped)


def check_components(n_components: int | None, d: int) -> int:
    """How many of d columns to keep."""
    k = d if n_components is None else n_components
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k <= d:
        raise InputError(f"the number of components must be a whole number from 1 to {d}, got {k}")
    return k


def shrink(covariance: Array, amount: float) -> Array:
    """Mix a covariance with a sphere of the same total variance."""
    if not isinstance(amount, int | float | np.number) or not 0 <= amount <= 1:
        raise InputError(f"shrinkage must be a number from 0 to 1, got {amount!r}")
    if not amount:
        return covariance
    d = len(covariance)
    sphere = np.trace(covariance) / d * np.eye(d)
    return (1 - amount) * covariance + amount * sphere


def _warn_if_equidistant(moments: Moments, k: int, dropped: int) -> None:
    d = len(moments.mean)
    distinct = moments.count - moments.repeats
    if distinct <= k + 1:
        warnings.warn(
            f"whitening {distinct} vectors in {d} dimensions makes them all equidistant, so "
            "their cosines are noise. Keep fewer components, use shrinkage, or fit on a larger "
            f"corpus. Directions dropped for having no variance: {dropped}",
            WhiteningWarning,
            stacklevel=3,
        )


def mahalanobis(points: ArrayLike, X: ArrayLike) -> Array:
    """Distance of each point from the mean of ``X``, in units of the spread of ``X``.

    ``points`` is (m, d), giving m distances, or (d,), giving one. ``X`` is (n, d). Where both
    name their columns, these are matched by name. This is the Euclidean length after whitening;
    directions in which ``X`` does not vary are ignored.
    """
    values = _in_order_of(X, points)
    white = whitener(Moments.of(X))(np.atleast_2d(values))
    distances = np.linalg.norm(white, axis=1)
    return distances[0] if values.ndim == 1 else distances


def _in_order_of(X: ArrayLike, points: ArrayLike) -> Array:
    """The values of ``points``, with their columns in the order that ``X`` has them."""
    values = as_array(points)
    names, wanted = column_names(points), column_names(X)
    if names is None or wanted is None or names == wanted:
        return values
    order = column_order(names, wanted)
    if order is not None:
        return values[..., order]
    unnamed = list(range(len(wanted)))  # what pandas calls columns that were given no names
    if unnamed in (names, wanted):
        return values
    raise InputError(f"the points have the columns {names}, but X has {wanted}")


def objectives(X: ArrayLike, method: str) -> dict[str, float]:
    """What each whitening maximises, from the cross-covariance Phi and cross-correlation Psi."""
    moments = Moments.of(X)
    phi = whitener(moments, method).matrix.T @ moments.covariance
    psi = phi * moments.scales
    return {
        "trace Phi": float(np.trace(phi)),
        "trace Psi": float(np.trace(psi)),
        "compression Phi": float(np.square(phi).sum(axis=1).max()),
        "compression Psi": float(np.square(psi).sum(axis=1).max()),
    }
