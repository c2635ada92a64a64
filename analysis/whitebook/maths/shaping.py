"""Whitening's relatives: affine maps that reshape a spectrum less drastically, or in part.

Each takes the moments of some vectors. Where the output's columns are principal components, the
first is the largest, so keeping the first few reduces the dimensions well.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whitebook.common import Array, InputError
from whitebook.maths.whitening import (
    METHODS,
    Moments,
    Transform,
    check_components,
    eigen,
    rank,
    whitener,
)

SHRINKAGE = 0.5
POWER = 0.25
SOFTDECAY_ALPHA = -0.6  # as Yan et al. set it


def top_count(d: int) -> int:
    """How many components dominate: Mu and Viswanath's one for every hundred dimensions."""
    return max(round(d / 100), 1)


def spectral(moments: Moments, scales: Callable[[Array], Array]) -> Transform:
    """Centre, and multiply each principal component by ``scales`` of the eigenvalues."""
    values, vectors = moments.components
    kept, factors = rank(values), np.zeros(len(values))
    factors[:kept] = scales(values[:kept]) if kept else 0
    order = np.argsort(factors == 0, kind="stable")  # removed components go last
    return Transform(moments.mean, (vectors * factors)[:, order], len(values) - kept)


def centre(moments: Moments) -> Transform:
    """Subtract the mean."""
    return Transform(moments.mean, moments.components[1])


def standardise(moments: Moments) -> Transform:
    """Give each dimension mean 0 and variance 1."""
    deviation = np.sqrt(np.diag(moments.covariance))
    scale = np.divide(1, deviation, out=deviation * 0, where=deviation > 0)
    return Transform(moments.mean, np.diag(scale), int(np.count_nonzero(deviation == 0)))


def whiten(moments: Moments) -> Transform:
    """Whiten in full."""
    return whitener(moments)


def truncated(moments: Moments) -> Transform:
    """Whiten, and keep the leading third of the components."""
    return whitener(moments, n_components=max(len(moments.mean) // 3, 1))


def shrunk(moments: Moments) -> Transform:
    """Whiten a covariance that is mixed half and half with a sphere."""
    values, vectors = moments.components
    mixed = (1 - SHRINKAGE) * values + SHRINKAGE * values.mean()
    return Transform(moments.mean, vectors / np.sqrt(mixed if values.any() else 1))


def power(moments: Moments, exponent: float = POWER) -> Transform:
    """Whiten half way: scale by eigenvalue to the -1/4, where whitening has -1/2."""
    return spectral(moments, lambda values: values**-exponent)


def abtt(moments: Moments) -> Transform:
    """All-but-the-top: centre, and remove one component for every hundred dimensions."""
    top = top_count(len(moments.mean))
    return spectral(moments, lambda values: np.arange(len(values)) >= top)


def abtt_weighted(moments: Moments) -> Transform:
    """Remove a part of each of the leading components, leaving each as large as the next."""
    top = 3 * top_count(len(moments.mean))
    return spectral(moments, lambda v: np.sqrt(np.minimum(v, v[min(top, len(v) - 1)]) / v))


def softdecay(moments: Moments) -> Transform:
    """SoftDecay: replace each singular value of the uncentred vectors by about its logarithm."""
    values, vectors = eigen(moments.scatter + moments.weight * np.outer(moments.mean, moments.mean))
    kept, alpha = rank(values), SOFTDECAY_ALPHA
    singular, factors = np.sqrt(values[:kept]), np.zeros(len(values))
    factors[:kept] = -np.log(1 - alpha * (singular + alpha)) / alpha / singular
    return Transform(moments.mean * 0, vectors * factors, len(values) - kept)


SHAPES: dict[str, Callable[[Moments], Transform]] = {
    "centre": centre,
    "standardise": standardise,
    "whiten": whiten,
    "truncated": truncated,
    "shrunk": shrunk,
    "power": power,
    "abtt": abtt,
    "abtt-weighted": abtt_weighted,
    "softdecay": softdecay,
}


def shaped(
    moments: Moments, method: str, n_components: int | None = None, shrinkage: float = 0.0
) -> Transform:
    """Fit any of the five whitenings, or of ``SHAPES``, and keep its first columns."""
    if method in METHODS:
        return whitener(moments, method, n_components, shrinkage)
    if method not in SHAPES:
        raise InputError(f"unknown method {method!r}; choose from {', '.join([*METHODS, *SHAPES])}")
    if method == "whiten" or (method == "truncated" and n_components is not None):
        return whitener(moments, "pca", n_components, shrinkage)
    if shrinkage:
        raise InputError(f"shrinkage goes with {', '.join(METHODS)} or whiten, not with {method}")
    k = check_components(n_components, len(moments.mean))
    if not moments.covariance.any():
        raise InputError("all the vectors are the same, so there is nothing to whiten")
    fitted = SHAPES[method](moments)
    return replace(fitted, matrix=fitted.matrix[:, :k])
