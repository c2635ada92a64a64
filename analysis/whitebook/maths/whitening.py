"""Whitening as linear algebra. Rows are vectors, so a transform is ``(X - mean) @ matrix``."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from threadpoolctl import ThreadpoolController

from whitebook.common import Array, InputError

METHODS = ("zca", "pca", "cholesky", "zca-cor", "pca-cor")
MAX_DIMENSIONS = 32_768
# A direction with less than this share of the largest variance holds only float32 rounding.
RANK_THRESHOLD = 1e-10
CHUNK_VALUES, PART_ROWS = 1 << 19, 1 << 16
FEW_ROWS = 16  # for each dimension


class WhiteningWarning(UserWarning):
    """The fit succeeded, but the data could not support all that was asked."""


def as_matrix(vectors: ArrayLike) -> Array:
    """Check that ``vectors`` is a real (n, d) array, without copying it."""
    X = np.asarray(vectors)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub":
        raise InputError(f"expected numbers with one vector a row, got {X.dtype} {X.shape}")
    if X.shape[1] > MAX_DIMENSIONS:
        raise InputError(f"{X.shape[1]} dimensions is past the limit of {MAX_DIMENSIONS}")
    return X


def chunks(X: Array, origin: Array | None = None, first: int = 0) -> Iterator[tuple[slice, Array]]:
    """Yield finite float64 copies of a few rows, less ``origin``, so ``X`` may be a mapped file.

    Each copy is overwritten by the next. Errors count rows from ``first``.
    """
    size = max(CHUNK_VALUES // X.shape[1], 2048)
    buffer, ones = np.empty((min(size, len(X)), X.shape[1])), np.ones(X.shape[1])
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        chunk = buffer[: len(X[rows])]
        chunk[:] = X[rows]
        if origin is not None:
            chunk -= origin
        with np.errstate(invalid="ignore"):
            finite = np.isfinite(chunk @ ones)
        if not finite.all():
            row = first + start + int(finite.argmin())
            raise InputError(f"row {row} (counting from 0) holds NaN or infinity")
        yield rows, chunk


@dataclass(frozen=True)
class Moments:
    """All that whitening needs to know of a set of vectors."""

    count: int
    weight: float
    mean: Array
    scatter: Array  # sum of outer products about the mean: the paper's Eq. 2
    repeats: int = 0  # rows known to repeat another; sought only where rows are few

    @classmethod
    def of(cls, vectors: ArrayLike, weights: ArrayLike | None = None) -> "Moments":
        """Accumulate (n, d) vectors in float64. A weight of 2 counts as a repeated row."""
        X = as_matrix(vectors)
        w = None if weights is None else np.asarray(weights, dtype=np.float64)
        if w is not None and (w.shape != (len(X),) or not np.isfinite(w).all() or w.min() < 0):
            raise InputError(f"sample_weight must be {len(X)} finite, non-negative numbers")
        if len(X) <= PART_ROWS:
            return cls._of_part(X, w, 0)

        def part(first: int) -> Moments:
            rows = slice(first, first + PART_ROWS)
            return cls._of_part(X[rows], None if w is None else w[rows], first)

        # BLAS shares one narrow product between cores badly, so each core takes parts of its own.
        blas = ThreadpoolController().select(user_api="blas")
        cores = max((library["num_threads"] for library in blas.info()), default=1)
        with blas.limit(limits=1), ThreadPoolExecutor(cores) as pool:
            return reduce(cls.__add__, pool.map(part, range(0, len(X), PART_ROWS)))

    @classmethod
    def _of_part(cls, X: Array, w: Array | None, first: int) -> "Moments":
        counted = np.arange(min(len(X), 1024)) if w is None else np.flatnonzero(w)[:1024]
        d, weight = X.shape[1], float(len(X) if w is None else w.sum())
        if not len(counted):
            return cls(0, 0.0, np.zeros(d), np.zeros((d, d)))
        # Sums are taken about a point near the mean, so that a large mean cannot cancel. Starting
        # from a row makes a constant column exactly zero, not rounding noise.
        origin = np.nan_to_num(X[counted[0]].astype(np.float64), posinf=0, neginf=0)
        near = np.nan_to_num(X[counted] - origin, posinf=0, neginf=0)
        origin += np.average(near, axis=0, weights=None if w is None else w[counted])
        total, scatter = np.zeros(d), np.zeros((d, d))
        for rows, chunk in chunks(X, origin, first):
            total += (np.ones(len(chunk)) if w is None else w[rows]) @ chunk
            if w is not None:
                chunk *= np.sqrt(w[rows, None])
            scatter += chunk.T @ chunk
        offset, count = total / weight, len(X) if w is None else int(np.count_nonzero(w))
        few = (X if w is None else X[w > 0]) if len(X) <= FEW_ROWS * d else X[:0]
        repeats = len(few) - len({hash(row.tobytes()) for row in few})
        return cls(count, weight, origin + offset, scatter - np.outer(offset, total), repeats)

    def __add__(self, other: "Moments") -> "Moments":
        if not self.count or not other.count:
            return self if self.count else other
        weight, gap = self.weight + other.weight, other.mean - self.mean
        between = np.outer(gap, gap * (self.weight * other.weight / weight))
        mean = self.mean + gap * (other.weight / weight)
        scatter, repeats = self.scatter + other.scatter + between, self.repeats + other.repeats
        return Moments(self.count + other.count, weight, mean, scatter, repeats)

    @property
    def covariance(self) -> Array:
        """Divides by N - 1; by N where the weights are too small to be counts (mean below 1)."""
        if self.count < 2:
            raise InputError(
                f"a covariance needs at least 2 vectors with non-zero weight, "
                f"got {self.count} sample"
            )
        return self.scatter / (self.weight - (self.weight >= self.count * (1 - 1e-9)))

    @cached_property
    def components(self) -> tuple[Array, Array]:
        """The covariance's eigenvalues and eigenvectors."""
        return eigen(self.covariance)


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
        out, done = np.empty((len(as_matrix(vectors)), self.matrix.shape[1]), dtype), 0
        for block in self.blocks(vectors):
            out[done : (done := done + len(block))] = block
        return out


def eigen(symmetric: Array) -> tuple[Array, Array]:
    """Eigenvalues, largest first, and eigenvectors as columns with a positive diagonal."""
    values, vectors = np.linalg.eigh(symmetric)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    return values, vectors * np.where(np.diag(vectors) < 0, -1, 1)


def rank(eigenvalues: Array) -> int:
    """How many directions have variance enough to scale."""
    return int(np.count_nonzero(eigenvalues > RANK_THRESHOLD * eigenvalues.max()))


def shrink(covariance: Array, amount: float) -> Array:
    """Mix a covariance with a sphere of the same total variance."""
    d = len(covariance)
    return (1 - amount) * covariance + amount * np.trace(covariance) / d * np.eye(d)


def check_components(n_components: int | None, d: int) -> int:
    """How many of d columns to keep."""
    k = d if n_components is None else n_components
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k <= d:
        raise InputError(f"the number of components must be a whole number from 1 to {d}, got {k}")
    return k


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
    if not isinstance(shrinkage, int | float | np.number) or not 0 <= shrinkage <= 1:
        raise InputError(f"shrinkage must be a number from 0 to 1, got {shrinkage!r}")

    covariance = shrink(moments.covariance, shrinkage)
    scale = np.ones(d)
    if method.endswith("-cor"):
        deviation = np.sqrt(np.diag(covariance))
        scale = np.divide(1, deviation, out=np.zeros(d), where=deviation > 0)
    changed = shrinkage or method.endswith("-cor")
    values, vectors = eigen(covariance * np.outer(scale, scale)) if changed else moments.components
    kept = rank(values)
    if not kept:
        raise InputError("all the vectors are the same, so there is nothing to whiten")
    matrix = np.zeros((d, d))
    matrix[:, :kept] = vectors[:, :kept] / np.sqrt(values[:kept])
    if method.startswith("zca"):
        matrix = matrix @ vectors.T
    elif method == "cholesky":
        # QR gives the L with L L' = W W' without inverting anything, so also at low rank.
        lower = np.linalg.qr(matrix.T).R.T
        matrix = lower * np.where(np.diag(lower) < 0, -1, 1)

    distinct = moments.count - moments.repeats
    if distinct <= d + 1 and k >= distinct - 1 and not shrinkage:
        warnings.warn(
            f"whitening {distinct} vectors in {d} dimensions makes them all equidistant, so "
            "their cosines are noise. Keep fewer components, use shrinkage, or fit on a larger "
            f"corpus. Directions dropped for having no variance: {d - kept}",
            WhiteningWarning,
            stacklevel=2,
        )
    return Transform(moments.mean, (scale[:, None] * matrix)[:, :k], d - kept)


def mahalanobis(points: ArrayLike, X: ArrayLike) -> Array:
    """Distance of each point from the mean of ``X``, in units of the spread of ``X``.

    ``points`` is (m, d), giving m distances, or (d,), giving one. ``X`` is (n, d). This is the
    Euclidean length after whitening; directions in which ``X`` does not vary are ignored.
    """
    distances = np.linalg.norm(whitener(Moments.of(X))(np.atleast_2d(points)), axis=1)
    return distances[0] if np.ndim(points) == 1 else distances


def objectives(X: ArrayLike, method: str) -> dict[str, float]:
    """What each whitening maximises, from the cross-covariance Phi and cross-correlation Psi."""
    moments = Moments.of(X)
    phi = whitener(moments, method).matrix.T @ moments.covariance
    psi = phi / np.sqrt(np.diag(moments.covariance))
    return {
        "trace Phi": float(np.trace(phi)),
        "trace Psi": float(np.trace(psi)),
        "compression Phi": float(np.square(phi).sum(axis=1).max()),
        "compression Psi": float(np.square(psi).sum(axis=1).max()),
    }
